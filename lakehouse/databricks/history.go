package databricks

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/watch"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
)

const (
	// attemptsRecalled bounds the requests of a plan, since each attempt costs one. An older run is redone instead of resumed.
	attemptsRecalled = 30
	// commitsRecalled bounds how much of a busy table's history a plan reads.
	commitsRecalled = 2000
)

// seenToEnd remembers the attempts that this process found to be over. A plan writes nothing, so their ends may not be stored yet.
type seenToEnd struct {
	mutex    sync.Mutex
	attempts map[store.Stem]*store.Ended
}

func (s *seenToEnd) add(stem store.Stem, ended *store.Ended) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.attempts == nil {
		s.attempts = map[store.Stem]*store.Ended{}
	}
	s.attempts[stem] = ended
}

// get returns nil for an attempt that was not seen to end.
func (s *seenToEnd) get(stem store.Stem) *store.Ended {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.attempts[stem]
}

// History tells from the workspace's journals what runs have done, since warehouses cannot stamp a commit.
func (d *driver) History(ctx context.Context, table sqlgen.TableName) (engine.History, error) {
	table = d.FullName(table)
	history := emptyHistory()
	attempts, err := d.latestAttempts(ctx, table)
	if err != nil {
		return history, err
	}
	commits, err := d.commitsOf(ctx, table, attempts, commitsRecalled)
	if err != nil {
		return history, err
	}
	for _, attempt := range attempts {
		if attempt.Phase != engine.Staging {
			history.Stamps = append(history.Stamps, watch.StampsToResume(attempt, commits)...)
		}
	}
	return history, nil
}

func emptyHistory() engine.History { return engine.History{Kept: true, KeptApart: true} }

// latestAttempts lists a table's latest attempts that have ended, oldest first.
func (d *driver) latestAttempts(ctx context.Context, table sqlgen.TableName) ([]*store.Ended, error) {
	state, series, err := d.seriesOf(ctx, table)
	if err != nil {
		return nil, err
	}
	isLive := func(entry store.Entry) bool { return !entry.HasEnded && d.seenToEnd.get(entry.Stem) == nil }
	over := slices.DeleteFunc(series.Entries, isLive)

	var attempts []*store.Ended
	for _, entry := range lastOf(over, attemptsRecalled) {
		if !entry.HasEnded {
			attempts = append(attempts, d.seenToEnd.get(entry.Stem))
			continue
		}
		ended, err := state.Ended(ctx, entry.Stem)
		if err != nil {
			return nil, err
		}
		if ended != nil {
			attempts = append(attempts, ended)
		}
	}
	return attempts, nil
}

// Commits gives a stamp for each slice. It searches no tables.
func (d *driver) Commits(ctx context.Context, table sqlgen.TableName, run string) (sqlgen.TableName, []engine.Stamp, error) {
	if table == nil {
		return nil, nil, nil
	}
	if err := d.checkNameIsMeant(ctx, table, run); err != nil {
		return nil, nil, err
	}
	table = d.FullName(table)
	attempts, err := d.attemptsOf(ctx, table, run)
	if err != nil || len(attempts) == 0 {
		return nil, nil, err
	}
	most := commitsRecalled
	if slices.ContainsFunc(attempts, func(attempt *store.Ended) bool { return attempt.Commits == nil }) {
		most = sparksql.WholeHistory // against which a record that names no commits is dated
	}
	commits, err := d.commitsOf(ctx, table, attempts, most)
	if err != nil {
		return nil, nil, err
	}
	return table, watch.StampsToUndo(attempts, commits), nil
}

// checkNameIsMeant refuses a run that was recorded under a short name, which this connection might complete to another table's.
func (d *driver) checkNameIsMeant(ctx context.Context, table sqlgen.TableName, run string) error {
	if d.FullName(table).Equal(table) {
		return nil
	}
	attempts, err := d.attemptsOf(ctx, table, run)
	if err != nil || len(attempts) == 0 {
		return err
	}
	return &sqlgen.InputError{
		Cause:  fmt.Sprintf("run %s wrote %s on a connection with no catalog, and here that name means %s", run, table, d.FullName(table)),
		Remedy: "Use a connection with no catalog for this run.",
	}
}

// attemptsOf lists a run's ended attempts, oldest first, but for those that only staged.
// It reads back only as far as the time in the run's id.
func (d *driver) attemptsOf(ctx context.Context, table sqlgen.TableName, run string) ([]*store.Ended, error) {
	state, series, err := d.seriesOf(ctx, table)
	if err != nil {
		return nil, err
	}
	const clockSkew = time.Hour
	earliest := startOfRun(run).Add(-clockSkew)
	var attempts []*store.Ended
	for _, entry := range slices.Backward(series.Entries) {
		ended, err := state.Ended(ctx, entry.Stem)
		if err != nil {
			return nil, err
		}
		if ended == nil {
			continue
		}
		if ended.ID == run && ended.Phase != engine.Staging {
			attempts = append(attempts, ended)
		} else if ended.Created.Before(earliest) {
			break
		}
	}
	slices.Reverse(attempts)
	return attempts, nil
}

// startOfRun gives the zero time for an id that starts with none.
func startOfRun(id string) time.Time {
	const layout = "20060102-150405"
	start, _ := time.Parse(layout, id[:min(len(id), len(layout))])
	return start
}

// commitsOf lists at most this many of the latest commits of these attempts' table, newest first.
// It gives none for a table that is gone, or has no versions.
func (d *driver) commitsOf(ctx context.Context, table sqlgen.TableName, attempts []*store.Ended, most int) ([]sparksql.DeltaCommit, error) {
	hasVersions := slices.ContainsFunc(attempts, func(attempt *store.Ended) bool { return attempt.Base != engine.Now })
	if d.warehouse == nil || !hasVersions {
		return nil, nil
	}
	commits, err := sparksql.TableNamed(table).DeltaHistory(ctx, d.warehouse, most)
	if sparksql.IsException(err) {
		return nil, nil
	}
	return commits, err
}
