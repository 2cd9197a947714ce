package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
)

// writtenSlice is a slice as its commit read it back.
type writtenSlice struct {
	contents
	table string // in which readers find it once the transaction commits
}

// readBack notes what these slices hold, in the table that readers find them in once the transaction commits.
func (c *commit) readBack(ctx context.Context, table string, some ...sqlgen.Slice) error {
	found, err := c.table.measure(ctx, c.session, table, some, measures{writers: true})
	if err != nil {
		return err
	}
	for start, holds := range found {
		c.written[start] = writtenSlice{contents: holds, table: table}
	}
	return nil
}

// receipt is what the commit has read of its own work.
func (c *commit) receipt() engine.Receipt {
	receipt := engine.Receipt{ChangedOutside: c.changedOutside, OldRows: "They are in " + strings.Join(c.kept, ", ") + "."}
	for _, staged := range c.staged {
		slice := staged.Task.Slice
		receipt.Effects = append(receipt.Effects, engine.Effect{Holds: c.written[startOf(slice)].rows, Removed: c.removed.of(slice).rows})
	}
	return receipt
}

// verify fails unless the slices that were read back hold what was checked.
// The commit is then sure to go ahead, so verify also moves the sequences, which a rollback could not take back.
func (c *commit) verify(ctx context.Context) error {
	if mismatches := c.receipt().Verify(c.stamp.Slices); len(mismatches) > 0 {
		return &engine.RolledBackError{Mismatch: mismatches[0]}
	}
	for i, staged := range c.staged {
		written := c.written[startOf(staged.Task.Slice)]
		if written.hash == contentsOf(staged.Result.Count).hash {
			continue
		}
		cause, err := c.judgeChangedValues(ctx, staged, written.table)
		if err != nil {
			return err
		}
		if cause != "" {
			return rolledBack(i, cause)
		}
	}
	return c.advanceSequences(ctx)
}

// judgeChangedValues is for a slice that has the right number of rows, and other values than were staged.
// A table's triggers may set values, so that is only a warning as long as the job's checks still pass.
// It says why the slice must be rolled back, or gives "".
func (c *commit) judgeChangedValues(ctx context.Context, staged stagedSlice, table string) (cause string, err error) {
	stored := "SELECT " + c.table.list() + " FROM " + table + " WHERE " + c.table.inside(staged.Task.Slice)
	changed, err := c.differingColumns(ctx, c.table.stagedRows(staged), stored)
	if err != nil {
		return "", err
	}
	drawn := staged.Result.Handle.leftToTable
	changed = slices.DeleteFunc(changed, func(column rowcheck.Column) bool { return slices.Contains(drawn, column.Name) })
	names := strings.Join(namesOf(changed), ", ")
	source := staged.Result.Source
	if cause := c.table.judgeFilledSlice(changed); cause != "" {
		return cause, nil
	}
	switch {
	case len(changed) == 0 && len(drawn) > 0:
		return "", nil
	case len(changed) == 0: // each column has the same values, in other rows
		return "the slice holds other rows than were checked", nil
	case source.AreOld && slices.ContainsFunc(changed, c.table.holdsData):
		return "the slice holds other values of " + names + " than its old rows had", nil
	}

	finding, err := c.runChecksAgain(ctx, staged, stored)
	if err != nil {
		return "", fmt.Errorf("running the checks: %w", err)
	}
	if finding != "" {
		return "the slice holds other values of " + names + ", and " + finding, nil
	}
	isSetByJob := func(column rowcheck.Column) bool {
		return !hasName(c.table.job.Audit, column.Name) && !slices.Contains(source.LeftOut, column.Name)
	}
	if slices.ContainsFunc(changed, isSetByJob) {
		c.warn("trigger-values", "a trigger of the table changed "+names+" in the rows that were written. "+
			"If it is meant to, list such columns under audit in the job.")
	}
	return "", nil
}

// holdsData is false for a column that says when or by whom a row was written, which an undo may let a trigger set anew.
func (t *table) holdsData(column rowcheck.Column) bool {
	isTimestamp := strings.HasPrefix(column.Type, "timestamp") && !t.selectsBy(column.Name)
	return !isTimestamp && !hasName(t.job.Audit, column.Name)
}

// differingColumns compares two queries' rows, column by column.
func (c *commit) differingColumns(ctx context.Context, first, second string) ([]rowcheck.Column, error) {
	sums := make([]string, len(c.table.columns))
	for i, column := range c.table.columns {
		sums[i] = checksum([]string{quote(column.Name)})
	}
	sumsOf := func(query string) string {
		return "SELECT " + strings.Join(sums, ", ") + " FROM (" + query + ") AS lakefill_compared"
	}
	rows, err := c.session.query(ctx, unionOf([]string{sumsOf(first), sumsOf(second)}))
	if err != nil {
		return nil, err
	}
	var differing []rowcheck.Column
	for i, column := range c.table.columns {
		if rows[0].Text(i) != rows[1].Text(i) {
			differing = append(differing, column)
		}
	}
	return differing, nil
}

// runChecksAgain runs the job's checks on a slice's rows as they are stored. It gives the first finding, without its samples, or "".
func (c *commit) runChecksAgain(ctx context.Context, staged stagedSlice, stored string) (string, error) {
	if !c.work.Checks.Any() {
		return "", nil
	}
	subject := rowcheck.Subject{
		Slice:      staged.Task.Slice,
		New:        stored,
		Old:        "SELECT * FROM " + c.keptRows() + " WHERE " + c.table.inside(staged.Task.Slice),
		MayBeEmpty: staged.Task.AllowEmpty,
	}
	refusal, err := c.work.Checks.Refusal(ctx, insideCommit{c.session}, subject)
	if err != nil {
		return "", err
	}
	finding, _, _ := strings.Cut(refusal, "\n")
	return strings.TrimSuffix(finding, ", such as"), nil
}

// insideCommit runs a job's checks where they see the commit's rows, and cannot write.
type insideCommit struct{ session *session }

func (insideCommit) Dialect() rowcheck.Dialect { return dialect }

func (c insideCommit) Rows(ctx context.Context, query string) ([]rowcheck.Row, error) {
	if err := c.session.exec(ctx, "SAVEPOINT checks", "SET TRANSACTION READ ONLY"); err != nil {
		return nil, err
	}
	rows, err := c.session.query(ctx, query)
	if err != nil {
		return nil, err
	}
	return rows, c.session.exec(ctx, "ROLLBACK TO checks", "RELEASE checks")
}
