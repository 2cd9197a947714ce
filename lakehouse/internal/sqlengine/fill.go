package sqlengine

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/fill"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Filler is the part of a format that a fill needs. FitFill takes the place of FitQuery, and AssessFill follows AssessQuery.
type Filler interface {
	// FitFill matches the query's columns with [fill.Match], and notes those that the table is to gain.
	FitFill(ctx context.Context, compute engine.Compute) (job.Fill, error)
	// AssessFill refuses a table whose rows cannot be written back as they are.
	AssessFill(ctx context.Context, description *engine.Description) error
	// Values gives a query's rows for a batch: the key's columns and the filled ones, cast without loss to the table's types.
	Values(ctx context.Context, query *sqlgen.Query, batch []sqlgen.Slice) (string, error)
	// Filled makes a query of the joined rows ready to be staged.
	Filled(joined string) Rows
	// StageValues stores the rows of a query of Values, and gives a query for them. They can be read until release is called.
	StageValues(ctx context.Context, values string) (staged string, release func(), err error)
}

// filling gets the rows from the table, and some of their values from the job's query.
type filling struct {
	computing
	filler  Filler
	session Session

	matched job.Fill
	joiner  fill.Joiner
	// planned is the version in which the slices were counted. A commit fails if another writer has changed them since.
	planned engine.Version
}

func (f *filling) Fit(ctx context.Context) (err error) {
	// A missing table is let through, since the format's own error would advise to create it.
	const mayCreate = true
	if err := f.format.Inspect(ctx, mayCreate); err != nil {
		return err
	}
	f.matched, err = f.filler.FitFill(ctx, f.Compute)
	return err
}

func (f *filling) Assess(ctx context.Context, description *engine.Description) error {
	if err := f.computing.Assess(ctx, description); err != nil {
		return err
	}
	slicer := f.format.Slicer()
	f.joiner = fill.NewJoiner(f.matched, slicer.Dialect, slicer.Key, fill.NamesOf(description.Columns))
	f.planned = description.Version
	fill.Describe(description, f.Query)
	return f.filler.AssessFill(ctx, description)
}

// Rows runs the query where it stands. It is for rows that are only looked at.
func (f *filling) Rows(ctx context.Context, batch []engine.Task) (Rows, error) {
	slices := engine.SlicesOf(batch)
	values, err := f.filler.Values(ctx, f.Query, slices)
	if err != nil {
		return Rows{}, err
	}
	old, err := f.format.Stored(ctx, f.planned, slices)
	if err != nil {
		return Rows{}, err
	}
	return f.filler.Filled(f.joiner.Rows(f.joiner.Sides(slices, old.Query, values))), nil
}

// rowsToStage stores the query's values before it checks their keys, so the values that are checked are those that are joined.
// The rows can be read until release is called, which is never nil.
func (f *filling) rowsToStage(ctx context.Context, batch []engine.Task) (rows Rows, release func(), err error) {
	slices := engine.SlicesOf(batch)
	values, err := f.filler.Values(ctx, f.Query, slices)
	if err != nil {
		return Rows{}, func() {}, err
	}
	staged, release, err := f.filler.StageValues(ctx, values)
	if err != nil {
		return Rows{}, func() {}, err
	}
	old, err := f.format.Stored(ctx, f.planned, slices)
	if err != nil {
		return Rows{}, release, err
	}

	sides := f.joiner.Sides(slices, old.Query, staged)
	whole := func() (string, error) { return f.joiner.Whole(f.format.Name(), slices), nil }
	unfilled, err := f.joiner.Check(ctx, f.session, slices, sides, whole)
	rows = f.filler.Filled(f.joiner.Rows(sides))
	rows.Unfilled = unfilled
	return rows, release, err
}

// rowsToStage gives a batch's new rows, which can be read until release is called.
func (t *table[H]) rowsToStage(ctx context.Context, batch []engine.Task) (rows Rows, release func(), err error) {
	if f, isFill := t.producer.(*filling); isFill {
		return f.rowsToStage(ctx, batch)
	}
	rows, err = t.producer.Rows(ctx, batch)
	return rows, func() {}, err
}
