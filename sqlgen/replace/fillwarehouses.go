package replace

import (
	"fmt"
	"slices"
	"strings"
)

// Outside Spark, a fill's step stages its values, checks their keys, and then updates the rows that have those.

// checkValues is [Writer.checkStaged] for a fill.
func (w *Writer) checkValues(opening string, b batch, more []guard) string {
	guards := slices.Concat(more, w.lookalikeGuards(b))
	if w.catchesOtherDates() {
		guards = append(guards, w.misspelledRowsGuard(b.where))
	}
	var queries []failingQuery
	for _, g := range append(guards, w.fillGuards(b)...) {
		queries = append(queries, g.query())
	}
	return w.failOn(opening, b, queries...)
}

// update sets the columns of the batch's rows from those values that meet a condition.
func (w *Writer) update(b batch, matches string) string {
	return fmt.Sprintf("UPDATE %s SET %s\nFROM (%s) AS %s\nWHERE %s AND %s",
		w.table, w.assignments(), w.renamedValues(), valuesAlias, b.where, matches)
}

// oneUpdate is for an engine that joins well on IS NOT DISTINCT FROM. It fails unless the guards have made their table.
func (w *Writer) oneUpdate(b batch) string {
	return w.update(b, w.pairs(w.fill.Key, "%s IS NOT DISTINCT FROM %s", " AND ")+" AND "+guardsPassed)
}

// redshiftMatches are two, since Redshift can hash only plain equalities. The first condition finds the keys that have no NULL,
// and the second, slowly, the few others.
func (w *Writer) redshiftMatches() []string {
	var areNull []string
	for _, name := range w.fill.Key {
		areNull = append(areNull, w.valueName(name)+" IS NULL")
	}
	equalOrNull := w.pairs(w.fill.Key, "(%[1]s = %[2]s OR %[1]s IS NULL AND %[2]s IS NULL)", " AND ")
	return []string{w.pairs(w.fill.Key, "%s = %s", " AND "), "(" + strings.Join(areNull, " OR ") + ") AND " + equalOrNull}
}

func snowflakeFill(w *Writer, b batch) []string {
	return slices.Concat(
		snowflakeSession(w),
		w.stageAndCheck(b, w.surveyGuards...),
		[]string{w.countUnfilled(b), "BEGIN TRANSACTION", w.oneUpdate(b), "COMMIT"},
	)
}

func bigQueryFill(w *Writer, b batch) []string {
	return slices.Concat(
		[]string{bigQuerySetZone(w)},
		bigQueryStage(w, b),
		[]string{w.countUnfilled(b), w.oneUpdate(b), "DROP TABLE " + checkedName, "DROP TABLE " + rowsName},
	)
}

// redshiftFill drops the guards' table before it commits, so that no rollback can bring an earlier step's back.
func redshiftFill(w *Writer, b batch) []string {
	statements := append(w.stageAndCheck(b, w.surveyGuards...), w.countUnfilled(b))
	for _, matches := range w.redshiftMatches() {
		statements = append(statements, w.update(b, matches+" AND "+guardsPassed))
	}
	return redshiftTransaction(w, append(statements, "DROP TABLE "+checkedName, "DROP TABLE "+rowsName)...)
}

// postgresFill also proves by a checksum that no trigger has changed another column, and by a count that none has skipped a row.
func postgresFill(w *Writer, b batch) []string {
	whole := w.postgresTally(b, "lakefill_row")
	others := w.postgresTally(b, "(to_jsonb(lakefill_row) - "+w.postgresChangingColumns()+")")
	seen := "SELECT (" + whole + ") AS tally,\n  (" + others + ") AS others, 0::bigint AS filled"
	othersChanged := guard{
		cause:     "a trigger changed other columns or rows than the fill sets, so it is rolled back. Rows before",
		offenders: seenName + " WHERE others <> (" + others + ")",
		example:   "split_part(tally, ' ', 1)",
	}
	rowsSkipped := guard{
		cause:     "a trigger or a policy kept some rows from their values, so it is rolled back. Rows filled",
		offenders: seenName + " WHERE filled + (" + w.countUnfilled(b) + ") <> split_part(tally, ' ', 1)::bigint",
		example:   "filled::text",
	}

	// The count's table does not outlive the transaction, so the update cannot run without its guards.
	update := "WITH lakefill_updated AS (" + w.update(b, w.postgresMatches()) + " RETURNING 1)\n" +
		"UPDATE " + seenName + " SET filled = (SELECT count(*) FROM lakefill_updated)"

	return append(postgresOpening(w, b),
		"CREATE TEMPORARY TABLE "+seenName+" ON COMMIT DROP AS "+seen,
		"CREATE TEMPORARY TABLE "+rowsName+" ON COMMIT DROP AS "+w.newRows(b),
		w.failOnGuard(b, postgresQueryWrote),
		w.checkStaged("", b),
		postgresCastCheck(w, b),
		w.countUnfilled(b),

		PostgresLockOutWriters(w.table),
		w.failOnGuard(b, postgresSliceChanged(whole)),
		// Where its statistics are stale, Postgres would compare each row with each value.
		"SET LOCAL enable_nestloop TO off",
		update,

		"SET CONSTRAINTS ALL IMMEDIATE",
		w.failOn("", b, othersChanged.query(), rowsSkipped.query()),
		"COMMIT",
	)
}

// postgresMatches joins by arrays, as [Fill.sameKey] does. Their types must be the same, and gen knows neither.
// So each side is given the common one, by a subquery that has the other side's type and no row.
func (w *Writer) postgresMatches() string {
	conditions := make([]string, len(w.fill.Key))
	for i, name := range w.fill.Key {
		column, value := w.dialect.QuoteName(name), w.valueName(name)
		stored := fmt.Sprintf("coalesce(%[1]s, (SELECT %[1]s FROM %[2]s LIMIT 0))", column, rowsName)
		given := fmt.Sprintf("coalesce((SELECT %s FROM %s LIMIT 0), %s)", column, w.table, value)
		conditions[i] = fmt.Sprintf(postgresSameValue, stored, given)
	}
	return strings.Join(conditions, "\n  AND ")
}

// postgresChangingColumns is an array of the filled columns' names, and those of the generated ones, which follow from the rest.
func (w *Writer) postgresChangingColumns() string {
	const format = "ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = %s::regclass AND (attgenerated <> '' OR attname IN (%s)))"
	return fmt.Sprintf(format, w.dialect.QuoteText(w.table), w.texts(w.fill.Columns))
}
