// Package ledger knows what runs have written.
//
// There are two records. A run's journal, in the state, has every slice's status. The stamps in a table's own commits have
// only what was published, and they outlast a lost state and a crash between a commit and its line in the journal.
// From these come what a run wrote ([Past]), and whether a backfill continues an unfinished run ([Decide]).
package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
	"github.com/lakefill/lakefill/sqlgen"
)

// StatusDone is the stored status of a run that has finished every slice.
const StatusDone = "done"

// Ledger is the record of the runs on one connection.
type Ledger struct {
	Conn  *engine.Connection
	Store state.Store
}

// Journals lists the runs on a table or, with none, on the whole connection. They are oldest first.
func (l Ledger) Journals(ctx context.Context, table sqlgen.TableName) ([]engine.RunRecord, error) {
	return l.journalsWhere(ctx, func(run engine.RunRecord) bool { return table == nil || table.Equal(run.Table) })
}

func (l Ledger) journalsWhere(ctx context.Context, wanted func(engine.RunRecord) bool) ([]engine.RunRecord, error) {
	all, err := AllJournals(ctx, l.Store)
	return slices.DeleteFunc(all, func(run engine.RunRecord) bool { return run.Location != l.Conn.Location() || !wanted(run) }), err
}

// History reads the stamps on a table's commits. It gives none of a table that shows only its last, since they tell no run's whole story.
func (l Ledger) History(ctx context.Context, table sqlgen.TableName) (engine.History, error) {
	history, err := engine.DriverOf(l.Conn).History(ctx, table)
	if history.Hidden != nil {
		history.Stamps = nil
	}
	return history, err
}

// StopDeadRuns stops the statements that dead runs left going on a table, and gives the table's journals.
// Such a statement could otherwise land after a plan is made, or on top of a newer run's rows.
func (l Ledger) StopDeadRuns(ctx context.Context, table sqlgen.TableName) ([]engine.RunRecord, error) {
	// A dead run may have spelled the table's name otherwise, as a lease allows.
	runs, err := l.journalsWhere(ctx, func(run engine.RunRecord) bool { return table.Matches(run.Table) })
	if err != nil {
		return nil, err
	}
	for _, work := range l.WorkOfDeadRuns(runs) {
		if err := work.Remove(ctx); err != nil {
			return nil, err
		}
	}
	// A run is resumed only if it is sure to be this table's.
	return slices.DeleteFunc(runs, func(run engine.RunRecord) bool { return !table.Equal(run.Table) }), nil
}

// WorkOfDeadRuns lists what any of these runs may have left going on the engine. Removing it stops it.
func (l Ledger) WorkOfDeadRuns(runs []engine.RunRecord) []engine.Leftover {
	stopper := engine.CapabilitiesOf(l.Conn).Stopper
	if stopper == nil {
		return nil
	}
	var left []engine.Leftover
	for _, run := range runs {
		if run.Handle == "" || run.Live || run.Status == StatusDone || run.Status == StatusStaged || run.Status == StatusDiscarded {
			continue
		}
		left = append(left, engine.Leftover{
			Table:  sqlgen.TableName(run.Table).String(),
			What:   "any statements and staging tables of run " + run.ID,
			Remove: func(ctx context.Context) error { return l.stop(ctx, stopper, run) },
		})
	}
	return left
}

func (l Ledger) stop(ctx context.Context, stopper engine.Stopper, run engine.RunRecord) error {
	if err := stopper.Stop(ctx, run.Handle); err != nil {
		return fmt.Errorf("stopping what run %s left behind: %w", run.ID, err)
	}
	_ = markStopped(ctx, l.Store, run.ID) // or it is stopped again next time
	return nil
}
