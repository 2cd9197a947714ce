package snapshot

import (
	"fmt"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
)

// withoutDeleted gives the joins that drop the deleted rows of data files which are read together.
func (s scanner) withoutDeleted(p projection, data []*Entry, tasks []Task) (string, error) {
	var vectors, positions, equalities []*Entry
	for _, e := range entriesOf(tasks) {
		switch {
		case e.isVector():
			vectors = append(vectors, e)
		case e.isEquality():
			equalities = append(equalities, e)
		case e.File.ContentType() == ice.EntryContentPosDeletes:
			positions = append(positions, e)
		}
	}
	var joins string
	if len(vectors)+len(positions) > 0 {
		deleted, err := s.positions(vectors, positions)
		if err != nil {
			return "", err
		}
		locations := listOf(data, func(e *Entry) string { return duck.Text(e.File.FilePath()) })
		joins = fmt.Sprintf(" ANTI JOIN (SELECT number, position FROM (%s) JOIN (SELECT unnest(%s) AS location, unnest(range(%d)) AS number) USING (location))"+
			" ON number = CAST(file_index AS BIGINT) AND position = file_row_number", deleted, locations, len(data))
	}
	for i, group := range groupBy(equalities, func(e *Entry) string { return fmt.Sprint(e.File.EqualityFieldIDs(), e.reach() == reach{}) }) {
		join, err := s.withoutEqual(p, data, group, fmt.Sprint("lakefill_deleted_", i))
		if err != nil {
			return "", err
		}
		joins += join
	}
	return joins, nil
}

// positions gives the location of a data file, and a position in it, for each deleted row.
func (s scanner) positions(vectors, files []*Entry) (string, error) {
	var queries []string
	if len(vectors) > 0 {
		queries = append(queries, fmt.Sprintf("SELECT %s AS location, position FROM read_csv(%s, columns = {position: 'BIGINT'}, header = false, auto_detect = false, hive_partitioning = false)",
			perFile(vectors, func(e *Entry) string { return duck.Text(e.reach().file) }), listOf(vectors, func(e *Entry) string { return duck.Text(s.paths[e]) })))
	}
	for _, group := range groupBy(files, func(e *Entry) string { return e.footer.signature }) {
		p, from, err := s.from(group)
		var values []string
		for _, field := range ice.PositionalDeleteSchema.Fields() {
			if err != nil || !holds(p.columns, field.ID) {
				return "", fmt.Errorf("its delete file %s has no column %s", p.File.FilePath(), field.Name)
			}
			var value string
			value, err = p.column(field)
			values = append(values, value)
		}
		if err != nil {
			return "", err
		}
		queries = append(queries, fmt.Sprintf("SELECT %s AS location, %s AS position FROM %s", values[0], values[1], from))
	}
	return unionOf(queries), nil
}

// withoutEqual drops the rows that equal a row of a later delete file. The files share their key, and all or none are of one partition.
func (s scanner) withoutEqual(p projection, data, deletes []*Entry, alias string) (string, error) {
	ids := deletes[0].File.EqualityFieldIDs()
	partition := func(e *Entry) string { return duck.Text(e.partition) }
	var queries []string
	for _, group := range groupBy(deletes, func(e *Entry) string { return e.footer.signature }) {
		own, from, err := s.from(group)
		if err != nil {
			return "", err
		}
		list := []string{perFile(group, sequenceOf) + " AS sequence", perFile(group, partition) + " AS part"}
		for i, id := range ids {
			if !holds(own.columns, id) {
				return "", fmt.Errorf("its delete file %s lacks the field %d of its key", own.File.FilePath(), id)
			}
			key, err := s.key(own, id)
			if err != nil {
				return "", err
			}
			list = append(list, fmt.Sprint(key, " AS key", i))
		}
		queries = append(queries, "SELECT "+strings.Join(list, ", ")+" FROM "+from)
	}
	conditions := []string{alias + ".sequence > " + perFile(data, sequenceOf)}
	if deletes[0].reach() != (reach{}) {
		conditions = append(conditions, alias+".part = "+perFile(data, partition))
	}
	for i, id := range ids {
		key, err := s.key(p, id)
		if err != nil {
			return "", err
		}
		conditions = append(conditions, fmt.Sprintf("(%s.key%d IS NOT DISTINCT FROM %s)", alias, i, key))
	}
	return fmt.Sprintf(" ANTI JOIN (%s) AS %s ON %s", unionOf(queries), alias, strings.Join(conditions, " AND ")), nil
}

// key spells a field that deletes match on. It may be inside a struct, and may have been dropped since.
func (s scanner) key(p projection, id int) (string, error) {
	for _, schema := range slices.Backward(append(s.table.Metadata().Schemas(), s.schema)) {
		if path := columns.PathTo(schema.Fields(), id); path != nil {
			outermost, err := p.column(path[0])
			return columns.Inside(outermost, path[1:]), err
		}
	}
	return "", fmt.Errorf("its equality deletes match on the field %d, which no schema of the table has", id)
}
