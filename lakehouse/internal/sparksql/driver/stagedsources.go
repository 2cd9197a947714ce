package driver

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
)

// This file has a job of a staged pipeline read the shelves of the jobs before it.

// readShelves does nothing for any other job.
func (t *table) readShelves(ctx context.Context) error {
	compute, _ := t.request.Producer.(engine.Compute)
	if len(compute.Shelves) == 0 {
		return nil
	}
	// A plan is searched for the tables' folders, which Spark would cut short.
	const lengthSetting, length = "spark.sql.maxMetadataStringLength", "100000"
	if restricted, isRestricted := t.session.(RestrictedSession); !isRestricted || !restricted.Forbids(ctx, lengthSetting, length) {
		if err := t.session.Set(ctx, map[string]string{lengthSetting: length}); err != nil {
			return err
		}
	}
	return t.ReadShelves(ctx, compute)
}

// refuseStaleReads looks at the query and the checks. It is called for every batch, since each may read other tables.
func (t *table) refuseStaleReads(ctx context.Context, batch []sqlgen.Slice) error {
	compute, _ := t.request.Producer.(engine.Compute)
	if len(compute.Shelves) == 0 {
		return nil
	}
	path := t.request.Job.Path
	if err := t.RefuseStaleReads(ctx, compute.Query.Bind(batch...), sparksql.Subquery); err != nil {
		return sparksql.InFile(err, path, compute.Query.Line())
	}
	subject := rowcheck.Subject{New: t.Table.ShapeOfRows(), Old: t.Table.ShapeOfRows()}
	for _, check := range compute.Checks.Written {
		for _, slice := range batch {
			if err := t.RefuseStaleReads(ctx, check.Offenders.Bind(slice), subject.Around); err != nil {
				return sparksql.InFile(err, path, check.Offenders.Line())
			}
		}
	}
	return nil
}
