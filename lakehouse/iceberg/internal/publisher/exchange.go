package publisher

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/history"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// Exchange swaps files anywhere in the table, in one snapshot with no stamp.
// It fails with [engine.ErrTableMoved] unless the table is still at the version from which they were chosen.
func (p *Publisher) Exchange(ctx context.Context, version engine.Version, removed []snapshot.Task, added []datafile.File) error {
	tbl, err := p.loadOrCreate(ctx)
	if err != nil {
		return err
	}
	if history.Current(tbl) != version {
		return engine.ErrTableMoved
	}
	files := p.newDelivery(p.Catalog.ServiceOf(tbl))
	defer files.finish(ctx)
	fences, err := p.fenceRequirements(ctx, tbl, files.fence)
	if err != nil {
		return err
	}
	placed, err := files.place(ctx, tbl, added)
	if err != nil {
		return err
	}

	// From here on Ctrl-C waits: a commit cut short would leave its outcome unknown.
	ctx = context.WithoutCancel(ctx)
	next, err := manifestsOfExchange(ctx, tbl, removed, placed)
	if err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	sent := request{base: tbl, next: next, extras: lake.Extras{Requirements: fences}, change: swap{added: placed}}
	_, err = p.advance(ctx, sent, files)
	if errors.Is(err, errLostRace) {
		return engine.ErrTableMoved
	}
	if err == nil {
		files.markCommitted(placed)
	}
	return err
}

func manifestsOfExchange(ctx context.Context, tbl *table.Table, removed []snapshot.Task, added []datafile.File) (*table.Snapshot, error) {
	change := snapshot.Change{Schema: tbl.Schema(), Remove: removed}
	for _, file := range added {
		change.Add = append(change.Add, file.DataFile)
	}
	current, err := snapshot.Open(ctx, tbl, tbl.CurrentSnapshot(), nil)
	if err != nil {
		return nil, err
	}
	return current.Next(ctx, change)
}

// Keep tags a snapshot. Without tags it does what [Publisher.freshenBase] does, and then gives the new snapshot.
func (p *Publisher) Keep(ctx context.Context, version engine.Version, name string, lasts time.Duration) (fresh *table.Snapshot, err error) {
	err = Change(ctx, p.Catalog, p.Name, func(tbl *table.Table) error {
		kept := history.SnapshotAt(tbl, version)
		switch {
		case kept == nil || lasts == 0 || tbl.SnapshotByName(name) != nil:
			return nil
		case p.Catalog.ServiceOf(tbl).AllowsTags():
			return withAdviceOnTags(p.Catalog.Update(ctx, tbl, []table.Update{setTag(name, kept, lasts)}))
		case p.hasFreshBase || history.Current(tbl) != version:
			return nil
		}
		renewed, err := commitNothing(ctx, p.Catalog, tbl)
		if err == nil {
			p.hasFreshBase = true
			fresh = renewed.CurrentSnapshot()
		}
		return err
	})
	return fresh, err
}
