package databricks

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
)

// This file has the warehouse read staged rows: those that are to be published, and those of a pipeline's earlier jobs.

var _ sqlengine.ShelfReader = (*warehouseFormat)(nil)

// RowsAt gives a query for a parcel's rows.
func (*warehouseFormat) RowsAt(parcel engine.Parcel) (string, error) {
	place, err := script.PlaceOf(parcel)
	if err != nil {
		return "", err
	}
	return place.GivenRows(), nil
}

// Inspect first has a job of a staged pipeline see the shelves of the jobs before it.
func (f *warehouseFormat) Inspect(ctx context.Context, mayCreate bool) error {
	compute, _ := f.request.Producer.(engine.Compute)
	if err := f.ReadShelvesBy(ctx, compute, f.driver.openShelf); err != nil {
		return err
	}
	return f.TableReader.Inspect(ctx, mayCreate)
}

// AssessQuery also refuses a job that would miss those staged rows.
func (f *warehouseFormat) AssessQuery(ctx context.Context, compute engine.Compute, description *engine.Description) error {
	if err := f.TableReader.AssessQuery(ctx, compute, description); err != nil {
		return err
	}
	return f.RefuseStaleBatch(ctx, description.Slices[:1])
}

func (d *driver) openShelf(ctx context.Context, request engine.Request, shelf engine.Shelf) (*sparksql.TableReader, string, error) {
	format := newWarehouseFormat(d, request)
	if _, _, err := sqlengine.OpenToRead(ctx, request, d.warehouse, format); err != nil {
		return nil, "", err
	}
	rows, err := script.RowsOnShelf(shelf, format.Slicer(), format.SlicesOn(shelf))
	return format.TableReader, rows, err
}
