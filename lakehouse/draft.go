package lakehouse

import (
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lakehouse/internal/inspect"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
)

// draft is all that planning decides. Both the [Plan] and the engine's work are derived from it, so they cannot disagree.
type draft struct {
	job     *sqlgen.Job
	slices  []plannedSlice // oldest first
	summary Plan           // all of the plan but its slices
	start   ledger.Decision
	checks  rowcheck.Checks // fitted to the table

	phase engine.Phase
	// These are set for the phase of publishing. The shelf is nil once all of it has been published.
	identity identity
	shelf    *engine.Shelf
}

// plannedSlice is one slice, and what is to become of it.
type plannedSlice struct {
	slice sqlgen.Slice
	state engine.SliceRecord
	task  *engine.Task // nil unless this run is to write it
}

// newDraft plans every slice of an open table as pending.
func newDraft(s *setup) *draft {
	table := s.table.Describe()
	d := &draft{job: s.table.Job}
	d.summary = Plan{
		Connection:  s.conn.Name(),
		Location:    s.conn.Location(),
		Table:       s.table.Job.TableName(),
		Where:       table.Scope,
		TableExists: table.Exists,
		Unread:      table.CannotRead,
		Strategy:    table.Strategy,
		Fingerprint: s.fingerprint,
		Hazards:     []Hazard{},
		Warnings:    []lint.Finding{},
		Columns:     describeColumns([]string{}, table.Columns),
		AddsColumns: describeColumns(nil, table.Adds),
		Gaps:        []string{},
		Pinned:      table.Pinned,
		Streaming:   table.Streaming,
		OnlyChanged: s.options.OnlyChanged,
		InOrder:     table.ReadsItself,
	}
	d.warn(table.Warnings...)
	for i, slice := range table.Slices {
		state := pendingState(slice)
		state.RowsBefore = table.RowsBefore[i]
		d.slices = append(d.slices, plannedSlice{slice: slice, state: state})
	}
	return d
}

// describeColumns appends each column's name and type.
func describeColumns(list []string, columns []rowcheck.Column) []string {
	for _, column := range columns {
		list = append(list, column.Name+" "+column.Type)
	}
	return list
}

func pendingState(slice sqlgen.Slice) engine.SliceRecord {
	start, end := slice.Bounds()
	return engine.SliceRecord{Name: slice.String(), Start: start, End: end, Status: Pending}
}

func (d *draft) plan() Plan {
	plan := d.summary
	plan.Slices = statesOf(d.states())
	return plan
}

func (d *draft) states() []engine.SliceRecord {
	states := make([]engine.SliceRecord, len(d.slices))
	for i, planned := range d.slices {
		states[i] = planned.state
	}
	return states
}

func (d *draft) allSlices() sqlgen.Range {
	all := make(sqlgen.Range, len(d.slices))
	for i, planned := range d.slices {
		all[i] = planned.slice
	}
	return all
}

// tasks gives them oldest first.
func (d *draft) tasks() []engine.Task {
	var tasks []engine.Task
	for _, planned := range d.slices {
		if planned.task != nil {
			tasks = append(tasks, *planned.task)
		}
	}
	return tasks
}

// slicesToWrite gives those of the tasks.
func (d *draft) slicesToWrite() []sqlgen.Slice { return engine.SlicesOf(d.tasks()) }

// countHeldBack counts the slices that are still to do, and must wait for a later attempt. Their message says why.
func (d *draft) countHeldBack() int {
	count := 0
	for _, planned := range d.slices {
		if planned.state.Message != "" {
			count++
		}
	}
	return count
}

func (d *draft) warn(warnings ...engine.Warning) {
	for _, warning := range warnings {
		d.addWarnings(hazard.Finding(d.job, warning))
	}
}

func (d *draft) addWarnings(warnings ...lint.Finding) {
	d.summary.Warnings = append(d.summary.Warnings, warnings...)
}

func (d *draft) refuse(reasons ...string) {
	d.summary.Refusals = append(d.summary.Refusals, reasons...)
}

// note takes the warnings and refusals from a look at the table. Hazards are judged together, by [Backfill.finishDraft].
func (d *draft) note(found inspect.Findings) {
	d.warn(found.Warnings...)
	d.refuse(found.Refusals...)
}
