package pyspark

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/driver"
	"github.com/lakefill/lakefill/sqlgen"
)

// notebookDriver is the Spark driver, with what it must know of a session that has a past.
type notebookDriver struct {
	*driver.Driver
	transport *transport
	function  *Function
}

// describedTable is a table with more in its description.
type describedTable struct {
	engine.Table
	description engine.Description
}

func (t describedTable) Describe() engine.Description { return t.description }

// Open first drops what the caller's session has cached of the table, which others may have written since.
func (d *notebookDriver) Open(ctx context.Context, request engine.Request) (engine.Table, error) {
	job := request.Job
	_ = sparksql.TableNamed(job.Table).Refresh(ctx, d.transport.callersOwn()) // the table may be missing
	table, err := d.Driver.Open(ctx, request)
	if _, computes := request.Producer.(engine.Compute); err != nil || !computes {
		return table, err
	}

	description := table.Describe()
	if description.Exists && d.function != nil && d.readsUnseen(job) {
		description.ReadsItself = true
	}
	if zone := d.transport.server.Zone; !job.Declares("timezone") && !isUTC(zone, request.Slices) {
		description.Warn("session-zone", fmt.Sprintf("the session's time zone is %s, and the job names none, so its dates are those of UTC. "+
			"Give timezone=%[1]q or timezone=\"UTC\".", zone))
	}
	return describedTable{Table: table, description: description}, nil
}

// readsUnseen reports whether the function reads its own table in a way that Spark's plan may not show.
func (d *notebookDriver) readsUnseen(job *sqlgen.Job) bool {
	isOwnTable := func(read []string) bool { return sqlgen.TableName(read).MayMatch(job.Table) }
	return slices.ContainsFunc(job.Reads, isOwnTable) || d.function.mayFetch(job.Table)
}

// isUTC reports whether a session's zone has no offset during these slices.
func isUTC(name string, all []sqlgen.Slice) bool {
	zone, err := time.LoadLocation(name)
	if err != nil { // Spark also takes an offset
		return name == "Z" || name == "+00:00"
	}
	hasOffset := func(slice sqlgen.Slice) bool {
		_, offset := slice.Start.In(zone).Zone()
		return offset != 0
	}
	return !slices.ContainsFunc(all, hasOffset)
}
