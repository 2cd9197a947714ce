package job

import "time"

// This file has the arithmetic on times. A wall time is what the clocks of the job's zone show. It is labelled UTC,
// so that adding to it never meets a change of the clocks. An instant is a true moment, in that zone.

// justBefore turns a range's excluded end into its last moment.
func justBefore(end time.Time) time.Time { return end.Add(-time.Nanosecond) }

func isLastOfMonth(day time.Time) bool { return Day.next(day).Day() == 1 }

// wallOf reads the clock at an instant.
func wallOf(instant time.Time) time.Time {
	_, offset := instant.Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

// instantsAt finds when the zone's clocks first and last show a wall time. For a time that the
// clocks skip, both are the moment of the jump. time.Date leaves both cases unspecified.
func instantsAt(wall time.Time, zone *time.Location) (first, last time.Time) {
	// A change of the clocks near this time lies between the day before and the day after, so both offsets are tried.
	byOffsetAt := func(distance time.Duration) time.Time {
		_, offset := wall.Add(distance).In(zone).Zone()
		return wall.Add(-time.Duration(offset) * time.Second).In(zone)
	}
	byOldOffset := byOffsetAt(-24 * time.Hour)
	byNewOffset := byOffsetAt(24 * time.Hour)
	oldFits := wallOf(byOldOffset).Equal(wall)
	newFits := wallOf(byNewOffset).Equal(wall)
	switch {
	case oldFits && newFits:
		return byOldOffset, byNewOffset
	case oldFits:
		return byOldOffset, byOldOffset
	case newFits:
		return byNewOffset, byNewOffset
	}
	jump, _ := byOldOffset.ZoneBounds()
	return jump, jump
}
