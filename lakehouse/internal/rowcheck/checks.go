package rowcheck

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Checks are a job's checks on rows. The zero value has none.
type Checks struct {
	rows    sqlgen.RowChecks
	Written []sqlgen.SQLCheck // those that the job writes in SQL
	// Rewrite, if an engine sets it, changes the query of each of those once that is bound.
	Rewrite func(query string) string
}

// ChecksOf reads a job's checks.
func ChecksOf(job *sqlgen.Job, dialect token.Dialect) (Checks, error) {
	written, err := job.SQLChecks(dialect)
	return Checks{rows: job.RowChecks, Written: written}, err
}

// Any reports whether there is a check.
func (c Checks) Any() bool { return c.rows.Any() }

// ReadOld reports whether a check needs the rows that are to be replaced.
func (c Checks) ReadOld() bool {
	mentionsOld := func(check sqlgen.SQLCheck) bool { return strings.Contains(strings.ToLower(check.Text), "old") }
	return len(c.rows.Totals) > 0 || slices.ContainsFunc(c.Written, mentionsOld)
}

// Fit makes sure that the checks name columns of the table, and spells them as the table does.
func (c Checks) Fit(job *sqlgen.Job, columns []Column) (Checks, error) {
	table := checkedTable{job: job, columns: columns}
	fitted := c
	fitted.rows.Unique = nil
	fitted.rows.Totals = nil

	var err error
	fitted.rows.NotNull, err = table.respell("not_null", c.rows.NotNull)
	if err != nil {
		return c, err
	}
	for _, key := range c.rows.Unique {
		respelled, err := table.respell("unique", key)
		if err != nil {
			return c, err
		}
		fitted.rows.Unique = append(fitted.rows.Unique, respelled)
	}
	for _, total := range c.rows.Totals {
		column, err := table.find("totals", total.Column)
		if err != nil {
			return c, err
		}
		if column.Kind == Other {
			cause := fmt.Sprintf("totals: the column %s is %s, which has no sum", column.Name, column.Type)
			return c, job.KeyError("totals", cause, "Name a column of numbers.")
		}
		fitted.rows.Totals = append(fitted.rows.Totals, sqlgen.Total{Column: column.Name, MaxChange: total.MaxChange})
	}
	return fitted, nil
}

// checkedTable finds the columns that a job's checks name.
type checkedTable struct {
	job     *sqlgen.Job
	columns []Column
}

// find places its error on the line of the check's key in the job's header.
func (t checkedTable) find(check, name string) (Column, error) {
	var names []string
	for _, column := range t.columns {
		if strings.EqualFold(column.Name, name) {
			return column, nil
		}
		names = append(names, column.Name)
	}
	return Column{}, t.job.KeyError(check, fmt.Sprintf("%s: the table has no column %s", check, name), sqlgen.Suggest(name, names))
}

func (t checkedTable) respell(check string, names []string) ([]string, error) {
	var respelled []string
	for _, name := range names {
		column, err := t.find(check, name)
		if err != nil {
			return nil, err
		}
		respelled = append(respelled, column.Name)
	}
	return respelled, nil
}

// Refusal says why the subject must not be published, or gives "" if it may be.
func (c Checks) Refusal(ctx context.Context, runner Runner, s Subject) (string, error) {
	rows, err := runner.Rows(ctx, c.Query(runner.Dialect(), s))
	if err != nil || len(rows) == 0 {
		return "", err
	}
	failures := make([]string, len(rows))
	for i, row := range rows {
		failures[i] = row.Text(0)
	}
	slices.Sort(failures)
	return Explain(failures...), nil
}

// IsFailure reports whether a text is from a check's Query.
func IsFailure(text string) bool { return strings.HasPrefix(text, "the check ") }

// Explain words failures for the user. A tab in one stands before each row that it shows.
func Explain(failures ...string) string {
	text := strings.NewReplacer("\t", "\n    ", `"lakefill_copies"`, `"copies"`).Replace(strings.Join(failures, "\n  "))
	return text + "\n  The old rows stay. Correct the source or the query, or change the check in the job."
}
