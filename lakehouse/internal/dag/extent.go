package dag

import (
	"sort"
	"time"

	"github.com/lakefill/lakefill/sqlgen"
)

// extent is a range on the clocks of one zone. Its end is excluded.
type extent struct{ from, until time.Time }

func (e extent) overlaps(other extent) bool {
	return e.from.Before(other.until) && other.from.Before(e.until)
}

// overlapsAny takes slices, oldest first, and the zone of the job that reads them.
func (e extent) overlapsAny(some []sqlgen.Slice, zone *time.Location) bool {
	extentAt := func(i int) extent { return extentOf(some[i:i+1], zone) }
	nearest := sort.Search(len(some), func(i int) bool { return extentAt(i).until.After(e.from) })
	return nearest < len(some) && e.overlaps(extentAt(nearest))
}

func (e extent) join(other extent) extent {
	if other.from.Before(e.from) {
		e.from = other.from
	}
	if other.until.After(e.until) {
		e.until = other.until
	}
	return e
}

// wallIn reads a zone's clocks at an instant, and labels that time UTC, as [sqlgen.Slice.Wall] does.
func wallIn(instant time.Time, zone *time.Location) time.Time {
	_, offset := instant.In(zone).Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

// extentOf places neighbouring slices on the clocks of a job that reads them. That job may compare
// their dates or their instants, and in another zone those differ, so it covers both.
func extentOf(neighbours []sqlgen.Slice, zone *time.Location) extent {
	first, last := neighbours[0], neighbours[len(neighbours)-1]
	from, _ := first.Wall()
	_, until := last.Wall()
	asDates := extent{from: from, until: until}
	// The clocks may change at the very end, so they are read a moment before it.
	asInstants := extent{from: wallIn(first.Start, zone), until: wallIn(last.End.Add(-1), zone).Add(1)}
	return asDates.join(asInstants)
}

// readBy gives what a slice reads. Across a change of the clocks, hours may be counted either way.
func readBy(s sqlgen.Slice, job *sqlgen.Job, lookback time.Duration) extent {
	from, until := s.Wall()
	read := extent{from: from.Add(-lookback), until: until}
	if job.Grain == sqlgen.Hour || lookback%(24*time.Hour) != 0 {
		read = read.join(extent{from: wallIn(s.Start.Add(-lookback), job.Timezone), until: until})
	}
	return read
}
