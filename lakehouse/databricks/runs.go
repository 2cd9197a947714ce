package databricks

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/journal"
	"github.com/lakefill/lakefill/lakehouse/internal/remote"
)

// Each attempt costs a request to read. A run older than these many is redone instead of resumed.
const (
	attemptsRecalled = 30
	runsListed       = 20
)

// History tells from the workspace's journals what runs have done, since warehouses cannot stamp a commit.
func (d *driver) History(ctx context.Context, table []string) (engine.History, error) {
	history := engine.History{Kept: true, Apart: true}
	if d.client == nil {
		return history, nil
	}
	s, err := d.store(ctx)
	if err != nil {
		return history, err
	}
	entries, _, err := s.entries(ctx, table)
	entries = slices.DeleteFunc(entries, func(e entry) bool { return !e.hasEnded })
	for _, e := range entries[max(0, len(entries)-attemptsRecalled):] {
		end, err := read[ended](ctx, s, e.stem+endedEnding)
		if err != nil {
			return history, err
		} else if end != nil {
			history.Stamps = append(history.Stamps, end.stamp())
		}
	}
	return history, err
}

func (e *ended) stamp() engine.Stamp {
	stamp := engine.Stamp{RunRef: e.RunRef, Origin: e.Origin, Time: e.At}
	for _, s := range e.Slices {
		if s.Status == engine.Done {
			stamp.Slices = append(stamp.Slices, engine.StampedSlice{Start: s.Start, RowsBefore: s.RowsBefore, RowsAfter: rowsOf(s)})
		} else if s.Status != engine.Skipped {
			stamp.Remaining++
		}
	}
	return stamp
}

func (d *driver) Recent(ctx context.Context) ([]string, error) {
	s, err := d.store(ctx)
	if err != nil {
		return nil, err
	}
	ids, err := d.client.List(ctx, path.Join(s.root, "runs"))
	for i := range ids {
		ids[i] = strings.TrimSuffix(ids[i], ".json")
	}
	return ids[max(0, len(ids)-runsListed):], err // an id starts with its time
}

func (d *driver) Watch(ctx context.Context, id string, action remote.Action) (*journal.Run, error) {
	s, err := d.store(ctx)
	if err != nil {
		return nil, err
	}
	latest, err := read[pointer](ctx, s, "runs/"+id+".json")
	if latest == nil {
		return nil, err
	}
	end, err := read[ended](ctx, s, latest.Attempt+endedEnding)
	if err != nil {
		return nil, err
	}
	if end == nil {
		w, err := d.watcherOf(ctx, s, latest.Attempt)
		if w == nil {
			return nil, err
		}
		if err := w.act(ctx, action); err != nil {
			return nil, err
		}
		if end = w.end; end == nil {
			return &journal.Run{Attempt: w.Attempt, Started: w.Created, URL: cmp.Or(w.started, &started{}).URL, Live: true}, nil
		}
	}
	return &journal.Run{Attempt: end.Attempt, Started: end.Created, Status: end.Status, URL: end.URL}, nil
}

func (w *watcher) act(ctx context.Context, action remote.Action) error {
	if err := w.poll(ctx); err != nil || w.end != nil || action == remote.Look {
		return err
	}
	if action == remote.Cancel {
		return w.cancel(ctx, func() {})
	}
	return w.follow(ctx, func() {})
}
