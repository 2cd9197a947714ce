package lakehouse

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/dag"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// findStale lists what the backfill of one job leaves out of date: in its own table, and in those of its folder.
func (b *Backfill) findStale(ctx context.Context) error {
	job, summary := b.table.Job, &b.draft.summary
	if summary.InOrder {
		tail, err := dag.StaleTail(ctx, b.conn, job, b.draft.allSlices())
		if err != nil {
			return err
		}
		summary.Stale = appendStale(summary.Stale, tail)
	}

	// Only a plan that is measured opens other tables, which is what makes their ranges exact.
	spreader := dag.NewSpreader(ctx, func(other *sqlgen.Job) *Connection {
		if b.options.Measure && other.Connection == job.Connection {
			return b.conn
		}
		return nil
	})
	changed := b.draft.allSlices()
	if b.options.OnlyChanged {
		changed = slicesWhere(changed, statesOf(b.draft.states()), SliceState.isChanged)
	}
	others, err := spreader.StaleInFolder(job, b.conn, changed, b.options.Folder)
	if err != nil { // the other jobs are not being run, so their faults stop nothing
		b.draft.warn(engine.Warning{Name: "unreadable", Message: "the tables that go stale are not known: " + err.Error()})
	}
	if !b.options.Measure {
		for i := range others {
			others[i].Range = ""
		}
	}
	summary.Stale = appendStale(summary.Stale, others)
	return ctx.Err()
}

func appendStale(list []Stale, more []dag.Stale) []Stale {
	for _, stale := range more {
		list = append(list, Stale(stale))
	}
	return list
}
