package iceberg

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/layout"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/resolver"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/sqltext"
	"github.com/lakefill/lakefill/lakehouse/internal/columnfit"
	"github.com/lakefill/lakefill/sqlgen"
)

// fit fits the query to the table, or a new table to the query.
func (c *computing) fit(ctx context.Context, tbl *table.Table, all []sqlgen.Slice) (layout.Layout, error) {
	job, sources := c.table.job, c.table.sources
	var existing []ice.NestedField
	if tbl != nil {
		existing = tbl.Schema().Fields()
	}
	sources.KeepValuesFor(columns.DestinationOf(existing, dateColumnsOf(job)))
	hasSameSources, err := c.shareSources(ctx, all)
	if err != nil {
		return layout.Layout{}, err
	}

	var fitted fitting
	if tbl == nil {
		fitted, err = c.design(ctx, all[0])
	} else {
		fitted, err = c.adopt(ctx, tbl, all[0])
	}
	if err != nil {
		return layout.Layout{}, err
	}

	sources.KeepValuesFor(columns.DestinationOf(fitted.layout.Schema.Fields(), dateColumnsOf(job)))
	selectList, err := columns.Fit(fitted.returned, fitted.layout.Schema, job.Partition)
	if err != nil || !hasSameSources || sqltext.ColumnsMayVary(c.sql(all[0])) {
		return fitted.layout, err
	}
	if !valueTypeMayVary(job, fitted.layout.Schema) {
		c.selectList = selectList
		c.returned = fitted.returned
	}
	return fitted.layout, c.narrowSources(fitted)
}

// fitting is a layout, and the columns of the query that is to fill it.
type fitting struct {
	layout   layout.Layout
	returned []duck.Column
}

// shareSources opens, once for the run, the sources that all slices read. It reports whether they read no others.
func (c *computing) shareSources(ctx context.Context, all []sqlgen.Slice) (bool, error) {
	sources := c.table.sources
	first, last := all[0], all[len(all)-1]
	areAllShared, err := sources.Share(ctx, c.sql(first), c.sql(last))
	if err != nil {
		return false, err
	}
	if err := c.shareSourcesOfChecks(ctx, first, last); err != nil {
		return false, err
	}
	if areAllShared {
		return true, nil
	}
	for _, batch := range c.table.job.Batches(all) {
		if err := sources.CheckFiles(ctx, c.sql(batch...)); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (c *computing) shareSourcesOfChecks(ctx context.Context, first, last sqlgen.Slice) error {
	sources := c.table.sources
	// A check that reads the job's table sees it as it was planned, and so asks for no order among the slices.
	queryReadsOwnTable := sources.readsOwnTable
	defer func() { sources.readsOwnTable = queryReadsOwnTable }()

	for _, check := range c.request.Checks.Written {
		areAllShared, err := sources.Share(ctx, check.Offenders.Bind(first), check.Offenders.Bind(last))
		if err == nil && !areAllShared {
			err = &duck.Error{
				Message: "this check reads another file for each slice",
				Remedy:  "Read them all, as with 'daily/*.csv', and filter on :start and :end.",
			}
		}
		if err != nil {
			return c.table.driver.placeInFile(ctx, err, c.table.job.Path, check.Offenders.Line())
		}
	}
	return nil
}

// adopt takes the layout of a table that exists.
func (c *computing) adopt(ctx context.Context, tbl *table.Table, slice sqlgen.Slice) (fitting, error) {
	job := c.table.job
	returned, err := c.describe(ctx, slice)
	if err != nil {
		return fitting{}, err
	}
	shape, err := layout.Of(job, tbl)
	if err != nil {
		return fitting{}, err
	}
	// The key is tested before the columns, since a mistake in the header explains more than one in the query.
	if _, _, err := layout.FindKey(job, shape.Schema); err != nil {
		return fitting{}, err
	}
	if err := shape.CheckWritable(job); err != nil {
		return fitting{}, err
	}
	if c.request.AddColumns {
		shape, err = shape.WithColumnsOf(returned, tbl)
	}
	return fitting{layout: shape, returned: returned}, err
}

// design gives a missing table the query's columns.
func (c *computing) design(ctx context.Context, slice sqlgen.Slice) (fitting, error) {
	t := c.table
	returned, err := c.describe(ctx, slice)
	if err != nil && resolver.ReadsAmongOthers(c.sql(slice), t.job.Table) {
		return c.designFromItself(ctx, slice)
	}
	if err != nil {
		return fitting{}, err
	}
	shape, err := layout.Design(t.job, returned, t.driver.catalog)
	return fitting{layout: shape, returned: returned}, err
}

// designFromItself designs a missing table for a query that reads it, as a running total does.
// The table gets the types that the query gives when there are no earlier rows.
func (c *computing) designFromItself(ctx context.Context, slice sqlgen.Slice) (fitting, error) {
	t := c.table
	returned, err := c.describeOverNulls(ctx, slice)
	if err != nil {
		return fitting{}, err
	}
	shape, err := layout.Design(t.job, returned, t.driver.catalog)
	if err != nil {
		return fitting{}, err
	}
	noRows, err := snapshot.Empty(t.job.TableName(), shape.Schema)
	if err != nil {
		return fitting{}, err
	}
	returned, err = c.describeOver(ctx, noRows, slice)
	return fitting{layout: shape, returned: returned}, err
}

var missingColumn = regexp.MustCompile(`(?i)^Binder Error: .*?column(?: named)? "([^"]+)"`)

// describeOverNulls gives the query's columns if those of its own table have no type.
// Which of them the query reads, it learns from DuckDB's complaints, one at a time.
func (c *computing) describeOverNulls(ctx context.Context, slice sqlgen.Slice) ([]duck.Column, error) {
	names := slices.Clone(c.table.job.Partition)
	for {
		returned, err := c.describeOver(ctx, untypedColumns(names), slice)
		complaint, isComplaint := errors.AsType[*duck.Error](err)
		if !isComplaint {
			return returned, err
		}
		match := missingColumn.FindStringSubmatch(complaint.Message)
		if match == nil || slices.Contains(names, match[1]) {
			complaint.Remedy = "The query reads its own table, which is not there yet. " +
				"If that is the cause, make the table with a job that only gives its columns."
			return nil, err
		}
		names = append(names, match[1])
	}
}

// untypedColumns is a query with these columns and no rows.
func untypedColumns(names []string) string {
	nulls := make([]string, len(names))
	for i, name := range names {
		nulls[i] = "NULL AS " + duck.Name(name)
	}
	return "SELECT " + strings.Join(nulls, ", ") + " WHERE false"
}

// describeOver gives the query's columns when a query with no rows stands in for its own table.
func (c *computing) describeOver(ctx context.Context, noRows string, slice sqlgen.Slice) ([]duck.Column, error) {
	if err := c.table.sources.standInForOwnTable(ctx, noRows); err != nil {
		return nil, err
	}
	return c.describe(ctx, slice)
}

// describe gives the columns of a slice's query.
func (c *computing) describe(ctx context.Context, slice sqlgen.Slice) ([]duck.Column, error) {
	returned, err := c.table.sources.Describe(ctx, c.sql(slice))
	names := make([]string, len(returned))
	for i, column := range returned {
		names[i] = column.Name
	}
	if repeated := columnfit.RepeatedName("", names); repeated != nil {
		return nil, &duck.Error{Message: repeated.Cause, Remedy: repeated.Remedy}
	}
	return returned, err
}
