package driver

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
)

// format is the safe way to replace slices in one kind of table. Slices are always given oldest first.
type format interface {
	// assess sets the strategy, hazards and refusals. It asks Spark nothing.
	assess(description *engine.Description)
	// counter counts staged rows, with whatever replace needs to know of them.
	counter() sqlengine.Counter

	// noteBase notes the table's present state as the run's base, and counts the slices' rows.
	noteBase(ctx context.Context, all []sqlgen.Slice) ([]int64, error)
	baseVersion() engine.Version
	// changedSlices tells which slices are not as they were in the base.
	changedSlices(ctx context.Context, some []sqlgen.Slice) ([]bool, error)

	// replace makes the write. It follows a call of changedSlices.
	replace(ctx context.Context, w write) error
	// readBack asks the table what a write that has landed did to it.
	readBack(ctx context.Context, w write) (engine.Receipt, error)
	// hasLanded looks at the table after a write has ended in an error. If it cannot tell, it fails.
	hasLanded(ctx context.Context, w write) (bool, error)

	versionKeeper
}

// versionKeeper keeps the versions that an undo reads.
type versionKeeper interface {
	// shortenUndo counts the age of the base against the time for which an undo is promised.
	shortenUndo(undo *engine.Undo)
	// renewBase moves the run to a version with the same rows, if the base may not last.
	renewBase(ctx context.Context) error
	// keepBase saves the base from expiry, before the commit with this stamp.
	keepBase(ctx context.Context, stamp engine.Stamp, lasts time.Duration) error
	// keepCommit saves the version that the commit with this stamp has made.
	keepCommit(ctx context.Context, stamp engine.Stamp, lasts time.Duration) error
}

// noKeeping is embedded by a format for the parts of a versionKeeper that it does not need.
type noKeeping struct{}

func (noKeeping) shortenUndo(*engine.Undo)                                      {}
func (noKeeping) renewBase(context.Context) error                               { return nil }
func (noKeeping) keepBase(context.Context, engine.Stamp, time.Duration) error   { return nil }
func (noKeeping) keepCommit(context.Context, engine.Stamp, time.Duration) error { return nil }

func (t *table) chooseFormat(ctx context.Context) (format, error) {
	switch {
	case t.Table.Provider == sparksql.Delta:
		return newDeltaFormat(ctx, t.session, t.TableReader), nil
	case t.Table.Provider == sparksql.Iceberg:
		return newIcebergFormat(ctx, t.session, t.TableReader, t.server), nil
	case t.Table.IsFiles():
		return newFilesFormat(t.session, t.TableReader, t.server, t.request.Atomic), nil
	}
	return nil, t.Table.Unsupported(t.request.Job, "Name a Parquet, ORC, Hive, Delta or Iceberg table.")
}

// confirmNotLanded takes the result of changedSlices. Without a stamp, a write is only ever known not to have landed.
func confirmNotLanded(changed []bool, err error) error {
	if slices.Contains(changed, true) {
		return errors.New("its rows are no longer the old ones")
	}
	return err
}
