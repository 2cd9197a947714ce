package engine

import (
	"context"
	"errors"
	"time"
)

// This file is the part of the contract for jobs whose own program writes the table.

// OriginColumn is a text beside a row's own columns. It changes when the row is written again, as the name of its file does.
// It is NULL where an engine has no such text.
const OriginColumn = "lakefill_origin"

// Timeline is the versions of a whole table, whoever wrote them. The table's [Reader] runs its queries.
type Timeline interface {
	// Log gives the commit that made a version, and then those since, oldest first. For Now it gives the newest alone.
	// It fails if the table no longer has that version.
	Log(ctx context.Context, from Version) ([]Commit, error)
	// Changes gives a query for the rows of each version, with the present columns and the [OriginColumn].
	// The two may leave out any files that both versions have.
	Changes(ctx context.Context, before, after Version) (oldRows, newRows string, err error)
	// Keep saves a version's rows from expiry under a name, as far as the table allows.
	// It gives the version that then holds them, which may be a newer one.
	Keep(ctx context.Context, version Commit, name string, lasts time.Duration) (Commit, error)
	// Restore puts back every region in one commit. It may fail with ErrTableMoved if the table is no longer at the present version.
	Restore(ctx context.Context, work Work, present Version, regions []Region) error
}

// Commit is one step of a [Timeline].
type Commit struct {
	Version Version
	Time    time.Time
	// Writer tells who made it, where the table records that. Commits of one program have the same.
	Writer string
	// IsStamped means that a run of lakefill's made it.
	IsStamped bool
	// KeepsRows means that it is known to change no row, as a compaction is.
	KeepsRows bool
}

// Region is the rows that meet a condition, which are to be as they were at a version. No row is in two regions.
type Region struct {
	Condition string
	Version   Version
}

// ErrTableMoved is for a write that committed nothing, because another writer came first.
var ErrTableMoved = errors.New("other writers kept committing to the table first")

// Scheduler starts the jobs that an engine's own scheduler has.
type Scheduler interface {
	// CheckJob fails unless the job exists, and takes parameters of these names.
	CheckJob(ctx context.Context, job int64, parameters []string) error
	// StartJob starts one run for a token, however often it is called with it.
	StartJob(ctx context.Context, job int64, parameters map[string]string, token string) (JobRun, error)
	// FollowJob waits for a run to end. If the context ends, it cancels the run and still waits.
	// An error means that the run may be going on.
	FollowJob(ctx context.Context, run int64) (JobEnd, error)
	// ActiveRuns lists the runs of a job that have not ended.
	ActiveRuns(ctx context.Context, job int64) ([]JobRun, error)
}

// ErrNotStarted marks an error of StartJob's after which no run is going on for that token.
var ErrNotStarted = errors.New("the job was not started")

// JobRun is one run of a scheduler's job.
type JobRun struct {
	ID  int64
	URL string
}

// JobEnd is how such a run ended.
type JobEnd struct {
	Failure string    // "" if all of it succeeded
	Output  string    // what became of each of its tasks
	Time    time.Time // zero if it is not known
}

// Launch is a journal's record of one write that carries no stamp: a start of a program, or the undo of such a run.
// It is noted before the write can begin, and again whenever more is known.
type Launch struct {
	Number     int       `json:"number"` // within its run, from 1
	Slices     []string  `json:"slices"` // by their starts; a program has one
	Before     Version   `json:"before,omitempty"`
	BeforeTime time.Time `json:"before_time,omitzero"` // tells that version from one of a table that was made again
	Columns    []string  `json:"columns"`
	// OldRows and OldVersion are what guards and checks compare with: the slice before any launch that failed.
	OldRows    int64   `json:"old_rows"`
	OldVersion Version `json:"old_version,omitempty"`

	// How the program is found again.

	Log     string `json:"log,omitempty"`
	Host    string `json:"host,omitempty"`
	Process int    `json:"process,omitempty"`
	Job     int64  `json:"job,omitempty"`
	Token   string `json:"token,omitempty"`
	JobRun  int64  `json:"job_run,omitempty"`

	// What it did. Until it has Ended, only the table can tell.

	Ended     bool      `json:"ended,omitempty"`
	Succeeded bool      `json:"succeeded,omitempty"` // by the program's own word
	Wrote     bool      `json:"wrote,omitempty"`
	Commits   []Span    `json:"commits,omitempty"`
	Doubtful  []Version `json:"doubtful,omitempty"` // those of Commits that may be another writer's
	Outside   string    `json:"outside,omitempty"`  // in words, what it changed outside its slice
}

// Span is commits that follow one another, by the versions before the first and after the last.
type Span struct {
	Before Version `json:"before"`
	After  Version `json:"after"`
}

// MayHaveWritten is false only for a launch that is known to have left the table alone.
func (l Launch) MayHaveWritten() bool { return l.Wrote || !l.Ended }
