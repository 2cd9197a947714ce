package lakehouse

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/journal"
	"github.com/lakefill/lakefill/lakehouse/internal/remote"
)

// Run does the backfill, once. It calls onSlice, which may be nil, as each slice's status changes.
//
// A slice that fails or is refused is no error: look at the Run's Status. If the context is
// cancelled, both the Run and the context's error are returned, and preparing the same backfill
// again resumes it. With NoWait, the Run's Status is RunRunning. A plan with refusals gives a [*RefusalError].
func (b *Backfill) Run(ctx context.Context, onSlice func(SliceState)) (*Run, error) {
	if len(b.plan.Refusals) > 0 {
		return nil, &RefusalError{Reasons: b.plan.Refusals}
	}
	if b.ran {
		return nil, errors.New("this backfill has run: prepare it again")
	}
	b.ran = true
	started := time.Now().UTC()
	b.work.Run.ID = cmp.Or(b.plan.Resumes, started.Format("20060102-150405-")+strings.ToLower(rand.Text()[:6]))

	attempt := b.attempt()
	log, err := journal.Begin(ctx, b.options.StateDir, attempt)
	if errors.Is(err, journal.ErrLive) {
		return nil, &RefusalError{Reasons: []string{stillRunning(attempt.ID)}}
	} else if err != nil {
		return nil, err
	}
	run := runOf(journal.Run{Attempt: attempt, Started: started})

	goOn, err := b.submit(ctx, attempt, &run)
	var journalErr error
	if goOn {
		err, journalErr = b.execute(ctx, &run, log, onSlice)
	}
	switch {
	case run.isComplete():
		run.Status = RunDone
	case !goOn && err == nil, errors.Is(err, remote.ErrOutOfSight):
		run.Status = RunRunning
	case ctx.Err() != nil:
		run.Status, err = RunInterrupted, ctx.Err()
	default:
		run.Status = RunFailed
	}
	if journalErr = errors.Join(journalErr, log.End(string(run.Status))); journalErr != nil {
		err = errors.Join(err, fmt.Errorf("writing the journal: %w", journalErr))
	}
	return &run, err
}

// execute stops a run that cannot keep its journal, since that could not be resumed on every engine.
func (b *Backfill) execute(ctx context.Context, run *Run, log *journal.Writer, onSlice func(SliceState)) (err, journalErr error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	positions := map[string]int{}
	for i, s := range run.Slices {
		positions[s.Start] = i
	}
	err = b.target.Execute(running, b.work, func(outcomes []engine.Outcome) {
		var settled []journal.Slice
		states := make([]SliceState, len(outcomes))
		for i, outcome := range outcomes {
			start, _ := outcome.Task.Slice.Bounds()
			states[i] = run.Slices[positions[start]].after(outcome)
			if outcome.Status != Staged {
				run.Slices[positions[start]] = states[i]
				settled = append(settled, journal.Slice(states[i]))
			}
		}
		if len(settled) > 0 && journalErr == nil {
			if journalErr = log.Record(settled); journalErr != nil {
				stop()
			}
		}
		for _, state := range states {
			if onSlice != nil {
				onSlice(state)
			}
		}
	})
	return err, journalErr
}

func (b *Backfill) attempt() journal.Attempt {
	attempt := journal.Attempt{RunRef: b.work.Run, Connection: b.plan.Connection, Location: b.plan.Location, Table: b.job.Table, Job: b.job.Path, Handle: b.target.Describe().Handle, Unread: b.plan.Unread}
	if absolute, err := filepath.Abs(b.job.Path); err == nil {
		attempt.Job = absolute
	}
	for _, s := range b.plan.Slices {
		attempt.Slices = append(attempt.Slices, journal.Slice(s))
	}
	return attempt
}

func (s SliceState) after(outcome engine.Outcome) SliceState {
	s.Status, s.Message, s.Uncertain = outcome.Status, outcome.Message, outcome.Uncertain
	if outcome.Status != Failed {
		s.RowsAfter = counted(outcome.Rows)
	}
	if outcome.Status == Done {
		s.WrittenAt = time.Now().UTC().Truncate(time.Millisecond)
	}
	return s
}

func counted(rows int64) *int64 {
	if rows == engine.Uncounted {
		return nil
	}
	return &rows
}
