package lakehouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/inspect"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// This file looks at the rows that a staged run has put on its shelf.

// requestFor asks for a shelf's table, with the rows on the shelf as its new ones.
func requestFor(shelf engine.Shelf, options Options) (engine.Request, error) {
	cut, all, err := shelf.Selection()
	if err != nil {
		return engine.Request{}, err
	}
	cut.Batch = slicesPerRestore
	return engine.Request{
		Job:         cut,
		Producer:    engine.Unshelve{Shelf: shelf},
		Fingerprint: shelf.Fingerprint,
		Slices:      all,
		MemoryLimit: options.MemoryLimit,
		Atomic:      options.Atomic,
		Strategy:    options.Strategy,
	}, nil
}

// openShelf opens a shelf's table only to read.
func openShelf(ctx context.Context, conn *Connection, shelf engine.Shelf, options Options) (inspect.Table, error) {
	request, err := requestFor(shelf, options)
	if err != nil {
		return inspect.Table{}, err
	}
	request.Restart = true
	opened, err := engine.DriverOf(conn).Open(ctx, request)
	return inspect.Table{Table: opened, Job: request.Job}, err
}

// slicesOnShelf gives them oldest first.
func slicesOnShelf(table inspect.Table, shelf engine.Shelf) []sqlgen.Slice {
	isMissing := func(slice sqlgen.Slice) bool { return shelf.Of(slice).Parcel == nil }
	return slices.DeleteFunc(slices.Clone(table.Describe().Slices), isMissing)
}

// columnsChangedSince says how a table no longer suits the rows on its shelf, or gives "".
func columnsChangedSince(shelf engine.Shelf, table inspect.Table) string {
	present := describeColumns(nil, table.Describe().Columns)
	if slices.Equal(present, shelf.Columns) {
		return ""
	}
	return fmt.Sprintf("the columns of %s have changed since run %s was staged: they were %s, and are %s.",
		table.Job.TableName(), shelf.ID, strings.Join(shelf.Columns, ", "), strings.Join(present, ", ")) + stageAgain
}

// isStaged reports whether a run is known to have a shelf.
func isStaged(ctx context.Context, records ledger.Ledger, id, table string) bool {
	name, _ := sqlgen.ParseTableOption(table) // it was read in the search for the run's commits
	shelf, _, _ := records.Shelf(ctx, id, name)
	return shelf != nil
}

// diffIfStaged is for a run that has published nothing. It gives that error unless the run has a shelf.
func diffIfStaged(ctx context.Context, records ledger.Ledger, id, table string, options JobDiffOptions, otherwise error) (*Diff, error) {
	name, _ := sqlgen.ParseTableOption(table) // it was read in the search for the run's commits
	shelf, _, err := records.Shelf(ctx, id, name)
	if shelf == nil {
		return nil, cmp.Or(err, otherwise)
	}
	return diffShelf(ctx, records.Conn, *shelf, options)
}

// diffShelf compares a table as it is now with the rows that a run has staged.
func diffShelf(ctx context.Context, conn *Connection, shelf engine.Shelf, options JobDiffOptions) (*Diff, error) {
	options.Options = options.withDefaults()
	limits, err := options.pace()
	if err != nil {
		return nil, err
	}
	options.OnStep("Reading " + sqlgen.TableName(shelf.Table).String())
	table, err := openShelf(ctx, conn, shelf, options.Options)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	if reason := columnsChangedSince(shelf, table); reason != "" {
		return nil, refusal(reason)
	}

	shelved := slicesOnShelf(table, shelf)
	if len(shelved) == 0 {
		return diffOfNothing(shelf.ID, conn, table), nil
	}
	how := options.preview(limits)
	how.ByRow = true
	how.Samples = options.Samples
	changes := table.Preview(ctx, shelved, how)
	since, err := table.CompareWithShelf(ctx, shelf, shelved)
	if err != nil {
		return nil, err
	}
	diff := newDiff(shelf.ID, conn, table, changes)
	diff.Staged = true
	diff.addProblems(changes)
	if shelf.Remaining > 0 || shelf.LacksParcels() {
		diff.Notes = append(diff.Notes, "The run has not staged all of its slices, or some are gone, so it cannot be published as it is.")
	}
	if len(since.Changed) > 0 {
		diff.Notes = append(diff.Notes, job.Describe(since.Changed)+": written since the run was staged. Publishing would discard that write.")
	}
	return diff, ctx.Err()
}

// diffOfNothing is for a staged run that found no slice in need of staging.
func diffOfNothing(id string, conn *Connection, table inspect.Table) *Diff {
	total := compareSlices(table.Describe().Slices, nil, inspect.Reading{}, inspect.Reading{})
	const hasKey = false
	total.addRowChanges(&inspect.RowChanges{}, hasKey)
	total.Columns = []ColumnDiff{}
	return &Diff{
		Run:        id,
		Connection: conn.Name(),
		Table:      table.Job.TableName(),
		Grain:      table.Job.Grain,
		Where:      table.Describe().Scope,
		Staged:     true,
		Slices:     []SliceDiff{},
		Total:      total,
		Notes:      []string{"No slice was in need of staging."},
	}
}

// leftoversOfShelves lists the staged rows of a table's runs or, with no table, of all.
func leftoversOfShelves(ctx context.Context, records ledger.Ledger, table sqlgen.TableName) ([]engine.Leftover, error) {
	shelves, err := records.Shelves(ctx, table, "")
	var leftovers []engine.Leftover
	for _, shelf := range shelves {
		leftovers = append(leftovers, engine.Leftover{
			Table:     sqlgen.TableName(shelf.Table).String(),
			What:      "the staged rows of run " + shelf.ID,
			Run:       shelf.ID,
			IsStaged:  true,
			KeptUntil: shelf.KeptUntil,
			Remove:    func(ctx context.Context) error { return records.Discard(ctx, shelf) },
		})
	}
	return leftovers, err
}
