// Package lakehouse plans and runs backfills. It knows no engine: open a [Connection] with one of
// its subpackages, then call [Prepare] and [Backfill.Run].
//
// [PreparePipeline] does the same for a folder of jobs. [DiffRun] shows what a run changed, [PrepareUndo] puts that back,
// and [Leftovers] lists what was kept for an undo. With [Options].Stage a run publishes nothing until [PreparePublish].
// [Generate] writes a backfill's statements, with no connection.
package lakehouse

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// DefaultStateDir is where journals and leases are kept unless [Options] says otherwise.
const DefaultStateDir = ".lakefill"

func openState(ctx context.Context, dir string) (state.Store, error) {
	if dir == "" {
		dir = DefaultStateDir
	}
	return state.Open(ctx, dir)
}

func openLedger(ctx context.Context, conn *Connection, stateDir string) (ledger.Ledger, error) {
	store, err := openState(ctx, stateDir)
	return ledger.Ledger{Conn: conn, Store: store}, err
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
	Staged  = engine.Staged  // computed and checked, and not published
	Done    = engine.Done
	Skipped = engine.Skipped // done before a resume, or in no need of writing
	Refused = engine.Refused // stopped by a guard
	Failed  = engine.Failed
)

func dialectOf(conn *Connection) token.Dialect { return engine.DriverOf(conn).Dialect() }
