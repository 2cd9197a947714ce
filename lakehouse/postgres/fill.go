package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/fill"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

var _ sqlengine.Filler = (*format)(nil)

func (f *format) FitFill(ctx context.Context, compute engine.Compute) (matched job.Fill, err error) {
	t := f.table
	if !t.exists() {
		return job.Fill{}, fill.MissingTable(t.job)
	}
	if err := t.refuseGenerated(); err != nil {
		return job.Fill{}, err
	}
	if err := f.readShelves(ctx, compute); err != nil {
		return job.Fill{}, err
	}
	err = f.pool.reading(ctx, func(s *session) error {
		returned, err := f.jobQuery(compute).columns(ctx, s)
		if err != nil {
			return err
		}
		matched, err = fill.Match(t.job, namesOf(returned), namesOf(t.columns), compute.AddColumns)
		if err != nil {
			return err
		}
		f.fitted, err = t.fitValues(ctx, s, returned)
		if err != nil {
			return err
		}
		return f.fitSelection(ctx, s)
	})
	return matched, err
}

// refuseGenerated refuses to fill a generated column, or to match rows by one that lakefill does not stage.
func (t *table) refuseGenerated() error {
	written, _ := job.FillOf(t.job)
	for _, column := range t.attributes {
		switch {
		case !column.generated:
		case written.Sets(column.Name):
			return t.job.KeyError("fill", "the table generates the column "+column.Name, "Fill the columns that it is made from.")
		case hasName(written.Key, column.Name) && !t.selectsBy(column.Name):
			return t.job.KeyError("key", "the table generates the column "+column.Name, "List the columns that it is made from.")
		}
	}
	return nil
}

// fitValues casts each column of a fill's query to the table's of that name. The table is to gain those that it lacks.
func (t *table) fitValues(ctx context.Context, s *session, returned []rowcheck.Column) (fitting, error) {
	var list []string
	for _, source := range returned {
		isNamedAlike := func(column rowcheck.Column) bool { return strings.EqualFold(column.Name, source.Name) }
		if !slices.ContainsFunc(t.columns, isNamedAlike) {
			t.added = append(t.added, source)
			t.columns = append(t.columns, source)
		}
		column := t.columns[slices.IndexFunc(t.columns, isNamedAlike)]
		value, err := exactCast(ctx, s, source, column)
		if err != nil {
			return fitting{}, err
		}
		list = append(list, t.entry(value, column))
		t.given = append(t.given, column)
	}
	return fitting{list: strings.Join(list, ", ")}, nil
}

// AssessFill refuses rows that a write would move out of the tables which inherit from the job's.
func (f *format) AssessFill(ctx context.Context, description *engine.Description) error {
	return f.pool.reading(ctx, func(s *session) error {
		heirs, err := f.table.heirsWithRows(ctx, s, description.Slices)
		if len(heirs) > 0 {
			description.Refuse(heirsObstacle(heirs), "Name each of those as the job's table instead.")
		}
		return err
	})
}

func heirsObstacle(heirs []string) string {
	return "the range has rows in " + strings.Join(heirs, ", ") + ", by inheritance, and a fill would move them out"
}

func (f *format) Values(_ context.Context, query *sqlgen.Query, batch []sqlgen.Slice) (string, error) {
	return "SELECT " + f.fitted.list + " FROM " + asSubquery(query, batch...), nil
}

// Filled gives each filled column its declared type again, whose length or domain the join may have dropped.
func (f *format) Filled(joined string) sqlengine.Rows {
	written, _ := job.FillOf(f.table.job)
	list := f.table.listWithValues(func(column attribute) string {
		if written.Sets(column.Name) {
			return quote(column.Name)
		}
		return ""
	})
	return sqlengine.Rows{Query: "SELECT " + list + " FROM (" + joined + ") AS lakefill_joined"}
}

// StageValues stages them as the rows of a table that has only their columns.
func (f *format) StageValues(ctx context.Context, values string) (staged string, release func(), err error) {
	narrow := *f.table
	narrow.columns = f.table.given
	valueStager := *f.stager
	valueStager.table = &narrow

	var stored stagingTable
	err = f.inStagingSession(ctx, func(s *session) (err error) {
		stored, err = valueStager.stageUnlogged(ctx, s, sqlengine.Rows{Query: f.pool.overlay.apply(values)})
		return err
	})
	release = func() {
		// What this fails to drop, Close drops.
		_ = f.pool.with(ctx, func(s *session) error { return dropTables(ctx, s, []string{stored.sql}) })
	}
	return "SELECT * FROM " + stored.sql, release, err
}

// judgeFilledSlice is for a slice that holds other values than were staged. It says why that must be rolled back,
// or gives "" if the difference is only in the filled columns.
func (t *table) judgeFilledSlice(changed []rowcheck.Column) string {
	others := t.leftAloneByFill(namesOf(changed))
	if len(others) == 0 {
		return ""
	}
	return "a trigger had changed " + strings.Join(others, ", ") + ", which a fill must leave as it is"
}

// keepsValuesOf reports whether the job is a fill of other columns than this one.
func (t *table) keepsValuesOf(column string) bool {
	return len(t.leftAloneByFill([]string{column})) > 0
}

// isFilled reports whether the job is a fill, or publishes the rows that one has staged.
func (t *table) isFilled() bool { return job.IsFill(t.job) || len(t.unchanged) > 0 }

// leftAloneByFill gives those of these columns that a fill must leave as they are. It gives none for any other job.
func (t *table) leftAloneByFill(columns []string) []string {
	if job.IsFill(t.job) {
		return fill.Others(t.job, columns)
	}
	return slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return !slices.Contains(t.unchanged, name) })
}
