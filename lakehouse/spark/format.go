package spark

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
)

// format is the safe way to replace slices in one kind of table. Slices are always given oldest first.
type format interface {
	// assess sets the strategy, hazards and refusals. It is given the slices, and asks Spark nothing.
	assess(description *engine.Description)
	// begin notes the table's present state, and counts the slices' rows.
	begin(ctx context.Context, all []sqlgen.Slice) ([]sparksql.Tally, error)
	// version is the one that begin saw.
	version() engine.Version
	// changed lists the slices that are not as they were at begin.
	changed(ctx context.Context, some []sqlgen.Slice) ([]bool, error)
	replace(ctx context.Context, w write) error
	// landed looks at the table after a write has ended in an error. If it cannot tell, it fails.
	landed(ctx context.Context, w write) (bool, error)
}

// write is one commit's worth of checked rows.
type write struct {
	slices  []sqlgen.Slice
	tallies []sparksql.Tally
	rows    string // a query with the table's columns, in order
	staged  bool   // rows only reads staging tables
	stamp   string
}

func formatOf(ctx context.Context, request engine.Request, tbl *table, s *sparksql.Slicer, version string) (format, error) {
	hasOptions := version >= "4" // INSERT ... WITH (options)
	if log := logOf(ctx, tbl); log != nil {
		return &versioned{table: tbl, slicer: s, log: log, hasOptions: hasOptions, ours: map[string]bool{}}, nil
	}
	if tbl.IsFiles() {
		return newFiles(tbl, s, hasOptions, request.Atomic), nil
	}
	return nil, tbl.Unsupported(request.Job, "Name a Parquet, ORC, Hive, Delta or Iceberg table.")
}
