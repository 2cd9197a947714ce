package replace

import (
	"fmt"

	"github.com/lakefill/lakefill/sqlgen/job"
)

// rowsName is what gen's statements call a batch's new rows.
const rowsName = "lakefill_rows"

// guard is a reason to stop before a write. Each kind of target has its own way to fail on it.
type guard struct {
	cause     string // for the middle of a string constant
	offenders string // a FROM clause, with its WHERE, that gives a row if the write must stop
	example   string // text from such a row, which ends the message; it is never NULL
}

// sliceGuards are the guards whose form may differ from one batch to the next, but for the empty-result guard.
func (w *Writer) sliceGuards(b batch) []guard {
	var guards []guard
	if w.Job.Checks.MinRows > 0 {
		guards = append(guards, w.minRowsGuard(b))
	}
	if !w.readsTable() {
		return guards
	}
	guards = append(guards, w.selectionGuards(b)...)
	if w.Job.Declares("max_shrink") {
		guards = append(guards, w.shrinkGuards(b)...)
	}
	return append(guards, w.lostValueGuards(b)...)
}

// oldRows is a FROM clause, with its WHERE, for the table's rows that meet a predicate.
func (w *Writer) oldRows(where string) string {
	table := w.tableToRead()
	if w.dialect.Traits().ComparesTextAsTime && w.storage.IsRange && w.Job.Grain == job.Hour {
		// Text is compared with an hour only if it spells one, since the cast would fail on a sentinel.
		where = fmt.Sprintf("CASE WHEN NOT (%s) OR %s THEN %s END", w.survey.MaySpell(table), w.survey.Own, where)
	}
	return table + " WHERE " + where
}
