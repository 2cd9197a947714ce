package driver

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// filesFormat replaces the partitions of a table that is only folders of files, such as Parquet, ORC or Hive.
type filesFormat struct {
	noKeeping
	session     Session
	reader      *sparksql.TableReader
	table       *sparksql.Table
	server      server
	wantsAtomic bool

	// base has each slice's partitions and the sums of their file hashes, by the slice's start.
	base map[int64]sqlengine.Count
}

func newFilesFormat(session Session, reader *sparksql.TableReader, server server, wantsAtomic bool) *filesFormat {
	return &filesFormat{
		session:     session,
		reader:      reader,
		table:       reader.Table,
		server:      server,
		wantsAtomic: wantsAtomic,
		base:        map[int64]sqlengine.Count{},
	}
}

func (f *filesFormat) assess(description *engine.Description) {
	f.table.AssessFiles(sparksql.Names(f.reader.KeyColumns), f.wantsAtomic, description)
}

// counter breaks each slice down by its partitions.
func (f *filesFormat) counter() sqlengine.Counter {
	counter := f.reader.Counter()
	for _, name := range f.table.PartitionColumns() {
		// NULL, the empty string and the name of their folder share one partition. A Hive table reads it back under that name.
		text := token.Spark.CastToText(token.Spark.QuoteName(name))
		counter.GroupBy = append(counter.GroupBy, fmt.Sprintf("nullif(nullif(%s, ''), '%s')", text, sparksql.NullFolder))
	}
	return counter
}

// countFiles also sums up each partition's files. Spark never reuses a file's name, so they show another writer with no read of the rows.
func (f *filesFormat) countFiles(ctx context.Context, some []sqlgen.Slice) ([]sqlengine.Count, error) {
	counter := f.counter()
	counter.Measures = []sqlengine.Measure{{Value: fileHash(sparkFileName)}}
	return counter.CountStored(ctx, f.table.SQL, some)
}

func (f *filesFormat) noteBase(ctx context.Context, all []sqlgen.Slice) ([]int64, error) {
	counts, err := f.countFiles(ctx, all)
	if err != nil {
		return nil, err
	}
	for i, slice := range all {
		f.base[slice.Start.Unix()] = counts[i]
	}
	return sqlengine.RowsIn(counts), nil
}

func (f *filesFormat) baseOf(some []sqlgen.Slice) []sqlengine.Count {
	counts := make([]sqlengine.Count, len(some))
	for i, slice := range some {
		counts[i] = f.base[slice.Start.Unix()]
	}
	return counts
}

func (*filesFormat) baseVersion() engine.Version { return engine.Now }

func (f *filesFormat) changedSlices(ctx context.Context, some []sqlgen.Slice) ([]bool, error) {
	if err := f.table.Refresh(ctx, f.session); err != nil {
		return nil, err
	}
	present, err := f.countFiles(ctx, some)
	if err != nil {
		return nil, err
	}
	return sparksql.Differences(f.baseOf(some), present), nil
}

func (f *filesFormat) replace(ctx context.Context, w write) error {
	overwrite := replace.DynamicOverwrite{
		Table:      f.table.SQL,
		Partitions: f.table.PartitionColumns(),
		// Spark rejects a pin that is spelled unlike the table's own.
		Pinned: f.server.takesWriteOptions && f.table.OwnOverwriteMode() == "",
	}
	if err := applySettings(ctx, f.session, overwrite.Settings()); err != nil {
		return err
	}
	// The guard must list the files afresh.
	if err := f.table.Refresh(ctx, f.session); err != nil {
		return err
	}
	// Stopping Spark between its delete and its move would lose the partition, so a mere copy runs to its end.
	uninterrupted := context.WithoutCancel(ctx)
	if w.isStaged {
		ctx = uninterrupted
	}
	rows := f.guard(w).addTo(w.query, f.table)
	if err := f.session.Exec(ctx, overwrite.Statement(rows)); err != nil {
		return err
	}
	for _, partition := range f.stalePartitions(w) {
		if err := f.session.Exec(uninterrupted, f.clearStatement(partition, w)); err != nil {
			return err
		}
	}
	return nil
}

func applySettings(ctx context.Context, session Session, settings []replace.Setting) error {
	values := map[string]string{}
	for _, setting := range settings {
		values[setting.Key] = setting.Value
	}
	return session.Set(ctx, values)
}

// guard compares the slices' files with those of the base. With no transaction, it misses a file that comes while the write runs.
func (f *filesFormat) guard(w write) fileGuard {
	negatedBase := new(big.Int)
	for _, count := range f.baseOf(w.slices) {
		for _, partition := range count.Groups {
			if hashes, isNumber := new(big.Int).SetString(partition.Measures.Text(0), 10); isNumber {
				negatedBase.Sub(negatedBase, hashes)
			}
		}
	}
	present := fmt.Sprintf("SELECT %s FROM %s WHERE %s", fileHash(sparkFileName), f.table.SQL, f.reader.Slicer().Predicate(w.slices...))
	return newFileGuard(present, fmt.Sprintf("SELECT CAST('%s' AS DECIMAL(38))", negatedBase))
}

// stalePartitions gives the PARTITION clauses of those that get no new rows, which a dynamic overwrite leaves as they were.
// The counts see only the scope, so no other partition is among them.
func (f *filesFormat) stalePartitions(w write) []string {
	var stale []string
	for i, old := range f.baseOf(w.slices) {
		replaced := f.partitionsIn(w.newRows[i])
		for _, partition := range f.partitionsIn(old) {
			if _, isReplaced := slices.BinarySearch(replaced, partition); !isReplaced {
				stale = append(stale, partition)
			}
		}
	}
	return stale
}

// partitionsIn gives the sorted PARTITION clauses of a count's groups.
func (f *filesFormat) partitionsIn(count sqlengine.Count) []string {
	var clauses []string
	for _, group := range count.Groups {
		var pairs []string
		for i, column := range f.table.PartitionColumns() {
			value := "NULL"
			if group.Values[i] != nil {
				value = sparksql.Literal(group.Values.Text(i))
			}
			pairs = append(pairs, token.Spark.QuoteName(column)+" = "+value)
		}
		clauses = append(clauses, "PARTITION ("+strings.Join(pairs, ", ")+")")
	}
	slices.Sort(clauses)
	return clauses
}

// clearStatement removes a partition's rows. Dropping a partition of an external table would leave its files to be found again.
func (f *filesFormat) clearStatement(partition string, w write) string {
	if f.table.Details["Type"] == "MANAGED" && !mayMatchOtherPartitions(partition) {
		return "ALTER TABLE " + f.table.SQL + " DROP IF EXISTS " + partition
	}
	columns := token.Spark.QuoteNames(sparksql.Names(f.table.DataColumns()))
	return replace.EmptyPartition(f.table.SQL, partition, "SELECT "+columns+" FROM ("+w.query+") WHERE false")
}

// readBack counts the rows again, since there is no history to ask. Some cloud committers append when they are told to overwrite.
func (f *filesFormat) readBack(ctx context.Context, w write) (engine.Receipt, error) {
	if err := f.table.Refresh(ctx, f.session); err != nil {
		return engine.Receipt{}, err
	}
	after, err := f.reader.CountRows(ctx, f.table.SQL, w.slices)
	if err != nil {
		return engine.Receipt{}, err
	}
	receipt := sparksql.UnknownChange.Receipt(w.rowsBefore, after)
	receipt.OldRows = "This table keeps no history, so only a backup has the old rows. " +
		"Look for another writer, a query that is not repeatable, or an output committer without dynamic overwrite."
	return receipt, nil
}

func (f *filesFormat) hasLanded(ctx context.Context, w write) (bool, error) {
	return false, confirmNotLanded(f.changedSlices(ctx, w.slices))
}
