package watch

import (
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// The commits of a task hold no stamp, so stamps are made from the records of attempts that have ended.
// The table's history, which is given newest first, dates them.

// unknownVersion cannot be read, so a resume cannot compare its slice, and redoes the range as a new run.
const unknownVersion engine.Version = "unknown"

// StampsToResume gives a stamp for each version in which an attempt finished slices, and one if it finished none.
func StampsToResume(attempt *store.Ended, history []sparksql.DeltaCommit) []engine.Stamp {
	blank := engine.Stamp{RunRef: attempt.RunRef, Origin: attempt.Origin, Time: attempt.At, Remaining: countUnfinished(attempt.Slices)}
	var stamps []engine.Stamp
	for _, slice := range attempt.Slices {
		if slice.Status != engine.Done {
			continue
		}
		after := versionAfter(attempt, slice, history)
		if len(stamps) == 0 || stamps[len(stamps)-1].After != after {
			stamps = append(stamps, blank)
		}
		stamp := &stamps[len(stamps)-1]
		stamp.After = after
		stamp.Slices = append(stamp.Slices, engine.StampedSlice{
			Start:      slice.Start,
			RowsBefore: slice.RowsBefore,
			RowsAfter:  RowsOf(slice),
			Checksum:   slice.Checksum,
		})
	}
	if stamps == nil {
		return []engine.Stamp{blank}
	}
	return stamps
}

// StampsToUndo gives a stamp for each slice that a run's attempts, given oldest first, have or may have replaced.
func StampsToUndo(attempts []*store.Ended, history []sparksql.DeltaCommit) []engine.Stamp {
	var stamps []engine.Stamp
	uncertain := map[string]engine.Stamp{} // by the start of each slice that an earlier attempt may have replaced
	for _, attempt := range attempts {
		remaining := countUnfinished(attempt.Slices)
		for _, slice := range attempt.Slices {
			if slice.Status != engine.Done && !slice.Uncertain {
				continue
			}
			stamp := stampOfSlice(attempt, slice)
			stamp.Remaining = remaining
			if earlier, mayBeReplaced := uncertain[slice.Start]; mayBeReplaced { // so its old rows are that attempt's
				stamp.Base = earlier.Base
				stamp.Slices[0].RowsBefore = earlier.Slices[0].RowsBefore
				delete(uncertain, slice.Start)
			}
			// Where the version is not known, the base stands in, so that any change counts as another writer's.
			stamp.After = stamp.Base
			if slice.Uncertain {
				uncertain[slice.Start] = stamp
			} else if after := versionAfter(attempt, slice, history); after != unknownVersion {
				stamp.After = after
			}
			stamps = append(stamps, stamp)
		}
	}
	return stamps
}

func countUnfinished(records []engine.SliceRecord) int {
	count := 0
	for _, record := range records {
		if record.IsUnfinished() {
			count++
		}
	}
	return count
}

func stampOfSlice(attempt *store.Ended, slice engine.SliceRecord) engine.Stamp {
	stamp := engine.Stamp{
		RunRef: attempt.RunRef,
		Origin: attempt.Origin,
		Time:   slice.WrittenAt,
		Slices: []engine.StampedSlice{{Start: slice.Start, RowsBefore: slice.RowsBefore, RowsAfter: RowsOf(slice)}},
	}
	stamp.CommitsBefore = 0
	return stamp
}

// versionAfter gives the version in which a finished slice had the rows that the attempt wrote, or Now if the table has none.
func versionAfter(attempt *store.Ended, slice engine.SliceRecord, history []sparksql.DeltaCommit) engine.Version {
	if attempt.Base == engine.Now {
		return engine.Now
	}
	own, isRecorded := attempt.Commits[slice.Name]
	if !isRecorded {
		latest, found := latestCommitBy(history, slice.WrittenAt)
		if !found || latest.Version == string(attempt.Base) {
			return unknownVersion
		}
		return engine.Version(latest.Version)
	}

	// A later commit of the same number belongs to a table that was made again.
	madeBy := own.Time
	if madeBy.IsZero() { // it is the base, which is older than the attempt
		madeBy = attempt.Created
	}
	for _, commit := range history {
		if commit.Version == own.Version && commit.Time.After(madeBy) {
			return unknownVersion
		}
	}
	return engine.Version(own.Version)
}

// RowsOf gives the number of a slice's new rows, or Uncounted.
func RowsOf(slice engine.SliceRecord) int64 {
	if slice.RowsAfter == nil {
		return engine.Uncounted
	}
	return *slice.RowsAfter
}
