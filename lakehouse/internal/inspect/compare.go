package inspect

import (
	"context"
	"errors"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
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
		var compared []rowcheck.Compared
		if err == nil {
			compared, _, err = t.jobProfiler().Compare(ctx, oldRows, []string{newRows}, batch, samples)
		}
		if firstErr == nil {
			firstErr = err
		}
		for i := range compared {
			byStart[ledger.StartOf(batch[i])].Rows = rowChangesOf(compared[i])
		}
	}
	return firstErr
}

func (t Table) noRowChanges() *RowChanges {
	return &RowChanges{Comparison: rowcheck.Comparison{Columns: make([]rowcheck.ColumnComparison, len(t.Describe().Columns))}}
}

func rowChangesOf(compared rowcheck.Compared) *RowChanges {
	return &RowChanges{Comparison: compared.Comparison, Samples: compared.Samples}
}
