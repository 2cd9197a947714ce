package executor

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/fill"
	"github.com/lakefill/lakefill/lakehouse/internal/guard"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// computed is a batch that has been staged and checked, or why it could not be.
type computed[R any] struct {
	staged []Staged[R]
	err    error
}

func (c computed[R]) wentWrong() bool {
	return c.err != nil || slices.ContainsFunc(c.staged, func(s Staged[R]) bool { return s.refusal != "" })
}

// computeAndCheck stages a batch and checks its slices, within the run's timeout and retries.
func computeAndCheck[R any](ctx context.Context, work engine.Work, stager Stager[R], batch []engine.Task) computed[R] {
	var staged []Staged[R]
	tryOnce := func(ctx context.Context) (err error) {
		staged, err = stager.Stage(ctx, batch)
		if err != nil {
			return err
		}
		for i := range staged {
			if err := proveUnchanged(ctx, work, stager, staged[i]); err != nil {
				return err
			}
			if err := checkUnshelved(staged[i]); err != nil {
				return err
			}
			staged[i].refusal, err = refusalOf(ctx, work, stager, staged[i])
			if err != nil {
				return fmt.Errorf("running the checks: %w", err)
			}
			staged[i].seal, err = sealOf(ctx, work, stager, staged[i])
			if err != nil {
				return err
			}
		}
		return nil
	}
	err := work.Pace.Retry(ctx, nameOf(batch), func() error {
		err := work.Pace.Bounded(ctx, len(batch), tryOnce)
		if hasLostRows(stager, err) {
			return work.Pace.Bounded(ctx, len(batch), tryOnce)
		}
		return err
	})
	return computed[R]{staged: staged, err: err}
}

func nameOf(tasks []engine.Task) string { return job.Describe(engine.SlicesOf(tasks)) }

// proveUnchanged fails unless a fill's staged rows are the slice's old ones in every other column.
func proveUnchanged[R any](ctx context.Context, work engine.Work, stager Stager[R], s Staged[R]) error {
	if len(work.Unchanged) == 0 {
		return nil
	}
	old, err := stager.Reader().Stored(ctx, work.Old, []sqlgen.Slice{s.Task.Slice})
	if err != nil {
		return err
	}
	if err := fill.Prove(ctx, stager.Reader(), work.Unchanged, old, stager.RowsOf(s)); err != nil {
		return err
	}
	// A table with no versions is read as it is now. The guards would blame the query for rows that another writer removed.
	if s.Rows != s.Task.RowsBefore {
		return pace.Final{Err: &ConflictError{}}
	}
	return nil
}

// refusalOf says why the guards or the job's checks keep a slice from being published, or gives "".
func refusalOf[R any](ctx context.Context, work engine.Work, stager Stager[R], s Staged[R]) (string, error) {
	if refusal := guard.Refusal(s.Task, s.Rows); refusal != "" {
		return refusal, nil
	}
	if !work.Checks.Any() {
		return "", nil
	}
	subject := rowcheck.Subject{Slice: s.Task.Slice, New: stager.RowsOf(s), MayBeEmpty: s.Task.AllowEmpty}
	if work.Checks.ReadOld() {
		old, err := stager.Reader().Stored(ctx, work.Old, []sqlgen.Slice{s.Task.Slice})
		if err != nil {
			return "", err
		}
		subject.Old = old
	}
	return work.Checks.Refusal(ctx, stager.Reader(), subject)
}
