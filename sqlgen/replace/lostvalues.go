package replace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// The guard in this file stops a write that would delete the rows of other values of a column that the query pins,
// as WHERE country = 'US' would delete those of DE. A pin by --var counts on any column, and any other pin only
// on a column by which the table is laid out: partitioned or clustered.

const lostValues = "lost-values"

// columnProbes say what a target's statements can find out about a column that gen cannot see.
// The zero value can find out nothing. Only a pin by --var, on a column that the job lists, is then guarded.
type columnProbes struct {
	// laysOut is a condition on an old row, which holds if the table is laid out by a column, given in lower case.
	laysOut func(table, column string) string
	// seesClustering means that laysOut finds clustering columns too, and not only partition columns.
	seesClustering bool
	// mayLack reads a column that the relation lakefill_row may lack, whose value is then NULL.
	// It gives the value, and any join that this needs.
	mayLack func(column string) (value, join string)
	// comparesColumn means that mayLack compares the column, and so fails on a type that has no equality, such as a map.
	comparesColumn bool
}

// PinsOnTable lists the query's pins, but for those on columns that the job's list rules out.
func PinsOnTable(j *job.Job, query *job.Query) []job.Pin {
	return slices.DeleteFunc(query.Pins(), func(pin job.Pin) bool {
		return len(j.Columns) > 0 && !sqltext.HasName(j.Columns, pin.Column)
	})
}

// pinsInScope drops the pins on columns that the scope holds to one value, of which no other can be lost.
// Where it holds several, the query may keep fewer. The user has chosen those rows, as with a --var.
func (w *Writer) pinsInScope(pins []job.Pin) []job.Pin {
	var kept []job.Pin
	for _, pin := range pins {
		values := job.ScopeOf(w.Job).ValuesOf(pin.Column)
		if len(values) > 1 {
			pin.ByVar = true
		}
		if len(values) != 1 {
			kept = append(kept, pin)
		}
	}
	return kept
}

// UnguardedPins lists the filters that may lose rows although no guard stops the write.
func (w *Writer) UnguardedPins() []job.Pin {
	return slices.DeleteFunc(slices.Clone(w.pins), func(pin job.Pin) bool { return w.isHarmless(pin) || w.isFullyGuarded(pin) })
}

func (w *Writer) isHarmless(pin job.Pin) bool {
	// Such a pin counts only on a partition column, and a partition that gets no rows keeps its own.
	keepsOtherPartitions := w.Target.OverwritesPartitions && !pin.ByVar
	isInScope := job.ScopeOf(w.Job).ValuesOf(pin.Column) != nil
	return !pin.Filters || keepsOtherPartitions || isInScope
}

func (w *Writer) isFullyGuarded(pin job.Pin) bool {
	switch {
	case !w.canGuard(pin):
		return false
	case pin.ByVar:
		return job.FitsAnyType(pin)
	}
	return w.probes.seesClustering
}

// canGuard reports whether a statement can find out if the pin loses rows.
func (w *Writer) canGuard(pin job.Pin) bool {
	if !w.readsTable() || !w.canReadColumn(pin) {
		return false
	}
	return pin.ByVar || w.probes.laysOut != nil
}

// canReadColumn reports whether a statement can read the pinned column without failing.
// Unless the job lists its columns, the table may lack it.
func (w *Writer) canReadColumn(pin job.Pin) bool {
	probes := w.probes
	switch {
	case len(w.Job.Columns) > 0:
		return true
	case probes.comparesColumn:
		return job.FitsAnyType(pin)
	}
	return probes.mayLack != nil
}

// lostValueGuards gives a guard for each pin that can have one, over the slices for which the hazard is not allowed.
func (w *Writer) lostValueGuards(b batch) []guard {
	guarded := slices.DeleteFunc(slices.Clone(b.slices), func(s job.Slice) bool { return w.allows(lostValues, s) })
	if len(guarded) == 0 {
		return nil
	}
	where := b.where
	if len(guarded) < len(b.slices) {
		var alternatives []string
		for _, neighbours := range w.Job.Batches(guarded) {
			alternatives = append(alternatives, "("+w.Predicate(neighbours)+")")
		}
		where = sqltext.AnyOf(alternatives)
	}
	var guards []guard
	for _, pin := range w.pins {
		if w.canGuard(pin) {
			guards = append(guards, w.lostValueGuard(pin, where))
		}
	}
	return guards
}

// lostValueGuard compares the values that the pin does not keep, in the old rows and in the new.
// New rows with such values show that the pin does not bind the result, as in one branch of a union.
func (w *Writer) lostValueGuard(pin job.Pin, where string) guard {
	old := w.oldRows(where)
	if condition := w.atRisk(pin); condition != "" {
		old += "\n  AND " + condition
	}
	newAndOld := w.otherValues(pin, "1", rowsName) + "\n  UNION ALL " + w.otherValues(pin, "0", "(SELECT * FROM "+old+")")
	values := "SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (" + newAndOld + ") AS lakefill_both GROUP BY 1"
	losses := "SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, " +
		"sum(lakefill_stays) AS lakefill_others\n  FROM (" + values + ") AS lakefill_values"

	mostOthers := 0
	if pin.ByVar || !job.FitsAnyType(pin) {
		mostOthers = pin.Values // the query may respell what it keeps, as upper(country) does
	}
	const cause = "line %d of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as"
	return guard{
		cause:     fmt.Sprintf(cause, pin.Line),
		offenders: fmt.Sprintf("(%s) AS lakefill_losses\nWHERE lakefill_lost IS NOT NULL AND lakefill_others <= %d", losses, mostOthers),
		example:   "lakefill_lost",
	}
}

// atRisk holds for the old rows that the pin's guard is about, or is "" for all of them.
func (w *Writer) atRisk(pin job.Pin) string {
	column := strings.ToLower(pin.Column)
	switch {
	case w.Target.OverwritesPartitions:
		// A partition that gets no rows keeps its own, so rows are lost only if the column is no partition column.
		return folderPosition(column) + " = 0"
	case pin.ByVar:
		return ""
	}
	return w.probes.laysOut(w.table, column)
}

// otherValues is a query for a relation's values that the pin does not keep, as text. Where that cannot be asked
// without knowing the column's type, it gives them all. A column that the relation lacks has none.
func (w *Writer) otherValues(pin job.Pin, isNew, relation string) string {
	mayLack := len(w.Job.Columns) == 0
	var column, join string
	if mayLack {
		column, join = w.probes.mayLack(pin.Column)
	} else {
		column = w.listedColumn(pin)
	}

	isOther := "TRUE"
	if job.FitsAnyType(pin) {
		isOther = "NOT coalesce(" + pin.Keeps(column) + ", FALSE)"
	}
	if mayLack {
		isOther += " AND " + column + " IS NOT NULL"
	}
	value := "coalesce(" + w.dialect.CastToText(column) + ", 'NULL')"
	from := relation + " AS lakefill_row" + join
	return fmt.Sprintf("SELECT %s AS lakefill_value, %s AS lakefill_is_new FROM %s WHERE %s", value, isNew, from, isOther)
}

// listedColumn quotes a pin's column, in the letter case of the job's list.
func (w *Writer) listedColumn(pin job.Pin) string {
	at := slices.IndexFunc(w.Job.Columns, func(name string) bool { return strings.EqualFold(name, pin.Column) })
	return w.dialect.QuoteName(w.Job.Columns[at])
}
