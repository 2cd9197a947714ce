// Package watch follows an attempt's remote run, and records what became of each slice.
//
// A slice is done only once the table has been read back. Any machine may watch an attempt, and several at once.
package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/api"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/remote"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// submitGrace is how long a lease lasts with no remote run to show for it. A submit is given up well before.
const submitGrace = 15 * time.Minute

// Watcher brings one attempt's slices up to date with its remote run.
type Watcher struct {
	Attempt *store.Attempt
	Started *store.Started // nil until the remote run is known
	Ended   *store.Ended   // nil until it has ended
	// IsHidden means that the last look failed because this identity may not see the run.
	IsHidden bool

	store     store.Store
	stem      store.Stem
	run       remote.Run
	warehouse sparksql.Session
	results   *results

	notice  func(text string)
	waiting string // why the run had not begun at the last look
	// onlyLooks is set during a Peek.
	onlyLooks bool
}

// New watches the attempt that is stored at a stem. The warehouse is nil if the table cannot be read.
func New(state store.Store, stem store.Stem, attempt *store.Attempt, run remote.Run, warehouse sparksql.Session) *Watcher {
	attempt.Slices = slices.Clone(attempt.Slices)
	return &Watcher{
		Attempt:   attempt,
		store:     state,
		stem:      stem,
		run:       run,
		warehouse: warehouse,
		results:   newResults(attempt, state, warehouse),
		notice:    func(string) {},
	}
}

// SendNoticesTo has the watcher tell the user why the run is waiting, even if it knew that before.
func (w *Watcher) SendNoticesTo(notice func(text string)) {
	w.notice = notice
	w.waiting = ""
}

// Launch sends the attempt's request. Any number of machines may do so, and it starts once.
func (w *Watcher) Launch(ctx context.Context) error {
	started, err := w.start(ctx)
	if api.IsRejection(err) {
		// An earlier copy of the request may have been accepted, and its reply lost.
		found, findErr := w.run.Find(ctx)
		if found == nil && findErr == nil {
			return errors.Join(fmt.Errorf("the workspace refused the run: %w", err), w.end(ctx, lakehouse.RunFailed))
		}
		started = found
	}
	if started == nil {
		return fmt.Errorf("%w: submitting it: %w\n  Run the same command again: it will not start a second copy", engine.ErrOutOfSight, err)
	}
	w.noteStart(ctx, started)
	w.results.lastLook = time.Now()
	return nil
}

// Abandon ends the lease of an attempt that will not be launched.
func (w *Watcher) Abandon(ctx context.Context) error { return w.end(ctx, lakehouse.RunFailed) }

func (w *Watcher) start(ctx context.Context) (*store.Started, error) {
	if err := w.store.SetLatestAttempt(ctx, w.Attempt.ID, w.stem); err != nil {
		return nil, err
	}
	return w.run.Start(ctx)
}

// noteStart spares others the search for the remote run. If that fails, they can still find it.
func (w *Watcher) noteStart(ctx context.Context, started *store.Started) {
	w.Started = started
	if !w.onlyLooks {
		_ = w.store.AddStarted(ctx, w.stem, started)
	}
}

// Peek is Poll for a plan: it stores nothing and removes nothing.
func (w *Watcher) Peek(ctx context.Context) error {
	w.onlyLooks = true
	defer func() { w.onlyLooks = false }()
	return w.Poll(ctx)
}

// Poll looks at the run once. If that has ended, it ends the attempt.
func (w *Watcher) Poll(ctx context.Context) error {
	if shelver := w.results.shelver; shelver != nil {
		// Without a warehouse no parcel can be sealed, so the staging's end is left to a watcher that has one.
		w.onlyLooks = w.onlyLooks || w.warehouse == nil
		shelver.onlyReads = w.onlyLooks
	}
	err := w.look(ctx)
	w.IsHidden = errors.Is(err, remote.ErrHidden)
	return err
}

func (w *Watcher) look(ctx context.Context) error {
	if err := w.findRun(ctx); err != nil {
		return err
	}
	if w.Started == nil {
		if time.Since(w.Attempt.Created) > submitGrace {
			return w.end(ctx, lakehouse.RunInterrupted)
		}
		return nil
	}

	observation, err := w.run.Observe(ctx, w.Started)
	if err != nil {
		return err
	}
	if observation.Waiting != "" && observation.Waiting != w.waiting {
		w.notice(observation.Waiting)
	}
	w.waiting = observation.Waiting
	if observation.HasEnded {
		return w.finish(ctx, observation)
	}
	w.results.recordSuccesses(ctx, observation)
	w.results.lastLook = time.Now()
	return ctx.Err()
}

// findRun sets Started, if there is a remote run.
func (w *Watcher) findRun(ctx context.Context) error {
	if w.Started != nil {
		return nil
	}
	noted, err := w.store.Started(ctx, w.stem)
	if noted != nil || err != nil {
		w.Started = noted
		return err
	}
	found, err := w.run.Find(ctx)
	if found == nil {
		return err
	}
	w.noteStart(ctx, found)
	return nil
}

// finish records the results of a run that has ended, clears up after it, and ends the attempt.
func (w *Watcher) finish(ctx context.Context, observation remote.Observation) error {
	// Another watcher may have seen the end first.
	ended, err := w.store.Ended(ctx, w.stem)
	if err != nil {
		return err
	}
	if ended != nil {
		w.Ended = ended
		w.Attempt.Slices = ended.Slices
		return nil
	}

	// An interrupt must not leave the results half recorded.
	ctx = context.WithoutCancel(ctx)
	w.results.recordSuccesses(ctx, observation)
	w.results.recordFailures(ctx, observation)
	status := w.results.runStatus(observation)
	if w.onlyLooks {
		return w.end(ctx, status)
	}
	// The next attempt uses the same staging tables, so they go before the lease does.
	w.dropStaging(ctx, observation)
	return w.end(ctx, status)
}

// dropStaging drops the staging tables that are left. A run drops its own, unless it was cancelled or they are Parquet.
func (w *Watcher) dropStaging(ctx context.Context, observation remote.Observation) {
	if w.warehouse == nil {
		return
	}
	if shelver := w.results.shelver; shelver != nil {
		shelver.dropUnusedShelf(ctx)
	}
	for _, name := range stagingLeftBy(w.Attempt.Tasks, observation) {
		_, _ = w.warehouse.Rows(ctx, "DROP TABLE IF EXISTS "+name) // or the resume replaces it
	}
}

// stagingLeftBy lists the tables that a task has used, and whose last task has not got as far as dropping them.
func stagingLeftBy(tasks []store.Task, observation remote.Observation) []string {
	wasUsed := map[string]bool{}
	wasDropped := map[string]bool{}
	for _, task := range tasks {
		result := observation.Tasks[task.Key].Result
		hasRun := result != remote.NeverRan && result != remote.Unknown
		for _, name := range task.Staging {
			if hasRun {
				wasUsed[name] = true
			}
			wasDropped[name] = result == remote.Succeeded
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(wasUsed)), func(name string) bool { return wasDropped[name] })
}

// end records how the attempt ended, which ends its lease.
func (w *Watcher) end(ctx context.Context, status lakehouse.RunStatus) error {
	ended := &store.Ended{
		Version: store.VersionOf(w.Attempt.Attempt),
		Attempt: w.Attempt.Attempt,
		Created: w.Attempt.Created,
		At:      now(),
		Status:  string(status),
		URL:     w.URL(),
		Commits: w.results.commits,
	}
	if !w.onlyLooks {
		// One who may only read the state folder still learns how the run ended, and leaves the record to others.
		if err := w.store.AddEnded(ctx, w.stem, ended); err != nil && !api.IsDenied(err) {
			return err
		}
	}
	w.Ended = ended
	return nil
}

// URL is the remote run's page, or "" until that is known.
func (w *Watcher) URL() string {
	if w.Started == nil {
		return ""
	}
	return w.Started.URL
}

// Follow polls until the run has ended, and calls afterLook after each look.
func (w *Watcher) Follow(ctx context.Context, afterLook func()) error {
	began := time.Now()
	for {
		var err error
		if w.Ended == nil {
			err = w.Poll(ctx)
		}
		afterLook()
		if err != nil || w.Ended != nil {
			return err
		}
		if err := api.Pause(ctx, began); err != nil {
			return err
		}
	}
}

// Cancel stops the run, and follows it to its end.
func (w *Watcher) Cancel(ctx context.Context, afterLook func()) error {
	if w.Started == nil {
		return fmt.Errorf("run %s has no remote run yet, and may still be being submitted\n"+
			"  Try again in a moment. Its lease lapses %s after it was taken", w.Attempt.ID, submitGrace)
	}
	err := w.run.Cancel(ctx, w.Started)
	if api.IsDenied(err) {
		return fmt.Errorf("run %s is held by %s, and you may watch it but not cancel it\n"+
			"  Ask them to, or to give you CAN_MANAGE_RUN in the connection's permissions", w.Attempt.ID, w.Attempt.Holder().By)
	}
	if err != nil && !api.IsMissing(err) {
		return fmt.Errorf("cancelling the run: %w", err)
	}
	return w.Follow(ctx, afterLook)
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
