package iceberg

import (
	"context"
	"fmt"
	"sync"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/resolver"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// computing gets the rows from the job's query.
type computing struct {
	table   *openTable
	request engine.Compute
	// selectList fits every slice's rows to the table's columns. It is "" if each slice may have columns or types of its own.
	selectList string
	returned   []duck.Column // by the query, before it is fitted; set with selectList

	writtenAhead sync.Map // the []datafile.File of each slice that one pass has written, by its index
}

func (c *computing) mayCreate() bool { return c.request.Create || c.table.driver.createsUnasked }

// sql gives the job's query for neighbouring slices.
func (c *computing) sql(batch ...sqlgen.Slice) string { return c.request.Query.Bind(batch...) }

// begin readies the sources and DuckDB's threads for batches that run side by side, unless it can write them all at once.
func (c *computing) begin(ctx context.Context, work engine.Work) error {
	if work.Serial || c.writeInOnePass(ctx, work) {
		return nil
	}
	t := c.table
	if err := t.sources.Cluster(ctx, c.repetition(len(work.Batches))); err != nil {
		return c.explain(ctx, err)
	}
	if len(work.Batches) > work.Concurrency {
		return t.session.DismissWorkers(ctx, work.Concurrency)
	}
	return nil
}

// repetition describes this many runs of the query, for all of the table's slices.
func (c *computing) repetition(queries int) resolver.Repetition {
	all := c.table.slicer.Slices
	run := resolver.Repetition{
		Queries:   queries,
		From:      all[0].Start,
		Until:     all[len(all)-1].End,
		IsByValue: c.table.job.Grain == sqlgen.Value,
	}
	longestStretch := len(all)
	if run.IsByValue { // the column may have other values between any two
		longestStretch = 1
	}
	for _, stretch := range sqlgen.Neighbours(all, longestStretch) {
		run.Stretches = append(run.Stretches, resolver.Stretch{First: c.sql(stretch[0]), Last: c.sql(stretch[len(stretch)-1])})
	}
	return run
}

func (c *computing) stage(ctx context.Context, batch []engine.Task) ([]datafile.File, error) {
	t, slices := c.table, engine.SlicesOf(batch)
	if files, wereWritten := c.takeWrittenAhead(slices); wereWritten {
		return files, nil
	}
	if t.sources.readsOwnTable { // it must see the slices that were published before
		if err := t.sources.Refresh(ctx, c.sql(slices...), t.sources.isOwnTable); err != nil {
			return nil, err
		}
	}
	query, err := c.query(ctx, slices)
	if err != nil {
		return nil, err
	}
	partition, isOnePartition := t.slicer.OnlyPartitionOf(slices[0], t.layout.Spec)
	if isOnePartition && len(slices) == 1 && t.layout.Order.IsUnsorted() {
		key := duck.Name(t.slicer.KeyFields[0].Name)
		guarded := fmt.Sprintf("SELECT * REPLACE (%s AS %s) FROM (%s)", c.guarded(key, slices), key, query)
		return t.writer.WritePartition(ctx, guarded, partition)
	}
	return c.writeBySlice(ctx, query, slices)
}

// writeBySlice stores the rows of these slices, each slice and partition in files of its own.
func (c *computing) writeBySlice(ctx context.Context, query string, some []sqlgen.Slice) ([]datafile.File, error) {
	t := c.table
	index := c.guarded(t.slicer.Key.Index(token.DuckDB, some...), some)
	partitions := make([]map[int]any, len(some))
	for position, slice := range some {
		partition, isOne := t.slicer.OnlyPartitionOf(slice, t.layout.Spec)
		if !isOne {
			return t.writer.Write(ctx, t.layout.Schema, query, index)
		}
		partitions[position] = partition
	}
	return t.writer.WriteSlices(ctx, query, index, partitions)
}

// guarded fails on a row that is in none of these slices. It wraps a value that the write needs for each row, so that no row
// gets past it.
func (c *computing) guarded(value string, some []sqlgen.Slice) string {
	slicer := replace.Slicer{Key: c.table.slicer.Key, Dialect: token.DuckDB}
	return slicer.StrayGuard(some...).Choose(value, duck.Raise(strayMessage, slicer.KeyText()))
}

func (c *computing) query(ctx context.Context, batch []sqlgen.Slice) (string, error) {
	return c.fitted(ctx, c.sql(batch...))
}

// fitted gives a binding's rows in the job's scope, with the table's columns.
func (c *computing) fitted(ctx context.Context, binding string) (string, error) {
	resolved, err := c.table.sources.Resolve(ctx, binding)
	if err != nil {
		return "", err
	}
	selectList, err := c.selectListFor(ctx, resolved)
	return c.keepToScope(fmt.Sprintf("SELECT %s FROM (%s)", selectList, resolved)), err
}

func (c *computing) selectListFor(ctx context.Context, resolved string) (string, error) {
	if c.selectList != "" {
		return c.selectList, nil
	}
	returned, err := c.table.session.Describe(ctx, resolved)
	if err != nil {
		return "", err
	}
	return columns.Fit(returned, c.table.layout.Schema, c.table.job.Partition)
}

func (c *computing) bytesRead(ctx context.Context, some []sqlgen.Slice) int64 {
	var queries []string
	for _, batch := range c.table.job.Batches(some) {
		queries = append(queries, c.sql(batch...))
	}
	bytes, err := c.table.sources.Bytes(ctx, queries)
	if err != nil {
		return engine.Uncounted
	}
	return bytes
}

func (c *computing) explain(ctx context.Context, err error) error {
	return c.table.driver.placeInFile(ctx, err, c.table.job.Path, c.request.Query.Line())
}
