package lakehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
)

// Run does the backfill, once. It calls onSlice, which may be nil, as each slice's status changes.
//
// A slice that fails or is refused is no error: look at the Run's Status. If the context is
// cancelled, both the Run and the context's error are returned, and preparing the same backfill
// again resumes it. With NoWait, the Run's Status is RunRunning. A plan with refusals, or a range
// that another run holds, gives a [*RefusalError].
func (b *Backfill) Run(ctx context.Context, onSlice func(SliceState)) (*Run, error) {
	as := b.draft.identity
	if as.id == "" {
		as.id = cmp.Or(b.draft.start.Resumes, ledger.NewID(time.Now().UTC()))
	}
	return b.runAs(ctx, as, onSlice)
}

func (b *Backfill) runAs(ctx context.Context, as identity, onSlice func(SliceState)) (*Run, error) {
	if b.ran {
		return nil, errors.New("this backfill has run: prepare it again")
	}
	e, err := b.begin(ctx, as, onSlice)
	if err != nil {
		// A new id would lead nowhere, since nothing is stored under it.
		b.announcer(cmp.Or(b.draft.identity.id, b.draft.start.Resumes)).didNotStart(err)
		return nil, err
	}
	defer b.releaseLease(ctx, e.work.Lease)

	e.announcer.started(e.work, len(e.slices))
	err = e.performWatched(ctx)
	status, err := e.statusAfter(ctx, err)
	if journalErr := errors.Join(e.journalErr, e.journal.End(string(status))); journalErr != nil {
		err = errors.Join(err, fmt.Errorf("writing the journal: %w", journalErr))
	}
	if status == RunDone && err == nil {
		e.clearShelf(ctx)
	}
	run := e.result(status)
	e.announcer.ended(run, err)
	return &run, err
}

// begin takes the lease, and then opens the journal.
func (b *Backfill) begin(ctx context.Context, as identity, onSlice func(SliceState)) (*execution, error) {
	if refusals := b.draft.summary.Refusals; len(refusals) > 0 {
		return nil, &RefusalError{Reasons: refusals}
	}
	b.ran = true
	e := newExecution(b, as, onSlice)

	var err error
	e.work.Lease, err = b.takeLease(ctx, as.id)
	if err != nil {
		return nil, err
	}
	e.journal, err = ledger.Begin(ctx, b.store, e.attempt())
	if err == nil {
		e.work.NoteLaunch = e.journal.NoteLaunch
		return e, nil
	}
	b.releaseLease(ctx, e.work.Lease)
	if errors.Is(err, ledger.ErrLive) {
		return nil, refusal(ledger.StillRunning(as.id))
	}
	return nil, err
}

// attempt gives the record with which an attempt opens, in which the slices that are done by now are skipped.
func (e *execution) attempt() engine.Attempt {
	attempt := engine.Attempt{
		RunRef:     e.work.Run,
		Origin:     e.work.Origin,
		Connection: e.conn.Name(),
		Location:   e.conn.Location(),
		Table:      e.table.Job.Table,
		Job:        absolutePath(e.table.Job.Path),
		Command:    e.options.Command,
		Leased:     leasesAreInState(e.conn),
		Handle:     e.table.Describe().Handle,
		Unread:     e.draft.summary.Unread,
	}
	for _, slice := range e.slices {
		if slice.Status == Done {
			slice.Status = Skipped
		}
		attempt.Slices = append(attempt.Slices, slice)
	}
	return attempt
}

// statusAfter takes the error with which the work ended, and gives the run's status and error.
func (e *execution) statusAfter(ctx context.Context, err error) (RunStatus, error) {
	switch {
	case e.isComplete() && e.work.Shelving != nil && err != nil: // its shelf does not say that it is complete
		return RunFailed, err
	case e.isComplete() && e.work.Shelving != nil:
		return RunStaged, nil
	case e.isComplete():
		return RunDone, err
	case e.leftRunning && err == nil, errors.Is(err, engine.ErrOutOfSight):
		return RunRunning, err
	case ctx.Err() != nil:
		return RunInterrupted, ctx.Err()
	case e.paused && err == nil:
		return RunPaused, nil
	}
	return RunFailed, err
}

func (e *execution) result(status RunStatus) Run {
	record := engine.RunRecord{Attempt: e.attempt(), Started: e.started, Status: string(status), URL: e.url}
	record.Slices = e.slices
	run := runOf(record)
	run.Warnings = e.warnings.after(e.draft.summary.Warnings)
	return run
}

func absolutePath(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil || path == "" {
		return path
	}
	return absolute
}
