package executor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
)

// ConflictError is what Publish returns when another writer has changed one of the slices.
// Nothing was committed.
type ConflictError struct {
	Index int // of the first such slice among those given
}

func (*ConflictError) Error() string {
	return "another writer changed this slice during the run, and its rows were kept\n" +
		"  Wait until it has finished, then run again to replace them"
}

// publisher holds checked slices until their commit. Its methods that return a bool report whether the run goes on.
type publisher[R any] struct {
	work    engine.Work
	stager  Stager[R]
	report  func([]engine.Outcome)
	started time.Time

	remaining int         // slices of the run that are not published yet
	waiting   []Staged[R] // for the next commit
	deadline  time.Time   // by which that is made
	// abandoned means that a slice of an atomic run has gone wrong, so that none may be published.
	abandoned bool
}

func newPublisher[R any](work engine.Work, stager Stager[R], report func([]engine.Outcome)) *publisher[R] {
	p := &publisher[R]{work: work, stager: stager, report: report, started: time.Now(), remaining: work.Deferred}
	for _, batch := range work.Batches {
		p.remaining += len(batch)
	}
	return p
}

// due fires when the waiting slices should be committed.
func (p *publisher[R]) due() <-chan time.Time {
	if len(p.waiting) == 0 || p.work.Atomic {
		return nil
	}
	return time.After(time.Until(p.deadline))
}

// commitDelay is how long a computed slice waits for others to share its commit. It grows with the
// run, which bounds both the number of commits and the share of work that a crash can lose.
func commitDelay(elapsed time.Duration) time.Duration {
	return min(max(elapsed/2, time.Second), time.Minute)
}

// accept queues the good slices of a computed batch, and reports the bad ones.
func (p *publisher[R]) accept(ctx context.Context, batch []engine.Task, result computed[R]) bool {
	if ctx.Err() != nil {
		return false
	}
	if result.err != nil {
		return p.reject(ctx, failures(batch, result.err))
	}
	for _, s := range result.staged {
		if !p.acceptSlice(ctx, s) {
			return false
		}
	}
	return true
}

func (p *publisher[R]) acceptSlice(ctx context.Context, s Staged[R]) bool {
	if s.refusal != "" {
		return p.reject(ctx, []engine.Outcome{{Task: s.Task, Status: engine.Refused, Rows: s.Rows, Message: s.refusal}})
	}
	if len(p.waiting) == 0 {
		p.deadline = time.Now().Add(commitDelay(time.Since(p.started)))
	}
	p.waiting = append(p.waiting, s)
	p.report([]engine.Outcome{{Task: s.Task, Status: engine.Staged, Rows: s.Rows}})
	if p.isCommitFull() {
		return p.flush(ctx)
	}
	return true
}

func (p *publisher[R]) isCommitFull() bool {
	if p.work.Atomic {
		return false
	}
	return len(p.waiting) == cmp.Or(p.work.SlicesPerCommit, engine.MostPlainSlices)
}

// reject reports slices that went wrong. It first publishes the good ones before them, so that every commit covers neighbours.
func (p *publisher[R]) reject(ctx context.Context, outcomes []engine.Outcome) bool {
	p.abandoned = p.work.Atomic
	goesOn := p.flush(ctx)
	p.report(outcomes)
	return goesOn && p.work.KeepGoing
}

// flush commits the waiting slices.
func (p *publisher[R]) flush(ctx context.Context) bool {
	waiting := p.waiting
	p.waiting = nil
	if p.abandoned {
		return true // a run that keeps going still checks its other slices
	}
	return p.publish(ctx, waiting)
}

// publish commits these slices together or, if one of them stands in the way, the others around it.
func (p *publisher[R]) publish(ctx context.Context, staged []Staged[R]) bool {
	if ctx.Err() != nil {
		return false
	}
	if len(staged) == 0 {
		return true
	}
	if p.work.Shelving != nil {
		return p.shelve(ctx, staged)
	}
	tasks := tasksOf(staged)
	stamp := p.stampOf(staged)
	var receipt engine.Receipt
	err := p.work.Pace.Retry(ctx, nameOf(tasks), func() (err error) {
		receipt, err = p.commit(ctx, staged, stamp)
		return err
	})

	at, isOneSlicesFault := sliceAtFault(err)
	switch {
	case err == nil:
		p.work.Origin.CommitsBefore++
		p.remaining = stamp.Remaining
		return p.conclude(ctx, staged, stamp, receipt)
	// After an uncertain commit nobody knows how many the run has made, and the next one's undo tag is named by that number.
	case errors.Is(err, engine.ErrUncertain), errors.Is(err, engine.ErrLeaseLost):
		p.report(failures(tasks, err))
		return false
	case isOneSlicesFault && p.work.Atomic:
		p.report(failures(tasks[at:at+1], err))
		return false
	case isOneSlicesFault:
		goesOn := p.publish(ctx, staged[:at])
		p.report(failures(tasks[at:at+1], err))
		return goesOn && p.work.KeepGoing && p.publish(ctx, staged[at+1:])
	case errors.Is(err, context.Canceled):
		return false
	case hasLostRows(p.stager, err) && !wasRecomputed(staged):
		return p.recompute(ctx, staged)
	}
	p.report(failures(tasks, err))
	return p.work.KeepGoing
}

func tasksOf[R any](staged []Staged[R]) []engine.Task {
	tasks := make([]engine.Task, len(staged))
	for i, s := range staged {
		tasks[i] = s.Task
	}
	return tasks
}

func (p *publisher[R]) stampOf(staged []Staged[R]) engine.Stamp {
	stamp := engine.Stamp{RunRef: p.work.Run, Origin: p.work.Origin, Remaining: p.remaining - len(staged)}
	for _, s := range staged {
		start, _ := s.Task.Slice.Bounds()
		stamp.Slices = append(stamp.Slices, engine.StampedSlice{Start: start, RowsBefore: s.Task.RowsBefore, RowsAfter: s.Rows})
	}
	return stamp
}

// sliceAtFault finds the one slice because of which nothing was committed.
func sliceAtFault(err error) (index int, found bool) {
	if conflict, isConflict := errors.AsType[*ConflictError](err); isConflict {
		return conflict.Index, true
	}
	if rolledBack, isRolledBack := errors.AsType[*engine.RolledBackError](err); isRolledBack {
		return rolledBack.Index, true
	}
	return 0, false
}

// commit makes one try, if the lease is still held. A write that has landed, or may have, is never tried again.
func (p *publisher[R]) commit(ctx context.Context, staged []Staged[R], stamp engine.Stamp) (engine.Receipt, error) {
	if err := p.confirmLease(ctx); err != nil {
		return engine.Receipt{}, err
	}
	receipt, err := p.stager.Publish(ctx, slices.Clone(staged), stamp)
	_, isRolledBack := errors.AsType[*engine.RolledBackError](err)
	if isRolledBack || errors.Is(err, engine.ErrUncertain) {
		return receipt, pace.Final{Err: err}
	}
	return receipt, err
}

func (p *publisher[R]) confirmLease(ctx context.Context) error {
	if p.work.Lease == nil {
		return nil
	}
	return p.work.Lease.Confirm(ctx)
}

func failures(tasks []engine.Task, err error) []engine.Outcome {
	outcomes := make([]engine.Outcome, len(tasks))
	for i, task := range tasks {
		outcomes[i] = engine.Outcome{
			Task:      task,
			Status:    engine.Failed,
			Message:   err.Error(),
			Uncertain: errors.Is(err, engine.ErrUncertain),
		}
	}
	return outcomes
}
