package enginetest

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/columnfit"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/references"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// producer gives a table's new rows.
type producer interface {
	// fit checks them against the table's columns, and notes in its description those that it must gain.
	fit() error
	// rows gives a query with the table's columns.
	rows(ctx context.Context, batch []engine.Task) (string, error)
}

type producers struct{ table *table }

func (p producers) Computing(compute engine.Compute) producer { return computing{p.table, compute} }

func (p producers) Restoring(engine.Restore) producer { return restoring(p) }

func (p producers) Unshelving(from engine.Unshelve) producer { return unshelving{p.table, from.Shelf} }

type restoring struct{ table *table }

func (r restoring) fit() error {
	if !r.table.description.Exists {
		return r.table.missingError()
	}
	return nil
}

func (r restoring) rows(ctx context.Context, batch []engine.Task) (string, error) {
	return reader(r).Stored(ctx, batch[0].Restore, engine.SlicesOf(batch))
}

type computing struct {
	table *table
	engine.Compute
}

func (c computing) rows(_ context.Context, batch []engine.Task) (string, error) {
	columns := lakeDialect.QuoteNames(namesOf(c.table.description.Columns))
	fitted := fmt.Sprintf("SELECT %s FROM (%s\n)", columns, c.Query.Bind(engine.SlicesOf(batch)...))
	return jobmodel.FilterToScope(c.table.slicer.Key, lakeDialect, fitted), nil
}

func (c computing) fit() error {
	job, d := c.table.request.Job, &c.table.description
	if !d.Exists && !c.Create {
		return c.table.missingError()
	}
	query := c.Query.Bind(c.table.request.Slices[0])
	d.ReadsItself = readsTable(query, job.Table)
	given, err := c.table.lake.db.query("SELECT * FROM (" + query + "\n) LIMIT 0")
	if err != nil {
		return &sqlgen.InputError{Path: job.Path, Line: c.Query.Line(), Cause: err.Error(), Remedy: "Correct the query."}
	}
	if !d.Exists {
		d.Columns = withKeyTypes(job, given.columns)
		return nil
	}
	if c.AddColumns {
		for _, i := range columnfit.ColumnsToAdd(namesOf(given.columns), namesOf(d.Columns)) {
			d.Adds = append(d.Adds, given.columns[i])
		}
		d.Columns = append(d.Columns, d.Adds...)
	}
	_, err = columnfit.MatchColumns("", namesOf(given.columns), namesOf(d.Columns))
	return err
}

func readsTable(query string, table sqlgen.TableName) bool {
	read := references.Find(query, lakeDialect, func(token.Token) bool { return false })
	return slices.ContainsFunc(read, func(reference references.Reference) bool { return table.EqualFold(reference.Name()) })
}

// withKeyTypes gives a new table's partition the type that the job implies, since SQLite's expressions have none.
func withKeyTypes(job *sqlgen.Job, columns []rowcheck.Column) []rowcheck.Column {
	keyType := "DATE"
	switch {
	case job.PartitionFormat() != "" || job.Grain == sqlgen.Value || len(job.Partition) > 1:
		keyType = "TEXT"
	case job.Grain == sqlgen.Hour:
		keyType = "TIMESTAMP"
	}
	for i, column := range columns {
		if slices.Contains(job.Partition, column.Name) {
			columns[i] = columnOf(column.Name, keyType)
		}
	}
	return columns
}
