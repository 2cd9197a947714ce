package lakehouse

import (
	"context"
	"errors"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
)

// slicesPerRestore is an undo's batch. Stored rows are the same however they are cut.
const slicesPerRestore = 32

// PrepareUndo plans a run that puts back the slices that the run of this id replaced. The table is
// as in [DiffOptions]. Options that choose slices narrow it; those that concern a query have no effect.
// It reads the old rows first, so a run whose old data is gone is refused before anything is written.
func PrepareUndo(ctx context.Context, conn *Connection, id, table string, options Options) (*Backfill, error) {
	s, err := newSetup(ctx, conn, options)
	if err != nil {
		return nil, err
	}
	if len(options.Where) > 0 {
		return nil, badOption("an undo puts back the whole scope of its run", "Leave out "+option.Where+".")
	}
	s.options.OnStep("Looking for the commits of run " + id)
	past, err := findPast(ctx, s.ledger(), id, table)
	if wroteNothing(err) && isStaged(ctx, s.ledger(), id, table) {
		cause := "run " + id + " is only staged, so there is nothing to undo"
		return nil, badOption(cause, "To discard its rows, use lakefill clean "+id+".")
	}
	if err != nil {
		return nil, err
	}
	past.Job.Batch = slicesPerRestore
	past.Job.Checks = sqlgen.Checks{MaxShrink: 1} // the old rows may be any number fewer
	allowed, err := hazard.ParseAllowances(past.Job, options.Allow)
	if err != nil {
		return nil, err
	}
	if len(past.Launches) > 0 {
		return s.prepareProgramUndo(ctx, past, allowed)
	}
	if err := past.Narrow(options.selection()); err != nil {
		return nil, err
	}
	replaced, err := past.Slices()
	if err != nil {
		return nil, err
	}
	err = s.openTable(ctx, engine.Request{
		Job:         past.Job,
		Producer:    engine.Restore{},
		Fingerprint: "undo-" + id,
		Slices:      replaced,
		MemoryLimit: options.MemoryLimit,
		Atomic:      options.Atomic,
		Restart:     true,
		Strategy:    options.Strategy,
	})
	if err != nil {
		return nil, err
	}

	b := &Backfill{setup: s, draft: newDraft(s)}
	if err := b.planUndo(ctx, past, allowed); err != nil {
		_ = b.Close() // the first error says more
		return nil, err
	}
	return b, nil
}

// findPast finds what a run wrote. The table's name may be "".
func findPast(ctx context.Context, records ledger.Ledger, id, table string) (*ledger.Past, error) {
	name, err := sqlgen.ParseTableOption(table)
	if err != nil {
		return nil, err
	}
	past, err := records.Past(ctx, id, name)
	if errors.Is(err, ledger.ErrLive) {
		return nil, refusal(ledger.StillRunning(id))
	}
	return past, err
}

func (b *Backfill) planUndo(ctx context.Context, past *ledger.Past, allowed hazard.Allowances) error {
	d := b.draft
	d.summary.Undoes = past.ID
	d.slices = slices.DeleteFunc(d.slices, func(planned plannedSlice) bool { return !past.Writes.Has(planned.slice) })
	b.options.OnStep("Reading the old rows of " + past.Job.TableName())
	if reason := b.table.RefuseUndo(ctx, past); reason != "" {
		d.refuse(reason)
		return ctx.Err()
	}
	history, err := b.ledger().History(ctx, past.Job.Table)
	if err != nil {
		return err
	}
	b.options.OnStep("Looking for later writes to " + past.Job.TableName())
	since := b.table.CompareWithRun(ctx, past, history)

	for i := range d.slices {
		planned := &d.slices[i]
		write := past.Writes.Of(planned.slice)
		planned.state.RowsAfter = new(write.RowsBefore)
		if since.Restored[planned.state.Start] {
			planned.state.Status = Skipped
			continue
		}
		planned.task = &engine.Task{
			Slice:      planned.slice,
			RowsBefore: planned.state.RowsBefore,
			Checks:     past.Job.Checks,
			AllowEmpty: true,
			Restore:    write.Before,
		}
	}
	return b.finishDraft(ctx, since.Hazards, allowed)
}
