package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// past reads the rows that a table had before or after a commit, in the columns that it has now.
// Postgres keeps no versions, so those rows are in the commits' kept tables, or still in the table.
type past struct {
	session *session
	table   *table
	own     ownSchema
}

// rowsAt takes a version that a commit's stamp has.
func (p past) rowsAt(ctx context.Context, version engine.Version, some []sqlgen.Slice) (sqlengine.Rows, error) {
	commitID, isBefore := strings.CutSuffix(string(version), beforeSuffix)
	if isBefore {
		return p.replacedBy(ctx, commitID, some)
	}
	query, err := p.writtenBy(ctx, commitID, some)
	return sqlengine.Rows{Query: query}, err
}

// replacedBy gives the rows that a commit took out.
func (p past) replacedBy(ctx context.Context, commitID string, some []sqlgen.Slice) (sqlengine.Rows, error) {
	r, err := p.own.recordOf(ctx, p.session, commitID)
	if err != nil {
		return sqlengine.Rows{}, err
	}
	if len(r.kept) == 0 {
		return sqlengine.Rows{}, errors.New("the old rows are no longer kept")
	}
	if err := p.own.checkMayUseKept(ctx, p.session, commitID, "SELECT"); err != nil {
		return sqlengine.Rows{}, err
	}
	into, err := p.tableAsDestination(ctx, r)
	if err != nil {
		return sqlengine.Rows{}, err
	}
	for _, name := range job.ScopeOfKey(p.table.slicer.Key).Columns() {
		if into.pairs[name] != name {
			return sqlengine.Rows{}, fmt.Errorf("the scope names %s, which is now another column than it was for the run", name)
		}
	}
	var all sqlengine.Rows
	var queries []string
	for _, kept := range r.kept {
		rows, err := into.read(ctx, p.session, kept)
		if err != nil {
			return sqlengine.Rows{}, err
		}
		queries = append(queries, p.table.narrowed(rows.Query, some...))
		all.LeftOut = rows.LeftOut // the last is the table's own, where the others are its heirs'
	}
	all.Query = unionOf(queries)
	if r.hasHeirs() {
		all.Placements, err = p.placements(ctx, r, into, some)
	}
	return all, err
}

// tableAsDestination is the job's table itself, for the rows that a commit kept.
func (p past) tableAsDestination(ctx context.Context, r record) (destination, error) {
	pairs, err := p.pairColumns(ctx, r)
	if err != nil {
		return destination{}, err
	}
	into := destination{table: p.table.holder.sql, pairs: pairs}
	for _, column := range p.table.columns {
		into.columns = append(into.columns, p.table.attributeOf(column))
	}
	return into, nil
}

// placements sends each of a commit's kept tables back to where its rows were, with all of that table's columns.
func (p past) placements(ctx context.Context, r record, parent destination, some []sqlgen.Slice) ([]sqlengine.Placement, error) {
	var all []sqlengine.Placement
	for _, kept := range r.kept {
		into := parent
		if heir, isOfHeir := r.shape.Heirs[kept]; isOfHeir {
			var err error
			into, err = p.heirAsDestination(ctx, r, heir)
			if err != nil {
				return nil, err
			}
		}
		placement, err := p.placement(ctx, kept, into, some)
		if err != nil {
			return nil, err
		}
		all = append(all, placement)
	}
	return all, nil
}

func (p past) placement(ctx context.Context, kept string, into destination, some []sqlgen.Slice) (sqlengine.Placement, error) {
	rows, err := into.read(ctx, p.session, kept)
	if err != nil {
		return sqlengine.Placement{}, err
	}
	var inserted []string
	for _, column := range into.columns {
		if !column.generated && !slices.Contains(rows.LeftOut, column.Name) {
			inserted = append(inserted, quote(column.Name))
		}
	}
	// Read every value, so that one of an heir's own columns that does not fit is found before anything is written.
	readAll := "SELECT " + checksum(inserted) + " FROM (" + p.table.narrowed(rows.Query, some...) + ") AS lakefill_placed"
	if err := p.session.exec(ctx, readAll); err != nil {
		return sqlengine.Placement{}, err
	}
	return sqlengine.Placement{Table: into.table, Columns: strings.Join(inserted, ", "), Query: rows.Query}, nil
}

// writtenBy finds the rows that a commit put in by their checksum: still in the table, or kept by a later commit.
func (p past) writtenBy(ctx context.Context, commitID string, some []sqlgen.Slice) (string, error) {
	r, err := p.own.recordOf(ctx, p.session, commitID)
	if err != nil {
		return "", err
	}
	if r.sums == nil {
		return "", engine.ErrSliceGone
	}
	now, err := p.measureAsWritten(ctx, r, some)
	if err != nil {
		return "", err
	}
	var queries []string
	var untouched []sqlgen.Slice
	for _, slice := range some {
		if r.sums[startOf(slice)].stillHolds(now.of(slice)) {
			untouched = append(untouched, slice)
			continue
		}
		query, err := p.keptByLaterCommit(ctx, r, slice)
		if err != nil {
			return "", err
		}
		queries = append(queries, query)
	}
	if len(untouched) > 0 {
		queries = append(queries, p.table.rowsIn(untouched...))
	}
	return unionOf(queries), nil
}

// stillHolds reports whether nobody has written a slice since its commit. To add, drop, rename or widen a column is not to write.
func (s sliceSums) stillHolds(now contents) bool {
	hasSameValues := now.sum() == s.After && now.marked == 0
	hasSameCount := strings.HasPrefix(s.After, fmt.Sprint(now.rows, " "))
	hasSameWriters := now.writers != "" && now.writers == s.Writers
	return hasSameValues || (hasSameCount && hasSameWriters)
}

// keptByLaterCommit finds the commit that took out just the rows which this one wrote to a slice, and gives those.
func (p past) keptByLaterCommit(ctx context.Context, r record, slice sqlgen.Slice) (string, error) {
	start := startOf(slice)
	written := r.sums[start].After
	// A commit of the whole slice has one sum for more than a scope's rows, so those must be summed anew.
	later, err := p.session.query(ctx, "SELECT id, is_same FROM "+p.own.commits()+`,
		LATERAL (SELECT sums -> $3 ->> 'before' = $4) AS c (is_same)
		WHERE target = $1 AND id > $2 AND kept IS NOT NULL
		AND (is_same OR $5 AND NOT is_same AND stamp::json -> 'slicing' -> 'where' IS NULL) ORDER BY is_same DESC, id LIMIT 1`,
		p.table.sql, r.id, start, written, strconv.FormatBool(p.table.hasScope()))
	if err != nil {
		return "", err
	}
	if len(later) == 0 {
		return "", engine.ErrSliceGone
	}
	only := []sqlgen.Slice{slice}
	rows, err := p.replacedBy(ctx, later[0].Text(0), only)
	if isSame := isTrue(later[0], 1); err != nil || isSame {
		return rows.Query, err
	}
	kept, err := p.table.measure(ctx, p.session, "("+rows.Query+") AS lakefill_taken", only, measures{})
	if err != nil {
		return "", err
	}
	if kept.of(slice).sum() != written {
		return "", engine.ErrSliceGone
	}
	return rows.Query, nil
}

// measureAsWritten reads today's slices as a commit would have read them back.
func (p past) measureAsWritten(ctx context.Context, r record, some []sqlgen.Slice) (contentsBySlice, error) {
	t := p.table
	m, err := p.measuresOf(ctx, r)
	if err != nil {
		return nil, err
	}
	if len(t.added) > 0 {
		return t.measure(ctx, p.session, "("+t.rowsIn(some...)+") AS lakefill_stored", some, m)
	}
	m.writers = t.holder.kind != viewKind
	return t.measure(ctx, p.session, t.holder.sql, some, m)
}

// measuresOf hashes the columns that a commit knew, in the types that they had.
// It marks the rows of which that hides something, because a later column was filled or a value outgrew its old type.
func (p past) measuresOf(ctx context.Context, r record) (measures, error) {
	now, err := p.tableAsDestination(ctx, r)
	if err != nil {
		return measures{}, err
	}
	var then []attribute
	if len(r.kept) > 0 {
		then, err = attributesOf(ctx, p.session, r.kept[0])
		if err != nil {
			return measures{}, err
		}
	}
	var hashed, hidden []string
	for _, column := range p.table.originalColumns() {
		name := quote(column.Name)
		oldName, wasKnown := now.pairs[column.Name]
		old, isKept := findAttribute(then, oldName)
		switch {
		case !wasKnown:
			value, _, err := now.valueOfOlderRows(ctx, p.session, column)
			if err != nil {
				return measures{}, err
			}
			hidden = append(hidden, name+"::text IS DISTINCT FROM "+value+"::text")
		case isKept && respellsNumbers(old.Column, column):
			asOldType := name + "::" + old.Type
			hashed = append(hashed, asOldType)
			hidden = append(hidden, asOldType+"::"+column.Type+" <> "+name)
		default:
			hashed = append(hashed, name)
		}
	}
	return measures{hashed: strings.Join(hashed, ", "), marking: strings.Join(hidden, " OR ")}, nil
}

// respellsNumbers reports whether a change of type gave the same numbers another text, by another scale or precision.
func respellsNumbers(old, now rowcheck.Column) bool {
	return old.Type != now.Type && old.Kind != rowcheck.Other && now.Kind == rowcheck.Fraction
}
