package job

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/script"
	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Generated statements are written with no look at the table. A script's columns must still match by position,
// so its query goes under none of the table's rows in a UNION, which takes its names from the first branch.

// ForStatements gives a query whose columns have the table's names wherever it runs. Table is SQL that reads that table.
// Any query but a script's is returned as it is. Every error is an [*InputError].
func ForStatements(q *Query, table string) (*Query, error) {
	if q.script == nil {
		return q, nil
	}
	a := assembly{job: q.original, script: q.script, dialect: q.dialect}
	write := q.script.Write
	switch {
	case write.ByName, q.dialect == token.Spark && q.script.names != nil:
		return q, nil
	case q.dialect == token.Spark:
		return a.underTableOnSpark(q, table)
	case q.script.names == nil && write.Static != nil:
		return nil, a.needsColumns()
	}

	// Outside Spark the UNION also gives a constant its column's type, as an INSERT does.
	list := "*"
	if q.script.names != nil {
		list = q.dialect.QuoteNames(q.script.names)
	}
	opening, closing := "(", ")"
	for _, c := range write.Static {
		list += ", " + a.quoted(c.Column)
		opening, closing = "SELECT *"+a.staticValues()+" FROM (", ") AS "+scriptRows
	}
	before := namedRows + " AS (SELECT " + list + " FROM " + table + " WHERE false UNION ALL " + opening
	after := closing + ") SELECT * FROM " + namedRows + a.where(a.scopeGuard(namedRows)...)
	return a.query(q.usedVars, a.text(before, write.Query, after))
}

// ColumnsOfWrite names the columns that a script's query fills, if the script lists them. Others take their defaults.
func ColumnsOfWrite(q *Query) []string {
	if q.script == nil || q.script.names == nil {
		return nil
	}
	return slices.Concat(q.script.names, foldedNames(columnsOfConstraints(q.script.Write.Static), q.dialect))
}

// PartitionsOfWrite names the columns of a script's PARTITION clause.
func PartitionsOfWrite(q *Query) []string {
	if q.script == nil {
		return nil
	}
	return q.script.Write.Partition
}

// FollowsTableOrder reports whether [ForStatements] gives a script's columns in the table's own order.
func FollowsTableOrder(q *Query) bool {
	return q.script != nil && !q.script.Write.ByName && q.script.names == nil
}

func (a assembly) needsColumns() error {
	return a.job.errorOnLine(a.script.Write.Line,
		"the script's columns match by position, and gen cannot see where the table has its partition",
		"List the table's columns in order, under columns: in a /* lakefill ... */ header, or use lakefill run.")
}

// underTableOnSpark takes the partition's columns for the table's last, as they are in every Hive and file table.
// The query fails if they are not, or if the UNION would respell a number that goes into a string.
func (a assembly) underTableOnSpark(q *Query, table string) (*Query, error) {
	names, list, err := a.inOrderOfPartition()
	if err != nil {
		return nil, err
	}
	typesOf := func(relation string) string {
		return "(SELECT lower(typeof(first(struct(*)))) FROM " + relation + " WHERE false)"
	}
	count := func(relation, kind string) string { return "size(split(" + typesOf(relation) + ", ':" + kind + "'))" }
	fits := fmt.Sprintf("(%s >= %s OR %s <= %s)",
		count(namedRows, "string"), count(table, "string"), count(namedRows, "double"), count(table, "double"))
	if a.script.Write.Static != nil {
		var ending []string
		for _, column := range a.script.Write.Partition {
			ending = append(ending, regexp.QuoteMeta(strings.ToLower(column))+":[^:]*")
		}
		fits += " AND " + typesOf(table) + " RLIKE " + a.dialect.QuoteText("[<,]"+strings.Join(ending, ",")+">$")
	}
	const cause = "'lakefill: the columns of the script cannot be matched with those of the table unseen. " +
		"List them under columns: in a header'"
	guards := append(a.scopeGuard(namedRows), "CASE WHEN "+fits+" THEN true ELSE raise_error("+cause+") END")

	named := namedRows + " AS (SELECT * FROM " + table + " WHERE false UNION ALL SELECT " + list + " FROM " + scriptRows + ")"
	after := "), " + named + " SELECT * FROM " + namedRows + a.where(guards...)
	return a.query(q.usedVars, a.text(scriptRows+names+" AS (", a.script.Write.Query, after))
}

// inOrderOfPartition gives a select list with each value of the PARTITION clause in its place among the query's last columns,
// and the names that it needs those columns to have.
func (a assembly) inOrderOfPartition() (names, list string, err error) {
	write := a.script.Write
	dynamic := a.job.script.dynamicColumns()
	if slices.Equal(write.Partition[:len(dynamic)], dynamic) {
		return "", "*" + a.staticValues(), nil
	}
	count := len(script.OutlineOf(write.Query, a.dialect).Names)
	if count < len(dynamic) {
		return "", "", a.needsColumns()
	}
	numbered := make([]string, count)
	for i := range numbered {
		numbered[i] = fmt.Sprint("lakefill_", i)
	}
	values := slices.Clone(numbered[:count-len(dynamic)])
	left := numbered[count-len(dynamic):]
	for _, column := range write.Partition {
		if sqltext.HasName(dynamic, column) {
			values, left = append(values, left[0]), left[1:]
		} else {
			values = append(values, constraintsOn(column, write.Static)[0].Values[0])
		}
	}
	return "(" + strings.Join(numbered, ", ") + ")", strings.Join(values, ", "), nil
}

// CheckStandsAlone refuses a query that another tool could not run by itself, for dates of its own choosing. What names that tool.
func CheckStandsAlone(q *Query, what string) error {
	const remedy = "Schedule lakefill itself, with --format airflow."
	if q.script != nil {
		return q.job.errorOnLine(q.script.Write.Line, what+" is made of one SELECT, and this job is a script", remedy)
	}
	for _, t := range q.tokens {
		if q.isSliceMarker(t) && !q.isValueMarker(t) && !q.job.hasOnlyBuiltInMarkers(t) {
			return q.job.errorAt(t.Offset, what+" cannot fill "+asWritten(t.Text), "Use :start, :end or :day. "+remedy)
		}
	}
	return nil
}
