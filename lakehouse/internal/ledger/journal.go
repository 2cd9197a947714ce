package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/lease"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
)

// A journal is a file of JSON lines, one file a run.
const (
	journalVersion   = launchVersion // the newest that can be read
	journalsFolder   = "runs"
	journalExtension = ".jsonl"
)

// entry is one line of a journal. Exactly one of Attempt, Slices, Launch, End and Stopped is set.
type entry struct {
	Version int                  `json:"version"`
	At      time.Time            `json:"at"`
	Attempt *engine.Attempt      `json:"attempt,omitempty"`
	Slices  []engine.SliceRecord `json:"slices,omitempty"`
	Launch  *engine.Launch       `json:"launch,omitempty"`
	End     string               `json:"end,omitempty"`     // the run's status when an attempt ended
	Stopped bool                 `json:"settled,omitempty"` // the last attempt has nothing left on its engine
}

func journalKey(id string) string { return journalsFolder + "/" + id + journalExtension }

const readsAtOnce = 16

// AllJournals replays every journal in the state, oldest first.
func AllJournals(ctx context.Context, store state.Store) ([]engine.RunRecord, error) {
	names, err := store.List(ctx, journalsFolder)
	if err != nil {
		return nil, err
	}
	runs := make([]engine.RunRecord, len(names))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(readsAtOnce)
	for i, name := range names {
		id, isJournal := strings.CutSuffix(name, journalExtension)
		if !isJournal {
			continue
		}
		reads.Go(func() (err error) {
			runs[i], err = readJournal(ctx, store, id)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(run engine.RunRecord) bool { return run.ID == "" })
	slices.SortFunc(runs, func(a, b engine.RunRecord) int { return a.Started.Compare(b.Started) })
	return runs, nil
}

// readJournal replays one journal and, if its last attempt has not ended, finds whether that is still going on.
func readJournal(ctx context.Context, store state.Store, id string) (engine.RunRecord, error) {
	path := store.Path(journalKey(id))
	data, _, err := store.Read(ctx, journalKey(id))
	if err != nil {
		return engine.RunRecord{}, fmt.Errorf("reading a journal: %w", err)
	}
	run, err := replay(path, data)
	if err != nil || run.Status != "" {
		return run, err
	}

	_, isLocal := store.(state.Folder)
	hasProcess := isLocal && isLocked(path)
	if !run.Leased {
		run.Live = hasProcess
		return run, nil
	}
	holders, err := lease.Registry{Store: store, Location: run.Location}.Holders(ctx, run.Table)
	if err != nil {
		return run, err
	}
	run.Live = slices.ContainsFunc(holders, func(holder engine.Holder) bool { return holder.Run == run.ID })
	run.Stalled = hasProcess && !run.Live
	return run, nil
}

func replay(path string, data []byte) (engine.RunRecord, error) {
	var r replayer
	for line := range bytes.Lines(data) {
		var e entry
		err := json.Unmarshal(line, &e)
		if e.Version > journalVersion {
			return engine.RunRecord{}, newerFormatError(path, "journal", e.Version)
		}
		// A line that a crash has torn is passed over. Its slices count as not done, and redoing a slice is safe.
		if err == nil {
			r.apply(e)
		}
	}
	return r.run, nil
}

func newerFormatError(path, kind string, version int) error {
	return fmt.Errorf("%s is a %s of version %d, from a newer lakefill: upgrade, or use another %s folder",
		path, kind, version, option.State)
}

// replayer builds a run's record from its journal's lines.
type replayer struct {
	run       engine.RunRecord
	attempted time.Time      // when the last attempt started
	positions map[string]int // of its slices, by their start
}

func (r *replayer) apply(e entry) {
	switch {
	case e.Attempt != nil:
		r.startAttempt(*e.Attempt, e.At)
	case e.Launch != nil:
		r.run.Launches = WithLaunch(r.run.Launches, *e.Launch)
	case e.Stopped:
		r.run.Handle = ""
	case e.End != "":
		r.run.Status = e.End
		r.run.Took = e.At.Sub(r.attempted)
	default:
		for _, slice := range e.Slices {
			if i, isKnown := r.positions[slice.Start]; isKnown {
				r.run.Slices[i] = slice
			}
		}
	}
}

func (r *replayer) startAttempt(attempt engine.Attempt, at time.Time) {
	started := r.run.Started
	// The publishing of a staged run may come days later, and is then the latest thing that was done.
	if started.IsZero() || attempt.Phase != r.run.Phase {
		started = at
	}
	r.run = engine.RunRecord{Attempt: attempt, Started: started, Launches: r.run.Launches}
	r.attempted = at
	r.positions = map[string]int{}
	for i, slice := range attempt.Slices {
		r.positions[slice.Start] = i
	}
}
