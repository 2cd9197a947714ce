package engine

import (
	"context"
	"errors"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// Work is what an engine is asked to do.
type Work struct {
	Run    RunRef
	Origin Origin
	// Batches are in the order of publishing. Inside one, slices are oldest first.
	Batches     [][]Task
	Concurrency int
	KeepGoing   bool
	// Serial publishes each batch before the next is computed.
	Serial bool
	// SlicesPerCommit is the most that share a commit. 0 stands for [MostPlainSlices].
	SlicesPerCommit int
	// Lead is how many batches may be computed while they wait for their turn to be published. 0 is no limit.
	Lead int
	// Atomic publishes every slice in one commit, or none.
	Atomic bool
	// Deferred counts the run's slices that are still to do, and are not in this work.
	Deferred int

	// Shelving is set if the slices go on the run's shelf, and not into the table. Each parcel takes the place of a commit.
	Shelving *Shelving

	// Unchanged is set for a fill. It names the columns in which the new rows must be proved to be the old ones.
	Unchanged []string

	Checks rowcheck.Checks
	Old    Version       // in which checks find a slice's old rows
	Keep   time.Duration // how long old data is to be kept for an undo; 0 for no longer than it is anyway
	Pace   *pace.Pace
	Lease  Lease // nil on an engine that takes its own as it submits
	Notice func(text string)
	// Warn adds a warning to the run's result. It may be called concurrently.
	Warn func(Warning)
	// NoteLaunch writes to the journal. A write that carries no stamp calls it before it begins.
	NoteLaunch func(Launch) error
	// Checksums is set where commits hold no stamp. It gives [Checksums] of slices that were just published.
	Checksums func(ctx context.Context, some []sqlgen.Slice) ([]string, error)
}

// Task is one slice to replace, and the limits that its new rows must keep.
type Task struct {
	Slice       sqlgen.Slice
	RowsBefore  int64
	Checks      sqlgen.Checks
	AllowEmpty  bool
	AllowShrink bool
	// Restore is the version from which a [Restore] takes the slice's rows, or the Place of its parcel for an [Unshelve].
	// A batch has only one.
	Restore Version
	// Shelved is set for an [Unshelve]. ChangedSince then says that the slice was written after it was staged, which is allowed.
	Shelved      *ShelvedSlice
	ChangedSince bool
}

// Limits say how few rows may replace the slice's old ones.
func (t Task) Limits() replace.Limits {
	return replace.Limits{
		MinRows:     t.Checks.MinRows,
		MaxShrink:   t.Checks.MaxShrink,
		AllowEmpty:  t.AllowEmpty,
		AllowShrink: t.AllowShrink,
	}
}

// SlicesOf lists the tasks' slices.
func SlicesOf(tasks []Task) []sqlgen.Slice {
	slices := make([]sqlgen.Slice, len(tasks))
	for i, task := range tasks {
		slices[i] = task.Slice
	}
	return slices
}

// Status is where a slice stands.
type Status string

// The statuses of a slice.
const (
	Pending Status = "pending" // not written
	Staged  Status = "staged"  // computed and checked, but not yet published; final only for a slice on a shelf
	Done    Status = "done"
	Skipped Status = "skipped" // done before a resume
	Refused Status = "refused" // stopped by a guard
	Failed  Status = "failed"
)

// Outcome is news of one slice.
type Outcome struct {
	Task    Task
	Status  Status
	Rows    int64 // what the query gave, unless the slice failed; or Uncounted
	Message string
	// Unfilled counts the rows that a fill gave no value. It is nil for any other job.
	Unfilled *int64
	// Shelved is set for a staged slice whose parcel has been stored.
	Shelved bool
	// Uncertain is set for a failed slice that may have been changed all the same.
	Uncertain bool
	// Landed is set for a failed slice whose commit is in the table, and does not match what was checked.
	Landed bool
	// Checksum is from [Checksums], for a slice that is done in a table with no versions.
	Checksum string
}

// Uncounted stands for a number of rows that is not known.
const Uncounted = -1

// ErrUncertain marks the failure of a write that is not known to have left its slices alone.
var ErrUncertain = errors.New("the slice may or may not have been replaced")

// ErrColumnsChanged is for a table whose columns are no longer those that the plan saw.
var ErrColumnsChanged = errors.New("the table's columns changed during the run, and nothing more was written\n" +
	"  Check the job against them, and run again")
