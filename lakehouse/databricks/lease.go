package databricks

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/api"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/watch"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// lease is the part of a table that one attempt wants. The attempt's own file in the state folder holds it.
type lease struct {
	driver    *driver
	store     store.Store
	folder    store.Folder
	claim     engine.Holder
	attemptID string
	stages    bool // it is wanted for a staging
}

func newLease(d *driver, state store.Store, request engine.Request) *lease {
	l := &lease{driver: d, store: state, folder: store.FolderOf(request.Job.Table), attemptID: randomID(), stages: request.Shelve}
	l.setClaim(request, job.ScopeOf(request.Job))
	return l
}

// setClaim makes the lease one on a scope of the request's slices.
func (l *lease) setClaim(request engine.Request, scope job.Scope) {
	slicing := job.SlicingOf(request.Job)
	slicing.Where = scope
	l.claim = engine.Claim(slicing, request.Slices)
	if l.driver.usesPipeline() {
		// It leases all of the table. A declarative pipeline does one update at a time,
		// and only by its place in that series is an update known to be this attempt's.
		l.claim.From = time.Time{}
		l.claim.Until = time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)
		l.claim.Part = nil
	}
}

func randomID() string { return strings.ToLower(rand.Text()) }

// peekAtHolder finds a live attempt on any part of the claim, or returns nil. It is for a plan, and writes nothing.
// Only that of a staging records what it finds, since it goes on from the parcels of tasks that nobody was watching.
func (l *lease) peekAtHolder(ctx context.Context) (*watch.Watcher, error) {
	series, err := l.store.Series(ctx, l.folder)
	if err != nil {
		return nil, err
	}
	if l.stages {
		return l.findHolder(ctx, series, (*watch.Watcher).Poll)
	}
	return l.findHolder(ctx, series, (*watch.Watcher).Peek)
}

// findHolder looks at the remote run of each attempt on the claim that is not known to have ended.
func (l *lease) findHolder(
	ctx context.Context, series store.Series, look func(*watch.Watcher, context.Context) error,
) (*watch.Watcher, error) {
	for _, entry := range series.Entries {
		if entry.HasEnded {
			continue
		}
		w, err := l.driver.loadWatcher(ctx, l.store, entry.Stem)
		switch {
		case err != nil:
			return nil, err
		case w == nil || !w.Attempt.Holder().Conflicts(l.claim):
			continue
		case w.Attempt.AttemptID == l.attemptID:
			return w, nil
		}
		if err := look(w, ctx); err != nil && !w.IsHidden {
			return nil, fmt.Errorf("looking at run %s, which is on this range: %w", w.Attempt.ID, err)
		}
		if w.Ended == nil {
			return w, nil
		}
		l.driver.seenToEnd.add(entry.Stem, w.Ended)
	}
	return nil, nil
}

// take stores the attempt as the next of its table. Only one writer can make that file, and it has
// seen every attempt before it, so two live attempts never overlap.
func (l *lease) take(ctx context.Context, attempt *store.Attempt) (*watch.Watcher, error) {
	var err error
	attempt.Owner, err = l.driver.userIfKnown(ctx)
	if err != nil {
		return nil, err
	}
	const patience = 2 * time.Minute
	began := time.Now()
	for {
		series, err := l.store.Series(ctx, l.folder)
		if err != nil {
			return nil, err
		}
		holder, err := l.findHolder(ctx, series, (*watch.Watcher).Poll)
		switch {
		case err != nil:
			return nil, err
		case holder != nil && holder.Attempt.AttemptID == l.attemptID: // the write landed, and its reply was lost
			return holder, nil
		case holder != nil:
			return nil, &lakehouse.RefusalError{Reasons: []string{refusalBeside(holder)}}
		}
		attempt.Created = time.Now().UTC()
		err = l.store.AddAttempt(ctx, series, attempt)
		if err == nil {
			return l.driver.newWatcher(l.store, series.Next, attempt), nil
		}
		if !errors.Is(err, api.ErrExists) || time.Since(began) > patience {
			return nil, err
		}
		// The winner's file may not be listed yet.
		if err := api.Pause(ctx, began); err != nil {
			return nil, err
		}
	}
}

// refusalBeside words the refusal of a run whose range a live attempt holds.
func refusalBeside(live *watch.Watcher) string {
	if live.IsHidden {
		return heldOutOfSight(live.Attempt) + "."
	}
	where := "is being submitted"
	if live.Started != nil {
		where = "is going on at " + live.URL()
	}
	holder := live.Attempt.Holder()
	return fmt.Sprintf("run %s holds %s of this table, for %s, and %s\n  Wait for it, or stop it with lakefill cancel %[1]s.",
		holder.Run, holder.Range, holder.By, where)
}

func (d *driver) Holders(ctx context.Context, table sqlgen.TableName) ([]engine.Holder, error) {
	state, err := d.store(ctx)
	if err != nil {
		return nil, err
	}
	return d.holdersIn(ctx, state, store.FolderOf(d.FullName(table)))
}

// holdersIn lists a table's attempts that are live, or cannot be seen to have ended.
func (d *driver) holdersIn(ctx context.Context, state store.Store, folder store.Folder) ([]engine.Holder, error) {
	series, err := state.Series(ctx, folder)
	if err != nil {
		return nil, err
	}
	var holders []engine.Holder
	for _, entry := range series.Entries {
		if entry.HasEnded {
			continue
		}
		w, err := d.loadWatcher(ctx, state, entry.Stem)
		if err != nil {
			return nil, err
		}
		if w == nil {
			continue
		}
		if err := w.Poll(ctx); err != nil && !w.IsHidden {
			return nil, err
		}
		if w.Ended == nil {
			holders = append(holders, w.Attempt.Holder())
		}
	}
	return holders, nil
}

// seriesOf lists a table's attempts, and gives the store that holds them.
func (d *driver) seriesOf(ctx context.Context, table sqlgen.TableName) (store.Store, store.Series, error) {
	state, err := d.store(ctx)
	if err != nil {
		return store.Store{}, store.Series{}, err
	}
	series, err := state.Series(ctx, store.FolderOf(table))
	return state, series, err
}
