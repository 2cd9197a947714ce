package sqlengine_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
)

var _ sqlengine.Shelver[string] = (*fakeFormat)(nil)

func (*fakeFormat) RowsAt(parcel engine.Parcel) (string, error) {
	return "SELECT * FROM " + parcel.Place, nil
}

func (f *fakeFormat) Shelve(context.Context, []sqlengine.StagedSlice[string], engine.Parcel) error {
	return f.step("Shelve")
}

func parcelOf(number int, place string, some ...sqlgen.Slice) engine.Parcel {
	parcel := engine.Parcel{Place: place}
	parcel.CommitsBefore = number
	for _, slice := range some {
		start, _ := slice.Bounds()
		parcel.Slices = append(parcel.Slices, engine.ShelvedSlice{StampedSlice: engine.StampedSlice{Start: start}})
	}
	return parcel
}

func TestAShelvedSliceIsReadFromItsLastParcel(t *testing.T) {
	b := newBackfill(t)
	shelf := engine.NewShelf([]engine.Parcel{parcelOf(0, "first", b.days[:2]...), parcelOf(1, `"{{ ds }} :day"`, b.days[0])})
	assert.Equal(t, engine.Done, b.writeFirstDay(t, engine.Unshelve{Shelf: shelf}, "").Status)
	expected := `SELECT * FROM (SELECT * FROM "{{ ds }} :day") AS lakefill_shelved WHERE ` + b.format.slicer.Predicate(b.days[0])
	assert.Equal(t, expected, b.format.replaced[0].Result.Source.Query)
}

func TestATableOpensThoughItsShelfHasLostItsRows(t *testing.T) {
	b := newBackfill(t)
	gone := errors.New("no such table")
	b.format.failures["FitQuery"] = gone
	table := b.open(t, engine.Unshelve{Shelf: engine.NewShelf([]engine.Parcel{parcelOf(0, "first", b.days[0])})})
	_, err := table.Reader().Computed(t.Context(), b.days[0])
	require.ErrorIs(t, err, gone)
}

func TestATableAsPublishedHasEachSliceOnce(t *testing.T) {
	b := newBackfill(t)
	shelf := engine.NewShelf([]engine.Parcel{parcelOf(0, "first", b.days[:2]...), parcelOf(1, "second", b.days[0])})
	reader := b.open(t, engine.Unshelve{Shelf: shelf}).Reader().(*sqlengine.Reader)
	columns := []rowcheck.Column{{Name: "d"}, {Name: "added"}}
	rows, err := reader.AsPublished(t.Context(), engine.Description{Slices: b.days, Columns: columns, Adds: columns[1:]})
	require.NoError(t, err)

	slicer := b.format.slicer
	expected := "SELECT * FROM (SELECT * FROM first) AS lakefill_shelved WHERE " + slicer.Predicate(b.days[1]) +
		" UNION ALL SELECT * FROM (SELECT * FROM second) AS lakefill_shelved WHERE " + slicer.Predicate(b.days[0]) +
		` UNION ALL SELECT "d", NULL AS "added" FROM orders WHERE NOT coalesce(` + slicer.Predicate(b.days[:2]...) + ", false)"
	assert.Equal(t, expected, rows.Query)
}
