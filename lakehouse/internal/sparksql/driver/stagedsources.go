package driver

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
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
	return t.RefuseStaleBatch(ctx, batch)
}
