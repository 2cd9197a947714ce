package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// commit is one transaction that replaces some slices. Its methods are the steps from which a strategy builds that.
type commit struct {
	// What it is given.
	session         *session
	table           *table
	own             ownSchema
	work            engine.Work
	names           *stagingNames
	planned         contentsBySlice
	comparesOutside bool
	stamp           engine.Stamp
	staged          []stagedSlice  // in the order of publishing
	slices          []sqlgen.Slice // oldest first

	// What it has made.
	id    string
	kept  []string // the tables that hold the old rows
	shape shape

	// What it has read from the table.
	removed        contentsBySlice
	written        map[string]writtenSlice // by each slice's start
	changedOutside int64
	givenIDs       []givenID

	warnings []engine.Warning // for the user, if it commits
}

// write does all that comes before COMMIT.
func (c *commit) write(ctx context.Context, how strategy) error {
	id, err := c.session.text(ctx, "SELECT nextval(pg_get_serial_sequence($1, 'id'))", c.own.commits())
	if err != nil {
		return err
	}
	c.id = id
	if err := c.findGivenIDs(ctx); err != nil {
		return err
	}
	if err := c.table.addColumns(ctx, c.session); err != nil {
		return err
	}
	if err := how.replace(ctx, c); err != nil {
		return err
	}
	if err := dropSingleStagings(ctx, c.session, c.staged); err != nil {
		return err
	}
	return c.record(ctx)
}

func (c *commit) warn(name, message string) {
	c.warnings = append(c.warnings, engine.Warning{Name: name, Message: message})
}

// lock takes the table by this statement, and makes sure that it still has the columns that the plan saw.
func (c *commit) lock(ctx context.Context, statement string) error {
	if err := c.session.exec(ctx, setLockTimeout(tableLockTimeout), statement); err != nil {
		return err
	}
	now, err := c.table.columnsNow(ctx, c.session)
	if err != nil {
		return err
	}
	if !slices.Equal(now, c.table.columns) {
		return engine.ErrColumnsChanged
	}
	return nil
}

// newKeptTable makes an empty table for the old rows of another. The roles that may read and delete them there may undo the run.
func (c *commit) newKeptTable(ctx context.Context, like, suffix string) (string, error) {
	name := c.own.table(keptName(c.id, suffix))
	create, err := c.own.createTable(ctx, c.session)
	if err != nil {
		return "", err
	}
	if err := c.session.exec(ctx, create+name+" AS TABLE "+like+" WITH NO DATA"); err != nil {
		return "", err
	}
	c.kept = append(c.kept, name)
	if suffix == keptRowsSuffix { // those have just the table's columns, also from a partition; an heir may have more
		like = c.table.sql
	}
	return name, shareNewCopy(ctx, c.session, like, name)
}

// moveOut deletes the slices from a table, keeps their rows in a new one, and gives their number.
func (c *commit) moveOut(ctx context.Context, from string) (int64, error) {
	kept, err := c.newKeptTable(ctx, from, keptRowsSuffix)
	if err != nil {
		return 0, err
	}
	return c.moveRows(ctx, from, kept)
}

// moveRows deletes and keeps in one statement, so the rows that are kept are the very ones that were deleted.
func (c *commit) moveRows(ctx context.Context, from, kept string) (int64, error) {
	deletion := replace.Delete(from, c.table.inside(c.slices...))
	return c.session.write(ctx, "WITH gone AS ("+deletion+" RETURNING *) "+replace.Insert{Table: kept}.Statement("gone"))
}

// keptRows is a subquery, with its alias, for all that the commit has taken out.
func (c *commit) keptRows() string {
	queries := make([]string, len(c.kept))
	for i, kept := range c.kept {
		queries[i] = "SELECT " + c.table.list() + " FROM " + kept
	}
	return "(" + unionOf(queries) + ") AS lakefill_kept"
}

// checkUntouched notes the rows that the commit removes, as a relation holds them.
// It gives a [*executor.ConflictError] if they are not the rows that the plan saw.
func (c *commit) checkUntouched(ctx context.Context, oldRows string) error {
	removed, err := c.table.measure(ctx, c.session, oldRows, c.slices, measures{})
	if err != nil {
		return err
	}
	c.removed = removed
	for i, staged := range c.staged {
		slice := staged.Task.Slice
		if removed.of(slice).sum() != c.planned.of(slice).sum() {
			return &executor.ConflictError{Index: i}
		}
	}
	return nil
}

// insertStaged adds the staged rows to a table.
func (c *commit) insertStaged(ctx context.Context, into string) error {
	for _, staged := range c.staged {
		var err error
		if staged.Result.Source.Placements != nil {
			err = c.putBack(ctx, staged)
		} else {
			err = c.insertSlice(ctx, into, staged)
		}
		if err != nil {
			return explainMissingPartition(err)
		}
	}
	return nil
}

func (c *commit) insertSlice(ctx context.Context, into string, staged stagedSlice) error {
	rows := c.table.stagedRows(staged)
	inserted, err := c.session.write(ctx, c.table.insertion(into, rows, staged.Result.Handle.leftToTable))
	if err != nil || inserted == staged.Rows {
		return err
	}
	// Either the staging table has lost rows, or a trigger sent some to other tables. The read-back judges the second.
	count, err := c.session.row(ctx, "SELECT count(*) FROM ("+rows+") AS lakefill_new")
	if err != nil {
		return err
	}
	if left := number(count, 0); left != staged.Rows {
		const message = "%s was checked with %d rows, and %d are there to publish, so nothing was replaced\n  " + emptiedRemedy
		return pace.Final{Err: fmt.Errorf(message, staged.Task.Slice, staged.Rows, left)}
	}
	return nil
}

// putBack returns a slice's kept rows to the tables that they were taken from.
func (c *commit) putBack(ctx context.Context, staged stagedSlice) error {
	for _, placement := range staged.Result.Source.Placements {
		rows := c.table.narrowed(placement.Query, staged.Task.Slice)
		if err := c.session.exec(ctx, insertInto(placement.Table, placement.Columns, rows)); err != nil {
			return err
		}
	}
	return nil
}

// dropSingleStagings frees the staging tables that hold just one of these slices, and so are needed no more.
func dropSingleStagings(ctx context.Context, s *session, copied []stagedSlice) error {
	var statements []string
	for _, staged := range copied {
		if staged.Result.Handle.isDroppedByCommit {
			statements = append(statements, "DROP TABLE "+staged.Result.Relation)
		}
	}
	return s.exec(ctx, statements...)
}
