package pyspark

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/driver"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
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
	_ = sparksql.TableNamed(request.Job.Table).Refresh(ctx, d.transport.callersOwn()) // the table may be missing
	table, err := d.Driver.Open(ctx, request)
	if err != nil {
		return nil, err
	}

	description := table.Describe()
	if d.transport.hasForbidden(substituteSetting) && choosesVariable(request) {
		// Delta spells a write's predicate as text, and parses that again.
		description.Refuse("a chosen value holds ${, which this session would take for a variable, and so replace other rows",
			"Use compute on which "+substituteSetting+" may be set.")
	}
	if request.Query() != nil {
		d.assessJob(request, &description)
	}
	return describedTable{Table: table, description: description}, nil
}

const substituteSetting = "spark.sql.variable.substitute"

// choosesVariable reports whether a value of the request's scope or slices looks like a variable of Spark's.
func choosesVariable(request engine.Request) bool {
	values := slices.Concat(slices.Collect(maps.Values(job.ScopeOf(request.Job)))...)
	for _, slice := range request.Slices {
		values = append(values, job.ValueOf(slice))
	}
	return slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, "${") })
}

func (d *notebookDriver) assessJob(request engine.Request, description *engine.Description) {
	if description.Exists && d.function != nil && d.readsUnseen(request.Job) {
		description.ReadsItself = true
	}
	if zone := d.transport.server.Zone; !request.Job.Declares("timezone") && !isUTC(zone, request.Slices) {
		const doubt = "the session's time zone is %s, and the job names none, so its dates are those of UTC. " +
			`Give timezone=%[1]q or timezone="UTC".`
		description.Warn("session-zone", fmt.Sprintf(doubt, zone))
	}
}

// readsUnseen reports whether the function reads its own table in a way that Spark's plan may not show.
func (d *notebookDriver) readsUnseen(j *sqlgen.Job) bool {
	isOwnTable := func(read []string) bool { return sqlgen.TableName(read).MayMatch(j.Table) }
	return slices.ContainsFunc(j.Reads, isOwnTable) || d.function.mayFetch(j.Table)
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
