package engine

import (
	"context"
	"fmt"
	"regexp"
	"time"
)

// Archive is the part of a Driver that keeps what runs replaced.
type Archive interface {
	// Commits gives a run's stamps, oldest first, each with its Base and After, and its table's name.
	// With no table it looks in all that it can list. It gives no stamps for a run that it does not find.
	Commits(ctx context.Context, table []string, run string) ([]string, []Stamp, error)
	// Leftovers lists what runs have left in and beside a table or, with none, all that it can list.
	// Whatever a live run or a version of the table needs is never among them.
	Leftovers(ctx context.Context, table []string) ([]Leftover, error)
}

// Expirer is a Driver whose tables nothing else may be maintaining.
type Expirer interface {
	// Expirable lists, as Leftovers does, the versions that the table's own settings no longer keep.
	Expirable(ctx context.Context, table []string) ([]Leftover, error)
}

// Leftover is something that a run has left.
type Leftover struct {
	Table     string
	What      string    // for the user, such as "tag lakefill-..."
	Run       string    // set for old data that is kept for this run's undo
	KeptUntil time.Time // zero for litter
	Remove    func(ctx context.Context) error
}

// Undo says whether and how a run on a table could be undone.
type Undo struct {
	Impossible string        // why not; "" if it could
	Limit      time.Duration // how long the table keeps old data, where lakefill cannot choose; otherwise 0
	How        string        // what keeps the old data, in a few words
}

// TagOf names the Iceberg tag that keeps a stamp's commit. With before, it is the one that keeps its Base.
func TagOf(stamp Stamp, before bool) string {
	name := fmt.Sprintf("lakefill-%s-%d", stamp.ID, stamp.Earlier+1)
	if before {
		name += "-before"
	}
	return name
}

var tagShape = regexp.MustCompile(`^lakefill-(\d{8}-\d{6}-\w+)-\d+(-before)?$`)

// RunOfTag returns "" for a tag that TagOf did not name.
func RunOfTag(name string) string {
	if match := tagShape.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// TagAge is the age to give a tag so that it lasts this long from now. Iceberg counts from the snapshot's time.
func TagAge(snapshot time.Time, keep time.Duration) time.Duration {
	return max(time.Since(snapshot), 0) + keep
}
