package driver

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
)

// This file is the second half of a staged run. Its writes read the shelf itself, and prove the seals as they do.

// shelvedSlicesPerCommit bounds the UNION that one write reads, since each slice may have a table of its own.
const shelvedSlicesPerCommit = 128

var _ sqlengine.Unshelver = (*table)(nil)

// Unshelving needs no fitting of the rows, which have the table's columns in order.
func (t *table) Unshelving(shelf engine.Shelf) sqlengine.Producer {
	t.unshelves = &shelf
	return unshelving{table: t, shelf: shelf}
}

// unshelving gets the rows from a shelf.
type unshelving struct {
	table *table
	shelf engine.Shelf
}

func (u unshelving) Fit(ctx context.Context) error {
	const mayCreate = false
	if err := u.table.Inspect(ctx, mayCreate); err != nil {
		return err
	}
	return u.table.FitShelf(ctx, u.shelf)
}

// Assess looks again at all that a run would, since the table may have been written for days.
func (u unshelving) Assess(ctx context.Context, description *engine.Description) error {
	if err := u.table.AssessNewRows(ctx, description); err != nil {
		return err
	}
	u.table.format.shortenUndo(&description.Undo)
	return u.table.AssessGeneratedZones(ctx, description)
}

func (u unshelving) Rows(ctx context.Context, batch []engine.Task) (sqlengine.Rows, error) {
	return u.table.Shelved(ctx, u.shelf, engine.SlicesOf(batch))
}

func (unshelving) BytesRead(context.Context, []sqlgen.Slice) (int64, string) {
	return engine.Uncounted, ""
}

func (unshelving) Explain(err error) error { return err }
