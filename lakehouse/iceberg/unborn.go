package iceberg

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/sqlgen"
)

// unborn stands in for a table that its own query reads before the first slice has made it. It is a query with no rows.
type unborn string

func (u unborn) Empty() string { return string(u) }

func (unborn) Files(context.Context, duck.Condition) (map[string]int64, error) { return nil, nil }

func (u unborn) Scan(context.Context, duck.Condition, func(string) bool) (*duck.Scan, error) {
	return &duck.Scan{SQL: string(u)}, nil
}

var missingColumn = regexp.MustCompile(`(?i)^Binder Error: .*?column(?: named)? "([^"]+)"`)

// designUnborn designs a new table for a query that reads it, such as a running total, by the types that the query
// gives when there are no earlier rows. It returns the query's columns once it reads a table of that design.
func (t *target) designUnborn(ctx context.Context, slice sqlgen.Slice) (returned []duck.Column, err error) {
	standIn := func(empty string) error {
		t.unborn = unborn(empty)
		if err = t.sources.Redefine(ctx, t.job.Table); err == nil {
			returned, err = t.describe(ctx, slice)
		}
		return err
	}
	// Which columns it reads is learned from DuckDB's complaints.
	for names := slices.Clone(t.job.Partition); ; {
		columns := make([]string, len(names))
		for i, name := range names {
			columns[i] = "NULL AS " + duck.Name(name)
		}
		complaint, failed := errors.AsType[*duck.Error](standIn("SELECT " + strings.Join(columns, ", ") + " WHERE false"))
		if !failed {
			break
		}
		match := missingColumn.FindStringSubmatch(complaint.Message)
		if match == nil || slices.Contains(names, match[1]) {
			complaint.Remedy = "The query reads its own table, which is not there yet. If that is the cause, make the table with a job that only gives its columns."
			break
		}
		names = append(names, match[1])
	}
	if err != nil {
		return nil, err
	} else if t.layout, err = newLayout(t.job, returned, t.driver.catalog); err != nil {
		return nil, err
	}
	empty, err := snapshot.Empty(t.job.TableName(), t.layout.schema)
	if err == nil {
		err = standIn(empty)
	}
	return returned, err
}
