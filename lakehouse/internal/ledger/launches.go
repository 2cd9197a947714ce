package ledger

import (
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// launchVersion is that of a journal's line about a launch. An older lakefill refuses it: that would look for the run's
// stamps, find none, and know nothing of what the program changed.
const launchVersion = 3

// NoteLaunch records a write that carries no stamp, or what has been learned of it.
func (j *Journal) NoteLaunch(launch engine.Launch) error {
	j.version = launchVersion
	return j.append(entry{Launch: &launch})
}

// WithLaunch adds a launch to a run's, or puts it in the place of its earlier record.
func WithLaunch(launches []engine.Launch, launch engine.Launch) []engine.Launch {
	at := slices.IndexFunc(launches, func(known engine.Launch) bool { return known.Number == launch.Number })
	if at < 0 {
		return append(launches, launch)
	}
	launches[at] = launch
	return launches
}

// writesOfLaunches gives the slices that a program may have written, whether or not they passed.
func writesOfLaunches(run engine.RunRecord) Writes {
	finished := writesInJournal(run)
	writes := Writes{}
	for _, launch := range run.Launches {
		for _, start := range launch.Slices {
			write, isKnown := writes[start]
			if !isKnown {
				write = finished[start]
				write.Before = launch.Before
			}
			if !isKnown && run.Undoes == "" {
				write.RowsBefore = launch.OldRows
			}
			write.After = engine.Now
			if last := len(launch.Commits) - 1; last >= 0 {
				write.After = launch.Commits[last].After
			}
			if launch.MayHaveWritten() {
				writes[start] = write
			}
		}
	}
	return writes
}

// SlicesWithDoubts gives a run's slices as they are shown. One whose launch nobody saw end is not simply pending.
func SlicesWithDoubts(run engine.RunRecord) []engine.SliceRecord {
	shown := slices.Clone(run.Slices)
	for _, launch := range run.Launches {
		if launch.Ended || run.Live {
			continue
		}
		for i, slice := range shown {
			if slice.Status == engine.Pending && slices.Contains(launch.Slices, slice.Start) {
				shown[i].Message = "its write was started and not seen to end, so the table may have changed"
				shown[i].Uncertain = true
			}
		}
	}
	return shown
}
