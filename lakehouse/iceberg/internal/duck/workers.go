package duck

import (
	"context"
	"fmt"
	"time"
)

// longStatement is the time beyond which a statement gains from more than one core.
const longStatement = time.Second

// DismissWorkers stops DuckDB's own threads, if this many statements at once fill the cores. Each statement then runs on
// the thread that sends it. A sender spins while a worker has its task, which for short statements takes up to a third
// of the time.
func (s *Session) DismissWorkers(ctx context.Context, statements int) error {
	var cores int
	if err := s.Row(ctx, "SELECT current_setting('threads')", &cores); err != nil {
		return err
	}
	if statements < cores {
		return nil
	}
	s.workersDismissed.Store(true)
	return s.Exec(ctx, fmt.Sprint("SET GLOBAL external_threads = ", cores))
}

// RecallWorkers brings DuckDB's threads back.
func (s *Session) RecallWorkers(ctx context.Context) {
	if s.workersDismissed.Swap(false) {
		// If this fails, the run is only slower.
		_ = s.Exec(context.WithoutCancel(ctx), "SET GLOBAL external_threads = 1")
	}
}

// RecallWorkersIfSlow brings DuckDB's threads back for good, unless ended is called soon.
// They join the statements that are under way.
func (s *Session) RecallWorkersIfSlow(ctx context.Context) (ended func()) {
	recalled := make(chan struct{})
	timer := time.AfterFunc(longStatement, func() {
		defer close(recalled)
		s.RecallWorkers(ctx)
	})
	return func() {
		hasFired := !timer.Stop()
		if hasFired {
			<-recalled
		}
	}
}
