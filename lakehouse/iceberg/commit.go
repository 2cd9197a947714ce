package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

func (t *target) loadOrCreate(ctx context.Context) (*table.Table, error) {
	catalog, known := t.driver.catalog, t.tracker.table
	if known == nil {
		if err := catalog.Create(context.WithoutCancel(ctx), t.job.Table, t.layout.schema, t.layout.spec); err != nil {
			return nil, fmt.Errorf("creating the table: %w", err)
		}
	}
	tbl, err := catalog.Load(ctx, t.job.Table)
	switch {
	case err != nil:
		return nil, err
	case tbl == nil || known != nil && tbl.Metadata().TableUUID() != known.Metadata().TableUUID():
		return nil, errors.New("the table was dropped or replaced during the run\n  Run again to plan against it as it is now")
	case !t.layout.suits(tbl):
		return nil, errReshaped
	}
	return tbl, nil
}

// rewriteNeighbours saves the rows of other slices from files that are about to go. It gives each
// slice of the run its own files, so no row is rewritten twice.
func (t *target) rewriteNeighbours(ctx context.Context, tbl *table.Table, removed []*placedFile, replaced map[int]bool) ([]newFile, error) {
	var shared []*placedFile
	var expected int64
	first, last := len(t.slicer.slices), 0
	for _, file := range removed {
		before := expected
		for index, rows := range file.rows {
			if !replaced[index] {
				expected += rows
			}
			if index != outside {
				first, last = min(first, index), max(last, index)
			}
		}
		if expected > before {
			shared = append(shared, file)
		}
	}
	if len(shared) == 0 {
		return nil, nil
	}
	schema := t.layout.schema
	if tbl.Metadata().Version() >= 3 { // these rows only move, so they keep their identity
		schema = ice.SchemaWithRowLineage(schema)
	}
	ctx, end := duck.Scope(ctx)
	defer end()
	scan, err := snapshot.Scan(ctx, t.session, tbl, schema, tasksOf(shared))
	if err != nil {
		return nil, err
	}
	var going []string
	for index := range replaced {
		going = append(going, fmt.Sprint(index))
	}
	index := t.slicer.indexSQL(first, last)
	kept, err := t.writer.writeAs(ctx, schema, fmt.Sprintf("FROM (%s) WHERE %s NOT IN (%s)", scan.SQL, index, strings.Join(going, ", ")), index)
	if err != nil {
		return nil, fmt.Errorf("rewriting files that also hold other slices: %w", err)
	}
	if written := rowsIn(kept); written != expected {
		return nil, fmt.Errorf("rewriting files that also hold other slices kept %d rows of %d, so nothing was committed", written, expected)
	}
	return kept, nil
}

func (t *target) commit(ctx context.Context, tbl *table.Table, removed []*placedFile, added []newFile, stamp string) (*table.Table, error) {
	var gone, goneDeletes []ice.DataFile
	for _, file := range removed {
		gone, goneDeletes = append(gone, file.task.File), append(goneDeletes, file.task.OwnDeletes()...)
	}
	come, err := withRowIDs(tbl, added)
	if err != nil {
		return nil, err
	}
	summary := ice.Properties{engine.StampProperty: stamp}
	tx := tbl.NewTransaction()
	if err := cmp.Or(tx.AssertRefSnapshotID(table.MainBranch), t.layout.evolve(tbl, tx)); err != nil {
		return nil, err
	}
	if len(gone)+len(come) > 0 {
		err = tx.ReplaceFiles(ctx, gone, come, goneDeletes, summary, table.WithoutAutoNameMapping(), table.WithoutDuplicateCheck())
	} else {
		err = appendNothing(ctx, tx, t.layout.schema, summary)
	}
	if err != nil {
		return nil, err
	}
	return tx.Commit(ctx)
}

// withRowIDs gives new files of a version 3 table the row ids that they would inherit, because iceberg-go
// takes none without. Their manifests come first in the commit's list.
func withRowIDs(tbl *table.Table, added []newFile) ([]ice.DataFile, error) {
	files := make([]ice.DataFile, len(added))
	next := tbl.Metadata().NextRowID()
	for i, file := range added {
		if files[i] = file.DataFile; tbl.Metadata().Version() < 3 {
			continue
		}
		builder, err := builderOf(tbl, file, file.FilePath())
		if err != nil {
			return nil, err
		}
		files[i], next = builder.FirstRowID(next).Build(), next+file.Count()
	}
	return files, nil
}

// appendNothing makes a snapshot for the sake of its stamp, when slices were empty and stay so.
func appendNothing(ctx context.Context, tx *table.Transaction, schema *ice.Schema, summary ice.Properties) error {
	arrowSchema, err := table.SchemaToArrowSchema(schema, nil, true, false)
	if err != nil {
		return err
	}
	noRows, err := array.NewRecordReader(arrowSchema, nil)
	if err != nil {
		return err
	}
	defer noRows.Release()
	return tx.Append(ctx, noRows, summary)
}
