package executor

import (
	"context"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
)

// Shelver is the [Stager] of an engine that has an [engine.Shelver].
type Shelver[R any] interface {
	// Shelve takes the place of Publish in a run that only stages. It keeps the slices' rows where they outlast the process,
	// and then stores their parcel, with its Place. It is never called concurrently.
	// After a failure it may be called again for the same parcel, whether or not that was stored.
	Shelve(ctx context.Context, staged []Staged[R], parcel engine.Parcel) error
}

// sealOf gives the checksum by which a slice's rows are known on a shelf, or "" if none is needed.
func sealOf[R any](ctx context.Context, work engine.Work, stager Stager[R], s Staged[R]) (string, error) {
	if work.Shelving == nil || work.Shelving.SealedColumns == nil || s.refusal != "" {
		return "", nil
	}
	return engine.SealOf(ctx, stager.Reader(), work.Shelving.SealedColumns, stager.RowsOf(s), s.Task.Slice)
}

// checkUnshelved fails if a slice has lost or gained rows on its shelf since the plan looked at it.
func checkUnshelved[R any](s Staged[R]) error {
	if s.Task.Shelved == nil || s.Rows == s.Task.Shelved.RowsAfter {
		return nil
	}
	const damage = "the staged rows are no longer intact: there were %d, and there are %d\n  Stage the run again"
	return pace.Final{Err: fmt.Errorf(damage, s.Task.Shelved.RowsAfter, s.Rows)}
}

// shelve puts these slices on the run's shelf, as one parcel.
func (p *publisher[R]) shelve(ctx context.Context, staged []Staged[R]) bool {
	var seals []string
	var unfilled []*int64
	var outcomes []engine.Outcome
	for _, s := range staged {
		seals = append(seals, s.seal)
		unfilled = append(unfilled, s.Unfilled)
		outcomes = append(outcomes, engine.Outcome{Task: s.Task, Status: engine.Staged, Shelved: true, Rows: s.Rows, Unfilled: s.Unfilled})
	}
	parcel := p.work.ParcelOf(p.stampOf(staged), seals, unfilled)
	tasks := tasksOf(staged)
	err := p.work.Pace.Retry(ctx, nameOf(tasks), func() error {
		if err := p.confirmLease(ctx); err != nil {
			return err
		}
		return p.stager.(Shelver[R]).Shelve(ctx, staged, parcel)
	})
	if err != nil {
		// The parcel may have been stored all the same, so the number of the next is not known, and the run stops.
		if ctx.Err() == nil {
			p.report(failures(tasks, fmt.Errorf("keeping the staged rows: %s", err.Error())))
		}
		return false
	}
	p.work.Origin.CommitsBefore++
	p.remaining = parcel.Remaining
	p.report(outcomes)
	return true
}
