package iceberg

import (
	"context"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/layout"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// producer is where a slice's new rows come from.
type producer interface {
	// mayCreate reports whether a missing table is to be created.
	mayCreate() bool
	// fit gives the layout of the new files, and checks that the rows suit it. The table is nil if it is to be created.
	fit(ctx context.Context, tbl *table.Table, slices []sqlgen.Slice) (layout.Layout, error)
	// begin comes before the work's first batch.
	begin(ctx context.Context, work engine.Work) error
	// stage writes a batch's rows as files. Each has the position of its slice in the batch.
	stage(ctx context.Context, batch []engine.Task) ([]datafile.File, error)
	// query gives the new rows of neighbouring slices as the table's columns, without writing them.
	query(ctx context.Context, batch []sqlgen.Slice) (string, error)
	// bytesRead estimates what is read to produce these slices, or gives engine.Uncounted.
	bytesRead(ctx context.Context, some []sqlgen.Slice) int64
	// explain places a fault of the rows in the user's file. It returns any other error as it is.
	explain(ctx context.Context, err error) error
}

// producers makes the producers for one open table.
type producers struct{ table *openTable }

func (p producers) Computing(compute engine.Compute) producer {
	query := &computing{table: p.table, request: compute}
	if job.IsFill(p.table.job) {
		return &filling{computing: query}
	}
	return query
}

func (p producers) Unshelving(from engine.Unshelve) producer {
	return &unshelving{table: p.table, shelf: from.Shelf}
}

func (p producers) Restoring(engine.Restore) producer { return restoring(p) }
