package databricks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/watch"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// runsListed bounds the requests of a listing, since each run costs some.
const runsListed = 20

// Recent adds the staged runs that still wait, however old they are.
func (d *driver) Recent(ctx context.Context) ([]string, error) {
	state, err := d.store(ctx)
	if err != nil {
		return nil, err
	}
	latest, err := state.LatestRuns(ctx, runsListed)
	if err != nil {
		return nil, err
	}
	waiting, err := state.ShelvedRuns(ctx)
	ids := slices.Concat(latest, lastOf(waiting, runsListed))
	slices.Sort(ids)
	return slices.Compact(ids), err
}

func lastOf[T any](list []T, most int) []T { return list[max(0, len(list)-most):] }

func (d *driver) Watch(ctx context.Context, id string, action engine.Action) (*engine.RunRecord, error) {
	state, err := d.store(ctx)
	if err != nil {
		return nil, err
	}
	record, err := d.watchAttempt(ctx, state, id, action)
	switch {
	case err != nil:
		return nil, err
	case record == nil:
		return d.recordOfShelf(ctx, state, id)
	case record.Phase == engine.Staging && !record.Live:
		return record, updateFromShelf(ctx, state, record)
	case record.Phase == engine.Publishing && record.Status == string(lakehouse.RunDone):
		d.clearPublishedShelf(ctx, state, id)
	}
	return record, nil
}

// watchAttempt gives a run as its latest attempt has it, or nil if it has none.
func (d *driver) watchAttempt(ctx context.Context, state store.Store, id string, action engine.Action) (*engine.RunRecord, error) {
	stem, err := state.LatestAttempt(ctx, id)
	if stem == "" {
		return nil, err
	}
	ended, err := state.Ended(ctx, stem)
	if err != nil {
		return nil, err
	}
	if ended != nil {
		return recordOf(ended), nil
	}

	w, err := d.loadWatcher(ctx, state, stem)
	if w == nil {
		return nil, err
	}
	if err := d.act(ctx, w, action); err != nil {
		return nil, err
	}
	if w.Ended != nil {
		return recordOf(w.Ended), nil
	}
	if w.IsHidden {
		explainPendingSlices(w.Attempt)
	}
	return &engine.RunRecord{Attempt: w.Attempt.Attempt, Started: w.Attempt.Created, URL: w.URL(), Live: true}, nil
}

// explainPendingSlices says why the slices of a run that cannot be seen show no progress.
func explainPendingSlices(attempt *store.Attempt) {
	message := heldOutOfSight(attempt)
	for i, slice := range attempt.Slices {
		if slice.Status == engine.Pending {
			attempt.Slices[i].Message = message
		}
	}
}

func recordOf(ended *store.Ended) *engine.RunRecord {
	return &engine.RunRecord{Attempt: ended.Attempt, Started: ended.Created, Status: ended.Status, URL: ended.URL}
}

func (d *driver) act(ctx context.Context, w *watch.Watcher, action engine.Action) error {
	err := w.Poll(ctx)
	if w.IsHidden {
		return d.actOutOfSight(ctx, w, action)
	}
	if err != nil || w.Ended != nil {
		return err
	}
	switch action {
	case engine.Cancel:
		return w.Cancel(ctx, func() {})
	case engine.Wait:
		return w.Follow(ctx, func() {})
	case engine.Release:
		return fmt.Errorf("run %s is still going on, so its range is not released\n  Wait for it, or stop it with lakefill cancel %[1]s",
			w.Attempt.ID)
	default:
		return nil
	}
}

// actOutOfSight is for a run that cannot be seen. Only the user's word ends its lease.
func (d *driver) actOutOfSight(ctx context.Context, w *watch.Watcher, action engine.Action) error {
	switch action {
	case engine.Look:
		return nil
	case engine.Release:
		user, _ := d.client.User(ctx) // it is only for the record
		return w.Release(ctx, cmp.Or(user, "a user"))
	default:
		return errors.New(heldOutOfSight(w.Attempt))
	}
}
