// Package journal stores what each run did, as one file of JSON lines a run.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

const (
	version   = 1
	extension = ".jsonl"
)

// Entry is one line. Exactly one of Attempt, Slices, End and Settled is set.
type Entry struct {
	Version int       `json:"version"`
	At      time.Time `json:"at"`
	Attempt *Attempt  `json:"attempt,omitempty"`
	Slices  []Slice   `json:"slices,omitempty"`
	End     string    `json:"end,omitempty"`     // the run's status when an attempt ended
	Settled bool      `json:"settled,omitempty"` // the last attempt has nothing left on its engine
}

// Attempt opens a run or resumes it. It repeats the whole state, so earlier lines are not needed.
type Attempt struct {
	engine.RunRef
	Connection string   `json:"connection"`
	Location   string   `json:"location"`
	Table      []string `json:"table"`
	Job        string   `json:"job"`
	Handle     string   `json:"handle,omitempty"` // finds its work on a remote engine; replayed as "" once settled
	Unread     bool     `json:"table_unread,omitempty"`
	Slices     []Slice  `json:"slices"`
}

// Slice is one slice's state.
type Slice struct {
	Name       string        `json:"name"`
	Start      string        `json:"start"`
	End        string        `json:"end"`
	Status     engine.Status `json:"status"`
	RowsBefore int64         `json:"rows_before"`
	RowsAfter  *int64        `json:"rows_after,omitempty"`
	WrittenAt  time.Time     `json:"written_at,omitzero"`
	Message    string        `json:"message,omitempty"`
	Uncertain  bool          `json:"uncertain,omitempty"`
}

// Run is a journal replayed.
type Run struct {
	Attempt
	Started time.Time
	Status  string // as the last attempt ended; empty if it did not
	URL     string // of a submitted run
	Live    bool   // a process is writing it now, or its engine is still at work
}

func pathOf(stateDir, id string) string { return filepath.Join(stateDir, "runs", id+extension) }

// List replays every journal, oldest first.
func List(stateDir string) ([]Run, error) {
	files, err := os.ReadDir(filepath.Join(stateDir, "runs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the state folder: %w", err)
	}
	var runs []Run
	for _, file := range files {
		id, isJournal := strings.CutSuffix(file.Name(), extension)
		if !isJournal {
			continue
		}
		run, err := replay(pathOf(stateDir, id))
		if err != nil {
			return nil, err
		}
		if run.ID != "" {
			runs = append(runs, run)
		}
	}
	slices.SortFunc(runs, func(a, b Run) int { return a.Started.Compare(b.Started) })
	return runs, nil
}

func replay(path string) (Run, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Run{}, fmt.Errorf("reading a journal: %w", err)
	}
	var run Run
	positions := map[string]int{}
	for line := range bytes.Lines(data) {
		var entry Entry
		err := json.Unmarshal(line, &entry)
		switch {
		case entry.Version > version:
			return Run{}, fmt.Errorf("%s is a journal of version %d, from a newer lakefill: upgrade, or use another --state folder", path, entry.Version)
		case err != nil:
			// A crash tore this line. Its slices count as not done, and redoing a slice is safe.
		case entry.Attempt != nil:
			run.Attempt, run.Status = *entry.Attempt, ""
			if run.Started.IsZero() {
				run.Started = entry.At
			}
			clear(positions)
			for i, s := range run.Slices {
				positions[s.Start] = i
			}
		case entry.Settled:
			run.Handle = ""
		case entry.End != "":
			run.Status = entry.End
		default:
			for _, s := range entry.Slices {
				if i, known := positions[s.Start]; known {
					run.Slices[i] = s
				}
			}
		}
	}
	run.Live = run.Status == "" && isLocked(path)
	return run, nil
}
