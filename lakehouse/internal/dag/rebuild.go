package dag

import (
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Rebuild is one version of a job, over some slices.
type Rebuild struct {
	*Version
	Table  *Table
	Slices []sqlgen.Slice // oldest first
	Asked  []sqlgen.Slice // the table's range as the user gave it; nil if only the change reaches it
	After  []*Rebuild     // those that write what it reads, an earlier version of itself included
	Notes  []string       // why its range ends where it does

	// Whoever runs the pipeline keeps these up to date, for the rebuilds after this one. Both are oldest first.

	Changed    []sqlgen.Slice // by the pipeline's run, in any attempt, or still to be
	Unfinished []sqlgen.Slice // once it has had its turn
}

// Sources names the other tables of the run that it reads.
func (r *Rebuild) Sources() []string {
	names := []string{}
	for _, earlier := range r.After {
		if earlier.Table != r.Table && !slices.Contains(names, earlier.Table.Name()) {
			names = append(names, earlier.Table.Name())
		}
	}
	return names
}

// Upstream gives the jobs that write those tables.
func (r *Rebuild) Upstream() []*sqlgen.Job {
	var jobs []*sqlgen.Job
	for _, earlier := range r.After {
		if earlier.Table != r.Table {
			jobs = append(jobs, earlier.Job)
		}
	}
	return jobs
}

// WasAskedFor reports whether a slice is in the range that the user gave.
func (r *Rebuild) WasAskedFor(slice sqlgen.Slice) bool { return isAmong(slice, r.Asked) }

// ReadsChange reports whether a slice reads any that the pipeline's run changes.
func (r *Rebuild) ReadsChange(slice sqlgen.Slice) bool {
	return slices.ContainsFunc(r.After, func(earlier *Rebuild) bool { return r.readsAny(slice, earlier, earlier.Changed) })
}

// HeldBack says why a slice must wait, or gives "".
func (r *Rebuild) HeldBack(slice sqlgen.Slice) string {
	for _, earlier := range r.After {
		if r.readsAny(slice, earlier, earlier.Unfinished) {
			return "held back: it reads slices of " + earlier.Job.TableName() + " that were not rebuilt"
		}
	}
	return ""
}

// WhollyHeldBack says why the first slice must wait if all of them must, and otherwise gives "".
func (r *Rebuild) WhollyHeldBack() string {
	if slices.ContainsFunc(r.Slices, func(slice sqlgen.Slice) bool { return r.HeldBack(slice) == "" }) {
		return ""
	}
	return r.HeldBack(r.Slices[0])
}

// readsAny reports whether one of this rebuild's slices depends on any of some slices of an earlier one, given oldest first.
func (r *Rebuild) readsAny(slice sqlgen.Slice, earlier *Rebuild, some []sqlgen.Slice) bool {
	if !r.Table.hasDates() {
		return r.readsAnyValue(slice, earlier, some)
	}
	read := readBy(slice, r.Job, r.Job.Lookback)
	if r.reads(r.Table) {
		read.from = time.Time{} // through the slices before it, it reads all the past
	}
	return read.overlapsAny(some, r.Job.Timezone)
}

// isAmong reports whether a slice lies among these of its own table, which are given oldest first.
func isAmong(slice sqlgen.Slice, some []sqlgen.Slice) bool {
	if value := job.ValueOf(slice); value != "" {
		_, found := sort.Find(len(some), func(i int) int { return strings.Compare(value, job.ValueOf(some[i])) })
		return found
	}
	nearest := sort.Search(len(some), func(i int) bool { return some[i].End.After(slice.Start) })
	return nearest < len(some) && slice.End.After(some[nearest].Start)
}
