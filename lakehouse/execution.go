package lakehouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/sqlgen"
)

// execution is a backfill while it runs.
type execution struct {
	*Backfill
	work      engine.Work
	started   time.Time
	announcer announcer
	onSlice   func(SliceState)
	journal   *ledger.Journal
	stop      context.CancelCauseFunc

	slices    []engine.SliceRecord // as they stand, oldest first
	positions map[string]int       // in slices, by their start

	url         string // of a submitted run
	journalErr  error
	paused      bool // after its canary
	leftRunning bool // it was submitted, and is not waited for
}

func newExecution(b *Backfill, as identity, onSlice func(SliceState)) *execution {
	if onSlice == nil {
		onSlice = func(SliceState) {}
	}
	e := &execution{
		Backfill:  b,
		work:      b.work(as),
		started:   time.Now().UTC(),
		announcer: b.announcer(as.id),
		onSlice:   onSlice,
		slices:    b.draft.states(),
		positions: map[string]int{},
	}
	for i, slice := range e.slices {
		e.positions[slice.Start] = i
	}
	return e
}

func (e *execution) stateOf(slice sqlgen.Slice) *engine.SliceRecord {
	return &e.slices[e.positions[ledger.StartOf(slice)]]
}

func (e *execution) isDone(slice sqlgen.Slice) bool { return e.stateOf(slice).Status == Done }

func (e *execution) isComplete() bool {
	return !slices.ContainsFunc(e.slices, engine.SliceRecord.IsUnfinished)
}

// performWatched does the work. Meanwhile it watches the speed, the lease and the table's partitions.
func (e *execution) performWatched(ctx context.Context) error {
	var watchers sync.WaitGroup
	ctx, e.stop = context.WithCancelCause(ctx)
	defer watchers.Wait()
	defer e.stop(nil)
	watchers.Go(func() { e.watchSpeed(ctx) })
	if lease := e.work.Lease; lease != nil {
		watchers.Go(func() { e.stopIfLost(ctx, lease) })
	}
	if err := e.askForChecksums(ctx); err != nil {
		return err
	}
	warnOfVanished := e.watchPartitions(ctx)
	defer warnOfVanished()

	err := e.performAll(ctx)
	e.warnIfNothingChanged()
	e.warnOfNothingFilled()
	if cause := context.Cause(ctx); errors.Is(cause, engine.ErrLeaseLost) && !e.isComplete() {
		return cause
	}
	return err
}

func (e *execution) stopIfLost(ctx context.Context, lease engine.Lease) {
	select {
	case <-lease.Lost():
		e.stop(engine.ErrLeaseLost)
	case <-ctx.Done():
	}
}

// askForChecksums has the run note what it writes, if the table keeps neither versions nor stamps by which a resume could tell.
func (e *execution) askForChecksums(ctx context.Context) error {
	table := e.table.Describe()
	hasVersions := table.Exists && table.Version != engine.Now
	if table.CannotRead || hasVersions || e.work.Shelving != nil {
		return nil
	}
	history, err := e.ledger().History(ctx, e.table.Job.Table)
	if err == nil && !history.Kept {
		e.work.Checksums = e.table.Checksums
	}
	return err
}

// watchPartitions notes the partitions that the slices have now.
// An undo is meant to remove some, and a staging removes none, so those are not watched.
func (e *execution) watchPartitions(ctx context.Context) (warnOfVanished func()) {
	if e.work.Origin.Undoes != "" || e.work.Shelving != nil {
		return func() {}
	}
	watch := e.table.WatchPartitions(ctx, e.draft.tasks())
	return func() {
		for _, warning := range watch.Vanished(ctx, e.work.Run.ID, e.isDone) {
			e.warnings.add(warning)
		}
	}
}

func (e *execution) performAll(ctx context.Context) error {
	isAlreadySubmitted := e.table.Describe().Live != ""
	switch {
	case e.work.Shelving != nil:
		return e.performStaging(ctx)
	case len(e.work.Batches) == 0:
		return nil
	case e.options.Canary != nil && !isAlreadySubmitted:
		return e.performWithCanary(ctx)
	}
	return e.perform(ctx, e.work)
}

// perform hands all or a part of the work to the engine.
func (e *execution) perform(ctx context.Context, work engine.Work) error {
	writer := e.table.Writer()
	if writer.Driven != nil {
		return writer.Driven.Execute(ctx, work, e.report)
	}
	return e.submitWithRetries(ctx, writer.Submitted, work)
}

// submitWithRetries submits a part of the work again for as long as the engine asks for that.
func (e *execution) submitWithRetries(ctx context.Context, writer engine.SubmittedWriter, work engine.Work) error {
	err := e.submit(ctx, writer, work)
	for {
		retry, isRetry := errors.AsType[*engine.RetryError](err)
		if !isRetry {
			return err
		}
		e.options.Notice(retry.Notice)
		err = e.submit(ctx, writer, retry.Work)
		if refused, isRefusal := errors.AsType[*RefusalError](err); isRefusal { // which would say that nothing was written
			return errors.New("the retry was refused: " + strings.Join(refused.Reasons, "\n"))
		}
	}
}

// submit hands work to an engine that runs it by itself, and follows it unless the options say not to wait.
func (e *execution) submit(ctx context.Context, writer engine.SubmittedWriter, work engine.Work) (err error) {
	if err := work.Pace.Start(ctx, 0); err != nil {
		return err
	}
	e.url, err = writer.Submit(ctx, e.attempt(), work, e.options.Notice)
	if err != nil {
		return err
	}
	e.options.Notice(fmt.Sprintf("Run %s: %s", work.Run.ID, e.url))
	// A run that was interrupted as it submitted is followed all the same, which cancels it.
	if e.options.NoWait && ctx.Err() == nil {
		e.leftRunning = true
		return nil
	}
	return writer.Follow(ctx, work, e.report)
}

// report takes the engine's news of some slices. It writes the journal before it tells anybody.
func (e *execution) report(outcomes []engine.Outcome) {
	var news, final []engine.SliceRecord
	for _, outcome := range outcomes {
		state := e.stateOf(outcome.Task.Slice)
		if shelved := outcome.Task.Shelved; shelved != nil && outcome.Status == Done {
			outcome.Unfilled = shelved.Unfilled
		}
		updated := state.After(outcome)
		news = append(news, updated)
		if outcome.Status != Staged || outcome.Shelved {
			*state = updated
			final = append(final, updated)
		}
	}
	e.record(final)
	if e.work.Origin.Undoes == "" {
		e.announcer.emptySlices(outcomes)
	}
	for _, state := range news {
		e.onSlice(SliceState(state))
	}
}

// record stops a run that cannot keep its journal, since that could not be resumed on every engine.
func (e *execution) record(final []engine.SliceRecord) {
	if len(final) == 0 || e.journalErr != nil {
		return
	}
	e.journalErr = e.journal.Record(final)
	if e.journalErr != nil {
		e.stop(nil)
	}
}
