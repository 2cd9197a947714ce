package driver

import (
	"context"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// write is one commit's worth of checked rows.
type write struct {
	slices     []sqlgen.Slice    // oldest first
	rowsBefore []int64           // in each, as they were counted in the base
	newRows    []sqlengine.Count // in each, as the format's counter found them

	query    string // gives the new rows, with the table's columns in order
	isStaged bool   // the query only reads staged rows
	stamp    engine.Stamp
}

// changesRows is false if empty slices get no rows, for which a table need make no commit.
func (w write) changesRows() bool {
	return slices.Max(w.rowsBefore) > 0 || slices.Max(sqlengine.RowsIn(w.newRows)) > 0
}

// positionOf finds a staged slice among the write's.
func (w write) positionOf(staged stagedSlice) int { return slices.Index(w.slices, staged.Task.Slice) }

// Replace publishes the slices with one statement, and reads back what that did.
func (t *table) Replace(ctx context.Context, staged []stagedSlice, stamp engine.Stamp) (engine.Receipt, error) {
	stamp.Base = t.format.baseVersion()
	w := t.writeOf(staged, stamp)
	if err := t.publisher.commit(ctx, w, staged); err != nil {
		return engine.Receipt{}, err
	}
	// An interrupt must not leave a commit that has landed unexamined.
	receipt, err := t.publisher.readBack(context.WithoutCancel(ctx), w, staged)
	t.releasePublished(ctx, staged)
	return receipt, err
}

// writeOf gathers staged slices into one write.
func (t *table) writeOf(staged []stagedSlice, stamp engine.Stamp) write {
	oldestFirst := slices.Clone(staged)
	slices.SortFunc(oldestFirst, func(a, b stagedSlice) int { return a.Task.Slice.Start.Compare(b.Task.Slice.Start) })

	w := write{isStaged: !t.request.NoStaging, stamp: stamp}
	var batches []staging
	chosen := map[staging][]sqlgen.Slice{}
	for _, s := range oldestFirst {
		w.slices = append(w.slices, s.Task.Slice)
		w.rowsBefore = append(w.rowsBefore, s.Task.RowsBefore)
		w.newRows = append(w.newRows, s.Result.Count)

		batch := s.Result.Staging
		if chosen[batch] == nil {
			batches = append(batches, batch)
		}
		chosen[batch] = append(chosen[batch], s.Task.Slice)
	}

	var queries []string
	for _, batch := range batches {
		queries = append(queries, t.selectSlices(batch, chosen[batch]))
	}
	w.query = strings.Join(queries, "\nUNION ALL ")
	return w
}

// selectSlices is a query for some or all of a batch's slices.
func (t *table) selectSlices(batch staging, chosen []sqlgen.Slice) string {
	columns := batch.Columns
	if t.request.NoStaging {
		columns = t.columnsWithStrayGuard(batch.Handle.slices)
	}
	query := "SELECT " + columns + " FROM " + batch.Relation
	if len(chosen) < len(batch.Handle.slices) {
		query += " WHERE " + t.Slicer().Predicate(chosen...)
	}
	if t.unshelves != nil {
		return t.Table.WithSealGuard(query, *t.unshelves, chosen)
	}
	return query
}

// columnsWithStrayGuard lists the table's columns so that a row outside the batch raises an error.
// It is for rows that the write computes again, and that may not be those which were counted.
func (t *table) columnsWithStrayGuard(batch []sqlgen.Slice) string {
	slicer := t.Slicer()
	failure := replace.Raise(token.Spark.QuoteText("on its second run, the query returned a stray row: "), slicer.KeyText())
	var list []string
	for _, column := range t.Table.Columns {
		selected := token.Spark.QuoteName(column.Name)
		if column.Name == t.KeyColumns[0].Name {
			selected = slicer.StrayGuard(batch...).Choose(selected, failure) + " AS " + selected
		}
		list = append(list, selected)
	}
	return strings.Join(list, ", ")
}

// releasePublished gives up the rows of each batch whose slices have all been published.
func (t *table) releasePublished(ctx context.Context, published []stagedSlice) {
	for _, s := range published {
		batch := s.Result.Handle
		batch.unpublished--
		if batch.unpublished == 0 && batch.table != "" {
			t.releaseRows(ctx, batch.table)
		}
	}
}
