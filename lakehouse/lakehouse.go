// Package lakehouse plans and runs backfills. It knows no engine: open a [Connection] with one of
// its subpackages, then call [Prepare] and [Backfill.Run].
package lakehouse

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// DefaultStateDir is where journals and leases are kept unless [Options] says otherwise.
const DefaultStateDir = ".lakefill"

func openState(ctx context.Context, dir string) (state.Store, error) {
	return state.Open(ctx, cmp.Or(dir, DefaultStateDir))
}

type (
	// Connection is an open engine. It has the methods Name, Location and Close.
	Connection = engine.Connection
	// Column describes a column of a query's result.
	Column = engine.Column
	// RowWriter takes a query's result as it is read.
	RowWriter = engine.RowWriter
	// Status is where a slice stands.
	Status = engine.Status
)

// The statuses of a slice.
const (
	Pending = engine.Pending // not written
	Staged  = engine.Staged  // computed and checked; seen only while a run goes on
	Done    = engine.Done
	Skipped = engine.Skipped // done before a resume, or in no need of writing
	Refused = engine.Refused // stopped by a guard
	Failed  = engine.Failed
)

// Query runs one read-only statement.
func Query(ctx context.Context, conn *Connection, sql string, out RowWriter) error {
	driver := engine.DriverOf(conn)
	statements := token.Statements(token.Scan(sql, driver.Dialect()))
	if len(statements) != 1 {
		return &sqlgen.InputError{Cause: fmt.Sprintf("query takes one statement, and got %d", len(statements)), Remedy: "Pass one SELECT, in quotes."}
	}
	statement := statements[0]
	inspected := statement
	if statement[0].Is("DESCRIBE", "DESC", "SUMMARIZE") && len(statement) > 1 {
		inspected = append([]token.Token{{Kind: token.Word, Text: "FROM"}}, statement[1:]...)
	}
	if !token.IsQuery(inspected) {
		verb := inspected[max(0, token.Verb(inspected))]
		return &sqlgen.InputError{Cause: "query is read-only, and this is " + verb.Text, Remedy: "Pass a SELECT. To write, put it in a job and use run."}
	}
	return driver.Query(ctx, sql[:statement[len(statement)-1].End()], out)
}
