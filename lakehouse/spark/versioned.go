package spark

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
)

// commitLog is what differs between the formats that have atomic commits and a history.
type commitLog interface {
	keepsStamps() bool
	// commits lists those that lead to the present state, newest first: at least this many, or with 0 all.
	commits(ctx context.Context, atLeast int) ([]commit, error)
	// everyCommit also lists those that an expiry has cut off from the present state.
	everyCommit(ctx context.Context) ([]commit, error)
	// keep saves a commit from expiry, under a name. It does nothing if none is chosen.
	keep(ctx context.Context, name string, chosen func(commit) bool, lasts time.Duration) error
	assess(v *versioned, description *engine.Description)
	replace(ctx context.Context, v *versioned, w write) error
}

type commit struct {
	version      string
	stamp        string
	time         time.Time
	voidsEarlier bool // it put other rows in the place of all that came before
}

// logOf returns nil for a format without commits.
func logOf(ctx context.Context, tbl *table) commitLog {
	switch tbl.Provider {
	case "delta":
		return deltaLog{tbl}
	case "iceberg":
		return newIcebergLog(ctx, tbl)
	}
	return nil
}

// versioned replaces slices of a Delta or Iceberg table.
type versioned struct {
	table      *table
	slicer     *sparksql.Slicer
	log        commitLog
	hasOptions bool

	base    string          // the version at begin; "" if there was none
	checked string          // the version that changed last saw
	ours    map[string]bool // the stamps of this run's writes
}

func (v *versioned) assess(d *engine.Description) { v.log.assess(v, d) }

// begin reads the version before the rows, so that a write between the two counts as another writer's.
func (v *versioned) begin(ctx context.Context, all []sqlgen.Slice) ([]sparksql.Tally, error) {
	commits, err := v.log.commits(ctx, 1)
	if err != nil {
		return nil, err
	}
	if len(commits) > 0 {
		v.base = commits[0].version
	}
	return v.slicer.TallyTable(ctx, v.table.SQL, all, sparksql.CountOnly)
}

func (v *versioned) version() engine.Version { return cmp.Or(engine.Version(v.base), engine.NoRows) }

func (v *versioned) keepOld(ctx context.Context, stamp engine.Stamp, lasts time.Duration) error {
	return v.log.keep(ctx, engine.TagOf(stamp, true), func(c commit) bool { return c.version == v.base }, lasts)
}

func (v *versioned) keepNew(ctx context.Context, stamp engine.Stamp, lasts time.Duration) error {
	encoded := stamp.Encode()
	return v.log.keep(ctx, engine.TagOf(stamp, false), func(c commit) bool { return c.stamp == encoded }, lasts)
}

func (v *versioned) changed(ctx context.Context, some []sqlgen.Slice) ([]bool, error) {
	commits, err := v.log.commits(ctx, len(v.ours)+1)
	if err != nil {
		return nil, err
	}
	if v.checked = ""; len(commits) > 0 {
		v.checked = commits[0].version
	}
	others := slices.DeleteFunc(commits, func(c commit) bool { return v.ours[c.stamp] })
	if len(others) == 0 && v.base == "" || len(others) > 0 && others[0].version == v.base {
		return make([]bool, len(some)), nil
	}

	return v.slicer.ChangedSince(ctx, v.table.Table, v.base, some)
}

func (v *versioned) replace(ctx context.Context, w write) error {
	v.ours[w.stamp] = true
	return v.log.replace(ctx, v, w)
}

// replaceWhere ignores the overwrite mode, and matches columns by position.
func (v *versioned) replaceWhere(w write, options string) string {
	return fmt.Sprintf("INSERT INTO %s%s REPLACE WHERE %s %s", v.table.SQL, options, v.slicer.Predicate(w.slices), w.rows)
}

func (v *versioned) landed(ctx context.Context, w write) (bool, error) {
	if !v.log.keepsStamps() {
		return unstampedLanded(ctx, v, w)
	}
	commits, err := v.log.commits(ctx, 0)
	return slices.ContainsFunc(commits, func(c commit) bool { return c.stamp == w.stamp }), err
}
