package duck

import (
	"context"
	"fmt"
	"time"
)

// A statement that takes longer than this gains from more than one core.
const longStatement = time.Second

// DismissWorkers leaves each statement to the thread that sends it, if this many at once fill the cores. A sender
// spins while a worker has its task, which for short statements takes up to a third of the time.
func (s *Session) DismissWorkers(ctx context.Context, statements int) error {
	var cores int
	if err := s.Row(ctx, "SELECT current_setting('threads')", &cores); err != nil || statements < cores {
		return err
	}
	s.dismissed.Store(true)
	return s.Exec(ctx, fmt.Sprint("SET GLOBAL external_threads = ", cores))
}

// RecallWorkersIfSlow brings them back for good, unless ended is called soon. They join the statements that are under way.
func (s *Session) RecallWorkersIfSlow(ctx context.Context) (ended func()) {
	recalled := make(chan struct{})
	timer := time.AfterFunc(longStatement, func() {
		defer close(recalled)
		if s.dismissed.Swap(false) {
			_ = s.Exec(context.WithoutCancel(ctx), "SET GLOBAL external_threads = 1") // or the run is only slower
		}
	})
	return func() {
		if !timer.Stop() {
			<-recalled
		}
	}
}
