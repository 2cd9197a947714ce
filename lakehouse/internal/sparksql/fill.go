package sparksql

import (
	"context"
	"errors"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/fill"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

var _ sqlengine.Filler = (*TableReader)(nil)

// FitFill matches the columns that a fill's query returns for the first slice with the table's.
func (r *TableReader) FitFill(ctx context.Context, compute engine.Compute) (job.Fill, error) {
	j := r.request.Job
	if !r.Exists {
		return job.Fill{}, fill.MissingTable(j)
	}
	// This comes first, since the query gets a :value in its column's type, which the key tells.
	if err := r.fitKey(); err != nil {
		return job.Fill{}, err
	}
	returned, err := r.session.Columns(ctx, r.firstSliceOf(compute.Query))
	if err != nil {
		return job.Fill{}, r.inJob(err, compute.Query)
	}
	r.Fill, err = fill.Match(j, Names(returned), Names(r.Table.Columns), compute.AddColumns)
	if err != nil {
		return job.Fill{}, err
	}

	// The joined rows have the table's columns, and then the query's new ones.
	if err := r.Table.planNewColumns(slices.Concat(r.Table.Columns, returned)); err != nil {
		return job.Fill{}, r.inJob(err, compute.Query)
	}
	r.fitting.values, err = r.fitValues(returned)
	return r.Fill, r.inJob(err, compute.Query)
}

// fitValues gives an expression for each of a fill's given columns.
func (r *TableReader) fitValues(returned []Field) ([]string, error) {
	var wanted []Field
	for _, name := range r.Fill.Given() {
		column, _ := findField(r.Table.Columns, name)
		wanted = append(wanted, column)
	}
	return fitFields("", "", returned, wanted)
}

// AssessFill refuses a table whose rows cannot be read whole, or cannot be written back with the values that they have.
func (r *TableReader) AssessFill(_ context.Context, description *engine.Description) error {
	const wholeRows = "Use a job that gives whole rows, or the MERGE that lakefill gen writes for this one."
	if r.Table.Policies.Any() {
		description.Refuse("the table has a row filter or a column mask, so a fill cannot read the rows that it writes back", wholeRows)
	}
	for _, column := range r.Table.Columns {
		defined := r.Table.definitions[column.Name]
		followsFill := slices.ContainsFunc(NamesIn(defined.Generated), r.Fill.Sets)
		switch {
		case defined.RejectsValues:
			description.Refuse(column.Name+" is GENERATED ALWAYS AS IDENTITY, so the rows of a fill would be numbered anew", wholeRows)
		case followsFill && !r.Fill.Sets(column.Name):
			description.Refuse("the table generates "+column.Name+" from a filled column, so it cannot stay as it is",
				"List it under fill too, and select its new value.")
		}
	}
	return nil
}

// Values fits the columns that the query returns for this very batch, which may not be those of the first slice.
func (r *TableReader) Values(ctx context.Context, query *sqlgen.Query, batch []sqlgen.Slice) (string, error) {
	bound := r.bind(query, batch)
	returned, err := r.session.Columns(ctx, Subquery(bound))
	if err != nil {
		return "", err
	}
	if err := fill.CheckReturned(r.request.Job, Names(returned)); err != nil {
		return "", err
	}
	values, err := r.fitValues(returned)
	if misfit, isMisfit := errors.AsType[*sqlgen.InputError](err); isMisfit {
		return "", r.unlikeFirstSlice(misfit.Cause, query)
	}
	return r.WithGivenNames("(" + selectNumbered(values, bound) + ")"), err
}

// ValuesAsPlanned is Values with no question to Spark. It takes it that the query returns the columns that it did for the plan.
func (r *TableReader) ValuesAsPlanned(query *sqlgen.Query, batch []sqlgen.Slice) string {
	return r.WithGivenNames("(" + selectNumbered(r.fitting.values, r.bind(query, batch)) + ")")
}

// WithGivenNames is a query that gives the names of a fill's columns to the numbered ones of a relation.
func (r *TableReader) WithGivenNames(relation string) string {
	return "SELECT * FROM " + relation + " AS lakefill_named(" + quoteNames(r.Fill.Given()) + ")"
}

// WithNumberedValues takes a query of Values, and numbers its columns, which keeps odd names out of a staging table.
func (r *TableReader) WithNumberedValues(values string) string {
	var columns []string
	for _, name := range r.Fill.Given() {
		columns = append(columns, quoteName(name))
	}
	return selectNumbered(columns, values)
}

// Filled has nothing to add: the joined rows have the table's types.
func (*TableReader) Filled(joined string) sqlengine.Rows { return sqlengine.Rows{Query: joined} }

// StageValues leaves them a query, since a reader stores nothing. A writer that stages has its own.
func (*TableReader) StageValues(_ context.Context, values string) (staged string, release func(), err error) {
	return values, func() {}, nil
}

// NewColumns lists the columns that the run adds.
func (t *Table) NewColumns() []Field { return t.added }

// presentRowHash is [Table.RowHash] with the run's new columns too, once the table has them and so another writer may set them.
func (t *Table) presentRowHash() string {
	if t.LacksColumns() {
		return t.RowHash()
	}
	return t.HashOf(Names(t.Columns))
}

// HashOf hashes a row of some of the table's columns.
func (t *Table) HashOf(names []string) string { return rowHash(t.ListToHash(names)) }
