package engine

import (
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
)

// Request is a backfill to be planned.
type Request struct {
	// Job names the table and says how its slices are cut. For a [Restore] or an [Unshelve] it holds nothing else.
	Job         *sqlgen.Job
	Producer    Producer
	Fingerprint string
	Slices      []sqlgen.Slice // oldest first; there may be gaps between them
	MemoryLimit int64          // in bytes, for an engine that computes in this process; 0 for its default
	// Atomic asks for all slices in one commit. An engine that cannot do that refuses.
	Atomic bool
	// NoStaging lets a server run the query twice instead of storing its result.
	NoStaging bool
	// Shelve means that its work will be of the phase [Staging]. An engine that cannot keep this table's rows refuses.
	// Atomic and Strategy then say how they are to be published later.
	Shelve bool
	// Restart means that no earlier run is to be continued.
	Restart bool
	// Strategy is one of [Capabilities.Strategies], or "" for the engine's own choice.
	Strategy string
}

// Query is the job's, or nil if the request runs none.
func (r Request) Query() *sqlgen.Query {
	compute, _ := r.Producer.(Compute)
	return compute.Query
}

// Producer says where a slice's new rows come from: it is a [Compute], a [Restore] or an [Unshelve].
// An engine chooses its way to get them once, with [Produce].
type Producer interface{ isProducer() }

// Compute gets the rows from the job's query.
type Compute struct {
	Query      *sqlgen.Query
	Checks     rowcheck.Checks // whose own SQL may read other tables
	Create     bool            // a missing table may be created from the query's columns
	AddColumns bool            // columns that only the query has may be added to the table
	// Shelves are those of a pipeline's earlier jobs. The query and the checks see their tables as if those were published.
	Shelves []Shelf
}

// Restore gets the rows from an earlier version of the table, which each [Task] names. It is what an undo does.
// A diff, or a look at which slices have rows, computes nothing either, so it opens the table in the same way.
type Restore struct{}

// Unshelve gets the rows from a staged run's shelf, and computes nothing. The table exists, and is to gain those of the
// shelf's Adds that it lacks. The table must open even if rows have gone from the shelf: reading them is what fails.
type Unshelve struct{ Shelf Shelf }

func (Unshelve) isProducer() {}
func (Compute) isProducer()  {}
func (Restore) isProducer()  {}

// Producers makes an engine's own implementation, a P, of each kind of producer.
// A new kind adds a method here, so no engine compiles until it handles that kind.
type Producers[P any] interface {
	Computing(Compute) P
	Restoring(Restore) P
	Unshelving(Unshelve) P
}

// Produce gives an engine's implementation of a producer.
func Produce[P any](producer Producer, of Producers[P]) P {
	switch producer := producer.(type) {
	case Compute:
		return of.Computing(producer)
	case Restore:
		return of.Restoring(producer)
	case Unshelve:
		return of.Unshelving(producer)
	}
	panic("a request has no producer")
}
