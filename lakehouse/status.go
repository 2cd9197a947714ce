package lakehouse

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
)

// RunStatus is where a whole run stands.
type RunStatus string

// The statuses of a run.
const (
	RunRunning     RunStatus = "running"
	RunDone        RunStatus = "done"
	RunFailed      RunStatus = "failed" // a slice failed or was refused
	RunInterrupted RunStatus = "interrupted"
	RunPaused      RunStatus = "paused"    // after its canary
	RunStaged      RunStatus = "staged"    // its rows wait to be published
	RunDiscarded   RunStatus = "discarded" // they were removed instead
	RunPending     RunStatus = "pending"   // a job of a pipeline that has not started
)

// isFinished reports whether the run has done all that it was asked for.
func (s RunStatus) isFinished() bool { return s == RunDone || s == RunStaged }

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
	By          string       `json:"by,omitempty"`           // user@host
	Undoes      string       `json:"undoes,omitempty"`       // the id of the run that it takes back
	Command     string       `json:"command,omitempty"`      // resumes or repeats it
	// Stages means that it was the first half of a staged run, which publishes nothing.
	Stages bool `json:"stages,omitempty"`
	// Where is as in [Plan].
	Where map[string][]string `json:"where,omitempty"`
	// Warnings are the plan's, and those that arose during the run. A run that is read from its journal has none.
	Warnings []lint.Finding `json:"warnings,omitzero"`

	table sqlgen.TableName
}

// IsPartOf reports whether the run of this id is the other run, or that of one of its jobs.
func IsPartOf(id, other string) bool { return ledger.IsPartOf(id, other) }

// Runs reads the journals in a state folder or bucket, oldest first.
func Runs(stateDir string) ([]Run, error) {
	ctx := context.Background()
	store, err := openState(ctx, stateDir)
	if err != nil {
		return nil, err
	}
	journals, err := ledger.AllJournals(ctx, store)
	runs := make([]Run, len(journals))
	for i, journal := range journals {
		runs[i] = runOf(journal)
	}
	return runs, err
}

// RunsOn gives the runs that a table's own commits tell of, oldest first, and then those that are only staged.
// Each has only the slices that it wrote or staged.
func RunsOn(ctx context.Context, conn *Connection, table string) (runs []Run, err error) {
	name, err := sqlgen.ParseTableOption(table)
	if err != nil {
		return nil, err
	}
	history, historyErr := engine.DriverOf(conn).History(ctx, name)
	records := ledger.StampedRuns(history)
	shelves, shelvesErr := ledger.Ledger{Conn: conn}.Shelves(ctx, name, "")
	for _, shelf := range shelves {
		if !slices.ContainsFunc(records, func(record engine.RunRecord) bool { return record.ID == shelf.ID }) {
			records = append(records, ledger.RecordOfShelf(shelf))
		}
	}
	for _, record := range records {
		record.Connection = conn.Name()
		record.Location = conn.Location()
		record.Table = name
		runs = append(runs, runOf(record))
	}
	return runs, cmp.Or(historyErr, shelvesErr)
}

// Confirm adds what the table says that the run wrote. A crash can come between a commit and its
// line in the journal. It fails if that may have happened, and the table cannot tell.
func (r *Run) Confirm(ctx context.Context, conn *Connection) error {
	history, err := engine.DriverOf(conn).History(ctx, r.table)
	if err != nil {
		return err
	}
	writes := ledger.StillStanding(history, r.ID)
	for i, slice := range r.Slices {
		r.Slices[i] = SliceState(writes.Mark(engine.SliceRecord(slice), Done))
	}
	isUnpublished := func(slice SliceState) bool { return slice.Status != Done && slice.Status != Skipped }
	if r.Stages && len(writes) > 0 { // it was published with another state
		r.Stages = false
		r.Status = RunInterrupted
	}
	if !r.Stages && !slices.ContainsFunc(r.Slices, isUnpublished) {
		r.Status = RunDone
	}
	isUncertain := func(slice SliceState) bool { return slice.Uncertain }
	if r.Status == RunInterrupted || slices.ContainsFunc(r.Slices, isUncertain) {
		return history.Hidden
	}
	return nil
}

func runOf(record engine.RunRecord) Run {
	table := sqlgen.TableName(record.Table)
	return Run{
		ID:          record.ID,
		Status:      statusOf(record),
		Connection:  record.Connection,
		Location:    record.Location,
		Table:       table.String(),
		Job:         record.Job,
		Fingerprint: record.Fingerprint,
		Started:     record.Started.Truncate(time.Millisecond),
		URL:         record.URL,
		Unread:      record.Unread,
		Slices:      statesOf(ledger.SlicesWithDoubts(record)),
		By:          record.By,
		Undoes:      record.Undoes,
		Command:     record.Command,
		Stages:      record.Phase == engine.Staging,
		Where:       record.Scope(),
		table:       table,
	}
}

func statusOf(record engine.RunRecord) RunStatus {
	switch {
	case record.Live:
		return RunRunning
	case record.Status == "": // its process died before it could say how it ended
		return RunInterrupted
	}
	return RunStatus(record.Status)
}
