package replace

import (
	"fmt"

	"github.com/lakefill/lakefill/sqlgen/job"
)

// The guards in this file apply [Limits] in gen's statements, which count the rows themselves.

func (w *Writer) limitsOf(s job.Slice) Limits {
	return Limits{
		MinRows:     w.Job.Checks.MinRows,
		MaxShrink:   w.Job.Checks.MaxShrink,
		AllowEmpty:  w.allows(string(EmptySlice), s),
		AllowShrink: w.allows(string(Shrink), s),
	}
}

// guardedPositions spells the positions in a batch of the slices to which a guard applies.
func (w *Writer) guardedPositions(b batch, applies func(Limits) bool) []string {
	limits := make([]Limits, len(b.slices))
	for i, s := range b.slices {
		limits[i] = w.limitsOf(s)
	}
	return positionsWhere(limits, applies)
}

// indexIn is an expression for the position of a row's slice in the batch.
func (w *Writer) indexIn(b batch) string {
	if len(b.slices) == 1 {
		return "0"
	}
	return w.key.Index(w.dialect, b.slices...)
}

// emptyGuard stops a write if the query has no rows for a slice. Unlike [Limits.Breach] it does not read the table,
// so it also stops at a slice that had none.
//
// It has two forms: a condition for a write on Spark, and an aggregate for staged rows.
type emptyGuard struct {
	index     string   // the position of a row's slice; "" if the batch has only one
	positions []string // of the slices that must have rows
}

// emptyGuardOf gives false if every slice of the batch may be empty.
func (w *Writer) emptyGuardOf(b batch) (emptyGuard, bool) {
	g := emptyGuard{positions: w.guardedPositions(b, Limits.guardsEmpty)}
	if len(b.slices) > 1 {
		g.index = w.indexIn(b)
	}
	return g, len(g.positions) > 0
}

// noRows opens the guard's message. It names the scope, since a typo there is the likeliest cause.
func (w *Writer) noRows() string {
	if len(w.scope) == 0 {
		return "the query returned no rows"
	}
	return "the query returned no rows with " + w.insideConstant(job.ScopeOf(w.Job).String())
}

// condition holds if a slice has no rows.
func (g emptyGuard) condition() string {
	if g.index == "" {
		return "NOT EXISTS (SELECT 1 FROM " + rowsName + ")"
	}
	from, filled := g.filledSlices("slice", "")
	return g.lacksOne("(SELECT " + filled + " FROM " + from + ")")
}

// aggregate gives a FROM clause, and a condition for its HAVING that holds if a slice has no rows.
func (g emptyGuard) aggregate() (from, having string) {
	if g.index == "" {
		return rowsName, "count(*) = 0"
	}
	from, filled := g.filledSlices("lakefill_slice", " AS lakefill_slices")
	return from, g.lacksOne(filled)
}

// filledSlices gives a FROM clause, and an aggregate over it that counts the guarded slices that have rows.
func (g emptyGuard) filledSlices(column, alias string) (from, count string) {
	indexed := "(SELECT " + g.index + " AS " + column + " FROM " + rowsName + ")" + alias
	return indexed + " WHERE " + Counts{Slice: column}.isAmong(g.positions), "count(DISTINCT " + column + ")"
}

func (g emptyGuard) lacksOne(filled string) string {
	return fmt.Sprintf("%s < %d", filled, len(g.positions))
}

// minRowsGuard counts the slices that have enough rows, since one that has none is in no group.
func (w *Writer) minRowsGuard(b batch) guard {
	minRows := w.Job.Checks.MinRows
	fullSlices := fmt.Sprintf(
		"SELECT lakefill_slice FROM (SELECT %s AS lakefill_slice FROM %s) AS lakefill_slices\n  GROUP BY lakefill_slice HAVING %s",
		w.indexIn(b), rowsName, hasEnoughRows("count(*)", minRows),
	)
	counted := "SELECT count(lakefill_slice) AS lakefill_count FROM (" + fullSlices + ") AS lakefill_full"
	return guard{
		cause:     "the query returned too few rows for a slice, and min_rows is",
		offenders: fmt.Sprintf("(%s) AS lakefill_counted WHERE lakefill_count < %d", counted, len(b.slices)),
		example:   w.dialect.CastToText(fmt.Sprint(minRows)),
	}
}

// shrinkGuards gives the guard for max_shrink, or none if every slice of the batch may shrink.
func (w *Writer) shrinkGuards(b batch) []guard {
	guarded := w.guardedPositions(b, Limits.guardsShrink)
	if len(guarded) == 0 {
		return nil
	}
	oldAndNew := fmt.Sprintf(
		"SELECT %s AS lakefill_slice, 1 AS lakefill_is_new FROM %s\n  UNION ALL SELECT %[1]s, 0 FROM %[3]s",
		w.indexIn(b), rowsName, w.oldRows(b.where),
	)
	counted := "SELECT lakefill_slice, sum(lakefill_is_new) AS lakefill_new, sum(1 - lakefill_is_new) AS lakefill_old\n" +
		"  FROM (" + oldAndNew + ") AS lakefill_both GROUP BY lakefill_slice"
	counts := Counts{Slice: "lakefill_slice", Before: "lakefill_old", After: "lakefill_new"}
	return []guard{{
		cause:     "a slice would lose more than max_shrink of its rows (shrink), going from",
		offenders: "(" + counted + ") AS lakefill_counts\nWHERE " + counts.shrinksAmong(guarded, w.Job.Checks.MaxShrink),
		example:   w.dialect.CastToText(counts.Before) + " || ' to ' || " + w.dialect.CastToText(counts.After),
	}}
}
