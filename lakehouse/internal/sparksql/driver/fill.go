package driver

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

var _ sqlengine.Filler = (*table)(nil)

// AssessFill also refuses a session whose rows are not those of the versions that it can name.
func (t *table) AssessFill(ctx context.Context, description *engine.Description) error {
	if t.server.usesBranch {
		description.Refuse("the session writes to a branch, on which a fill could not see another writer",
			"Take spark.wap.branch out of the connection's settings, or use a job that gives whole rows.")
	}
	return t.TableReader.AssessFill(ctx, description)
}

// Values marks the faults of the job's query, for the producer to word.
func (t *table) Values(ctx context.Context, query *sqlgen.Query, batch []sqlgen.Slice) (string, error) {
	defer t.holdOffAlter()()
	if err := t.refuseStaleReads(ctx, batch); err != nil {
		return "", markFaultOfRows(err)
	}
	values, err := t.TableReader.Values(ctx, query, batch)
	return values, markFaultOfRows(err)
}

// StageValues computes a fill's values into a checkpoint or a staging table. If the request wants neither, they stay a query.
func (t *table) StageValues(ctx context.Context, values string) (staged string, release func(), err error) {
	if t.request.NoStaging {
		return t.TableReader.StageValues(ctx, values)
	}
	defer t.holdOffAlter()()
	name, err := t.keepRows(ctx, t.WithNumberedValues(values))
	return t.WithGivenNames(name), func() { t.releaseRows(ctx, name) }, markFaultOfRows(err)
}

// holdOffAlter keeps a file table from being altered while a fill may be reading it: see [checkSession].
func (t *table) holdOffAlter() (done func()) {
	if !job.IsFill(t.request.Job) || !t.Table.IsFiles() || !t.Table.LacksColumns() {
		return func() {}
	}
	t.checks.turn.RLock()
	return t.checks.turn.RUnlock
}
