package inspect

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/sqlgen"
)

// Marks gives a text for what each of these slices holds, by its start. A slice with no rows has none.
// Slices are given oldest first, here and below.
func (t Table) Marks(ctx context.Context, some []sqlgen.Slice) (map[string]string, error) {
	table := t.Describe()
	filled := t.thoseWithRows(some)
	marks := map[string]string{}
	if table.Evidence != nil {
		texts, err := table.Evidence.Marks(ctx, filled)
		for i, text := range texts {
			marks[ledger.StartOf(filled[i])] = text
		}
		return marks, err
	}
	planned := func(sqlgen.Slice) engine.Version { return table.Version }
	for i, reading := range t.read(ctx, t.strictProfiler(), filled, planned) {
		if reading.Err != nil {
			return nil, reading.Err
		}
		marks[ledger.StartOf(filled[i])] = engine.SealOfProfile(reading.Profile)
	}
	return marks, nil
}

func (t Table) thoseWithRows(some []sqlgen.Slice) []sqlgen.Slice {
	table := t.Describe()
	hasRows := map[string]bool{}
	for i, slice := range table.Slices {
		hasRows[ledger.StartOf(slice)] = table.RowsBefore[i] > 0
	}
	var filled []sqlgen.Slice
	for _, slice := range some {
		if hasRows[ledger.StartOf(slice)] {
			filled = append(filled, slice)
		}
	}
	return filled
}

// SinceStaging is what has become of the table's slices since they were staged.
type SinceStaging struct {
	Changed []sqlgen.Slice
	// Published holds the starts of those that have changed too, but into the very rows that were staged.
	Published map[string]bool
}

// CompareWithShelf looks at these slices of a shelf in the table. It compares rows, so a compaction is no change.
func (t Table) CompareWithShelf(ctx context.Context, shelf engine.Shelf, some []sqlgen.Slice) (SinceStaging, error) {
	since := SinceStaging{Published: map[string]bool{}}
	marks, err := t.Marks(ctx, some)
	if err != nil {
		return since, err
	}
	var suspects []sqlgen.Slice
	bases := ledger.Writes{}
	for _, slice := range some {
		start, shelved := ledger.StartOf(slice), shelf.Of(slice)
		isEmptyAsStaged := marks[start] == "" && shelved.RowsAfter == 0
		switch {
		case marks[start] == shelved.Mark:
		case marks[start] == shelved.Seal || isEmptyAsStaged:
			since.Published[start] = true
		default:
			suspects = append(suspects, slice)
			bases[start] = ledger.Write{After: shelved.Parcel.Base}
		}
	}
	if t.Describe().Evidence == nil { // the marks were checksums of the rows
		since.Changed = suspects
		return since, nil
	}
	for i, drift := range t.driftsSince(ctx, suspects, bases) {
		if drift.differs {
			since.Changed = append(since.Changed, suspects[i])
		}
	}
	return since, ctx.Err()
}

// Damage is the slices of a shelf that are no longer as they were checked.
type Damage struct {
	Slices []sqlgen.Slice
	Cause  error // of the first
}

var errOtherRows = errors.New("they are not those that were checked")

// DamageOnShelf reads these slices from the shelf for which the table was opened.
func (t Table) DamageOnShelf(ctx context.Context, shelf engine.Shelf, some []sqlgen.Slice, concurrency int) Damage {
	faults := make([]error, len(some))
	var readers errgroup.Group
	readers.SetLimit(concurrency)
	for i, slice := range some {
		readers.Go(func() error {
			seal, err := t.sealOnShelf(ctx, slice)
			if err == nil && seal != shelf.Of(slice).Seal {
				err = errOtherRows
			}
			faults[i] = err
			return nil
		})
	}
	_ = readers.Wait() // each error is among the faults

	var damage Damage
	for i, fault := range faults {
		if fault == nil {
			continue
		}
		damage.Slices = append(damage.Slices, some[i])
		if damage.Cause == nil {
			damage.Cause = fault
		}
	}
	return damage
}

func (t Table) sealOnShelf(ctx context.Context, slice sqlgen.Slice) (string, error) {
	if evidence := t.Describe().Evidence; evidence != nil {
		return evidence.Seal(ctx, slice)
	}
	rows, err := t.Reader().Computed(ctx, slice)
	if err != nil {
		return "", err
	}
	return engine.SealOf(ctx, t.Reader(), t.Describe().Columns, rows, slice)
}
