package dag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// This file says how far a change spreads by the values of its rows. A column is followed downstream by its name.

// mayMeet reports whether a row could be in the scope of any version of the table's job, and in this one.
func (t *Table) mayMeet(scope job.Scope) bool {
	return slices.ContainsFunc(t.Versions, func(v *Version) bool { return job.ScopeOf(v.Job).Overlaps(scope) })
}

// changedRows gives the scope that holds every row which the rebuild changes.
func (r *Rebuild) changedRows() job.Scope { return job.ScopeWithSlices(r.Job, r.Slices) }

// sourcesOf picks the rebuilds whose change can reach a table. It notes on the others why theirs cannot.
func sourcesOf(table *Table, rebuilds []*Rebuild) []*Rebuild {
	var sources []*Rebuild
	for _, rebuild := range rebuildsOf(rebuilds, table.reads) {
		// A job that writes one part of a table, and reads the table, may well read another part.
		sharesTable := table.is(rebuild.Job.Table)
		if sharesTable || table.mayMeet(rebuild.changedRows()) {
			sources = append(sources, rebuild)
			continue
		}
		note := fmt.Sprintf("Its change is taken not to reach %s, whose own scope is %s.", table.Name(), job.ScopeOf(table.Job()))
		rebuild.Notes = append(rebuild.Notes, note)
	}
	return sources
}

func (t *Table) hasDates() bool { return t.Job().Grain != sqlgen.Value }

// untraceable gives a source from whose change the table's slices cannot be told, or nil.
// Dates lead only to dates, and values only to a partition column of the same name.
func untraceable(table *Table, sources []*Rebuild) *Rebuild {
	for _, source := range sources {
		isTraceable := source.Table.hasDates()
		if !table.hasDates() {
			isTraceable = source.changedRows().ValuesOf(table.Job().Partition[0]) != nil
		}
		if !isTraceable {
			return source
		}
	}
	return nil
}

// changedValues gives the slices of a table with no dates: those that were asked for, and those that its sources change.
func changedValues(table *Table, asked []sqlgen.Slice, sources []*Rebuild) ([]sqlgen.Slice, error) {
	var values []string
	for _, slice := range asked {
		values = append(values, job.ValueOf(slice))
	}
	for _, source := range sources {
		values = append(values, source.changedRows().ValuesOf(table.Job().Partition[0])...)
	}
	if len(values) == 0 {
		return nil, nil
	}
	return job.Select(table.Job(), job.Selection{Values: values})
}

// readsAnyValue is [Rebuild.readsAny] for a table with no dates.
func (r *Rebuild) readsAnyValue(slice sqlgen.Slice, earlier *Rebuild, some []sqlgen.Slice) bool {
	if earlier.Table.hasDates() || !strings.EqualFold(earlier.Job.Partition[0], r.Job.Partition[0]) {
		return len(some) > 0
	}
	return isAmong(slice, some)
}

// lostTrail is a table that a change reaches, in slices that cannot be told.
type lostTrail struct{ table, source *Table }

func (l lostTrail) error() error {
	own := l.table.Job()
	cause := fmt.Sprintf("the change to %s reaches %s, and does not show which of its dates", l.source.Name(), l.table.Name())
	if !l.table.hasDates() {
		cause = fmt.Sprintf("the change to %s reaches %s, and does not show for which values of %s",
			l.source.Name(), l.table.Name(), own.Partition[0])
	}
	return own.KeyError("grain", cause, "Run the jobs before this one by themselves, and then this one with a selection of its own.")
}
