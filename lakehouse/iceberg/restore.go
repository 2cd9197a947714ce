package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/history"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/layout"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/tracker"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// restoring gets the rows from an earlier snapshot of the table.
type restoring struct{ table *openTable }

func (restoring) mayCreate() bool { return false }

func (r restoring) fit(_ context.Context, tbl *table.Table, _ []sqlgen.Slice) (layout.Layout, error) {
	return layout.Of(r.table.job, tbl)
}

func (restoring) begin(context.Context, engine.Work) error { return nil }

// stage uses an old file as it is if it holds only one slice's live rows. From any other, those rows are written anew.
func (r restoring) stage(ctx context.Context, batch []engine.Task) ([]datafile.File, error) {
	t, version := r.table, batch[0].Restore
	tbl, files, err := t.reader.filesAt(ctx, version)
	if err != nil {
		return nil, err
	}
	newlyRequired := history.RequiredSince(tbl, version)
	// With row lineage a file may hold row ids and sequence numbers, which must not come back.
	mayLink := len(newlyRequired) == 0 && !history.HasRowLineage(tbl)

	var linked []datafile.File
	var toRewrite []*tracker.File
	var rowsToRewrite int64
	for position, task := range batch {
		index := t.slicer.IndexOf(task.Slice)
		for _, file := range files[index] {
			if mayLink && holdsOnly(file, index) {
				// A file that cannot be linked, as across disks, is rewritten.
				if link, err := t.writer.Link(tbl, file.Task.File, position); err == nil {
					linked = append(linked, link)
					continue
				}
			}
			rowsToRewrite += file.Rows[index]
			if file.Rows[index] > 0 && !slices.Contains(toRewrite, file) {
				toRewrite = append(toRewrite, file)
			}
		}
	}
	if len(toRewrite) == 0 {
		return linked, nil
	}
	rewritten, err := r.rewrite(ctx, tbl, toRewrite, batch, newlyRequired)
	if err != nil {
		return nil, err
	}
	if written := datafile.RowsIn(rewritten); written != rowsToRewrite {
		return nil, fmt.Errorf("rewriting the old files gave %d rows of %d, so nothing was committed", written, rowsToRewrite)
	}
	return append(linked, rewritten...), nil
}

// holdsOnly reports whether all of a file's rows are live, of this slice and in the scope.
func holdsOnly(file *tracker.File, index int) bool {
	return file.Rows[index] == file.Task.File.Count() && len(file.Task.Deletes) == 0
}

// rewrite copies the batch's rows out of old files.
func (r restoring) rewrite(ctx context.Context, tbl *table.Table, old []*tracker.File, batch []engine.Task, newlyRequired []int) (
	[]datafile.File, error,
) {
	t := r.table
	scan, err := snapshot.Scan(ctx, t.session, tbl, t.layout.Schema, tracker.TasksOf(old))
	if err != nil {
		return nil, err
	}
	position := t.slicer.Key.Index(token.DuckDB, engine.SlicesOf(batch)...)
	rows := fmt.Sprintf("FROM (%s) WHERE %s IS NOT NULL", scan.SQL, position)
	for _, fieldID := range newlyRequired {
		if err := r.refuseNulls(ctx, rows, fieldID); err != nil {
			return nil, err
		}
	}
	return t.writer.Write(ctx, t.layout.Schema, rows, position)
}

func (restoring) query(context.Context, []sqlgen.Slice) (string, error) {
	return "", errors.New("an undo has no query to compute")
}

func (restoring) bytesRead(context.Context, []sqlgen.Slice) int64 { return engine.Uncounted }

func (restoring) explain(_ context.Context, err error) error { return err }
