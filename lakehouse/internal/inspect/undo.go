package inspect

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
)

// RefuseUndo says why the slices that a run wrote cannot be put back, or gives "".
// It reads and counts every old row, so that an undo whose data is gone is refused before it writes anything.
func (t Table) RefuseUndo(ctx context.Context, past *ledger.Past) string {
	if past.Live {
		return ledger.StillRunning(past.ID)
	}
	if cause := t.obstacleToUndo(ctx, past); cause != "" {
		return cause + "\n  Backfill the range with the earlier job instead."
	}
	return ""
}

func (t Table) obstacleToUndo(ctx context.Context, past *ledger.Past) string {
	if impossible := t.Describe().Undo.Impossible; impossible != "" {
		return hazard.NoUndo + ": " + impossible
	}
	written := past.WrittenAmong(t.Describe().Slices)
	hasNoOldVersion := func(slice sqlgen.Slice) bool { return past.Writes.Of(slice).Before == engine.Now }
	if past.Partial || slices.ContainsFunc(written, hasNoOldVersion) {
		return fmt.Sprintf("the undo has expired: the table no longer records what run %s replaced.", past.ID)
	}

	if column := t.scopeColumnGained(ctx, written, past.Writes); column != "" {
		return fmt.Sprintf("the column %s is not the one by which run %s chose its rows: that has since been dropped or renamed.",
			column, past.ID)
	}
	counter := t.strictProfiler()
	counter.OnlyCounts = true
	old := t.read(ctx, counter, written, before(past.Writes))
	for i, slice := range written {
		if old[i].Err != nil {
			return fmt.Sprintf("the undo has expired, or the old rows of %s cannot be read: %v", slice, old[i].Err)
		}
	}
	// A table that was dropped and made again numbers its versions afresh.
	for i, slice := range written {
		if replaced := past.Writes.Of(slice).RowsBefore; replaced != old[i].Rows {
			return fmt.Sprintf("run %s replaced %d rows of %s, but the version that should hold them has %d. "+
				"The table has probably been dropped and created again since.", past.ID, replaced, slice, old[i].Rows)
		}
	}
	return ""
}

// scopeColumnGained names a column of the scope that the table did not have when the run wrote it, or gives "".
func (t Table) scopeColumnGained(ctx context.Context, written []sqlgen.Slice, writes ledger.Writes) string {
	scope := t.Describe().Scope
	version := writes.Of(written[0]).After
	if len(scope) == 0 || version == engine.Now {
		return ""
	}
	gained, _ := t.Reader().ColumnsGainedSince(ctx, version) // a version that cannot be read is reported as its rows are compared
	for _, column := range gained {
		if scope.ValuesOf(column) != nil {
			return column
		}
	}
	return ""
}

// SinceRun is what has become of the slices that a run wrote.
type SinceRun struct {
	// Restored holds the starts of those that an earlier undo has put back.
	Restored map[string]bool
	// Hazards has changed-since if an undo would discard a later write to any of the others.
	Hazards []engine.Hazard
}

// CompareWithRun looks at the slices that a run wrote, for an undo that [Table.RefuseUndo] has let pass.
func (t Table) CompareWithRun(ctx context.Context, past *ledger.Past, history engine.History) SinceRun {
	written := past.WrittenAmong(t.Describe().Slices)
	drifts := t.driftsSince(ctx, written, past.Writes)
	since := SinceRun{Restored: t.holdOldRows(ctx, written, drifts, past.Writes)}

	// A later backfill counts even if it wrote the same rows.
	rewritten := ledger.Rewritten(history, past.ID)
	var changed []sqlgen.Slice
	for i, slice := range written {
		start := ledger.StartOf(slice)
		if !since.Restored[start] && (drifts[i].differs || rewritten[start]) {
			changed = append(changed, slice)
		}
	}
	if len(changed) > 0 {
		message := fmt.Sprintf("%s: written again since run %s, or the rows that it wrote can no longer be read to compare. "+
			"The undo would discard any later write. Undo the later run first, or leave these out with %s and %s.",
			namesOf(changed), past.ID, option.From, option.To)
		since.Hazards = []engine.Hazard{{Name: hazard.ChangedSince, Message: message, Slices: changed}}
	}
	return since
}

// holdOldRows finds, among the slices that differ from what the run wrote, those that have their old rows again.
func (t Table) holdOldRows(ctx context.Context, written []sqlgen.Slice, drifts []drift, writes ledger.Writes) map[string]bool {
	var differing []sqlgen.Slice
	var present []Reading
	for i, slice := range written {
		if drifts[i].differs && drifts[i].present.Err == nil {
			differing = append(differing, slice)
			present = append(present, drifts[i].present)
		}
	}
	restored := map[string]bool{}
	for i, old := range t.read(ctx, t.strictProfiler(), differing, before(writes)) {
		restored[ledger.StartOf(differing[i])] = old.Err == nil && present[i].Same(old.Profile)
	}
	return restored
}
