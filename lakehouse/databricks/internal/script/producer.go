package script

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Producer spells where a task's new rows come from.
type Producer interface {
	// HasChecks reports whether the job has checks for these rows.
	HasChecks() bool

	// rows gives a query for a batch. If the table's columns are known, it has them in order, under numbered names.
	rows(ctx context.Context, batch []engine.Task) (string, error)
	// guards lists those that only such rows need.
	guards(step Step) []guard
	// place says where a mistake in the rows' SQL is.
	place(err error) error
}

// ProducerFor gives the producer of a request that has been fitted to its table.
func ProducerFor(request engine.Request, reader *sparksql.TableReader) Producer {
	return engine.Produce[Producer](request.Producer, producers{request: request, reader: reader})
}

type producers struct {
	request engine.Request
	reader  *sparksql.TableReader
}

func (p producers) Computing(compute engine.Compute) Producer {
	query := fittedQuery{
		jobQuery:   jobQuery{Compute: compute, path: p.request.Job.Path},
		reader:     p.reader,
		firstSlice: p.reader.Slicer().Key.Align(p.request.Slices[:1])[0],
		refitted:   map[string]string{},
	}
	if job.IsFill(p.request.Job) {
		return filledRows{query}
	}
	return query
}

func (p producers) Unshelving(unshelve engine.Unshelve) Producer {
	return shelvedRows{shelf: unshelve.Shelf, reader: p.reader}
}

func (p producers) Restoring(engine.Restore) Producer { return OldRows(p.reader) }

// jobQuery is what the producers share that run the job's query.
type jobQuery struct {
	engine.Compute
	path string
}

func (q jobQuery) HasChecks() bool { return q.Checks.Any() }

func (q jobQuery) place(err error) error { return sparksql.InFile(err, q.path, q.Query.Line()) }

// fittedQuery runs the job's query for a table whose columns have been read.
type fittedQuery struct {
	jobQuery
	reader     *sparksql.TableReader
	firstSlice sqlgen.Slice      // for which the plan analysed the query
	refitted   map[string]string // the queries of batches that were analysed by themselves, by the batch's name
}

func (q fittedQuery) rows(ctx context.Context, tasks []engine.Task) (string, error) {
	if err := q.refuseStaleReads(ctx, engine.SlicesOf(tasks)); err != nil {
		return "", err
	}
	fitted, err := q.fit(ctx, engine.SlicesOf(tasks))
	if err != nil {
		return "", err
	}
	return q.reader.Table.WithExactValues(fitted), nil
}

// refuseStaleReads is for a job of a staged pipeline, whose batch may reach other tables than the first slice was found to.
func (q fittedQuery) refuseStaleReads(ctx context.Context, batch []sqlgen.Slice) error {
	if len(q.Shelves) == 0 {
		return nil
	}
	mayDiffer := q.choosesSources(batch)
	for _, check := range q.Checks.Written {
		mayDiffer = mayDiffer || q.choosesSourcesIn(check.Offenders, batch[:1])
	}
	if !mayDiffer {
		return nil
	}
	return q.reader.RefuseStaleBatch(ctx, batch)
}

// fit analyses the query again for a batch that may read other sources than the first slice does.
// Their columns may differ, and a task would then drop or round values without a word.
func (q fittedQuery) fit(ctx context.Context, batch []sqlgen.Slice) (string, error) {
	name := LabelOf(batch)
	if fitted, isKnown := q.refitted[name]; isKnown {
		return fitted, nil
	}
	if !q.choosesSources(batch) {
		return q.reader.FittedAsPlanned(q.Query, batch), nil
	}
	fitted, err := q.reader.Refitted(ctx, q.Query, batch)
	misfit, isMisfit := errors.AsType[*sqlgen.InputError](err)
	switch {
	case sparksql.IsException(err): // its source may be there by the time that its task runs
		fitted = q.reader.FittedAsPlanned(q.Query, batch)
	case isMisfit:
		misfit.Cause = "for " + name + " " + misfit.Cause
		return "", misfit
	case err != nil:
		return "", err
	}
	q.refitted[name] = fitted
	return fitted, nil
}

// choosesSources reports whether the query may pick its tables or files by the slice.
func (q fittedQuery) choosesSources(batch []sqlgen.Slice) bool {
	return q.choosesSourcesIn(q.Query, batch)
}

// choosesSourcesIn is choosesSources for the job's query, or for one of its checks.
func (q fittedQuery) choosesSourcesIn(query *sqlgen.Query, batch []sqlgen.Slice) bool {
	names := sparksql.NamesIn(query.Bind(batch...))
	for _, name := range names {
		name = strings.ToLower(name)
		if name == "identifier" || strings.HasPrefix(name, "read_") {
			return true
		}
	}
	return !slices.EqualFunc(names, sparksql.NamesIn(query.Bind(q.firstSlice)), strings.EqualFold)
}

func (q fittedQuery) guards(step Step) []guard {
	table := q.reader.Table
	var guards []guard
	for _, batch := range step.batches {
		if query := q.Query.Bind(batch.slices...); hasStar(query) {
			guards = append(guards, spareColumnGuard(table, q.reader.AsPublished(query)))
		}
	}
	return append(guards, zoneGuards(step)...)
}

// zoneGuards look for what the plan cannot, because only a task is sure to run in the job's time zone.
func zoneGuards(step Step) []guard {
	version := step.plan.ComparedVersion
	isMisfiled := step.plan.Table.IsFiledInAnotherZone(version)
	if version == "" || isMisfiled == "" {
		return nil
	}
	const cause = "the generated partitions of the table were computed in another time zone than that of the job, " +
		"so its readers would miss the new rows. Set timezone to the one in which the table is written"
	return []guard{refusesIf(isMisfiled, cause)}
}

// UnfittedQuery runs the job's query for a table that cannot be read. Its columns are those that the job lists, if any.
func UnfittedQuery(job *sqlgen.Job, compute engine.Compute, table *sparksql.Table) Producer {
	return unfittedQuery{jobQuery: jobQuery{Compute: compute, path: job.Path}, table: table}
}

type unfittedQuery struct {
	jobQuery
	table *sparksql.Table
}

func (q unfittedQuery) rows(_ context.Context, tasks []engine.Task) (string, error) {
	query := q.Query.Bind(engine.SlicesOf(tasks)...)
	if len(q.table.Columns) == 0 {
		return sparksql.Subquery(query), nil
	}
	return q.table.WithNumberedNames(query), nil
}

func (q unfittedQuery) guards(Step) []guard {
	if len(q.table.Columns) == 0 {
		return nil
	}
	return []guard{columnOrderGuard(q.table)}
}

// OldRows takes the rows from earlier versions of the table. The reader is nil for a table that cannot be read.
func OldRows(reader *sparksql.TableReader) Producer { return oldRows{reader: reader} }

type oldRows struct{ reader *sparksql.TableReader }

func (o oldRows) rows(ctx context.Context, tasks []engine.Task) (string, error) {
	if o.reader == nil {
		return "", errors.New("the table's old rows cannot be read without a warehouse_id")
	}
	stored, err := o.reader.Stored(ctx, tasks[0].Restore, engine.SlicesOf(tasks))
	if err != nil {
		return "", err
	}
	return o.reader.Table.WithNumberedNames(stored.Query), nil
}

func (oldRows) HasChecks() bool { return false }

func (oldRows) guards(Step) []guard { return nil }

func (oldRows) place(err error) error { return err }
