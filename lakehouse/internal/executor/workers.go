package executor

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// workers compute batches concurrently, and start them in order.
type workers[R any] struct {
	work    engine.Work
	stager  Stager[R]
	results []chan computed[R] // one for each batch

	// next holds the position of the batch to start next. The worker that has taken it out has the turn.
	next chan int
	// ahead holds a mark for each batch that has been started, and whose result has not been taken.
	ahead chan struct{}
	// halted is set once a batch has gone wrong, and no later one can be published.
	halted  atomic.Bool
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func startWorkers[R any](ctx context.Context, work engine.Work, stager Stager[R]) *workers[R] {
	ctx, cancel := context.WithCancel(ctx)
	w := &workers[R]{work: work, stager: stager, next: make(chan int, 1), cancel: cancel}
	w.ahead = make(chan struct{}, cmp.Or(work.Lead, len(work.Batches)))
	w.next <- 0
	for range work.Batches {
		w.results = append(w.results, make(chan computed[R], 1))
	}
	for range min(work.Concurrency, len(work.Batches)) {
		w.running.Go(func() { w.computeBatches(ctx) })
	}
	return w
}

// stop returns when no worker is using the engine any more.
func (w *workers[R]) stop() {
	w.cancel()
	w.running.Wait()
}

func (w *workers[R]) computeBatches(ctx context.Context) {
	for ctx.Err() == nil && !w.halted.Load() {
		position, found := w.takeBatch(ctx)
		if !found {
			return
		}
		result := computeAndCheck(ctx, w.work, w.stager, w.work.Batches[position])
		if result.wentWrong() && !w.work.KeepGoing {
			w.halted.Store(true)
		}
		w.results[position] <- result
	}
}

// takeBatch keeps the turn while it waits for the publisher and the pace, so that no later batch starts first.
func (w *workers[R]) takeBatch(ctx context.Context) (position int, found bool) {
	position = <-w.next
	found = position < len(w.work.Batches) && w.waitForRoom(ctx) && w.work.Pace.Start(ctx, len(w.work.Batches[position])) == nil
	w.next <- position + 1
	return position, found
}

func (w *workers[R]) waitForRoom(ctx context.Context) (hasRoom bool) {
	select {
	case w.ahead <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// noteTaken lets another batch start.
func (w *workers[R]) noteTaken() { <-w.ahead }
