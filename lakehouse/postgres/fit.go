package postgres

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/columnfit"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// fitting is how a query's columns become the table's.
type fitting struct {
	list    string   // selects the table's columns from the query's, each cast without loss
	leftOut []string // the columns that the query leaves to their defaults, which are NULL in the list
}

// expectedColumns lists the columns that a query must give: those that it does, and those that the table cannot fill.
// A default never stands for a column that selects rows.
func (t *table) expectedColumns(returned []rowcheck.Column) []rowcheck.Column {
	var expected []rowcheck.Column
	for _, column := range t.columns {
		found := t.attributeOf(column)
		hasDefault := found.expression != "" || job.OmitsColumns(t.job, token.Postgres) // which is then NULL
		isNeeded := !hasDefault || hasName(namesOf(returned), column.Name) || t.selectsBy(column.Name)
		if isNeeded && !found.generated {
			expected = append(expected, column)
		}
	}
	return expected
}

// matchColumns gives, by the name of each expected column, the query's column that fills it.
// Its error is a [*sqlgen.InputError] that is not yet placed in a file.
func (t *table) matchColumns(returned []rowcheck.Column) (map[string]rowcheck.Column, error) {
	for _, column := range t.attributes {
		if column.generated && hasName(namesOf(returned), column.Name) {
			return nil, &sqlgen.InputError{
				Cause:  "the query returns the column " + column.Name + ", which the table generates",
				Remedy: "Leave it out.",
			}
		}
	}
	expected := namesOf(t.expectedColumns(returned))
	positions, err := columnfit.MatchColumns("", namesOf(returned), expected)
	if err != nil {
		return nil, err
	}
	sources := map[string]rowcheck.Column{}
	for i, name := range expected {
		sources[name] = returned[positions[i]]
	}
	return sources, nil
}

// fit matches a query's columns to the table's by name, and casts each without loss.
func (t *table) fit(ctx context.Context, s *session, query *sqlgen.Query, returned []rowcheck.Column) (fitting, error) {
	sources, err := t.matchColumns(returned)
	if mistake, isMistake := errors.AsType[*sqlgen.InputError](err); isMistake {
		mistake.Path = t.job.Path
		mistake.Line = query.Line()
	}
	if err != nil {
		return fitting{}, err
	}
	var list, leftOut []string
	for _, column := range t.columns {
		source, isGiven := sources[column.Name]
		if !isGiven {
			list = append(list, named(nullOf(column.Type), column.Name))
			if !t.attributeOf(column).generated {
				leftOut = append(leftOut, column.Name)
			}
			continue
		}
		value, err := exactCast(ctx, s, source, column)
		if err != nil {
			return fitting{}, err
		}
		list = append(list, t.entry(value, column))
	}
	return fitting{list: strings.Join(list, ", "), leftOut: leftOut}, nil
}

// fittedQuery gives a query's rows for a batch in the table's columns. A generated one is computed as the table would.
func (t *table) fittedQuery(fitted fitting, query *sqlgen.Query, batch []sqlgen.Slice) string {
	rows := "SELECT " + fitted.list + " FROM " + asSubquery(query, batch...)
	hasGenerated := slices.ContainsFunc(t.columns, func(column rowcheck.Column) bool { return t.attributeOf(column).generated })
	if !hasGenerated {
		return rows
	}
	list := t.listWithValues(func(column attribute) string {
		if column.generated {
			return column.expression
		}
		return ""
	})
	return "SELECT " + list + " FROM (" + rows + ") AS lakefill_fitted"
}
