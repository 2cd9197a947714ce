package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
)

// Capabilities are what only some engines can do. A driver sets the fields that apply to it, and leaves the others nil.
// The compiler checks each against its interface, so a changed signature cannot silently switch off a safeguard.
type Capabilities struct {
	// Strategies are the ways to replace a slice among which the user may choose.
	Strategies []string
	// Leases is set by an engine that hands out leases itself, in the place of the state folder.
	Leases Leases
	// Remote is set by an engine that takes a whole run, and goes on with it after lakefill has gone.
	Remote Remote
	// Fencer is set if a table can be made to reject the commits of a run that has lost its lease.
	Fencer Fencer
	// Stopper is set if statements go on after lakefill is killed.
	Stopper Stopper
	// Expirer is set if nothing else may be maintaining the tables.
	Expirer Expirer
	// Doctor is set by an engine that has its own tests of a connection.
	Doctor Doctor
	// Examiner is set by an engine that writes tables' metadata itself, and so can check and repair it.
	Examiner Examiner
	// Sandboxer is set by an engine that can drop a trial's table again.
	Sandboxer Sandboxer
	// Namer is set by an engine whose connection says which catalog and schema a short name is in.
	Namer Namer
	// Scheduler is set by an engine that has jobs of its own, which a backfill may start for each slice.
	Scheduler Scheduler
	// Shelver is set by an engine that can keep a run's rows until they are published.
	Shelver Shelver
	// ReadsShelves is set if its queries also keep to [Compute.Shelves].
	ReadsShelves bool
}

// Namer completes the names of tables.
type Namer interface {
	// FullName adds the parts that a name leaves out, as far as the connection gives them.
	FullName(table sqlgen.TableName) sqlgen.TableName
}

// Stopper ends the work of a dead run.
type Stopper interface {
	// Stop ends what the table with this [Description.Handle] left running, and removes what it staged.
	Stop(ctx context.Context, handle string) error
}

// CheckStrategy refuses a strategy that the engine does not have. "" leaves the choice to the engine.
func (c Capabilities) CheckStrategy(strategy string) error {
	switch {
	case strategy == "" || slices.Contains(c.Strategies, strategy):
		return nil
	case len(c.Strategies) == 0:
		return &sqlgen.InputError{
			Cause:  "this connection has one way to write each table, and so takes no strategy",
			Remedy: "Leave out " + option.Strategy + ".",
		}
	}
	return &sqlgen.InputError{Cause: fmt.Sprintf("unknown strategy %q", strategy), Remedy: sqlgen.Suggest(strategy, c.Strategies)}
}
