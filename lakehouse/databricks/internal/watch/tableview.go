package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// tableView asks a warehouse about an attempt's slices. It opens the table when that is first needed.
type tableView struct {
	warehouse sparksql.Session // nil if the connection has none
	attempt   *store.Attempt

	// These are set by parseJob.
	job    *sqlgen.Job
	all    []sqlgen.Slice
	slices map[string]sqlgen.Slice // by name

	// These are set by open.
	reader  *sparksql.TableReader
	rows    engine.Reader
	columns []rowcheck.Column
}

// parseJob cuts the attempt's slices again.
func (v *tableView) parseJob() error {
	if v.job != nil {
		return nil
	}
	sliced, err := v.slicedJob()
	if err != nil {
		return errDamagedJob
	}
	var names []string
	for _, slice := range v.attempt.Slices {
		names = append(names, slice.Name)
	}
	selection := job.Selection{Dates: names}
	if sliced.Grain == sqlgen.Value {
		selection = job.Selection{Values: names}
	}
	v.all, err = job.Select(sliced, selection)
	if err != nil {
		return errDamagedJob
	}
	v.job = sliced
	v.slices = map[string]sqlgen.Slice{}
	v.learnSlices(v.all)
	return nil
}

var errDamagedJob = errors.New("the run's copy of its job is damaged")

// slicedJob goes by the attempt's slicing, since its job file lacks the scope that options gave. Early releases stored none.
func (v *tableView) slicedJob() (*sqlgen.Job, error) {
	if v.attempt.Slicing == nil {
		return v.jobFile()
	}
	return job.WithoutQuery(v.attempt.Table, *v.attempt.Slicing)
}

// jobFile parses the attempt's copy of it.
func (v *tableView) jobFile() (*sqlgen.Job, error) {
	options := sqlgen.JobOptions{
		Table:     sqlgen.TableName(v.attempt.Table).Quoted(token.Spark),
		Partition: strings.Join(v.attempt.Partition, ","),
	}
	return sqlgen.ParseJob(v.attempt.Job, []byte(v.attempt.Source), options)
}

// picksByValues reports whether the attempt's predicates hold values of the user's, and not only dates.
func (v *tableView) picksByValues() bool {
	return v.job.Grain == sqlgen.Value || len(job.ScopeOf(v.job)) > 0
}

func (v *tableView) learnSlices(some []sqlgen.Slice) {
	for _, slice := range some {
		v.slices[slice.String()] = slice
	}
}

func (v *tableView) open(ctx context.Context) error {
	if v.reader != nil {
		return nil
	}
	if v.warehouse == nil {
		return errors.New("this connection has no warehouse_id")
	}
	if err := v.parseJob(); err != nil {
		return err
	}
	// Only rows that the table has held are read, as for an undo.
	request := engine.Request{Job: v.job, Producer: engine.Restore{}, Slices: v.all}
	reader := sparksql.NewDatabricksReader(v.warehouse, request, v.attempt.Location, nil)
	rows, description, err := sqlengine.OpenToRead(ctx, request, v.warehouse, reader)
	if err != nil {
		return err
	}
	v.reader = reader
	v.rows = rows
	v.columns = description.Columns
	v.learnSlices(description.Slices)
	return nil
}

// slicesOf opens the table, and gives the slice of each record.
func (v *tableView) slicesOf(ctx context.Context, records []*engine.SliceRecord) ([]sqlgen.Slice, error) {
	if err := v.open(ctx); err != nil {
		return nil, err
	}
	some := make([]sqlgen.Slice, len(records))
	for i, record := range records {
		slice, isKnown := v.slices[record.Name]
		if !isKnown {
			return nil, fmt.Errorf("the run's job has no slice %s", record.Name)
		}
		some[i] = slice
	}
	return some, nil
}

// countWritten fills in the rows that each write's slices hold: in its version or, where the table has none, now.
// One statement reads several versions, because each statement on a warehouse costs requests and a wait.
func (v *tableView) countWritten(ctx context.Context, writes []*write) error {
	const versionsPerStatement = 16
	for some := range slices.Chunk(writes, versionsPerStatement) {
		queries := make([]string, len(some))
		for i, w := range some {
			queries[i] = v.countQuery(i, w)
		}
		rows, err := v.warehouse.Rows(ctx, strings.Join(queries, "\nUNION ALL "))
		if err != nil {
			return err
		}
		for _, w := range some {
			w.holds = make([]int64, len(w.slices))
		}
		for _, row := range rows {
			w := some[sparksql.IntegerOf(row.Text(0))]
			slice := sparksql.IntegerOf(row.Text(1))
			w.holds[slice] = sparksql.IntegerOf(row.Text(2))
		}
	}
	return nil
}

// countQuery gives a row for each of a write's slices that has rows: this label, the slice's position, and its count.
func (v *tableView) countQuery(label int, w *write) string {
	table, slicer := v.reader.Table, v.reader.Slicer()
	relation := table.SQL
	if w.commit.Version != "" {
		relation = table.AsOf(w.commit.Version)
	}
	return fmt.Sprintf("SELECT %d, slice, count(*) FROM (SELECT %s AS slice FROM %s WHERE %s) GROUP BY slice",
		label, slicer.Index(w.slices...), relation, slicer.Predicate(w.slices...))
}

func (v *tableView) checksums(ctx context.Context, some []sqlgen.Slice) ([]string, error) {
	return engine.Checksums(ctx, v.rows, v.columns, some)
}

// unchangedSlices marks, by name, those that are known to hold the rows that they held before the attempt.
func (v *tableView) unchangedSlices(ctx context.Context, records []*engine.SliceRecord) map[string]bool {
	base := engine.Version(v.attempt.BaseVersion)
	if base == engine.Now {
		return nil
	}
	some, err := v.slicesOf(ctx, records)
	if err != nil {
		return nil
	}
	SortSlices(some)
	changed, err := v.reader.ChangedBetween(ctx, base, engine.Now, some)
	if err != nil {
		return nil
	}
	isUnchanged := map[string]bool{}
	for i, slice := range some {
		isUnchanged[slice.String()] = !changed[i]
	}
	return isUnchanged
}

// SortSlices puts the oldest first.
func SortSlices(some []sqlgen.Slice) {
	slices.SortFunc(some, func(a, b sqlgen.Slice) int { return a.Start.Compare(b.Start) })
}
