package iceberg

import (
	"context"
	"sync/atomic"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// sweeper readies a table for the queries of a diff.
type sweeper struct {
	table          *openTable
	hasOwnLimitNow atomic.Bool
}

func (s *sweeper) BeginSweep(ctx context.Context, sweep engine.Sweep) (end func(), err error) {
	t := s.table
	end = func() {
		s.liftOwnLimit(ctx)
		t.session.RecallWorkers(ctx)
	}
	asRun := engine.Work{Batches: make([][]engine.Task, sweep.Slices), Concurrency: sweep.Concurrency, Serial: t.sources.readsOwnTable}
	if err := t.producer.begin(ctx, asRun); err != nil {
		return end, err
	}
	// Left alone, DuckDB would fill most of the machine's memory with a large slice before it spills.
	if sweep.HoldsRows && !s.table.hasMemoryLimit {
		s.hasOwnLimitNow.Store(t.session.SpillEarly(ctx))
	}
	return end, nil
}

func (s *sweeper) SweepSlice(ctx context.Context, work func(context.Context) error) error {
	hadOwnLimit := s.hasOwnLimitNow.Load()
	err := s.attempt(ctx, work)
	if hadOwnLimit && duck.IsOutOfMemory(err) { // the job's query needs more, which a run would give it
		s.liftOwnLimit(ctx)
		return s.attempt(ctx, work)
	}
	return err
}

func (s *sweeper) attempt(ctx context.Context, work func(context.Context) error) error {
	ctx, end := duck.Scope(ctx)
	defer end()
	stopWatching := s.table.session.RecallWorkersIfSlow(ctx)
	defer stopWatching()
	return work(ctx)
}

func (s *sweeper) liftOwnLimit(ctx context.Context) {
	if s.hasOwnLimitNow.Load() {
		s.table.session.LiftMemoryLimit(ctx)
		s.hasOwnLimitNow.Store(false)
	}
}
