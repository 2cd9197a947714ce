package engine

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Table is a table that is open for one backfill.
type Table interface {
	Describe() Description
	// Reader is nil if the description says that the table cannot be read.
	Reader() Reader
	Writer() Writer
	// Close removes whatever was computed and not published.
	Close() error
}

// Writer is the way in which a table is written. Exactly one of its fields is set.
type Writer struct {
	Driven    DrivenWriter
	Submitted SubmittedWriter
}

// DrivenWriter writes while lakefill runs, and stops with it.
type DrivenWriter interface {
	// Execute does all of the work, and reports each slice as its status changes. It hands itself to executor.Run.
	Execute(ctx context.Context, work Work, report func([]Outcome)) error
}

// Description is what an engine found when it opened a table.
type Description struct {
	// What the table holds.

	Exists     bool
	Slices     []sqlgen.Slice    // the request's, aligned to the table's key
	RowsBefore []int64           // for each of them
	Version    Version           // in which RowsBefore were counted; Now if the table has no versions
	Columns    []rowcheck.Column // as they are, or will be; nil if the table cannot be read
	Adds       []rowcheck.Column // those of Columns that the run adds
	// Scope is the job's as the engine has fitted it to the table, and keeps to it.
	Scope job.Scope
	// Partitions names the columns whose own values name the table's partitions. The key's may be among them.
	Partitions []string
	// Clustering names the other columns by which rows are laid out: clustered, sorted, bucketed or under a transform.
	Clustering []string
	// CannotRead means that the connection cannot look at the table, so that its rows were not counted.
	CannotRead bool
	// ReadRemedy is then a sentence that says how to make it readable.
	ReadRemedy string
	// Checksums is set if a table with no versions can tell that a slice has changed without reading its rows.
	// It then takes the place of [Checksums].
	Checksums func(ctx context.Context, some []sqlgen.Slice) ([]string, error)
	// Sweeper is optional.
	Sweeper Sweeper
	// Evidence may be set by an engine that has a [Shelver].
	Evidence Evidence
	// RewriteCheck is set if the SQL of a check must be changed to keep to [Compute.Shelves].
	RewriteCheck func(query string) string
	// Timeline shows what a program has done to a table that keeps versions. It is otherwise nil.
	Timeline Timeline
	// WholeTable may be set in its place. It gives a query for all of the present rows, with the [OriginColumn].
	WholeTable func(ctx context.Context) (string, error)

	// How it would be written.

	Strategy  string // how slices are replaced, in a few words
	Undo      Undo
	Streaming string   // what an overwrite does to streaming readers, and what to do about it
	Pinned    []string // the sources that every slice reads at one version, each with that version
	// ReadsItself means that the query reads this table, so each slice must see the one before it published.
	ReadsItself bool
	// Fills means that the job is a fill, and that the engine joins its values to the table's rows.
	Fills bool
	// Conflicts means that writes to different slices would fail one another.
	Conflicts bool
	// NoRetries says why a submitted slice that fails is never tried again. It is "" if one may be.
	NoRetries string
	// Handle is how a [Stopper] finds the work on this table. It is stored, so it holds no secret.
	Handle string
	// Live is the id of a submitted run of this range and fingerprint that has not ended. Submitting follows that run.
	Live string

	// What stands in the way.

	Hazards  []Hazard
	Warnings []Warning
	Refusals []string // why no write to this table would be safe
}

// Refuse adds a reason why no write to the table would be safe.
func (d *Description) Refuse(cause, remedy string) {
	d.Refusals = append(d.Refusals, cause+".\n  "+remedy)
}

// Warn adds something that looks wrong with the table.
func (d *Description) Warn(name, message string) {
	d.Warnings = append(d.Warnings, Warning{Name: name, Message: message})
}

// Hazard is a guarantee that cannot be kept.
type Hazard struct {
	Name    string
	Message string
	Slices  []sqlgen.Slice // nil if it concerns them all
}

// Warning is something that looks wrong, and may be right. It stops nothing.
type Warning struct {
	Name    string // a short id in the manner of a lint rule's
	Line    int    // in the job's file; 0 if no line is at fault
	Message string // the doubt, and what to do about it
}

// Unstaged is the hazard of [Request.NoStaging].
var Unstaged = Hazard{
	Name: "unstaged",
	Message: "the query runs twice, to be counted and to be written, " +
		"so the rows that are published may not be those that were checked.",
}
