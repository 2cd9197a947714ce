package driver

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
)

// versioned is the part of a format that every table with a commit log shares: noticing other writers, and reading back.
type versioned struct {
	session Session
	reader  *sparksql.TableReader
	table   *sparksql.Table
	log     commitLog

	base      commit          // without a version if the table had no commit
	lastLook  string          // the version that changedSlices last saw; "" if the table had none
	ownStamps map[string]bool // those of this run's writes, encoded
}

func newVersioned(session Session, reader *sparksql.TableReader, log commitLog) versioned {
	return versioned{session: session, reader: reader, table: reader.Table, log: log, ownStamps: map[string]bool{}}
}

func (v *versioned) counter() sqlengine.Counter { return v.reader.Counter() }

func (v *versioned) predicate(w write) string { return v.reader.Slicer().Predicate(w.slices...) }

// noteBase reads the version before the rows, so that a write between the two counts as another writer's.
func (v *versioned) noteBase(ctx context.Context, all []sqlgen.Slice) ([]int64, error) {
	commits, err := v.log.latest(ctx, 1)
	if err != nil {
		return nil, err
	}
	v.base = newestOf(commits)
	return v.reader.CountRows(ctx, v.table.SQL, all)
}

// newestOf gives a commit without a version if there is none.
func newestOf(newestFirst []commit) commit {
	if len(newestFirst) == 0 {
		return commit{}
	}
	return newestFirst[0]
}

func (v *versioned) baseVersion() engine.Version { return versionOf(v.base.version) }

// changedSlices reads rows only if another writer has committed since the base.
func (v *versioned) changedSlices(ctx context.Context, some []sqlgen.Slice) ([]bool, error) {
	commits, err := v.log.latest(ctx, len(v.ownStamps)+1)
	if err != nil {
		return nil, err
	}
	v.lastLook = newestOf(commits).version
	byOthers := slices.DeleteFunc(commits, func(c commit) bool { return v.ownStamps[c.stamp] })
	if newestOf(byOthers).version == v.base.version {
		return make([]bool, len(some)), nil
	}

	// A column that was dropped and added again looks like the one that the plan saw.
	sinceBase, err := v.log.since(ctx, v.base.version)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(sinceBase, func(c commit) bool { return c.movesColumns }) {
		return nil, engine.ErrColumnsChanged
	}
	return v.reader.ChangedSince(ctx, v.baseVersion(), some)
}

// claim notes that a commit with this write's stamp is the run's own, and gives the stamp as it is stored.
func (v *versioned) claim(w write) string {
	encoded := storedForm(w.stamp)
	v.ownStamps[encoded] = true
	return encoded
}

// guard compares the slices' files with those of the last look. FileName is the format's expression for a row's file.
func (v *versioned) guard(w write, fileName string) fileGuard {
	present := fmt.Sprintf("SELECT %s FROM %s WHERE %s", fileHash(fileName), v.table.SQL, v.predicate(w))
	if v.lastLook == "" {
		return newFileGuard(present)
	}
	expected := fmt.Sprintf("SELECT -%s FROM %s WHERE %s", fileHash(fileName), v.table.AsOf(v.lastLook), v.predicate(w))
	return newFileGuard(present, expected)
}

// merge makes the write with a MERGE. The guard may be empty.
func (v *versioned) merge(ctx context.Context, w write, guard fileGuard) error {
	merge := v.table.Merge(v.predicate(w))
	merge.Guard = string(guard)
	return v.session.Exec(ctx, merge.Statement(w.query))
}

func (v *versioned) hasLanded(ctx context.Context, w write) (bool, error) {
	if !v.log.keepsStamps() {
		return false, confirmNotLanded(v.changedSlices(ctx, w.slices))
	}
	commits, err := v.log.latest(ctx, sparksql.WholeHistory)
	_, found := findStamped(commits, w.stamp)
	return found, err
}
