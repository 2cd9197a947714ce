package job

import (
	"slices"
	"time"
)

// Grain is the length of a slice.
type Grain string

// The grains, as the job file spells them.
const (
	Hour    Grain = "hour"
	Day     Grain = "day"
	Week    Grain = "week"
	Month   Grain = "month"
	Quarter Grain = "quarter"
	Year    Grain = "year"
	// Value is for a table with no date. Each value of its partition column is a slice.
	Value Grain = "value"
)

// grains runs from the shortest to the longest. A value's rows may be of any time.
var grains = []Grain{Hour, Day, Week, Month, Quarter, Year, Value}

// CompareGrains puts the shorter first.
func CompareGrains(a, b Grain) int { return slices.Index(grains, a) - slices.Index(grains, b) }

func (g Grain) isLongerThan(other Grain) bool { return CompareGrains(g, other) > 0 }

// monthsIn holds the grains that are whole months.
var monthsIn = map[Grain]int{Month: 1, Quarter: 3, Year: 12}

// secondsIn holds the others, as a wall clock counts them.
var secondsIn = map[Grain]int64{Hour: 3600, Day: 86400, Week: 7 * 86400, Value: 1}

// add moves a wall time on by this many of the grain.
func (g Grain) add(wall time.Time, count int) time.Time {
	if months, isMonths := monthsIn[g]; isMonths {
		return addMonths(wall, count*months)
	}
	return time.Unix(wall.Unix()+int64(count)*secondsIn[g], int64(wall.Nanosecond())).UTC()
}

// addMonths stops at the end of a month that is too short, where AddDate would run on into the next.
func addMonths(wall time.Time, months int) time.Time {
	moved := wall.AddDate(0, months, 0)
	if moved.Day() != wall.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

func (g Grain) next(wall time.Time) time.Time { return g.add(wall, 1) }

// floor gives the start of the period that holds a wall time. Weeks start on Monday here; [calendar.floor] knows a job's own.
func (g Grain) floor(wall time.Time) time.Time {
	if months, isMonths := monthsIn[g]; isMonths {
		monthsIntoPeriod := int(wall.Month()-time.January) % months
		return time.Date(wall.Year(), wall.Month()-time.Month(monthsIntoPeriod), 1, 0, 0, 0, 0, time.UTC)
	}
	// Truncate counts from 1 January of the year 1, which is a Monday.
	return wall.Truncate(time.Duration(secondsIn[g]) * time.Second)
}

// count gives the number of periods between two wall times.
func (g Grain) count(from, until time.Time) int64 {
	if months, isMonths := monthsIn[g]; isMonths {
		return int64(((until.Year()-from.Year())*12 + int(until.Month()-from.Month())) / months)
	}
	return (until.Unix() - from.Unix()) / secondsIn[g] // a time.Duration holds only 292 years
}

// checkGrain refuses the keys that the job's grain gives no meaning.
func (j *Job) checkGrain() error {
	if j.Declares("week_start") && j.Grain != Week {
		return j.KeyError("week_start", "week_start is for grain: week, and this job's grain is "+string(j.Grain),
			"Remove it, or set grain.")
	}
	if j.Grain != Value {
		return nil
	}
	if len(j.Partition) > 1 {
		return j.KeyError("partition", "grain: value takes one partition column", "Name one, and choose among the others with where.")
	}
	for _, key := range []string{"partition_format", "late", "retention", "lookback", "valid"} {
		if j.Declares(key) {
			return j.KeyError(key, key+" is about dates, and grain: value has none", "Remove it.")
		}
	}
	if j.Batch > 1 {
		return j.KeyError("batch", "with grain: value the query runs for one value at a time", "Remove batch.")
	}
	if _, isVar := j.vars["value"]; isVar {
		return &InputError{Cause: "--var: with grain: value, :value comes from the slice", Remedy: "Give the values with --values."}
	}
	return nil
}
