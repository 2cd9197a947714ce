package dag

import (
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

func byValidity(a, b *Version) int {
	first, _ := a.Job.Valid()
	second, _ := b.Job.Valid()
	return first.Compare(second)
}

// checkVersions makes sure that each date has one version, from the first valid date to the last.
func (t *Table) checkVersions() error {
	for i := 1; i < len(t.Versions); i++ {
		if err := t.checkSuccession(t.Versions[i-1].Job, t.Versions[i].Job); err != nil {
			return err
		}
	}
	return nil
}

// checkSuccession makes sure that the newer version starts where the older one ends, and cuts the same slices.
func (t *Table) checkSuccession(older, newer *sqlgen.Job) error {
	refuse := func(key, problem, remedy string) error {
		return newer.KeyError(key, fmt.Sprintf("this job and %s both write %s, and %s", older.Path, t.Name(), problem), remedy)
	}
	_, olderEnds := older.Valid()
	newerStarts, newerEnds := newer.Valid()
	switch {
	case (olderEnds.IsZero() || newerStarts.IsZero()) && job.IsFill(older) != job.IsFill(newer):
		return refuse("fill", "one of them is a fill, whose values the other would overwrite",
			"Run the fill by its own name. Then have the other job give the column, and take the fill out of the folder.")
	case olderEnds.IsZero() || newerStarts.IsZero():
		return refuse("valid", "their dates overlap",
			"Give each its own dates, as with valid: {to: 2025-02-28} and valid: {from: 2025-03-01}, or move one out of the folder.")
	case older.Grain != newer.Grain || job.WeekStartOf(older) != job.WeekStartOf(newer) ||
		older.Timezone.String() != newer.Timezone.String():
		return refuse("grain", "they cut it into different slices", "Give every version the same grain and timezone.")
	case newerStarts.Before(olderEnds):
		overlapEnds := olderEnds
		if !newerEnds.IsZero() && newerEnds.Before(olderEnds) {
			overlapEnds = newerEnds
		}
		return refuse("valid", "their valid dates overlap on "+datesOf(newer, newerStarts, overlapEnds),
			"End one on the day before the other starts: both ends are included.")
	case newerStarts.After(olderEnds):
		return refuse("valid", "their valid dates leave a gap: neither is for "+datesOf(newer, olderEnds, newerStarts),
			"Widen one of them, or add a version for those dates.")
	}
	return nil
}

// datesOf names the first and the last slice of a wall-clock range.
func datesOf(job *sqlgen.Job, from, until time.Time) string {
	first, _ := job.SlicesOver(from, from.Add(1)) // one slice is within every limit
	last, _ := job.SlicesOver(until.Add(-1), until)
	return sqlgen.Range(slices.Compact(append(first, last...))).String()
}

func (v *Version) isFor(s sqlgen.Slice) bool {
	from, until := v.Job.Valid()
	start, _ := s.Wall()
	return !start.Before(from) && (until.IsZero() || start.Before(until))
}

// versionFor gives nil for a slice that no version is valid for.
func (t *Table) versionFor(s sqlgen.Slice) *Version {
	if i := slices.IndexFunc(t.Versions, func(v *Version) bool { return v.isFor(s) }); i >= 0 {
		return t.Versions[i]
	}
	return nil
}

// checkCovers refuses a range that starts before the first version, or ends after the last.
func (t *Table) checkCovers(asked []sqlgen.Slice) error {
	refuse := func(nearest *sqlgen.Job, slice sqlgen.Slice) error {
		cause := fmt.Sprintf("no version of the job for %s is valid for %s", t.Name(), slice)
		return nearest.KeyError("valid", cause, "Narrow the range, or add a version for those dates.")
	}
	first, last := asked[0], asked[len(asked)-1]
	switch {
	case t.versionFor(first) == nil:
		return refuse(t.Versions[0].Job, first)
	case t.versionFor(last) == nil:
		return refuse(t.Job(), last)
	}
	return nil
}
