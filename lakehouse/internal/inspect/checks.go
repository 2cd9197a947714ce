package inspect

import (
	"context"
	"errors"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
)

// FitChecks spells a job's checks as the table spells its columns, and tries those that are written in SQL on no rows.
// So a mistake in one is found now, and not after the first slice has been paid for.
func (t Table) FitChecks(ctx context.Context, checks rowcheck.Checks) (rowcheck.Checks, error) {
	table := t.Describe()
	if table.CannotRead {
		return checks, nil
	}
	checks, err := checks.Fit(t.Job, table.Columns)
	if err != nil || len(checks.Written) == 0 {
		return checks, err
	}
	noRows, err := t.Reader().Stored(ctx, engine.NoRows, table.Slices[:1])
	if err != nil {
		return checks, err
	}
	empty := rowcheck.Subject{New: noRows, Old: noRows}
	checks.Rewrite = table.RewriteCheck
	for _, check := range checks.Written {
		_, err := t.Reader().Rows(ctx, empty.Around(checks.Offenders(check, table.Slices[0]))+" WHERE false")
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return checks, err
		default:
			return checks, t.brokenCheck(check, err)
		}
	}
	return checks, nil
}

func (t Table) brokenCheck(check sqlgen.SQLCheck, err error) error {
	cause := err.Error()
	if mistake, isInput := errors.AsType[*sqlgen.InputError](err); isInput {
		cause = mistake.Cause // its line is one of the statement around the check
	}
	return &sqlgen.InputError{
		Path:   t.Job.Path,
		Line:   check.Offenders.Line(),
		Cause:  "this check cannot run: " + cause,
		Remedy: "Write a condition on a row, or a query for offending rows that reads new and old.",
	}
}

// Surroundings gives what the search for doubts in a query may know. It can ask the engine, if the table can be read.
func (t Table) Surroundings(ctx context.Context) sqlgen.Surroundings {
	around := sqlgen.Surroundings{Slices: t.Describe().Slices}
	if t.Describe().CannotRead {
		return around
	}
	around.Ask = func(query string) (string, error) {
		rows, err := t.Reader().Rows(ctx, query)
		if err != nil || len(rows) == 0 {
			return "", err
		}
		return rows[0].Text(0), nil
	}
	return around
}
