package lakehouse

import (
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
	Paused     bool      `json:"paused,omitempty"`  // a finish that is only the pause after a canary
	Staged     bool      `json:"staged,omitempty"`  // a finish after which nothing has been published yet
}

// announcer sends the events of one run.
type announcer struct {
	onEvent func(Event) // may be nil
	about   Event       // the fields that all of them share
}

func (b *Backfill) announcer(id string) announcer {
	return announcer{onEvent: b.options.OnEvent, about: Event{
		Run:        id,
		Connection: b.conn.Name(),
		Table:      b.table.Job.TableName(),
		Range:      b.claim(id).Range,
		By:         b.by,
		Command:    b.options.Command,
	}}
}

func (a announcer) send(kind EventKind, message string) {
	if a.onEvent == nil {
		return
	}
	event := a.about
	event.Kind = kind
	event.Time = time.Now().UTC().Truncate(time.Second)
	event.Message = message
	a.onEvent(event)
}

func (a announcer) didNotStart(err error) { a.send(EventFailure, "It did not start: "+err.Error()) }

func (a announcer) started(work engine.Work, slicesInRange int) {
	verb := "Replacing"
	switch {
	case work.Origin.Undoes != "":
		verb = "Undoing run " + work.Origin.Undoes + " on"
	case work.Origin.Phase == engine.Staging:
		verb = "Staging"
	case work.Origin.Phase == engine.Publishing:
		verb = "Publishing the staged rows of"
	}
	a.send(EventStart, fmt.Sprintf("%s %d of %d slices.", verb, len(slices.Concat(work.Batches...)), slicesInRange))
}

func (a announcer) emptySlices(outcomes []engine.Outcome) {
	for _, outcome := range outcomes {
		wasCounted := outcome.Status == Done || outcome.Status == Refused || outcome.Shelved
		if wasCounted && outcome.Rows == 0 {
			a.send(EventEmpty, fmt.Sprintf("The query gave no rows for %s, which had %d. The slice is %s.",
				outcome.Task.Slice, outcome.Task.RowsBefore, outcome.Status))
		}
	}
}

func (a announcer) ended(run Run, err error) {
	finished := slices.DeleteFunc(slices.Clone(run.Slices), SliceState.isUnfinished)
	took := time.Since(run.Started).Round(time.Second)
	progress := fmt.Sprintf("%d of %d slices are done, after %s.", len(finished), len(run.Slices), took)
	firstBad := slices.IndexFunc(run.Slices, func(slice SliceState) bool { return slice.Message != "" })
	switch {
	case run.Status == RunRunning && err == nil: // it goes on by itself
	case run.Status == RunDone:
		a.send(EventFinish, progress)
	case run.Status == RunStaged:
		a.about.Staged = true
		a.send(EventFinish, fmt.Sprintf("Its slices are staged, after %s. Publish them with lakefill publish %s.", took, run.ID))
	case run.Status == RunPaused:
		a.about.Paused = true
		a.send(EventFinish, "It has paused after its canary. "+progress)
	case run.Status == RunInterrupted:
		a.send(EventFailure, "It was interrupted. "+progress)
	case firstBad >= 0:
		bad := run.Slices[firstBad]
		a.send(EventFailure, fmt.Sprintf("%s %s: %s\n%s", bad.Name, bad.Status, bad.Message, progress))
	default:
		a.send(EventFailure, fmt.Sprintf("%v\n%s", err, progress))
	}
}
