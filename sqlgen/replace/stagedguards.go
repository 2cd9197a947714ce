package replace

import (
	"slices"
	"strings"
)

// Each guard on staged rows is a query that gives no row, or else fails.

const unionAll = "\nUNION ALL\n"

// failure is the words of an expression that fails with a message if a condition holds, and is NULL otherwise.
type failure struct{ beforeCondition, beforeMessage, end string }

// failByCast fails by casting its message to a number.
var failByCast = failure{beforeCondition: "CAST(CASE WHEN ", beforeMessage: " THEN ", end: " END AS INTEGER)"}

// failingQuery fails if a condition holds for the aggregates of some rows.
type failingQuery struct {
	cause  string
	detail string // an aggregate that ends the message, since a constant would fail as the query is planned
	from   string
	having string
}

// query fails if the guard finds a row.
func (g guard) query() failingQuery {
	return failingQuery{cause: g.cause, detail: "min(" + g.example + ")", from: g.offenders, having: "count(*) > 0"}
}

// countQuery fails if a condition on the count of some rows holds. Its message ends with that count.
func (w *Writer) countQuery(cause, from, having string) failingQuery {
	return failingQuery{cause: cause, detail: w.dialect.CastToText("count(*)"), from: from, having: having}
}

// failOn spells one statement that runs all these queries, after its opening words.
// Each states its condition twice, since an engine may compute the select list before HAVING has dropped the row.
func (w *Writer) failOn(opening string, b batch, queries ...failingQuery) string {
	// These statements are most of a long script, so each is written into one buffer of about its size.
	const ownWords = 112
	size := len(opening)
	for _, q := range queries {
		size += ownWords + len(b.name) + len(q.cause) + len(q.detail) + len(q.from) + 2*len(q.having)
	}
	var sql strings.Builder
	sql.Grow(size)
	write := func(parts ...string) {
		for _, part := range parts {
			sql.WriteString(part)
		}
	}

	fail := w.Target.fail
	write(opening)
	for i, q := range queries {
		if i > 0 {
			write(unionAll)
		}
		write("SELECT ", fail.beforeCondition, q.having, fail.beforeMessage)
		write("'lakefill: ", b.name, ": ", q.cause, ": ' || ", q.detail, fail.end, " AS lakefill_guard\n")
		write("FROM ", q.from, " HAVING ", q.having)
	}
	return sql.String()
}

// failOnGuard fails if the guard finds a row.
func (w *Writer) failOnGuard(b batch, g guard) string { return w.failOn("", b, g.query()) }

// failOnCount fails if a condition on the count of some rows holds.
func (w *Writer) failOnCount(b batch, cause, from, having string) string {
	return w.failOn("", b, w.countQuery(cause, from, having))
}

// checkStaged fails if the staged rows must not replace the batch's old ones. Its opening may make a table of the result.
// It leaves out the survey of the table, which a target adds among these guards or runs apart.
func (w *Writer) checkStaged(opening string, b batch, more ...guard) string {
	if w.IsFill() {
		return w.checkValues(opening, b, more)
	}
	guards := slices.Concat(more, w.stagedSpellingGuards(b), w.sliceGuards(b))
	queries := make([]failingQuery, 0, 2+len(guards))
	for _, g := range w.lookalikeGuards(b) { // first, since such a row is a stray too
		queries = append(queries, g.query())
	}
	strays := rowsName + " WHERE " + StrayGuard{Belongs: b.where}.IsStray()
	queries = append(queries, w.countQuery("the query returned rows outside the slice", strays, "count(*) > 0"))
	if g, applies := w.emptyGuardOf(b); applies {
		from, having := g.aggregate()
		isEmpty := w.countQuery(w.noRows()+" for a slice (empty-slice); rows in all", from, having)
		isEmpty.detail += w.emptyHint(b)
		queries = append(queries, isEmpty)
	}
	for _, g := range guards {
		queries = append(queries, g.query())
	}
	return w.failOn(opening, b, queries...)
}

// stagedSpellingGuards stop at old and new rows that only pass for the batch's.
func (w *Writer) stagedSpellingGuards(b batch) []guard {
	var guards []guard
	if w.catchesOtherDates() {
		guards = append(guards, w.misspelledRowsGuard(b.where))
	}
	for _, fault := range w.rowFaults(b.where) {
		guards = append(guards, guard{cause: fault.cause, offenders: rowsName + " WHERE " + fault.condition, example: w.survey.Text})
	}
	return guards
}

// readBack fails unless the batch's slices hold as many rows as were staged. A trigger or another writer can make them differ.
func (w *Writer) readBack(b batch) string { return w.readBackOf(rowsName, b) }

// readBackOf is readBack for the rows of any temporary table.
func (w *Writer) readBackOf(rows string, b batch) string {
	const cause = "after the write the slice does not hold the rows that were checked; it holds"
	return w.failOnCount(b, cause, w.table+" WHERE "+b.where, "count(*) <> (SELECT count(*) FROM "+rows+")")
}

// checkCopy fails unless a swap's copy has as many rows outside the range as the table that it was made from has now.
func (w *Writer) checkCopy(copied, original string) string {
	whole := w.wholeRange()
	outside := " WHERE " + StrayGuard{Belongs: whole.where}.IsStray()
	return w.failOnGuard(whole, guard{
		cause: "another writer changed the table after it was copied, so run the script again. The rows outside the range went from",
		offenders: "(SELECT count(*) AS lakefill_then FROM " + copied + outside + ") AS lakefill_copy,\n" +
			"  (SELECT count(*) AS lakefill_now FROM " + original + outside + ") AS lakefill_original\n" +
			"WHERE lakefill_then <> lakefill_now",
		example: w.dialect.CastToText("lakefill_then") + " || ' to ' || " + w.dialect.CastToText("lakefill_now"),
	})
}
