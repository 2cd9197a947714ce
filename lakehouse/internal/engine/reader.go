package engine

import (
	"context"
	"errors"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
)

// Version names a state of a table, in the engine's own words. It is stored, so it holds no secret.
type Version string

// The versions that every engine knows.
const (
	Now    Version = ""
	NoRows Version = "none" // from before the table's first commit
)

// ErrSliceGone is from Stored, when a version is gone for some of the slices and may be there for others.
var ErrSliceGone = errors.New("another writer has changed the rows that the run wrote")

// ErrOtherZone is from running a query of Computed's, where that could be done only in another time zone than the job's.
var ErrOtherZone = errors.New("the query cannot be tried in the job's time zone")

// Reader lets the core ask about a table's rows. Checks, diffs, trials and the guards of an undo are
// all built on it. Its queries have the table's present columns, in order. It may be used concurrently.
type Reader interface {
	rowcheck.Runner
	Key() *sqlgen.Key
	// Keys gives a relation for a FROM clause that has the key's columns, perhaps as text, with every value that they
	// hold in the whole table. The table exists.
	Keys(ctx context.Context) (string, error)
	// Stored gives a query for the rows that these slices had at a version. They are given oldest first, and may have gaps.
	// If that version is gone, either this or the query fails. Equal texts stand for equal rows.
	Stored(ctx context.Context, version Version, batch []sqlgen.Slice) (string, error)
	// ColumnsGainedSince names the present columns and fields that a version did not have. One that was dropped and
	// added again is new. A table whose columns have no identity apart from their names gives none.
	ColumnsGainedSince(ctx context.Context, version Version) ([]string, error)
	// Computed gives a query for one slice's new rows. The request's producer is a [Compute] or an [Unshelve].
	Computed(ctx context.Context, slice sqlgen.Slice) (string, error)
	// Sizes measures these slices, given oldest first, without computing any. The request's producer is a [Compute].
	Sizes(ctx context.Context, some []sqlgen.Slice) Sizes
}

// Sizes are in bytes, or Uncounted.
type Sizes struct {
	Stored []int64 // of each slice; nil if they are not known
	Read   int64   // from the sources, to compute all of the slices
	Basis  string  // where Read comes from, in a few words
}
