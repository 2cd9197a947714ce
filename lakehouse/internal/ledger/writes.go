package ledger

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// Write is one slice as a run wrote it.
type Write struct {
	RowsBefore int64
	RowsAfter  *int64 // nil if they were not counted
	At         time.Time
	Checksum   string // of the rows that were written, for a table with no versions
	// Before and After are versions of the table that hold the slice's old and new rows. They are [engine.Now] if not known.
	Before, After engine.Version
}

// Writes holds a run's, each by the [StartOf] its slice.
type Writes map[string]Write

// StartOf gives the text by which journals and stamps know a slice.
func StartOf(slice sqlgen.Slice) string {
	start, _ := slice.Bounds()
	return start
}

// CompareStarts orders slices' starts by time. The texts of hours could put the two passes of a repeated hour the wrong way round.
func CompareStarts(a, b string) int {
	first, _ := time.Parse(time.RFC3339, a)
	second, _ := time.Parse(time.RFC3339, b)
	return cmp.Or(first.Compare(second), strings.Compare(a, b))
}

// Has reports whether the slice was written.
func (w Writes) Has(slice sqlgen.Slice) bool {
	_, found := w[StartOf(slice)]
	return found
}

// Of gives the write of a slice that was written.
func (w Writes) Of(slice sqlgen.Slice) Write { return w[StartOf(slice)] }

// Mark gives a slice's record with this status and the figures of its write, if it has one.
func (w Writes) Mark(slice engine.SliceRecord, status engine.Status) engine.SliceRecord {
	write, found := w[slice.Start]
	// A slice that failed after its commit is stamped like any other, and stays failed.
	failedItsReadBack := slice.Status == engine.Failed && slice.IsWritten()
	if !found || slice.Status == engine.Skipped || failedItsReadBack {
		return slice
	}
	slice.Status = status
	slice.RowsBefore = write.RowsBefore
	slice.RowsAfter = write.RowsAfter
	slice.WrittenAt = write.At
	slice.Checksum = write.Checksum
	slice.StagedAt = time.Time{}
	slice.Message = ""
	slice.Uncertain = false
	return slice
}

func writeOf(stamp engine.Stamp, slice engine.StampedSlice) Write {
	return Write{
		RowsBefore: slice.RowsBefore,
		RowsAfter:  engine.Counted(slice.RowsAfter),
		At:         stamp.Time,
		Checksum:   slice.Checksum,
		Before:     stamp.Base,
		After:      stamp.After,
	}
}

// stampsInScopeOf leaves out the stamps of runs whose scope has no row in common with this run's.
func stampsInScopeOf(history engine.History, id string) []engine.Stamp {
	own := slices.IndexFunc(history.Stamps, func(stamp engine.Stamp) bool { return stamp.ID == id })
	if own < 0 {
		return history.Stamps
	}
	scope := history.Stamps[own].Scope()
	return slices.DeleteFunc(slices.Clone(history.Stamps), func(stamp engine.Stamp) bool { return !scope.OverlapsAsSpelled(stamp.Scope()) })
}

// StillStanding gives, from a table's stamps, the slices that a run wrote and that no later run has replaced.
func StillStanding(history engine.History, id string) Writes {
	writes := Writes{}
	for _, stamp := range stampsInScopeOf(history, id) {
		for _, slice := range stamp.Slices {
			if stamp.ID == id {
				writes[slice.Start] = writeOf(stamp, slice)
			} else {
				delete(writes, slice.Start)
			}
		}
	}
	return writes
}

// Rewritten gives the starts of the slices whose last write was by a backfill other than this run. An undo does not count as one.
func Rewritten(history engine.History, id string) map[string]bool {
	rewritten := map[string]bool{}
	for _, stamp := range stampsInScopeOf(history, id) {
		for _, slice := range stamp.Slices {
			rewritten[slice.Start] = stamp.ID != id && stamp.Undoes == ""
		}
	}
	return rewritten
}

// writesInJournal gives the slices that any attempt of a run has finished by writing them.
func writesInJournal(run engine.RunRecord) Writes {
	writes := Writes{}
	for _, slice := range run.Slices {
		if slice.IsWritten() && !slice.IsUnfinished() {
			writes[slice.Start] = Write{
				RowsBefore: slice.RowsBefore,
				RowsAfter:  slice.RowsAfter,
				At:         slice.WrittenAt,
				Checksum:   slice.Checksum,
			}
		}
	}
	return writes
}

// StampedRuns gives the runs that a table's stamps tell of, oldest first. Each has only the slices that it wrote.
// Its status is [StatusDone] if its last commit left nothing to do, and otherwise "".
func StampedRuns(history engine.History) []engine.RunRecord {
	var runs []engine.RunRecord
	positions := map[string]int{}
	for _, stamp := range history.Stamps {
		if _, isKnown := positions[stamp.ID]; !isKnown {
			positions[stamp.ID] = len(runs)
			runs = append(runs, engine.RunRecord{Attempt: engine.Attempt{RunRef: stamp.RunRef, Origin: stamp.Origin}, Started: stamp.Time})
		}
		run := &runs[positions[stamp.ID]]
		run.Status = ""
		if stamp.Remaining == 0 {
			run.Status = StatusDone
		}
		for _, slice := range stamp.Slices {
			run.Slices = append(run.Slices, engine.SliceRecord{
				Name:       slice.Start,
				Start:      slice.Start,
				Status:     engine.Done,
				RowsBefore: slice.RowsBefore,
				RowsAfter:  engine.Counted(slice.RowsAfter),
				WrittenAt:  stamp.Time,
			})
		}
	}
	for _, run := range runs {
		slices.SortFunc(run.Slices, func(a, b engine.SliceRecord) int { return CompareStarts(a.Start, b.Start) })
	}
	return runs
}
