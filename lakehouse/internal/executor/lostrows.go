package executor

import (
	"context"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// Forgetful is a [Stager] that may lose staged rows before they are published.
type Forgetful interface {
	// HasLostRows reports whether that is the cause of an error. If so, it does not lose the rows that it stages from then on.
	HasLostRows(err error) bool
}

func hasLostRows(stager any, err error) bool {
	forgetful, isForgetful := stager.(Forgetful)
	return err != nil && isForgetful && forgetful.HasLostRows(err)
}

// recompute is for slices whose commit failed because their rows were lost. The new rows go through every check, since
// they may be others. Each slice gets one such chance.
func (p *publisher[R]) recompute(ctx context.Context, lost []Staged[R]) bool {
	isLost := map[sqlgen.Slice]bool{}
	for _, s := range lost {
		isLost[s.Task.Slice] = true
	}
	for _, batch := range p.work.Batches {
		for _, tasks := range stretchesOf(batch, isLost) {
			result := computeAndCheck(ctx, p.work, p.stager, tasks)
			for i := range result.staged {
				result.staged[i].isRecomputed = true
			}
			if !p.accept(ctx, tasks, result) {
				return false
			}
		}
	}
	return p.flush(ctx)
}

// stretchesOf gives a batch's chosen tasks, cut wherever another lies between them.
func stretchesOf(batch []engine.Task, isChosen map[sqlgen.Slice]bool) [][]engine.Task {
	var stretches [][]engine.Task
	start := 0
	for next := 0; next <= len(batch); next++ {
		if next < len(batch) && isChosen[batch[next].Slice] {
			continue
		}
		if next > start {
			stretches = append(stretches, batch[start:next])
		}
		start = next + 1
	}
	return stretches
}

func wasRecomputed[R any](staged []Staged[R]) bool {
	return slices.ContainsFunc(staged, func(s Staged[R]) bool { return s.isRecomputed })
}
