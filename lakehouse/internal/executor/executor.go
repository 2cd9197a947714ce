// Package executor drives an engine through a run: it computes slices concurrently, checks them,
// publishes them in order, several to a commit, and reads back what each commit did.
package executor

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// Stager is an engine that computes a slice first and publishes it later. R is its handle on the result.
type Stager[R any] interface {
	// Stage computes a batch without changing the table, and gives a result for each task.
	// It is called concurrently.
	Stage(ctx context.Context, batch []engine.Task) ([]Staged[R], error)
	// RowsOf gives a query for a staged slice's rows, which Reader can run.
	RowsOf(staged Staged[R]) string
	Reader() engine.Reader
	// Publish replaces the slices in one commit, or none of them. It is never called concurrently.
	// Once the commit has landed it reads back from the table what that did, and returns no error.
	// An engine that can still roll back verifies the receipt first, and returns a [*engine.RolledBackError].
	Publish(ctx context.Context, staged []Staged[R], stamp engine.Stamp) (engine.Receipt, error)
}

// Staged is a computed slice. The engine removes whatever is not published when it closes.
type Staged[R any] struct {
	Task   engine.Task
	Rows   int64
	Result R
	// Unfilled counts the rows that a fill gave no value. It is nil for any other job.
	Unfilled *int64

	refusal string // why it must not be published
	seal    string // see sealOf

	isRecomputed bool // its first rows were lost
}

// Run does the work. Unless it keeps going, nothing after a slice that went wrong is published, so
// the outcome does not depend on timing. It returns only when the engine is idle.
func Run[R any](ctx context.Context, work engine.Work, stager Stager[R], report func([]engine.Outcome)) {
	p := newPublisher(work, stager, report)
	if work.Serial {
		runSerially(ctx, work, stager, p)
	} else {
		runConcurrently(ctx, work, stager, p)
	}
}

// runSerially publishes each batch before it computes the next.
func runSerially[R any](ctx context.Context, work engine.Work, stager Stager[R], p *publisher[R]) {
	for _, batch := range work.Batches {
		if work.Pace.Start(ctx, len(batch)) != nil {
			return
		}
		result := computeAndCheck(ctx, work, stager, batch)
		if !p.accept(ctx, batch, result) || !p.flush(ctx) {
			return
		}
	}
}

// runConcurrently takes the workers' results in the order of the batches, and commits whenever the publisher is due to.
func runConcurrently[R any](ctx context.Context, work engine.Work, stager Stager[R], p *publisher[R]) {
	pool := startWorkers(ctx, work, stager)
	defer pool.stop()
	for next := 0; next < len(work.Batches); {
		select {
		case <-ctx.Done():
			return
		case <-p.due():
			// Results that came in during a slow commit join the next one.
			isNextReady := len(pool.results[next]) > 0
			if !isNextReady && !p.flush(ctx) {
				return
			}
		case result := <-pool.results[next]:
			pool.noteTaken()
			if !p.accept(ctx, work.Batches[next], result) {
				return
			}
			next++
		}
	}
	p.flush(ctx)
}
