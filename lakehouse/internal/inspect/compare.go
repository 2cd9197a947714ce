package inspect

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
)

// RowChanges is a slice's change, row by row.
type RowChanges struct {
	rowcheck.Comparison
	Samples []rowcheck.Sample
}

// IsSame reports whether both sides were read, and hold the same rows.
func (c Change) IsSame() bool { return c.wasRead() && c.Before.Same(c.After.Profile) }

func (c Change) wasRead() bool { return c.Before.Err == nil && c.After.Err == nil }

// CompareRows fills in the Rows of what a run changed, with up to this many samples for each slice.
// It goes on past slices that cannot be compared, and gives the first such error.
func (t Table) CompareRows(ctx context.Context, changes []Change, writes ledger.Writes, samples int) error {
	var differing []sqlgen.Slice
	byStart := map[string]*Change{}
	for i, change := range changes {
		byStart[ledger.StartOf(change.Slice)] = &changes[i]
		switch {
		case change.IsSame():
			changes[i].Rows = t.noRowChanges()
		case change.wasRead():
			differing = append(differing, change.Slice)
		}
	}
	oldVersion := beforeOrEmpty(writes)
	bothVersions := versionOf(func(slice sqlgen.Slice) engine.Version { return oldVersion(slice) + " " + writes.Of(slice).After })
	var firstErr error
	for _, batch := range bothVersions.batches(differing) {
		oldRows, oldErr := t.Reader().Stored(ctx, oldVersion(batch[0]), batch)
		newRows, newErr := t.Reader().Stored(ctx, writes.Of(batch[0]).After, batch)
		err := errors.Join(oldErr, newErr)
		var compared []RowChanges
		if err == nil {
			compared, err = t.compareQueries(ctx, oldRows, newRows, batch, samples)
		}
		if firstErr == nil {
			firstErr = err
		}
		for i := range compared {
			byStart[ledger.StartOf(batch[i])].Rows = &compared[i]
		}
	}
	return firstErr
}

func (t Table) noRowChanges() *RowChanges {
	return &RowChanges{Comparison: rowcheck.Comparison{Columns: make([]rowcheck.ColumnComparison, len(t.Describe().Columns))}}
}

func (t Table) compareQueries(ctx context.Context, oldRows, newRows string, batch []sqlgen.Slice, most int) ([]RowChanges, error) {
	profiler := t.jobProfiler()
	compared, err := profiler.Compare(ctx, oldRows, newRows, batch)
	if err != nil {
		return nil, err
	}
	samples, err := profiler.Samples(ctx, oldRows, newRows, batch, compared, most)
	if err != nil {
		return nil, err
	}
	changes := make([]RowChanges, len(batch))
	for i := range batch {
		changes[i] = RowChanges{Comparison: compared[i], Samples: samples[i]}
	}
	return changes, nil
}

// Preview says how a job's result is set against its table, which stays as it is.
type Preview struct {
	Concurrency int
	Limits      *pace.Pace
	// ByRow asks for each change's Rows, with up to this many Samples.
	ByRow   bool
	Samples int
	OnStep  func(doing string)
}

// Preview computes each of these slices, given oldest first, and compares it with the table as it was opened.
// A slice that cannot be computed has the reason in its After.
func (t Table) Preview(ctx context.Context, some []sqlgen.Slice, how Preview) []Change {
	present := t.Describe().Version
	if !t.Describe().Exists {
		present = engine.NoRows
	}
	stored := t.read(ctx, t.jobProfiler(), some, func(sqlgen.Slice) engine.Version { return present })
	changes := make([]Change, len(some))
	var workers errgroup.Group
	workers.SetLimit(how.Concurrency)
	for i, slice := range some {
		change := &changes[i]
		*change = Change{Slice: slice, Before: stored[i]}
		workers.Go(func() error {
			how.OnStep(fmt.Sprintf("Comparing slice %d of %d, %s", i+1, len(some), slice))
			change.After.Err = how.Limits.Bounded(ctx, 1, func(ctx context.Context) error {
				return t.previewSlice(ctx, change, present, how)
			})
			return nil
		})
	}
	_ = workers.Wait() // each error is in its change
	return changes
}

func (t Table) previewSlice(ctx context.Context, change *Change, present engine.Version, how Preview) error {
	batch := []sqlgen.Slice{change.Slice}
	newRows, err := t.Reader().Computed(ctx, change.Slice)
	if err != nil {
		return err
	}
	profile, strays, err := t.jobProfiler().Result(ctx, newRows, change.Slice)
	if err != nil {
		return err
	}
	if strays > 0 {
		return fmt.Errorf("the query gives %d rows outside the slice, for which a run would stop", strays)
	}
	change.After.Profile = profile
	switch {
	case !how.ByRow || !change.wasRead():
		return nil
	case change.IsSame():
		change.Rows = t.noRowChanges()
		return nil
	}
	oldRows, err := t.Reader().Stored(ctx, present, batch)
	if err != nil {
		return err
	}
	compared, err := t.compareQueries(ctx, oldRows, newRows, batch, how.Samples)
	if err == nil {
		change.Rows = &compared[0]
	}
	return err
}
