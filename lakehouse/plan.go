package lakehouse

import (
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lint"
)

// Plan says what a backfill would do.
type Plan struct {
	Connection  string         `json:"connection"`
	Location    string         `json:"location"`
	Table       string         `json:"table"`
	TableExists bool           `json:"table_exists"`
	Unread      bool           `json:"table_unread,omitempty"` // the connection cannot look at the table, so no rows were counted
	Strategy    string         `json:"strategy"`
	Fingerprint string         `json:"fingerprint"`
	Resumes     string         `json:"resumes,omitempty"` // the id of the unfinished run that it continues
	Slices      []SliceState   `json:"slices"`            // oldest first; Pending, Skipped or Staged
	Hazards     []Hazard       `json:"hazards"`
	Warnings    []lint.Finding `json:"warnings"`
	Refusals    []string       `json:"refusals"` // why it would not start; empty if it would
	Submission  *Submission    `json:"submission,omitempty"`

	// Where is the scope: the values of each column in the rows that are replaced. Every count is of those rows.
	Where map[string][]string `json:"where,omitempty"`

	Undoes       string    `json:"undoes,omitempty"`       // the id of the run that it takes back
	Stages       bool      `json:"stages,omitempty"`       // it publishes nothing, and Commits is the most that its publishing will make
	Publishes    string    `json:"publishes,omitempty"`    // the id of the run whose staged rows it publishes
	Columns      []string  `json:"columns"`                // the table's, each with its type
	AddsColumns  []string  `json:"adds_columns,omitempty"` // those of Columns that the run adds
	Script       []string  `json:"script,omitempty"`       // what stands in for the statements of a job that is a script
	Fills        []string  `json:"fills,omitempty"`        // the only columns that the run sets, if the job is a fill
	Key          []string  `json:"key,omitempty"`          // by which a fill's values find their rows
	Gaps         []string  `json:"gaps"`                   // the names of the slices that have no rows now
	Commits      int       `json:"commits"`
	CommitsExact bool      `json:"commits_exact"`        // if not, it is the most: slices that are ready together share one
	Pinned       []string  `json:"pinned,omitempty"`     // the sources that every slice reads at one version
	Undo         string    `json:"undo,omitempty"`       // for how long it can be undone; "" if it cannot
	Streaming    string    `json:"streaming,omitempty"`  // what it does to streaming readers, and what to do about it
	Repeatable   string    `json:"repeatable,omitempty"` // the slice that gave the same rows twice
	Estimate     *Estimate `json:"estimate,omitempty"`
	InOrder      bool      `json:"in_order,omitempty"`     // the query reads its own table, so each slice waits for the one before
	OwnWrite     bool      `json:"own_write,omitempty"`    // the job's program writes the table, and Commits counts its starts
	OnlyChanged  bool      `json:"only_changed,omitempty"` // a slice that is skipped and not written holds the job's rows already
	Stale        []Stale   `json:"stale,omitempty"`
}

// Stale is a part of a table that a backfill makes out of date, and does not rebuild.
type Stale struct {
	Table string   `json:"table"`
	Job   string   `json:"job"`
	Range string   `json:"range,omitempty"` // "" unless the plan was measured, or it is the backfill's own table
	Reads []string `json:"reads"`           // the tables by which the change reaches it
}

// SliceState is where one slice of a plan or run stands.
type SliceState struct {
	Name       string    `json:"name"`
	Start      string    `json:"start"`
	End        string    `json:"end"` // excluded
	Status     Status    `json:"status"`
	RowsBefore int64     `json:"rows_before"`
	RowsAfter  *int64    `json:"rows_after"`          // what the query gave; nil if it gave no result
	WrittenAt  time.Time `json:"written_at,omitzero"` // zero for a skipped slice that needed no writing
	Message    string    `json:"message,omitempty"`   // why it was refused or failed
	Uncertain  bool      `json:"uncertain,omitempty"` // it failed, and may have been changed all the same
	// BytesBefore is nil unless it was measured. A file that holds other rows too counts by its share of rows.
	BytesBefore *int64 `json:"bytes_before,omitempty"`
	// Checksum is of the rows that were written. It is set only for a table that keeps no versions.
	Checksum string `json:"checksum,omitempty"`
	// RowsUnfilled counts the rows that a fill gave no value, and that keep their own. It is nil for any other job.
	RowsUnfilled *int64 `json:"rows_unfilled,omitempty"`
	// StagedAt is set for a slice whose rows wait to be published.
	StagedAt time.Time `json:"staged_at,omitzero"`
}

func (s SliceState) isUnfinished() bool { return engine.SliceRecord(s).IsUnfinished() }

func (s SliceState) isWritten() bool { return engine.SliceRecord(s).IsWritten() }

// isChanged reports whether a run has written or staged the slice, or is still to.
func (s SliceState) isChanged() bool { return s.isUnfinished() || s.isKept() }

// isKept reports whether a run has written or staged the slice.
func (s SliceState) isKept() bool { return s.isWritten() || !s.StagedAt.IsZero() }

func statesOf(records []engine.SliceRecord) []SliceState {
	var states []SliceState
	for _, record := range records {
		states = append(states, SliceState(record))
	}
	return states
}
