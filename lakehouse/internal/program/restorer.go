package program

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
)

// restorer writes an undo. That is recorded as a launch too, so that it can be undone in its turn.
type restorer struct {
	grid
	fates   map[cell]fate  // of the cells to put back
	planned engine.Version // in which those were last seen
	keeper  keeper
}

const restoreTries = 5

// Execute puts back every cell in one commit, so all of the slices end alike.
func (r *restorer) Execute(ctx context.Context, work engine.Work, report func([]engine.Outcome)) error {
	launch := engine.Launch{Number: 1, Columns: r.table.columnNames()}
	for _, slice := range r.watched {
		launch.Slices = append(launch.Slices, ledger.StartOf(slice))
	}

	var result engine.Outcome
	var writeErr error
	for range restoreTries {
		if err := r.begin(ctx, work, &launch); err != nil {
			return err
		}
		writeErr = r.table.description.Timeline.Restore(ctx, work, launch.Before, r.regions())
		// A write that ended in an error may have landed, so the table has the last word.
		result = r.readBack(context.WithoutCancel(ctx), work, &launch, writeErr)
		if launch.MayHaveWritten() || !errors.Is(writeErr, engine.ErrTableMoved) {
			break
		}
	}
	if ctx.Err() != nil && !launch.MayHaveWritten() {
		return nil //nolint:nilerr // the caller sees that its context has ended
	}

	var outcomes []engine.Outcome
	for _, task := range slices.Concat(work.Batches...) {
		result.Task = task
		result.Rows = task.RowsBefore - r.fates[cellOfSlice(slices.Index(r.watched, task.Slice))].difference.rows
		outcomes = append(outcomes, result)
	}
	report(outcomes)
	return nil
}

// begin makes sure that no cell to put back has changed since the plan, and notes the present version in the journal.
func (r *restorer) begin(ctx context.Context, work engine.Work, launch *engine.Launch) error {
	if err := work.Lease.Confirm(ctx); err != nil {
		return err
	}
	if err := r.keeper.keepPresent(ctx, work, launch); err != nil {
		return err
	}
	sincePlan, err := r.changeBetween(ctx, r.planned, launch.Before)
	if err != nil {
		return err
	}
	if r.isReachedBy(step{change: sincePlan}) {
		return errors.New("another writer has changed rows that the undo would replace, and they were kept\n  Run it again to see which")
	}
	r.planned = launch.Before
	launch.Ended = false
	return work.NoteLaunch(*launch)
}

// isReachedBy reports whether a commit has changed a cell that is to be put back.
func (r *restorer) isReachedBy(s step) bool {
	for at := range r.fates {
		if !s.change[at].difference.isZero() {
			return true
		}
	}
	return false
}

// regions groups the cells by the version that has their old rows.
func (r *restorer) regions() []engine.Region {
	byVersion := map[engine.Version][]cell{}
	for _, at := range sortedCells(r.fates) {
		version := r.fates[at].original
		byVersion[version] = append(byVersion[version], at)
	}
	var regions []engine.Region
	for _, version := range slices.Sorted(maps.Keys(byVersion)) {
		regions = append(regions, engine.Region{Condition: r.conditionOf(byVersion[version]), Version: version})
	}
	return regions
}

// readBack notes what the write did, and gives the outcome of every slice.
func (r *restorer) readBack(ctx context.Context, work engine.Work, launch *engine.Launch, writeErr error) engine.Outcome {
	failure := func(message string) engine.Outcome {
		return engine.Outcome{Status: engine.Failed, Message: message, Landed: launch.Wrote, Uncertain: launch.MayHaveWritten()}
	}
	reaching, err := r.commitsThatReach(ctx, *launch)
	if err != nil {
		return failure("the table could not be read back: " + errors.Join(writeErr, err).Error())
	}
	isUndo := len(reaching) > 0 && r.isExactly(reaching[len(reaching)-1].change)
	written := effect{change: change{}}
	if len(reaching) > 0 && (writeErr == nil || isUndo) {
		written.take(reaching[len(reaching)-1])
	}
	written.noteIn(launch)
	r.keeper.keepCommits(ctx, work, *launch, written.own)
	if err := work.NoteLaunch(*launch); err != nil {
		return failure("writing the journal: " + err.Error())
	}

	switch {
	case isUndo && len(reaching) == 1:
		return engine.Outcome{Status: engine.Done}
	case writeErr != nil:
		return failure(writeErr.Error())
	case len(reaching) == 0:
		return failure("the write ended without an error, and the table's history has no such commit")
	}
	return failure(fmt.Sprintf("it was written, but the table may not hold exactly the old rows: look for another writer\n"+
		"  The rows from just before the commit are in version %s.", written.own[0].parent.Version))
}

func (r *restorer) commitsThatReach(ctx context.Context, launch engine.Launch) ([]step, error) {
	log, err := r.table.logSince(ctx, launch)
	if err != nil {
		return nil, err
	}
	steps, err := r.stepsOf(ctx, log, never)
	return slices.DeleteFunc(steps, func(s step) bool { return !r.isReachedBy(s) }), err
}

// isExactly reports whether a change has given every cell its old rows, and left all others alone.
func (r *restorer) isExactly(written change) bool {
	left := change{}
	left.addAll(written)
	for at, found := range r.fates {
		left.add(at, cellChange{difference: found.difference})
	}
	return !slices.ContainsFunc(sortedCells(left), func(at cell) bool { return !left[at].difference.isZero() })
}
