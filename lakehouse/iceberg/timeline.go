package iceberg

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/history"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/icebergtag"
)

// timeline is the snapshots of an open table, whoever made them.
type timeline struct{ table *openTable }

var _ engine.Timeline = timeline{}

// load gives the table as it is now.
func (l timeline) load(ctx context.Context) (*table.Table, error) {
	tbl, err := l.table.driver.catalog.Load(ctx, l.table.job.Table)
	if err == nil && tbl == nil {
		return nil, fmt.Errorf("the table %s has been dropped", l.table.job.TableName())
	}
	return tbl, err
}

func (l timeline) Log(ctx context.Context, from engine.Version) ([]engine.Commit, error) {
	tbl, err := l.load(ctx)
	if err != nil {
		return nil, err
	}
	var ancestors []engine.Commit
	for _, ancestor := range slices.Backward(history.Lineage(tbl)) {
		ancestors = append(ancestors, commitOf(&ancestor))
	}
	return icebergtag.LogFrom(from, ancestors, func() (engine.Commit, error) {
		found, err := snapshotAt(tbl, from)
		if err != nil {
			return engine.Commit{}, err
		}
		return commitOf(found), nil
	})
}

func commitOf(made *table.Snapshot) engine.Commit {
	commit := engine.Commit{Version: history.VersionOf(made), Time: time.UnixMilli(made.TimestampMs).UTC()}
	if made.Summary != nil {
		commit.IsStamped = made.Summary.Properties[icebergtag.StampProperty] != ""
		commit.KeepsRows = made.Summary.Operation == table.OpReplace
	}
	return commit
}

// snapshotAt gives nil for the version with no rows.
func snapshotAt(tbl *table.Table, version engine.Version) (*table.Snapshot, error) {
	found := history.SnapshotAt(tbl, version)
	if found == nil && version != engine.NoRows {
		return nil, fmt.Errorf("the table no longer has the snapshot %s", version)
	}
	return found, nil
}

func listAt(ctx context.Context, tbl *table.Table, version engine.Version) (*snapshot.Snapshot, error) {
	at, err := snapshotAt(tbl, version)
	if err != nil {
		return nil, err
	}
	return snapshot.Open(ctx, tbl, at, nil)
}

// filesBetween gives the files that only the earlier of two versions has, and those that only the later has.
func filesBetween(ctx context.Context, tbl *table.Table, before, after engine.Version) (gone, come []snapshot.Task, err error) {
	earlier, err := listAt(ctx, tbl, before)
	if err != nil {
		return nil, nil, err
	}
	later, err := listAt(ctx, tbl, after)
	if err != nil {
		return nil, nil, err
	}
	return snapshot.Changes(ctx, earlier, later)
}

// Changes leaves out every file that both versions have, so all the rows of each side can have one origin.
func (l timeline) Changes(ctx context.Context, before, after engine.Version) (old, present string, err error) {
	tbl, err := l.load(ctx)
	if err != nil {
		return "", "", err
	}
	gone, come, err := filesBetween(ctx, tbl, before, after)
	if err != nil {
		return "", "", err
	}
	old, err = l.rowsWithOrigin(ctx, tbl, gone, "gone")
	if err != nil {
		return "", "", err
	}
	present, err = l.rowsWithOrigin(ctx, tbl, come, "come")
	return old, present, err
}

func (l timeline) rowsWithOrigin(ctx context.Context, tbl *table.Table, files []snapshot.Task, origin string) (string, error) {
	rows, err := l.rowsIn(ctx, tbl, files)
	return fmt.Sprintf("SELECT *, %s AS %s FROM (%s)", duck.Text(origin), engine.OriginColumn, rows), err
}

func (l timeline) rowsIn(ctx context.Context, tbl *table.Table, files []snapshot.Task) (string, error) {
	scan, err := snapshot.Scan(ctx, l.table.session, tbl, l.table.layout.Schema, files)
	if err != nil {
		return "", err
	}
	return scan.SQL, nil
}

func (l timeline) Keep(ctx context.Context, version engine.Commit, name string, lasts time.Duration) (engine.Commit, error) {
	kept, err := l.table.publisher.Keep(ctx, version.Version, name, lasts)
	if kept == nil {
		return version, err
	}
	return commitOf(kept), err
}
