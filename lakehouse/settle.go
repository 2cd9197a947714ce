package lakehouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/journal"
	"github.com/lakefill/lakefill/sqlgen"
)

// settle stops the statements that dead runs left going on this table. One of them could otherwise
// land after the plan is made, or on top of a newer run's rows.
func settle(ctx context.Context, conn *Connection, job *sqlgen.Job, stateDir string) error {
	settler, isRemote := engine.DriverOf(conn).(engine.Settler)
	if !isRemote {
		return nil
	}
	runs, err := journal.List(stateDir)
	for _, run := range runs {
		if run.Handle == "" || run.Live || RunStatus(run.Status) == RunDone || run.Location != conn.Location() || !slices.Equal(run.Table, job.Table) {
			continue
		}
		if err := settler.Settle(ctx, run.Handle); err != nil {
			return fmt.Errorf("stopping what run %s left behind: %w", run.ID, err)
		}
		_ = journal.MarkSettled(ctx, stateDir, run.ID) // or it is settled again next time
	}
	return err
}
