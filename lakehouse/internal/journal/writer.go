package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/state"
)

// ErrLive means that another process is writing the run's journal.
var ErrLive = errors.New("the run is still going on in another process")

// Writer appends to one run's journal.
type Writer struct{ out io.WriteCloser }

// Begin starts an attempt, creating the journal if the run is new.
func Begin(ctx context.Context, store state.Store, attempt Attempt) (*Writer, error) {
	return open(ctx, store, attempt.ID, Entry{Attempt: &attempt})
}

// MarkSettled notes that a run's last attempt has nothing left on its engine.
func MarkSettled(ctx context.Context, store state.Store, id string) error {
	w, err := open(ctx, store, id, Entry{Settled: true})
	if err != nil {
		return err
	}
	return w.out.Close()
}

func open(ctx context.Context, store state.Store, id string, first Entry) (w *Writer, err error) {
	w = &Writer{}
	if _, isLocal := store.(state.Folder); isLocal {
		w.out, err = openFile(ctx, store.Path(keyOf(id)))
	} else {
		w.out, err = openObject(ctx, store, keyOf(id))
	}
	if err == nil {
		if err = w.append(first); err != nil {
			_ = w.out.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("starting the journal: %w", err)
	}
	return w, nil
}

// Record notes slices whose status has changed.
func (w *Writer) Record(slices []Slice) error { return w.append(Entry{Slices: slices}) }

// End notes how the attempt ended, and closes the journal.
func (w *Writer) End(status string) error {
	return errors.Join(w.append(Entry{End: status}), w.out.Close())
}

func (w *Writer) append(entry Entry) error {
	entry.Version, entry.At = version, time.Now().UTC()
	return json.NewEncoder(w.out).Encode(entry)
}
