package engine

import (
	"context"
	"time"

	"github.com/lakefill/lakefill/sqlgen"
)

// Archive is the part of a Driver that keeps what runs replaced.
type Archive interface {
	// Commits gives a run's stamps, oldest first, each with its Base and After, and its table's name.
	// With no table it looks in all that it can list. It gives no stamps for a run that it does not find.
	Commits(ctx context.Context, table sqlgen.TableName, run string) (sqlgen.TableName, []Stamp, error)
	// Leftovers lists what runs have left in and beside a table or, with none, all that it can list.
	// Whatever a live run or a version of the table needs is never among them.
	Leftovers(ctx context.Context, table sqlgen.TableName) ([]Leftover, error)
}

// Expirer removes the versions of tables that nothing needs.
type Expirer interface {
	// Expirable lists, as Leftovers does, the versions that the table's own settings no longer keep.
	Expirable(ctx context.Context, table sqlgen.TableName) ([]Leftover, error)
}

// Leftover is something that a run has left.
type Leftover struct {
	Table     string
	What      string    // for the user, such as "tag lakefill-..."
	Run       string    // set for old data that is kept for this run's undo
	ForPage   bool      // it is kept for that run's page on a remote engine instead
	IsStaged  bool      // it is that run's new rows instead, which wait to be published
	KeptUntil time.Time // zero for litter
	Remove    func(ctx context.Context) error
	// IsHarmful means that it is due before its time is up.
	IsHarmful bool
	// Obstacle says why it cannot be removed, or even looked for. It is then only shown.
	Obstacle string
}

// Undo says whether and how a run on a table could be undone.
type Undo struct {
	Impossible string        // why not; "" if it could
	Limit      time.Duration // how long the table keeps old data, where lakefill cannot choose; otherwise 0
	How        string        // what keeps the old data, in a few words
}
