package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/columnfit"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// table is the job's table, or view, as it was when it was opened.
type table struct {
	relation
	job *sqlgen.Job

	// These are empty for a table that did not exist.
	holder     relation // holds its rows: the table behind a view, or else itself
	holderOID  string
	attributes []attribute // all of the holder's columns

	columns    []rowcheck.Column // those that are staged, checked and compared, ending with the added ones
	added      []rowcheck.Column // those that the run adds
	given      []rowcheck.Column // those that a fill's query returns, in its order
	unchanged  []string          // those that a staged fill, which the run publishes, leaves as they are
	keyColumns []rowcheck.Column
	slicer     replace.Slicer
}

// inspectTable reads the columns of the job's table, if that exists.
func inspectTable(ctx context.Context, s *session, job *sqlgen.Job) (*table, error) {
	found, err := resolve(ctx, s, job.Table)
	if err != nil {
		return nil, err
	}
	t := &table{relation: found, job: job}
	if !t.exists() {
		return t, nil
	}
	// This takes a lock, which keeps another run's swap from coming between the reads.
	if err := s.exec(ctx, "SELECT FROM ONLY "+t.sql+" WHERE false"); err != nil {
		return nil, err
	}
	t.holder, err = holderOfRows(ctx, s, t.relation)
	if err != nil {
		return nil, err
	}
	t.holderOID, err = oidOf(ctx, s, t.holder.sql)
	if err != nil {
		return nil, err
	}
	t.attributes, err = attributesOf(ctx, s, t.holder.sql)
	if err != nil {
		return nil, err
	}
	t.columns = t.columnsAmong(t.attributes)
	return t, nil
}

// columnsAmong gives the columns that lakefill stages, checks and compares.
// A generated column follows from the others, so it is among them only if it selects rows.
func (t *table) columnsAmong(attributes []attribute) []rowcheck.Column {
	var columns []rowcheck.Column
	for _, candidate := range attributes {
		if !candidate.generated || t.selectsBy(candidate.Name) {
			columns = append(columns, candidate.Column)
		}
	}
	return columns
}

// columnsNow reads the table's columns afresh.
func (t *table) columnsNow(ctx context.Context, s *session) ([]rowcheck.Column, error) {
	holder, err := holderOfRows(ctx, s, t.relation)
	if err != nil {
		return nil, err
	}
	attributes, err := attributesOf(ctx, s, holder.sql)
	if err != nil {
		return nil, err
	}
	return t.columnsAmong(attributes), nil
}

// originalColumns leaves out those that the run adds.
func (t *table) originalColumns() []rowcheck.Column { return t.columns[:len(t.columns)-len(t.added)] }

// attributeOf also serves a column that the table does not have yet, which is then a plain one.
func (t *table) attributeOf(column rowcheck.Column) attribute {
	found, _ := findAttribute(t.attributes, column.Name)
	found.Column = column
	return found
}

// findKey fits the job's partition to the columns.
func (t *table) findKey() error {
	typeOf := func(i int) (fmt.Stringer, sqlgen.ColumnType) {
		spelled := typeName(t.columns[i].Type)
		if t.isCutByValue() {
			return spelled, sqlgen.TextColumn // fitSelection judges its type
		}
		return spelled, spelled.slicing()
	}
	key, positions, err := columnfit.FindKey(t.job, namesOf(t.columns), typeOf)
	if err != nil {
		return err
	}
	t.slicer = replace.Slicer{Key: key, Dialect: token.Postgres}
	t.keyColumns = nil
	for _, i := range positions {
		t.keyColumns = append(t.keyColumns, t.columns[i])
	}
	return nil
}

// inside holds for exactly the rows of these slices that are in the scope. They are given oldest first, and may have gaps.
func (t *table) inside(some ...sqlgen.Slice) string { return t.slicer.Predicate(some...) }

// outside holds for every other row, also one that has NULL in its key or in a column of the scope.
func (t *table) outside(some ...sqlgen.Slice) string { return t.slicer.StrayGuard(some...).IsStray() }

// narrowed gives those of a query's rows that are in these slices.
func (t *table) narrowed(query string, some ...sqlgen.Slice) string {
	return "SELECT * FROM (" + query + ") AS lakefill_kept WHERE " + t.inside(some...)
}

// list selects every column.
func (t *table) list() string { return listOf(t.columns) }

// listWithNulls selects every column, with NULL for these.
func (t *table) listWithNulls(lacking []rowcheck.Column) string {
	list := make([]string, len(t.columns))
	for i, column := range t.columns {
		list[i] = quote(column.Name)
		if slices.Contains(lacking, column) {
			list[i] = named(nullOf(column.Type), column.Name)
		}
	}
	return strings.Join(list, ", ")
}

// listWithValues selects every column. One for which valueOf gives an expression gets that instead.
func (t *table) listWithValues(valueOf func(attribute) string) string {
	list := make([]string, len(t.columns))
	for i, column := range t.columns {
		list[i] = quote(column.Name)
		if value := valueOf(t.attributeOf(column)); value != "" {
			list[i] = t.entry("("+value+")::"+column.Type, column)
		}
	}
	return strings.Join(list, ", ")
}

// allRows is a query for the table's rows. It has NULL for the columns that the run adds, which the table may still lack.
func (t *table) allRows() string { return "SELECT " + t.listWithNulls(t.added) + " FROM " + t.sql }

// rowsIn is allRows for some slices.
func (t *table) rowsIn(some ...sqlgen.Slice) string {
	return t.allRows() + " WHERE " + t.inside(some...)
}

// noRows is a query that has the table's columns, and does not need the table.
func (t *table) noRows() string { return "SELECT " + t.listWithNulls(t.columns) + " WHERE false" }

// insertion adds a query's rows to this table or one like it. It leaves the generated columns, and these, to that table.
func (t *table) insertion(into, query string, leftToTable []string) string {
	inserted := slices.DeleteFunc(slices.Clone(t.columns), func(column rowcheck.Column) bool {
		return t.attributeOf(column).generated || slices.Contains(leftToTable, column.Name)
	})
	return insertInto(into, listOf(inserted), query)
}

// creation makes a plain table with these columns.
func (t *table) creation(name string) string {
	declarations := make([]string, len(t.columns))
	for i, column := range t.columns {
		declarations[i] = declarationOf(column)
	}
	return "CREATE TABLE " + name + " (" + strings.Join(declarations, ", ") + ")"
}
