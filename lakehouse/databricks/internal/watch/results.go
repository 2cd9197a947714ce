package watch

import (
	"context"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/remote"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/fill"
	"github.com/lakefill/lakefill/lakehouse/internal/guard"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
)

// results turns what the workspace says of an attempt's tasks into the records of its slices.
type results struct {
	attempt *store.Attempt
	table   *tableView
	shelver *shelver // nil unless the attempt only stages

	positions map[string]int          // of the attempt's slices, by name
	commits   map[string]store.Commit // that wrote them, by name
	lastLook  time.Time               // when this process last saw the run at work
}

func newResults(attempt *store.Attempt, state store.Store, warehouse sparksql.Session) *results {
	positions := map[string]int{}
	for i, slice := range attempt.Slices {
		positions[slice.Name] = i
	}
	r := &results{
		attempt:   attempt,
		table:     &tableView{warehouse: warehouse, attempt: attempt},
		positions: positions,
		commits:   map[string]store.Commit{},
	}
	if attempt.Shelving != nil {
		r.shelver = newShelver(r, state)
	}
	return r
}

// pending gives the slices, of those named, that have no result yet.
func (r *results) pending(names []string) []*engine.SliceRecord {
	var records []*engine.SliceRecord
	for _, name := range names {
		i, isKnown := r.positions[name]
		if isKnown && r.attempt.Slices[i].Status == engine.Pending {
			records = append(records, &r.attempt.Slices[i])
		}
	}
	return records
}

func (r *results) pendingIn(task store.Task) []*engine.SliceRecord {
	return r.pending(slices.Concat(task.Steps...))
}

// leftUndone gives the slices that the attempt's tasks were to replace, and have not. After a canary's, others are pending too.
func (r *results) leftUndone() []*engine.SliceRecord {
	var records []*engine.SliceRecord
	for _, task := range r.attempt.Tasks {
		records = append(records, r.pendingIn(task)...)
	}
	return records
}

// runStatus sums up a run whose results have all been recorded.
func (r *results) runStatus(observation remote.Observation) lakehouse.RunStatus {
	hasProblem := slices.ContainsFunc(r.attempt.Slices, func(slice engine.SliceRecord) bool { return slice.Message != "" })
	isComplete := !slices.ContainsFunc(r.attempt.Slices, engine.SliceRecord.IsUnfinished)
	switch {
	case isComplete && r.shelver != nil:
		return lakehouse.RunStaged
	case isComplete:
		return lakehouse.RunDone
	case observation.WasCancelled:
		return lakehouse.RunInterrupted
	case !hasProblem && len(r.leftUndone()) == 0:
		return lakehouse.RunPaused
	}
	return lakehouse.RunFailed
}

func (r *results) recordSuccesses(ctx context.Context, observation remote.Observation) {
	var writes []*write
	for _, task := range r.attempt.Tasks {
		state := observation.Tasks[task.Key]
		switch {
		case state.Result != remote.Succeeded:
		case r.shelver != nil:
			r.shelver.recordChecked(ctx, task, task.Steps, observation.HasEnded)
		default:
			writes = append(writes, r.writesOf(task.Steps, state)...)
		}
	}
	r.recordWrites(ctx, writes)
}

// writesOf gives a write for each of these steps of a task that has no result yet.
func (r *results) writesOf(steps [][]string, task remote.TaskState) []*write {
	var writes []*write
	for _, step := range steps {
		if records := r.pending(step); len(records) > 0 {
			writes = append(writes, newWrite(records, task))
		}
	}
	return writes
}

// recordFailures is for a run that has ended, since until then a task that has failed may be tried again.
func (r *results) recordFailures(ctx context.Context, observation remote.Observation) {
	isExplained := observation.WasCancelled
	for _, task := range r.attempt.Tasks {
		state := observation.Tasks[task.Key]
		var message string
		switch state.Result {
		case remote.Succeeded, remote.NeverRan:
			continue
		case remote.Unknown:
			message = "the task has no result: " + observation.Failure
		case remote.Cancelled:
			message = "the task was cancelled"
		case remote.Failed:
			message = state.Explain(ctx)
		}
		r.recordFailure(ctx, task, state, message)
		isExplained = true
	}
	if undone := r.leftUndone(); !isExplained && len(undone) > 0 {
		undone[0].Status = engine.Failed
		undone[0].Message = "the task did not run: " + observation.Failure
	}
}

func (r *results) recordFailure(ctx context.Context, task store.Task, state remote.TaskState, message string) {
	problem, isOwnProblem := script.ParseProblem(message)
	at := slices.IndexFunc(task.Steps, func(step []string) bool { return indexOfLabel(step, problem.First) >= 0 })
	if !isOwnProblem || at < 0 {
		r.recordByLooking(ctx, task, state.Result, sparksql.NewError("", message))
		return
	}

	// The task's own SQL stopped it at that step, so the steps before it were finished.
	if r.shelver != nil {
		const runHasEnded = true
		r.shelver.recordChecked(ctx, task, task.Steps[:at], runHasEnded)
	} else {
		r.recordWrites(ctx, r.writesOf(task.Steps[:at], state))
	}
	step := task.Steps[at]
	first := indexOfLabel(step, problem.First)
	if mismatch, wasWritten := problem.Mismatch(); wasWritten {
		r.recordMismatch(r.pending(step), state, step[first], mismatch)
		return
	}
	last := max(first, indexOfLabel(step, problem.Last))
	for _, record := range r.pending(step[first : last+1]) {
		r.recordProblem(record, problem)
	}
}

// indexOfLabel finds, among slices' names, the one that a task's error means. It gives -1 for none.
func indexOfLabel(names []string, label string) int {
	return slices.IndexFunc(names, func(name string) bool { return script.Label(name) == label })
}

// recordProblem words a problem that kept a slice from being written as every other engine does.
func (r *results) recordProblem(record *engine.SliceRecord, problem script.Problem) {
	record.Status = problem.Status
	record.Message = problem.Cause
	record.RowsUnfilled = nil
	strayKey, isStray := problem.StrayKey()
	breach, isBreach := problem.Breach()
	switch {
	case isStray:
		record.Message = guard.StrayRow(strayKey, r.grain()).Error()
	case fill.KeyFault(problem.Cause) != nil:
		record.Message = fill.KeyFault(problem.Cause).Error()
	case rowcheck.IsFailure(problem.Cause):
		record.Message = rowcheck.Explain(problem.Cause)
	case isBreach:
		record.RowsAfter = &breach.After
		if written, err := r.table.jobFile(); err == nil && r.table.parseJob() == nil {
			task := engine.Task{Slice: r.table.slices[record.Name], RowsBefore: breach.Before, Checks: written.Checks}
			record.Message = guard.Explain(breach.Guard, task, breach.After)
		}
	}
}

// recordMismatch is for a step whose write has landed, and whose verification found other rows in the named slice.
// That names only the first such slice, so the rest of the step fails with it.
func (r *results) recordMismatch(step []*engine.SliceRecord, task remote.TaskState, name string, counts script.Mismatch) {
	receipt := engine.Receipt{Effects: []engine.Effect{{Holds: counts.Holds, Removed: engine.Uncounted}}, OldRows: r.oldRowsInBase()}
	ofNamed := engine.Mismatch{Cause: "the slice holds other values than were checked, in the same number of rows"}
	if mismatches := receipt.Verify([]engine.StampedSlice{{RowsAfter: counts.Checked}}); len(mismatches) > 0 {
		ofNamed = mismatches[0]
	}
	ofOthers := engine.Mismatch{Cause: "in one commit with " + name + ", which does not hold the rows that were checked"}
	for _, record := range step {
		record.WrittenAt = endOf(task)
		if record.Name == name {
			fail(receipt, ofNamed, record)
		} else {
			fail(receipt, ofOthers, record)
		}
	}
}

// recordByLooking is for a task that may have stopped after its commit. A cancelled task's untouched slices stay pending.
func (r *results) recordByLooking(ctx context.Context, task store.Task, result remote.Result, failure error) {
	if r.shelver != nil {
		r.shelver.recordStop(task, result, failure)
		return
	}
	records := r.pendingIn(task)
	isUnchanged := r.table.unchangedSlices(ctx, records)
	// A write that loses a race commits nothing, though an earlier step of its task may have.
	wroteNothing := len(task.Steps) == 1 && sparksql.IsLostRace(failure) && r.attempt.Update == nil
	for _, record := range records {
		message := failure.Error()
		switch {
		case isUnchanged[record.Name] && result == remote.Cancelled:
			continue
		case isUnchanged[record.Name]:
			message += string(setbackIn(failure))
		case wroteNothing:
			message += "\n  Nothing was written. Another writer may have changed this slice, and its rows were kept. " +
				"Run again to replace them"
		default:
			message += "\n  The task did not finish, and " + engine.ErrUncertain.Error()
			record.Uncertain = true
		}
		record.Status = engine.Failed
		record.Message = message
	}
}

// endOf gives a task's end or, if that is not known, the present.
func endOf(task remote.TaskState) time.Time {
	if task.End.IsZero() {
		return now()
	}
	return task.End
}

// grain is the job's, or "" if the attempt's copy of that is damaged.
func (r *results) grain() sqlgen.Grain {
	if r.table.parseJob() != nil {
		return ""
	}
	return r.table.job.Grain
}
