package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrLive means that another process is writing the run's journal.
var ErrLive = errors.New("the run is still going on in another process")

// Writer appends to one run's journal. It holds a lock that the system drops if the process dies.
type Writer struct {
	file *os.File
	lock *flock.Flock
}

func lockOf(path string) *flock.Flock { return flock.New(path + ".lock") }

func isLocked(path string) bool {
	lock := flock.New(lockOf(path).Path(), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Close()
	return err == nil && !free
}

// Begin starts an attempt, creating the journal if the run is new.
func Begin(ctx context.Context, stateDir string, attempt Attempt) (*Writer, error) {
	return open(ctx, stateDir, attempt.ID, Entry{Attempt: &attempt})
}

// MarkSettled notes that a run's last attempt has nothing left on its engine.
func MarkSettled(ctx context.Context, stateDir, id string) error {
	w, err := open(ctx, stateDir, id, Entry{Settled: true})
	if err != nil {
		return err
	}
	return w.close()
}

func open(ctx context.Context, stateDir, id string, first Entry) (*Writer, error) {
	path := pathOf(stateDir, id)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("creating the state folder: %w", err)
	}
	w := &Writer{lock: lockOf(path)}
	// A reader holds the lock for a moment only.
	patience, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err := w.lock.TryLockContext(patience, 20*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrLive
	}
	if err == nil {
		w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	}
	if err == nil {
		err = w.endTornLine()
	}
	if err == nil {
		err = w.append(first)
	}
	if err != nil {
		_ = w.close()
		return nil, fmt.Errorf("starting the journal: %w", err)
	}
	return w, nil
}

func (w *Writer) endTornLine() error {
	info, err := w.file.Stat()
	if err == nil && info.Size() > 0 {
		_, err = w.file.WriteString("\n")
	}
	return err
}

// Record notes slices whose status has changed.
func (w *Writer) Record(slices []Slice) error { return w.append(Entry{Slices: slices}) }

// End notes how the attempt ended, and closes the journal.
func (w *Writer) End(status string) error {
	return errors.Join(w.append(Entry{End: status}), w.close())
}

func (w *Writer) append(entry Entry) error {
	entry.Version, entry.At = version, time.Now().UTC()
	if err := json.NewEncoder(w.file).Encode(entry); err != nil {
		return err
	}
	return w.file.Sync()
}

func (w *Writer) close() error { return errors.Join(w.file.Close(), w.lock.Close()) }
