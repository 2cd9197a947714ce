// Package fill does for every engine what a job with the key fill needs: it matches the job's columns with the table's,
// joins the query's values to the old rows, and proves that nothing else would change.
//
// The joined rows are whole rows, so an engine stages, checks, publishes and undoes them as it does any others.
package fill

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/columnfit"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Match checks that a query returns the job's key and filled columns alone, and that the table has them or may gain them.
// It gives them as the table spells them. Errors are a [*sqlgen.InputError].
func Match(j *sqlgen.Job, returned, table []string, mayAdd bool) (job.Fill, error) {
	written, _ := job.FillOf(j)
	var matched job.Fill
	for _, name := range written.Key {
		at := indexOf(table, name)
		if at < 0 {
			return job.Fill{}, j.KeyError("key", "key: the table has no column "+name, sqlgen.Suggest(name, table))
		}
		matched.Key = append(matched.Key, table[at])
	}
	if err := CheckReturned(j, returned); err != nil {
		return job.Fill{}, err
	}

	for _, name := range written.Columns {
		at := indexOf(table, name)
		switch {
		case at >= 0:
			matched.Columns = append(matched.Columns, table[at])
		case mayAdd:
			matched.Columns = append(matched.Columns, returned[indexOf(returned, name)])
		default:
			return job.Fill{}, j.KeyError("fill", "fill names the column "+name+", which the table does not have",
				"Check its spelling, or pass "+option.AddColumns+" to add it to the table.")
		}
	}
	return matched, nil
}

// CheckReturned refuses a query that returns other columns than the job's key and filled ones.
func CheckReturned(j *sqlgen.Job, returned []string) error {
	written, _ := job.FillOf(j)
	if repeated := columnfit.RepeatedName("", returned); repeated != nil {
		return j.KeyError("fill", repeated.Cause, repeated.Remedy)
	}
	for _, name := range written.Given() {
		if indexOf(returned, name) < 0 {
			remedy := fmt.Sprintf("Select each column of key and fill by its name. The query returns %s.", strings.Join(returned, ", "))
			return j.KeyError("fill", "the query does not return the column "+name, remedy)
		}
	}
	for _, name := range returned {
		if indexOf(written.Given(), name) < 0 {
			return j.KeyError("fill", "the query returns the column "+name+", which is under neither key nor fill",
				"Leave it out, or list it under one of them.")
		}
	}
	return nil
}

// MissingTable is the error for a fill whose table does not exist.
func MissingTable(j *sqlgen.Job) error {
	return j.KeyError("table", "there is no table "+j.TableName()+", and a fill only sets columns of rows that exist",
		"Check its name, or create it with a job that gives whole rows.")
}

// NamesOf lists the columns' names.
func NamesOf(columns []rowcheck.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// Others lists the columns of a table that a job's fill must leave as they are. It is nil for a job with no fill.
func Others(j *sqlgen.Job, table []string) []string {
	written, isFill := job.FillOf(j)
	if !isFill {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(table), written.Sets)
}

func indexOf(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
