// Package sqlengine backfills a table of any engine that is reached through SQL. It stands on three seams:
//
//   - a [Session] runs SQL and reads rows;
//   - a [Format] inspects one kind of table, reads it at a version, and replaces its slices;
//   - a [Producer] says where a slice's new rows come from.
//
// Above them it does, once for all such engines, what must not drift between them: the steps of opening a table,
// counting rows by slice, staging with the stray-row guard, reading for checks and diffs, and undo.
package sqlengine

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// Session runs SQL and reads rows. It may be used concurrently.
type Session interface {
	Rows(ctx context.Context, query string) ([]rowcheck.Row, error)
}

// ReadableFormat is the half of a [Format] that writes nothing. Slices are always given oldest first.
//
// [Open] calls Inspect, then FitQuery or FitOldRows, then Describe, and then AssessQuery or AssessOldRows.
// After that, the other methods may be called concurrently.
type ReadableFormat interface {
	// Inspect reads the table's columns and layout. A missing table is an error, unless it may be created.
	Inspect(ctx context.Context, mayCreate bool) error
	// FitQuery matches the query's columns with the table's. Where that is asked for, it designs a missing table
	// from them, or notes those that the table is to gain.
	FitQuery(ctx context.Context, compute engine.Compute) error
	// FitOldRows gets ready for rows that have the table's own columns.
	FitOldRows(ctx context.Context) error
	// Describe counts the slices' rows, and says how they would be replaced and what stands in the way of any write.
	Describe(ctx context.Context) (engine.Description, error)
	// AssessQuery adds to the description what concerns only a query's rows, such as whether it reads its own table.
	AssessQuery(ctx context.Context, compute engine.Compute, description *engine.Description) error
	// AssessOldRows adds to the description what concerns only the reading of earlier versions.
	AssessOldRows(ctx context.Context, description *engine.Description) error

	Dialect() rowcheck.Dialect
	Slicer() replace.Slicer
	// Name is the table's, as a statement spells it.
	Name() string
	// Computed gives a query's rows for these neighbouring slices, cast without loss to the table's columns.
	Computed(ctx context.Context, query *sqlgen.Query, batch []sqlgen.Slice) (Rows, error)
	// Stored gives the rows that these neighbouring slices had at a version, as [engine.Reader] describes.
	Stored(ctx context.Context, version engine.Version, batch []sqlgen.Slice) (Rows, error)
	// ColumnsGainedSince is as [engine.Reader] describes.
	ColumnsGainedSince(ctx context.Context, version engine.Version) ([]string, error)
	// StoredBytes gives the size of each slice, or nil if the engine will not tell.
	StoredBytes(ctx context.Context, some []sqlgen.Slice) []int64
	// BytesRead estimates what a query reads for one batch, and says in a few words where the figure comes from.
	// It gives engine.Uncounted if the engine will not tell.
	BytesRead(ctx context.Context, query *sqlgen.Query, batch []sqlgen.Slice) (bytes int64, basis string)
}

// Format is how one kind of table is inspected, read at a version, replaced and stamped.
// H is its own handle on rows that it has staged.
//
// Its methods return a [*LossyCastError] or a [*QueryError] for a fault of the rows, which the producer then words.
type Format[H any] interface {
	ReadableFormat
	// Begin comes before the work's first batch. It creates a missing table, and may adjust the work. End comes after the last.
	// One open table may be given work more than once, as it is after a canary.
	Begin(ctx context.Context, work *engine.Work) (end func(), err error)
	// Stage stores a batch's rows where they can be read again, and leaves the table alone. It is called concurrently.
	Stage(ctx context.Context, rows Rows, batch []sqlgen.Slice) (Staging[H], error)
	// Count counts all of a batch's staged rows with [Counter.CountResult], and takes what measures Replace will need.
	Count(ctx context.Context, staging Staging[H], batch []sqlgen.Slice) (counts []Count, stray string, err error)
	// Prepare does the slow work for a batch that has no stray row, before its commit. It may move a slice to another staging.
	Prepare(ctx context.Context, batch []StagedSlice[H]) error
	// Replace publishes the slices in one commit with this stamp, as [executor.Stager] describes.
	Replace(ctx context.Context, staged []StagedSlice[H], stamp engine.Stamp) (engine.Receipt, error)
	// Close removes whatever was staged and not published.
	Close() error
}

// Rows is a batch's rows on their way into the table.
type Rows struct {
	// Query gives them under the table's column names, in the table's order.
	Query string
	// LeftOut names the columns that are NULL in the query, and that the table is to fill.
	LeftOut []string
	// Placements is set for old rows that do not all go back into the table itself.
	Placements []Placement
	// Unfilled is set for a fill's rows as they are staged. It counts those that got no value, for each slice.
	Unfilled []int64
	// AreOld means that the table has held these very rows before. The producer sets it.
	AreOld bool
}

// Placement is some old rows, and the table that they were taken from, such as one that inherits from the job's.
type Placement struct {
	Table   string // quoted
	Columns string // quoted, with commas between them
	Query   string
}

// Staging is where a batch's rows are kept until they are published.
type Staging[H any] struct {
	Relation string // for a FROM clause
	Columns  string // selects the table's columns from it, in order
	Handle   H
}

// Part is one slice of a staged batch.
type Part[H any] struct {
	Staging[H]
	Source Rows // that it was staged from
	Count  Count
}

// StagedSlice is a part with its task.
type StagedSlice[H any] = executor.Staged[Part[H]]

// Query selects the part's rows, which are those of this slice.
func (p Part[H]) Query(slicer replace.Slicer, slice sqlgen.Slice) string {
	return "SELECT " + p.Columns + " FROM " + p.Relation + " WHERE " + slicer.Predicate(slice)
}
