package engine

import "context"

// Sweeper is for an engine that must get ready to compute many slices through its [Reader], as it would for a run.
type Sweeper interface {
	// BeginSweep comes before the first slice, when no query is under way. The caller calls end after the last, or after an error.
	BeginSweep(ctx context.Context, sweep Sweep) (end func(), err error)
	// SweepSlice calls work, perhaps more than once. The queries that the reader gives to it hold only until it returns.
	SweepSlice(ctx context.Context, work func(context.Context) error) error
}

// Sweep describes the reading of many slices' new rows, with the job's query run once for each.
type Sweep struct {
	Slices      int
	Concurrency int
	// HoldsRows means that each query keeps all of its slice's rows while it runs.
	HoldsRows bool
}
