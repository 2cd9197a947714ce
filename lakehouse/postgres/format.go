package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// format is one table, open for one backfill. sqlengine calls its methods, in the order in which they stand here.
type format struct {
	driver  *driver
	request engine.Request
	pool    *pool // in the job's zone

	// The plan.
	table              *table
	fitted             fitting         // of the job's query
	planned            contentsBySlice // what the slices held
	strategy           strategy
	hasUnloggedRecords bool
	upstreams          []upstream // for which a pipeline's earlier jobs have staged rows

	// The run. It begins again after a canary, and must then give no staging table's name a second time.
	names     stagingNames
	stager    *stager
	publisher *publisher
}

var _ sqlengine.Format[stagingTable] = (*format)(nil)

func (f *format) Inspect(ctx context.Context, mayCreate bool) error {
	err := f.pool.reading(ctx, func(s *session) (err error) {
		f.table, err = inspectTable(ctx, s, f.request.Job)
		if err != nil || !f.table.exists() || !f.table.isCutByValue() {
			return err
		}
		// The query's :value is a literal of the column's type, so that must be known before the query is described.
		return f.fitSelection(ctx, s)
	})
	if err != nil || f.table.exists() || mayCreate {
		return err
	}
	return f.request.Job.KeyError("table", "there is no table "+f.table.sql,
		"Check its name, or pass "+option.Create+" to make it from the query's columns.")
}

func (f *format) FitQuery(ctx context.Context, compute engine.Compute) error {
	if err := f.readShelves(ctx, compute); err != nil {
		return err
	}
	return f.pool.reading(ctx, func(s *session) error {
		returned, err := f.jobQuery(compute).columns(ctx, s)
		if err != nil {
			return err
		}
		switch {
		case !f.table.exists():
			f.table.columns = returned
		case compute.AddColumns:
			f.table.planNewColumns(returned)
		}
		f.fitted, err = f.table.fit(ctx, s, compute.Query, returned)
		if err != nil {
			return err
		}
		return f.fitSelection(ctx, s)
	})
}

func (f *format) fitSelection(ctx context.Context, s *session) error {
	if err := f.table.fitSelection(ctx, s, f.request.Slices); err != nil {
		return err
	}
	f.request.Slices = f.table.slicer.Key.Align(f.request.Slices)
	return nil
}

func (f *format) jobQuery(compute engine.Compute) jobQuery {
	return jobQuery{path: f.request.Job.Path, query: compute.Query, slice: f.request.Slices[0], overlay: f.pool.overlay}
}

func (f *format) FitOldRows(ctx context.Context) error {
	return f.pool.reading(ctx, func(s *session) error { return f.fitSelection(ctx, s) })
}

func (f *format) Describe(ctx context.Context) (engine.Description, error) {
	description := engine.Description{
		Slices:  f.request.Slices,
		Scope:   job.ScopeOfKey(f.table.slicer.Key),
		Exists:  f.table.exists(),
		Columns: f.table.columns,
		Undo:    engine.Undo{How: "tables " + keptPrefix + "*"},
		Streaming: "a logical replication reader gets each replaced row as a delete and an insert, " +
			"and must keep up with that or be restarted from a snapshot",
	}
	description.WholeTable = f.wholeTable
	// Each part has a transaction of its own, so that its locks end with it.
	err := f.pool.reading(ctx, func(s *session) error { return f.describeRows(ctx, s, &description) })
	if err != nil {
		return engine.Description{}, err
	}
	err = f.pool.reading(ctx, func(s *session) error { return f.describeWrite(ctx, s, &description) })
	if err != nil {
		return engine.Description{}, err
	}
	return description, nil
}

// wholeTable takes the transaction that wrote a row for its origin. A view has none.
func (f *format) wholeTable(context.Context) (string, error) {
	origin := "xmin"
	if f.table.kind == viewKind {
		origin = "NULL"
	}
	return "SELECT *, CAST(" + origin + " AS text) AS " + engine.OriginColumn + " FROM " + f.table.sql, nil
}

// describeRows counts the slices' rows, and notes their checksums. Each commit compares the rows that it removes with those.
func (f *format) describeRows(ctx context.Context, s *session, description *engine.Description) error {
	description.RowsBefore = make([]int64, len(description.Slices))
	if !f.table.exists() {
		return nil
	}
	stored := "(" + f.table.allRows() + ") AS lakefill_stored"
	planned, err := f.table.measure(ctx, s, stored, description.Slices, measures{bytes: true})
	if err != nil {
		return err
	}
	f.planned = planned
	for i, slice := range description.Slices {
		description.RowsBefore[i] = planned.of(slice).rows
	}
	return nil
}

// describeWrite says how the table would be written, and what stands in the way.
func (f *format) describeWrite(ctx context.Context, s *session, description *engine.Description) error {
	if f.table.exists() {
		if err := f.table.describeLayout(ctx, s, description); err != nil {
			return err
		}
	}
	asked := f.request.Strategy
	if asked == "" {
		asked = f.driver.strategy
	}
	chosen, err := chooseStrategy(ctx, s, f.table, description.Slices, asked)
	if err != nil {
		return err
	}
	f.strategy = chosen.strategy
	chosen.describe(description, f.request.Atomic)
	return f.describeReplication(ctx, s, description)
}

// describeReplication refuses what would stop a subscriber, and says what it costs to stay out of the publications.
func (f *format) describeReplication(ctx context.Context, s *session, description *engine.Description) error {
	assess := f.table.assessReplicaIdentity
	if !f.table.exists() {
		assess = f.table.assessCreation
	}
	if err := assess(ctx, s, description); err != nil {
		return err
	}
	withdrawal, err := f.driver.own.withdrawal(ctx, s)
	if err != nil {
		return err
	}
	if len(withdrawal.others) > 0 {
		description.Refuse(withdrawal.refusal())
	}

	f.hasUnloggedRecords, err = f.driver.own.isUnlogged(ctx, s)
	if err != nil {
		return err
	}
	if f.hasUnloggedRecords {
		description.Undo.How += ", unless the server crashes or fails over"
		description.Warn("unlogged-undo", "lakefill's own tables are unlogged here, so that no publication takes them in. "+
			"A crash or a failover of the server empties them, and the run can then not be undone.")
	}
	return nil
}

func (f *format) AssessQuery(ctx context.Context, compute engine.Compute, description *engine.Description) error {
	if len(f.fitted.leftOut) > 0 {
		description.Strategy += ". The query leaves " + strings.Join(f.fitted.leftOut, ", ") + " to the table's defaults"
	}
	if err := f.assessOverlay(ctx, compute, description); err != nil {
		return err
	}
	err := f.pool.reading(ctx, func(s *session) error { return f.assessShelving(ctx, s, compute, description) })
	if err != nil || !f.table.exists() {
		return err
	}
	return f.pool.reading(ctx, func(s *session) (err error) {
		// This comes first, since it goes by the transaction's locks.
		description.ReadsItself, err = f.jobQuery(compute).reads(ctx, s, f.table.relation)
		if err != nil {
			return err
		}
		if err := f.table.warnOfHeirs(ctx, s, description); err != nil {
			return err
		}
		return f.table.assessNewColumns(ctx, s, description)
	})
}

// AssessOldRows adds nothing: whether a commit's old rows still fit the table shows when they are read.
func (*format) AssessOldRows(context.Context, *engine.Description) error { return nil }

func (*format) Dialect() rowcheck.Dialect { return dialect }

func (f *format) Slicer() replace.Slicer { return f.table.slicer }

func (f *format) Name() string { return f.table.sql }

func (f *format) Computed(_ context.Context, query *sqlgen.Query, batch []sqlgen.Slice) (sqlengine.Rows, error) {
	drawn, err := f.drawnAtPublishing(batch[0])
	return sqlengine.Rows{Query: f.table.fittedQuery(f.fitted, query, batch), LeftOut: slices.Concat(f.fitted.leftOut, drawn)}, err
}

func (f *format) Stored(ctx context.Context, version engine.Version, batch []sqlgen.Slice) (sqlengine.Rows, error) {
	switch {
	case !f.table.exists() || version == engine.NoRows:
		return sqlengine.Rows{Query: f.table.noRows()}, nil
	case version == engine.Now:
		return sqlengine.Rows{Query: f.table.rowsIn(batch...)}, nil
	}
	var rows sqlengine.Rows
	err := f.pool.reading(ctx, func(s *session) (err error) {
		rows, err = past{session: s, table: f.table, own: f.driver.own}.rowsAt(ctx, version, batch)
		return err
	})
	return rows, classify(err)
}

// ColumnsGainedSince gives none: a resume compares checksums here, and not versions.
func (*format) ColumnsGainedSince(context.Context, engine.Version) ([]string, error) { return nil, nil }

func (f *format) StoredBytes(_ context.Context, some []sqlgen.Slice) []int64 {
	sizes := make([]int64, len(some))
	for i, slice := range some {
		sizes[i] = f.planned.of(slice).bytes
	}
	return sizes
}

func (f *format) BytesRead(ctx context.Context, query *sqlgen.Query, batch []sqlgen.Slice) (int64, string) {
	return estimateBytesRead(ctx, f.pool, f.table.fittedQuery(f.fitted, query, batch)), "the planner's scans for"
}

func (f *format) Begin(ctx context.Context, work *engine.Work) (end func(), err error) {
	held, isHeld := f.driver.leases.find(work.Lease.Token())
	if !isHeld {
		return nil, engine.ErrLeaseLost
	}
	err = held.with(func(s *session) error {
		// Commits go through the lease's session, which must spell values as the pool's do.
		s.zone = f.request.Job.Timezone
		if err := s.pinSettings(ctx, forSession); err != nil {
			return err
		}
		return s.inTurn(ctx, f.table.relation, func() error { return f.createIfMissing(ctx, s) })
	})
	if err != nil {
		return nil, err
	}
	// A crashed run's tables are never used, so one that cannot be dropped now is only left to clean.
	_ = f.pool.with(ctx, func(s *session) error { return dropAbandonedStaging(ctx, s) })

	f.names.token = held.token
	f.stager = &stager{table: f.table, strategy: f.strategy, schema: f.driver.own.name, names: &f.names}
	if work.Shelving != nil {
		f.stager.strategy = stagingOnly{f.strategy}
	}
	if len(work.Batches) > 0 {
		f.table.unchanged = f.shelvedPlace(work.Batches[0][0].Slice).Unchanged
	}
	f.publisher = &publisher{
		table:              f.table,
		strategy:           f.strategy,
		own:                f.driver.own,
		work:               *work,
		lease:              held,
		pool:               f.pool,
		names:              &f.names,
		planned:            f.planned,
		hasUnloggedRecords: f.hasUnloggedRecords,
	}
	return func() {}, nil
}

// createIfMissing makes the table in the shape that the strategy needs, unless it exists by now.
func (f *format) createIfMissing(ctx context.Context, s *session) error {
	found, err := resolve(ctx, s, f.request.Job.Table)
	if err != nil {
		return err
	}
	if found.exists() {
		f.table.relation = found
		return nil
	}
	kind, statements := f.strategy.creation(f.table)
	f.table.kind = kind
	return s.exec(ctx, statements...)
}

func (f *format) Stage(ctx context.Context, rows sqlengine.Rows, batch []sqlgen.Slice) (staging, error) {
	rows.Query = f.pool.overlay.apply(rows.Query)
	var staged staging
	err := f.inStagingSession(ctx, func(s *session) (err error) {
		staged, err = f.stager.stage(ctx, s, rows, batch)
		return err
	})
	return staged, err
}

func (f *format) Count(ctx context.Context, staged staging, batch []sqlgen.Slice) (counts []sqlengine.Count, stray string, err error) {
	err = f.inStagingSession(ctx, func(s *session) (err error) {
		counts, stray, err = f.table.counter(s, measures{}).CountResult(ctx, staged.Relation, batch)
		return err
	})
	if err != nil || stray != "" {
		return nil, stray, err
	}
	return counts, "", staged.Handle.checkHoldsAll(counts)
}

func (f *format) Prepare(ctx context.Context, batch []stagedSlice) error {
	return f.inStagingSession(ctx, func(s *session) error { return f.stager.strategy.prepare(ctx, s, f.stager, batch) })
}

func (f *format) inStagingSession(ctx context.Context, use func(*session) error) error {
	return f.driver.explainDenied(ctx, classify(f.pool.with(ctx, use)))
}

func (f *format) Replace(ctx context.Context, staged []stagedSlice, stamp engine.Stamp) (engine.Receipt, error) {
	receipt, err := f.publisher.publish(ctx, staged, stamp)
	return receipt, f.driver.explainDenied(ctx, classify(err))
}

func (f *format) Close() error {
	defer f.pool.close()
	return f.names.dropAll(f.pool)
}
