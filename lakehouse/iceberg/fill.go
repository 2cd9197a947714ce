package iceberg

import (
	"context"
	"fmt"
	"slices"
	"sync"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/history"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/layout"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/fill"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// filling gets the rows from the table as it was planned, and some of their values from the job's query.
type filling struct {
	*computing
	matched job.Fill
	given   *ice.Schema // the table's columns that the query returns

	unfilled sync.Map // for each staged slice, how many of its rows got no value
}

// mayCreate lets a missing table through to fit, whose error does not advise to create it.
func (*filling) mayCreate() bool { return true }

func (f *filling) fit(ctx context.Context, tbl *table.Table, all []sqlgen.Slice) (layout.Layout, error) {
	j, sources := f.table.job, f.table.sources
	if tbl == nil {
		return layout.Layout{}, fill.MissingTable(j)
	}
	sources.KeepValuesFor(columns.DestinationOf(tbl.Schema().Fields(), dateColumnsOf(j)))
	if _, err := f.shareSources(ctx, all); err != nil {
		return layout.Layout{}, err
	}
	adopted, err := f.adopt(ctx, tbl, all[0])
	if err != nil {
		return layout.Layout{}, err
	}
	shape := adopted.layout

	present := columns.Names(shape.Schema.Fields())
	f.matched, err = fill.Match(j, namesOfResult(adopted.returned), present, f.request.AddColumns)
	if err != nil {
		return layout.Layout{}, err
	}
	shape, err = shape.WithColumnsOf(beside(present, adopted.returned), tbl)
	if err != nil {
		return layout.Layout{}, err
	}
	sources.KeepValuesFor(columns.DestinationOf(shape.Schema.Fields(), dateColumnsOf(j)))

	isUnused := func(field ice.NestedField) bool { return !slices.Contains(f.matched.Given(), field.Name) }
	f.given = ice.NewSchema(0, slices.DeleteFunc(shape.Schema.Fields(), isUnused)...)
	if _, err := columns.Fit(adopted.returned, f.given, nil); err != nil {
		return layout.Layout{}, err
	}
	return shape, f.shareOwnTable(ctx)
}

// shareOwnTable gets ready to look for keys outside the scope, and notes whether the slices need an order.
func (f *filling) shareOwnTable(ctx context.Context) error {
	sources := f.table.sources
	needsOrder := sources.readsOwnTable && job.NeedsOrder(f.request.Query)
	defer func() { sources.readsOwnTable = needsOrder }()
	if f.matched.TellsScope(job.ScopeOf(f.table.job)) {
		return nil
	}
	mention := "SELECT 1 FROM " + f.quotedTable()
	_, err := sources.Share(ctx, mention, mention)
	return err
}

func (f *filling) quotedTable() string { return duck.Name(f.table.job.Table...) }

func namesOfResult(returned []duck.Column) []string {
	names := make([]string, len(returned))
	for i, column := range returned {
		names[i] = column.Name
	}
	return names
}

// beside gives the columns of the joined rows: the table's, by their names alone, and then the query's.
func beside(present []string, returned []duck.Column) []duck.Column {
	var joined []duck.Column
	for _, name := range present {
		joined = append(joined, duck.Column{Name: name})
	}
	return append(joined, returned...)
}

// stage stores the query's values before it checks their keys, so the values that are checked are those that are joined.
func (f *filling) stage(ctx context.Context, batch []engine.Task) ([]datafile.File, error) {
	t, some := f.table, engine.SlicesOf(batch)
	if t.sources.readsOwnTable { // it must see the slices that were published before
		if err := t.sources.Refresh(ctx, f.sql(some...), t.sources.isOwnTable); err != nil {
			return nil, err
		}
	}
	values, err := f.values(ctx, some)
	if err != nil {
		return nil, err
	}
	stored := t.session.ScopedTable(ctx)
	if err := t.session.Exec(ctx, "CREATE TABLE "+stored+" AS "+values); err != nil {
		return nil, err
	}

	sides, err := f.sides(ctx, some, "SELECT * FROM "+stored)
	if err != nil {
		return nil, err
	}
	whole := func() (string, error) { return t.sources.Resolve(ctx, f.joiner().Whole(f.quotedTable(), some)) }
	unfilled, err := f.joiner().Check(ctx, sessionRunner{t.session}, some, sides, whole)
	if err != nil {
		return nil, err
	}
	for i, slice := range some {
		f.unfilled.Store(t.slicer.IndexOf(slice), unfilled[i])
	}
	return t.writer.Write(ctx, t.layout.Schema, f.joiner().Rows(sides), sides.Index)
}

func (f *filling) query(ctx context.Context, batch []sqlgen.Slice) (string, error) {
	values, err := f.values(ctx, batch)
	if err != nil {
		return "", err
	}
	sides, err := f.sides(ctx, batch, values)
	return f.joiner().Rows(sides), err
}

// values gives the query's rows for a batch, cast without loss to the table's types.
func (f *filling) values(ctx context.Context, batch []sqlgen.Slice) (string, error) {
	resolved, err := f.table.sources.Resolve(ctx, f.sql(batch...))
	if err != nil {
		return "", err
	}
	returned, err := f.table.session.Describe(ctx, resolved)
	if err != nil {
		return "", err
	}
	if err := fill.CheckReturned(f.table.job, namesOfResult(returned)); err != nil {
		return "", err
	}
	selectList, err := columns.Fit(returned, f.given, nil)
	return fmt.Sprintf("SELECT %s FROM (%s)", selectList, resolved), err
}

// sides reads the old rows as they were planned. A commit fails if another writer has changed them since.
func (f *filling) sides(ctx context.Context, batch []sqlgen.Slice, values string) (replace.FillSides, error) {
	reader := f.table.reader
	old, err := reader.Stored(ctx, history.Current(reader.planned), batch)
	return f.joiner().Sides(batch, old, values), err
}

func (f *filling) joiner() fill.Joiner {
	t := f.table
	return fill.NewJoiner(f.matched, token.DuckDB, t.slicer.Key, columns.Names(t.layout.Schema.Fields()))
}

// unfilledIn counts the rows of a staged slice that a fill gave no value. It is nil for any other job.
func (t *openTable) unfilledIn(slice sqlgen.Slice) *int64 {
	f, isFill := t.producer.(*filling)
	if !isFill {
		return nil
	}
	count, _ := f.unfilled.Load(t.slicer.IndexOf(slice))
	return new(count.(int64))
}

// sessionRunner runs queries whose sources are resolved already.
type sessionRunner struct{ session *duck.Session }

func (r sessionRunner) Rows(ctx context.Context, query string) ([]rowcheck.Row, error) {
	var rows []rowcheck.Row
	err := r.session.Texts(ctx, query, func(values []*string) { rows = append(rows, values) })
	return rows, err
}
