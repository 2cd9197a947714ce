package lakehouse

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// planFill says in the plan which columns a fill sets, and refuses one that the table cannot take.
func (p planner) planFill() error {
	written, isFill := job.FillOf(p.table.Job)
	if !isFill {
		return nil
	}
	table := p.table.Describe()
	if !table.Fills {
		remedy := "Give whole rows, and take fill out of the job."
		if table.CannotRead {
			remedy = table.ReadRemedy
		}
		return p.table.Job.KeyError("fill", "a fill reads the rows that it changes, and this connection cannot do that", remedy)
	}
	if at := slices.IndexFunc(table.Partitions, written.Sets); at >= 0 {
		cause := "the table is partitioned by " + table.Partitions[at] + ", and a fill moves no row to another partition"
		return p.table.Job.KeyError("fill", cause, "Take it out of fill, or give whole rows.")
	}
	p.draft.summary.Key = written.Key
	p.draft.summary.Fills = written.Columns
	return nil
}

// warnOfNothingFilled points out the slices that have rows, none of which got a value. That is right for a rerun which
// skips the filled rows, and wrong for a source that lacks the dates.
func (e *execution) warnOfNothingFilled() {
	var names []string
	for _, slice := range e.slices {
		gotNothing := slice.RowsUnfilled != nil && *slice.RowsUnfilled == slice.RowsBefore
		if slice.IsComputed() && slice.RowsBefore > 0 && gotNothing {
			names = append(names, slice.Name)
		}
	}
	if len(names) == 0 {
		return
	}
	message := fmt.Sprintf("the query gave no value for any row of %s, from %s on. Check its source, unless they were filled before.",
		english.Plural(len(names), "slice", ""), names[0])
	e.warnings.add(engine.Warning{Name: "nothing-filled", Message: message})
}
