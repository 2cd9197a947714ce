package iceberg

import (
	"context"
	"errors"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/publisher"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/shelf"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
)

// This file puts a staged run's rows on their shelf. unshelve.go takes them from there.

var _ executor.Shelver[[]datafile.File] = (*openTable)(nil)

func (t *openTable) Shelve(ctx context.Context, staged []publisher.StagedSlice, parcel engine.Parcel) error {
	return t.publisher.Shelve(ctx, staged, parcel)
}

// refuseShelfWithoutTags is for a request that stages.
func refuseShelfWithoutTags(service lake.Service, description *engine.Description) {
	if !service.AllowsTags() {
		description.Refuse("a table keeps its staged rows under a tag, and this catalog allows none",
			"Leave out "+option.Stage+". To see the change first, use lakefill diff with the job.")
	}
}

func (d *driver) Parcels(ctx context.Context, name sqlgen.TableName, _ string) ([]engine.Parcel, error) {
	tables, failures := d.tables(ctx, name)
	var all []engine.Parcel
	for _, tbl := range tables {
		parcels, err := shelf.Parcels(tbl)
		all = append(all, parcels...)
		failures = errors.Join(failures, err)
	}
	return all, failures
}

func (d *driver) NoteParcel(ctx context.Context, parcel engine.Parcel) error {
	return publisher.NoteParcel(ctx, d.catalog, parcel)
}

func (d *driver) Discard(ctx context.Context, staged engine.Shelf) error {
	return publisher.Discard(ctx, d.catalog, staged.Table, staged.ID)
}

// evidence tells by their files that slices are as they were.
type evidence struct{ table *openTable }

func (e evidence) Marks(ctx context.Context, some []sqlgen.Slice) ([]string, error) {
	t := e.table
	_, files, err := t.reader.filesAt(ctx, t.description.Version)
	marks := make([]string, len(some))
	for i, slice := range some {
		marks[i] = files.Mark(t.slicer.IndexOf(slice))
	}
	return marks, err
}

func (e evidence) Seal(ctx context.Context, slice sqlgen.Slice) (string, error) {
	return e.table.producer.(*unshelving).seal(ctx, slice)
}
