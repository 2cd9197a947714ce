package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse/internal/executor"
	"github.com/lakefill/lakefill/sqlgen"
)

// deleteInsert deletes the slices' rows and inserts the new ones. It suits any table, and fires its triggers.
type deleteInsert struct{ unloggedStaging }

func (deleteInsert) name() string { return "delete-insert" }

func (deleteInsert) obstacle(ctx context.Context, s *session, t *table, _ []sqlgen.Slice) (string, error) {
	if obstacle := unlessTable(t.relation); obstacle != "" || !t.exists() {
		return obstacle, nil
	}
	return cascadeObstacle(ctx, s, t.sql)
}

func (deleteInsert) cost(rowsBefore []int64, _ bool) string {
	const largeSlice = 100_000
	largest := slices.Max(rowsBefore)
	if largest < largeSlice {
		return ""
	}
	return "Warning: a slice has " + humanize.Comma(largest) + " rows, which stay locked until its commit " +
		"and are then dead tuples until a VACUUM; a table partitioned by the slice has neither cost"
}

func (deleteInsert) creation(t *table) (relationKind, []string) {
	return tableKind, []string{t.creation(t.sql)}
}

func (deleteInsert) replacesSequences() bool { return false }

// replace lets other writers go on while it writes, and holds them off while it reads the slices back.
// Without that lock it could not see an open transaction's rows, and both would fill the same slice.
func (d deleteInsert) replace(ctx context.Context, c *commit) error {
	if err := c.lock(ctx, "LOCK TABLE ONLY "+c.table.sql+" IN ROW EXCLUSIVE MODE"); err != nil {
		return err
	}
	// It is better to find out now than after the write that a long transaction is in the way.
	if err := probeWriters(ctx, c.session, c.table.relation); err != nil {
		return err
	}
	if err := c.watch(ctx, func() (writes, error) { return d.replaceRows(ctx, c) }); err != nil {
		return err
	}
	if err := holdOffWritersPatiently(ctx, c.session, c.table.relation); err != nil {
		return err
	}
	if err := c.readBack(ctx, c.table.sql, c.slices...); err != nil {
		return err
	}
	return c.verify(ctx)
}

// replaceRows says how many rows it meant to write.
func (d deleteInsert) replaceRows(ctx context.Context, c *commit) (writes, error) {
	if err := c.session.exec(ctx, setLockTimeout(rowLockTimeout), "SET CONSTRAINTS ALL DEFERRED"); err != nil {
		return writes{}, err
	}
	if err := d.moveOutOfHeirs(ctx, c); err != nil {
		return writes{}, err
	}
	if _, err := c.moveOut(ctx, c.table.sql); err != nil {
		return writes{}, err
	}
	// Only the delete locks the partitions against a new foreign key. What such a key has done by now is rolled back.
	obstacle, err := cascadeObstacle(ctx, c.session, c.table.sql)
	if err != nil {
		return writes{}, err
	}
	if obstacle != "" {
		return writes{}, tableChanged(obstacle)
	}
	err = c.checkUntouched(ctx, c.keptRows())
	if conflict, isConflict := errors.AsType[*executor.ConflictError](err); isConflict {
		return writes{}, d.explainConflict(ctx, c, conflict)
	}
	if err != nil {
		return writes{}, err
	}

	var meant writes
	for _, staged := range c.staged {
		meant.inserted += staged.Rows
		meant.deleted += c.removed.of(staged.Task.Slice).rows
	}
	return meant, c.insertStaged(ctx, c.table.sql)
}

// moveOutOfHeirs keeps each inheriting table's rows apart, with its own columns, so that an undo can put them back there.
func (deleteInsert) moveOutOfHeirs(ctx context.Context, c *commit) error {
	heirs, err := c.table.heirsWithRows(ctx, c.session, c.slices)
	if err != nil {
		return err
	}
	if len(heirs) > 0 && c.table.isFilled() {
		return tableChanged(heirsObstacle(heirs))
	}
	c.shape.Heirs = map[string]tableShape{}
	for i, heir := range heirs {
		kept, err := c.newKeptTable(ctx, heir, fmt.Sprint("heir_", i))
		if err != nil {
			return err
		}
		if _, err := c.moveRows(ctx, "ONLY "+heir, kept); err != nil {
			return err
		}
		c.shape.Heirs[kept], err = c.table.shapeOf(ctx, c.session, heir)
		if err != nil {
			return err
		}
	}
	return nil
}

// explainConflict looks for a trigger that skipped some deletes. The removed rows are then too few, as if another
// writer had changed the slice, but the rest are still in the table.
func (deleteInsert) explainConflict(ctx context.Context, c *commit, conflict *executor.ConflictError) error {
	slice := c.staged[conflict.Index].Task.Slice
	left, err := c.table.measure(ctx, c.session, c.table.sql, []sqlgen.Slice{slice}, measures{})
	if err != nil {
		return err
	}
	spared := left.of(slice).rows
	planned := c.planned.of(slice).rows
	if spared > 0 && c.removed.of(slice).rows+spared == planned {
		return rolledBack(conflict.Index, fmt.Sprintf("the slice still holds %d of its %d old rows", spared, planned))
	}
	return conflict
}
