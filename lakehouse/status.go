package lakehouse

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/journal"
)

// RunStatus is where a whole run stands.
type RunStatus string

// The statuses of a run.
const (
	RunRunning     RunStatus = "running"
	RunDone        RunStatus = "done"
	RunFailed      RunStatus = "failed" // a slice failed or was refused
	RunInterrupted RunStatus = "interrupted"
)

// Run is what a backfill did.
type Run struct {
	ID          string       `json:"run"`
	Status      RunStatus    `json:"status"`
	Connection  string       `json:"connection"`
	Location    string       `json:"location"`
	Table       string       `json:"table"`
	Job         string       `json:"job"` // the job file's path
	Fingerprint string       `json:"fingerprint"`
	Started     time.Time    `json:"started"`
	URL         string       `json:"url,omitempty"`          // of a submitted run
	Unread      bool         `json:"table_unread,omitempty"` // as in [Plan]
	Slices      []SliceState `json:"slices"`                 // oldest first

	tableParts []string
}

// Runs reads the journals in a state folder, oldest first.
func Runs(stateDir string) ([]Run, error) {
	journals, err := journal.List(stateDir)
	runs := make([]Run, len(journals))
	for i, j := range journals {
		runs[i] = runOf(j)
	}
	return runs, err
}

// Confirm adds what the table says that the run wrote. A crash can come between a commit and its
// line in the journal.
func (r *Run) Confirm(ctx context.Context, conn *Connection) error {
	history, err := engine.DriverOf(conn).History(ctx, r.tableParts)
	if err != nil {
		return err
	}
	markWritten(r.Slices, writtenBy(history, r.ID), Done)
	if r.isComplete() {
		r.Status = RunDone
	}
	return nil
}

func (r *Run) isComplete() bool {
	return !slices.ContainsFunc(r.Slices, func(s SliceState) bool { return s.Status != Done && s.Status != Skipped })
}

func runOf(j journal.Run) Run {
	run := Run{
		ID: j.ID, Status: RunStatus(j.Status), Connection: j.Connection, Location: j.Location, Table: strings.Join(j.Table, "."),
		Job: j.Job, URL: j.URL, Unread: j.Unread, Fingerprint: j.Fingerprint, Started: j.Started.Truncate(time.Millisecond), tableParts: j.Table,
	}
	for _, s := range j.Slices {
		run.Slices = append(run.Slices, SliceState(s))
	}
	if j.Live {
		run.Status = RunRunning
	} else if j.Status == "" {
		run.Status = RunInterrupted
	}
	return run
}
