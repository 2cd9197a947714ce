package replace

import (
	"fmt"
	"slices"
	"strings"
)

// Outside Spark, a fill's step stages its values, checks their keys, and then updates the rows that have those.

// checkValues is [Writer.checkStaged] for a fill.
func (w *Writer) checkValues(opening string, b batch, more []guard) string {
	guards := slices.Clone(more)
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

// twoMatches is for an engine that can hash only plain equalities. The first condition finds the keys that have no NULL,
// and the second, slowly, the few others.
func (w *Writer) twoMatches() []string {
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
	for _, matches := range w.twoMatches() {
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

	statements := append(postgresOpening(w, b),
		"CREATE TEMPORARY TABLE "+seenName+" ON COMMIT DROP AS "+seen,
		"CREATE TEMPORARY TABLE "+rowsName+" ON COMMIT DROP AS "+w.newRows(b),
		w.failOnGuard(b, postgresQueryWrote),
		w.checkStaged("", b),
		postgresCastCheck(w, b),
		w.countUnfilled(b),
		"ANALYZE "+rowsName,
		PostgresLockOutWriters(w.table),
		w.failOnGuard(b, postgresSliceChanged(whole)),
	)
	for _, matches := range w.twoMatches() {
		// The count's table does not outlive the transaction, so no update can run without its guards.
		updated := "WITH lakefill_updated AS (" + w.update(b, matches) + " RETURNING 1)\n"
		statements = append(statements, updated+"UPDATE "+seenName+" SET filled = filled + (SELECT count(*) FROM lakefill_updated)")
	}
	return append(statements, "SET CONSTRAINTS ALL IMMEDIATE", w.failOn("", b, othersChanged.query(), rowsSkipped.query()), "COMMIT")
}

// postgresChangingColumns is an array of the filled columns' names, and those of the generated ones, which follow from the rest.
func (w *Writer) postgresChangingColumns() string {
	const format = "ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = %s::regclass AND (attgenerated <> '' OR attname IN (%s)))"
	return fmt.Sprintf(format, w.dialect.QuoteText(w.table), w.texts(w.fill.Columns))
}
