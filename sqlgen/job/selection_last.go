package job

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var lastShape = regexp.MustCompile(`^([1-9]\d{0,4}) ?(h|hours?|d|days?|w|weeks?|mo|months?|q|quarters?|y|years?)$`)

// unitOfLast goes by a unit's first letter.
var unitOfLast = map[byte]Grain{'h': Hour, 'd': Day, 'w': Week, 'm': Month, 'q': Quarter, 'y': Year}

// Last gives the range of the latest slices that have ended by now, and that together last at least this long, such as 7d.
// A slice has not ended while the job's late rows are still due. Its error is an [*InputError].
func Last(j *Job, length string, now time.Time) (Selection, error) {
	if err := j.checkHasDates(); err != nil {
		return Selection{}, err
	}
	match := lastShape.FindStringSubmatch(strings.ToLower(strings.TrimSpace(length)))
	if match == nil {
		return Selection{}, &InputError{
			Cause:  fmt.Sprintf("--last: %q is not a length of time", length),
			Remedy: "Give hours, days, weeks or months, such as 36h, 7d, 4w or 3mo.",
		}
	}
	count, _ := strconv.Atoi(match[1]) // at most five digits
	unit := unitOfLast[match[2][0]]

	closed := now.Add(-j.Late).In(j.Timezone)
	until := j.calendar().floor(wallOf(closed))
	from := unit.add(until, -count)
	if from.Year() < 1 {
		return Selection{}, &InputError{Cause: "--last: " + length + " goes back before the year 1", Remedy: "Give a shorter time."}
	}
	countsHours := unit == Hour && j.Grain == Hour
	if countsHours {
		from = Day.add(from, -1) // the clocks may have skipped some
	}
	// The present slice is cut too, since the first pass of a repeated hour may have ended.
	all, err := j.SlicesOver(from, j.Grain.next(until))
	if err != nil {
		return Selection{}, err
	}
	all = slices.DeleteFunc(all, func(s Slice) bool { return s.End.After(closed) })
	if countsHours {
		all = all[len(all)-count:]
	}
	return Selection{From: all[0].String(), To: all[len(all)-1].String()}, nil
}
