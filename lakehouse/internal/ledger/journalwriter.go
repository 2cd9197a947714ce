package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
)

// ErrLive means that another process is writing the run's journal.
var ErrLive = errors.New("the run is still going on in another process")

// Journal appends to one run's journal.
type Journal struct {
	out     io.WriteCloser
	version int // of its lines
}

// Begin starts an attempt, creating the journal if the run is new.
func Begin(ctx context.Context, store state.Store, attempt engine.Attempt) (*Journal, error) {
	return openJournal(ctx, store, attempt.ID, entry{Attempt: &attempt})
}

// markStopped notes that a run's last attempt has nothing left on its engine.
func markStopped(ctx context.Context, store state.Store, id string) error {
	return appendToJournal(ctx, store, id, entry{Stopped: true})
}

// appendToJournal adds one line to the journal of a run that is not going on.
func appendToJournal(ctx context.Context, store state.Store, id string, line entry) error {
	journal, err := openJournal(ctx, store, id, line)
	if err != nil {
		return err
	}
	return journal.out.Close()
}

func openJournal(ctx context.Context, store state.Store, id string, first entry) (*Journal, error) {
	out, err := openForAppending(ctx, store, journalKey(id))
	if err != nil {
		return nil, fmt.Errorf("starting the journal: %w", err)
	}
	journal := &Journal{out: out, version: engine.PlainVersion}
	if first.Attempt != nil {
		journal.version = first.Attempt.FormatVersion()
	}
	if err := journal.append(first); err != nil {
		_ = out.Close() // the write's error says more
		return nil, fmt.Errorf("starting the journal: %w", err)
	}
	return journal, nil
}

// Record notes slices whose status has changed.
func (j *Journal) Record(slices []engine.SliceRecord) error { return j.append(entry{Slices: slices}) }

// End notes how the attempt ended, and closes the journal.
func (j *Journal) End(status string) error {
	return errors.Join(j.append(entry{End: status}), j.out.Close())
}

func (j *Journal) append(e entry) error {
	e.Version = j.version
	e.At = time.Now().UTC()
	return json.NewEncoder(j.out).Encode(e)
}
