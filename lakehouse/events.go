package lakehouse

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// EventKind says what has happened to a run.
type EventKind string

// The kinds of event.
const (
	EventStart   EventKind = "start"
	EventFinish  EventKind = "finish"  // it is done, or has paused after its canary
	EventFailure EventKind = "failure" // it has failed, or was interrupted
	EventEmpty   EventKind = "empty"   // the query gave no rows for a slice
	EventSlow    EventKind = "slow"    // it has taken three times as long as expected
)

// Event is news of a run, for those who are not watching it.
type Event struct {
	Kind       EventKind `json:"event"`
	Time       time.Time `json:"time"`
	Run        string    `json:"run"`
	Connection string    `json:"connection"`
	Table      string    `json:"table"`
	Range      string    `json:"range"`
	By         string    `json:"by"`
	Message    string    `json:"message"`
	Command    string    `json:"command,omitempty"` // resumes or repeats it
}

func (b *Backfill) emit(kind EventKind, format string, args ...any) {
	if b.options.OnEvent != nil {
		b.options.OnEvent(Event{
			Kind: kind, Time: time.Now().UTC().Truncate(time.Second), Run: b.work.Run.ID, Connection: b.plan.Connection, Table: b.plan.Table,
			Range: b.claim().Range, By: b.work.Origin.By, Message: fmt.Sprintf(format, args...), Command: b.options.Command,
		})
	}
}

func (b *Backfill) emitStart() {
	verb := "Replacing"
	if b.plan.Undoes != "" {
		verb = "Undoing run " + b.plan.Undoes + " on"
	}
	b.emit(EventStart, "%s %d of %d slices.", verb, len(slices.Concat(b.work.Batches...)), len(b.slices))
}

func (b *Backfill) emitEmpty(outcomes []engine.Outcome) {
	for _, outcome := range outcomes {
		if outcome.Rows == 0 && b.plan.Undoes == "" && (outcome.Status == Done || outcome.Status == Refused) {
			b.emit(EventEmpty, "The query gave no rows for %s, which had %d. The slice is %s.", outcome.Task.Slice, outcome.Task.RowsBefore, outcome.Status)
		}
	}
}

func (b *Backfill) emitEnd(run Run, err error) {
	settled := slices.DeleteFunc(slices.Clone(run.Slices), isUnfinished)
	progress := fmt.Sprintf("%d of %d slices are done, after %s.", len(settled), len(run.Slices), time.Since(run.Started).Round(time.Second))
	switch bad := slices.IndexFunc(run.Slices, func(s SliceState) bool { return s.Message != "" }); {
	case run.Status == RunRunning && err == nil:
	case run.Status == RunDone:
		b.emit(EventFinish, "%s", progress)
	case run.Status == RunPaused:
		b.emit(EventFinish, "It has paused after its canary. %s", progress)
	case run.Status == RunInterrupted:
		b.emit(EventFailure, "It was interrupted. %s", progress)
	case bad >= 0:
		b.emit(EventFailure, "%s %s: %s\n%s", run.Slices[bad].Name, run.Slices[bad].Status, run.Slices[bad].Message, progress)
	default:
		b.emit(EventFailure, "%v\n%s", err, progress)
	}
}

const (
	slowFactor = 3
	// leastDelay keeps a short run from being called slow for a hiccup.
	leastDelay = 10 * time.Second
)

// watchSpeed raises EventSlow once. Time outside the run's window does not count.
func (b *Backfill) watchSpeed(ctx context.Context, expected time.Duration) {
	for active := time.Duration(0); expected > 0; {
		select {
		case <-ctx.Done():
			return
		case now := <-time.After(time.Second):
			if b.work.Pace.Window.IsOpen(now) {
				active += time.Second
			}
		}
		if active > max(slowFactor*expected, expected+leastDelay) {
			message := fmt.Sprintf("The run has taken %s, and was expected to take %s.", active, expected.Round(100*time.Millisecond))
			b.options.Notice(message)
			b.emit(EventSlow, "%s", message)
			return
		}
	}
}
