package inspect

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
)

const vanishedPartition = "vanished-partition"

// lastLookAfterInterrupt bounds how long Ctrl-C waits to learn which partitions have vanished.
const lastLookAfterInterrupt = 5 * time.Second

// partitions holds those that each slice is divided into, as in country="DE", by the slice's start.
type partitions map[string]map[string]bool

// PartitionWatch notices the partitions that a run makes vanish: a source that lacks one country is seldom meant to delete it.
// The zero value watches nothing.
type PartitionWatch struct {
	table   Table
	columns []string       // the partition columns that do not hold the slice's date
	watched []sqlgen.Slice // oldest first
	before  partitions
	err     error // why before could not be read
}

// WatchPartitions notes the partitions of the slices that are about to be replaced, which are given oldest first.
func (t Table) WatchPartitions(ctx context.Context, tasks []engine.Task) PartitionWatch {
	table := t.Describe()
	isKey := func(column string) bool {
		return slices.ContainsFunc(t.Job.Partition, func(key string) bool { return strings.EqualFold(key, column) })
	}
	columns := slices.DeleteFunc(slices.Clone(table.Partitions), isKey)
	if table.CannotRead || len(columns) == 0 {
		return PartitionWatch{}
	}
	w := PartitionWatch{table: t, columns: columns, watched: slicesWithRows(tasks)}
	w.before, w.err = w.partitionsAt(ctx, table.Version, w.watched)
	return w
}

// Vanished warns of the partitions that are gone from the slices which the run of this id has done.
func (w PartitionWatch) Vanished(ctx context.Context, id string, isDone func(sqlgen.Slice) bool) []engine.Warning {
	done := slices.DeleteFunc(slices.Clone(w.watched), func(slice sqlgen.Slice) bool { return !isDone(slice) })
	if len(done) == 0 {
		return nil
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastLookAfterInterrupt)
		defer cancel()
	}
	affected, gone, err := w.goneFrom(ctx, done)
	if err != nil {
		return []engine.Warning{{Name: vanishedPartition, Message: "it is not known whether a partition has vanished: " + err.Error()}}
	}
	if len(affected) == 0 {
		return nil
	}
	message := fmt.Sprintf("%s: the query gave no rows for %s, so the old ones are gone. If that is a mistake, run: lakefill undo %s",
		namesOf(affected), listOf(gone, "and"), id)
	return []engine.Warning{{Name: vanishedPartition, Message: message}}
}

// goneFrom gives the slices that have lost a partition, and the names of those partitions.
func (w PartitionWatch) goneFrom(ctx context.Context, done []sqlgen.Slice) (affected []sqlgen.Slice, gone []string, err error) {
	if w.err != nil {
		return nil, nil, w.err
	}
	now, err := w.partitionsAt(ctx, engine.Now, done)
	if err != nil {
		return nil, nil, err
	}
	for _, slice := range done {
		start := ledger.StartOf(slice)
		for partition := range w.before[start] {
			if !now[start][partition] {
				affected = append(affected, slice)
				gone = append(gone, partition)
			}
		}
	}
	slices.Sort(gone)
	return slices.Compact(affected), slices.Compact(gone), nil
}

func (w PartitionWatch) partitionsAt(ctx context.Context, version engine.Version, some []sqlgen.Slice) (partitions, error) {
	found := partitions{}
	for _, slice := range some {
		found[ledger.StartOf(slice)] = map[string]bool{}
	}
	for batch := range slices.Chunk(some, slicesPerQuery) {
		rows, err := w.distinctValues(ctx, version, batch)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if position, err := strconv.Atoi(row.Text(0)); err == nil {
				found[ledger.StartOf(batch[position])][w.spell(row[1:])] = true
			}
		}
	}
	return found, nil
}

// distinctValues gives a row for each partition: its slice's position in the batch, and then its values.
func (w PartitionWatch) distinctValues(ctx context.Context, version engine.Version, batch []sqlgen.Slice) ([]rowcheck.Row, error) {
	reader := w.table.Reader()
	stored, err := reader.Stored(ctx, version, batch)
	if err != nil {
		return nil, err
	}
	dialect := reader.Dialect()
	list := []string{dialect.AsText(reader.Key().Index(dialect.Dialect, batch...)) + " AS lakefill_slice"}
	for i, column := range w.columns {
		list = append(list, fmt.Sprintf("%s AS lakefill_c%d", dialect.AsText(dialect.QuoteName(column)), i))
	}
	return reader.Rows(ctx, fmt.Sprintf("SELECT DISTINCT %s FROM (%s\n) AS lakefill_a", strings.Join(list, ", "), stored))
}

func (w PartitionWatch) spell(values rowcheck.Row) string {
	pairs := make([]string, len(w.columns))
	for i, column := range w.columns {
		value := "NULL"
		if values[i] != nil {
			value = strconv.Quote(*values[i])
		}
		pairs[i] = column + "=" + value
	}
	return strings.Join(pairs, "/")
}
