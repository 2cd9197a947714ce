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
)

// Run does the backfill, once. It calls onSlice, which may be nil, as each slice's status changes.
//
// A slice that fails or is refused is no error: look at the Run's Status. If the context is
// cancelled, both the Run and the context's error are returned, and preparing the same backfill
// again resumes it. A plan with refusals gives a [*RefusalError].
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

	// A run that cannot keep its journal stops, since it could not be resumed on every engine.
	running, stop := context.WithCancel(ctx)
	defer stop()
	var journalErr error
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

	run.Status = RunFailed
	if run.isComplete() {
		run.Status = RunDone
	} else if ctx.Err() != nil {
		run.Status, err = RunInterrupted, ctx.Err()
	}
	if journalErr = errors.Join(journalErr, log.End(string(run.Status))); journalErr != nil {
		err = errors.Join(err, fmt.Errorf("writing the journal: %w", journalErr))
	}
	return &run, err
}

func (b *Backfill) attempt() journal.Attempt {
	attempt := journal.Attempt{RunRef: b.work.Run, Connection: b.plan.Connection, Location: b.plan.Location, Table: b.job.Table, Job: b.job.Path, Handle: b.target.Describe().Handle}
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
		s.RowsAfter = &outcome.Rows
	}
	if outcome.Status == Done {
		s.WrittenAt = time.Now().UTC().Truncate(time.Millisecond)
	}
	return s
}
