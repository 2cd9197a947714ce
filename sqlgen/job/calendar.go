package job

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// MaxSlices is the most slices that one range may hold.
const MaxSlices = 100_000

// Slices cuts a range into the job's slices, oldest first. Both ends are included.
// Every error is an [*InputError].
func (j *Job) Slices(from, to string) ([]Slice, error) {
	return j.slicesOf(rangeOfOptions(from, to))
}

// SlicesOfDates is like [Job.Slices] for one text, DATE or DATE..DATE. Its errors name no option, so that the caller can.
// For grain: value the text is a value.
func SlicesOfDates(j *Job, dates string) ([]Slice, error) {
	if j.Grain == Value {
		return j.slicesOfValues([]string{dates})
	}
	return j.slicesOf(rangeOfEntry(dates, ""))
}

func (j *Job) slicesOf(written writtenRange) ([]Slice, error) {
	all, err := j.cutWritten(written)
	if err != nil {
		return nil, err
	}
	return j.align(all)
}

// cutWritten gives the slices of a range whose ends are those of slices.
func (j *Job) cutWritten(written writtenRange) ([]Slice, error) {
	if err := j.checkHasDates(); err != nil {
		return nil, err
	}
	first, last, err := written.parse(j.calendar(), j.calendar())
	if err != nil {
		return nil, err
	}
	all, err := j.cutRange(first.wall, last.wall)
	if err != nil {
		return nil, err
	}
	if err := j.checkValid(first.wall, last.wall); err != nil {
		return nil, err
	}
	// A bound with an offset names one pass of a repeated hour, which may leave the other pass out.
	all = slices.DeleteFunc(all, func(s Slice) bool {
		isTooEarly := first.picksPass() && s.Start.Before(first.instant)
		isTooLate := last.picksPass() && s.Start.After(last.instant)
		return isTooEarly || isTooLate
	})
	if len(all) == 0 {
		return nil, written.reversedError()
	}
	return all, nil
}

// SlicesAround is like [Job.Slices], but takes dates of any grain, and gives the whole slices that hold them.
func (j *Job) SlicesAround(from, to string) ([]Slice, error) {
	return j.cutAround(rangeOfOptions(from, to))
}

func (j *Job) cutAround(written writtenRange) ([]Slice, error) {
	first, last, err := written.parse(j.calendarFor(written.from), j.calendarFor(written.to))
	if err != nil {
		return nil, err
	}
	return j.SlicesOver(first.wall, last.wall)
}

// SlicesOver gives the slices that hold any part of a wall-clock range, as in [Slice.Wall], whether or not the job is valid for them.
func (j *Job) SlicesOver(from, until time.Time) ([]Slice, error) {
	if err := j.checkHasDates(); err != nil {
		return nil, err
	}
	if !from.Before(until) {
		return nil, nil
	}
	lastStart := j.calendar().floor(justBefore(until))
	all, err := j.cutRange(j.calendar().floor(from), j.Grain.next(lastStart))
	if err != nil {
		return nil, err
	}
	return j.align(all)
}

// Batches groups neighbouring slices, up to the job's batch size. A gap starts a new group.
func (j *Job) Batches(all []Slice) [][]Slice { return Neighbours(all, j.Batch) }

func (j *Job) calendar() calendar {
	return calendar{grain: j.Grain, zone: j.Timezone, weekStart: j.weekStart}
}

// calendarFor gives a calendar that accepts a bound whatever the job's grain is. An hourly one takes days too.
func (j *Job) calendarFor(bound string) calendar {
	if date, err := parseDate(strings.TrimSpace(bound)); err == nil && date.grain.isLongerThan(Day) {
		return calendar{grain: date.grain, zone: j.Timezone, weekStart: time.Monday}
	}
	return calendar{grain: Hour, zone: j.Timezone}
}

// cutRange gives the slices of a wall-clock range, unless there are too many.
func (j *Job) cutRange(from, until time.Time) ([]Slice, error) {
	if count := j.Grain.count(from, until); count > MaxSlices {
		firstDay := from.Format(time.DateOnly)
		lastDay := justBefore(until).Format(time.DateOnly)
		return nil, &InputError{
			Cause:  fmt.Sprintf("%s to %s is %d slices, over the limit of 100,000", firstDay, lastDay, count),
			Remedy: "Check the years, or split the range over several runs.",
		}
	}
	// One more slice is cut and dropped. If that is an hour which the clocks skip, the range's last slice so takes it in.
	all := j.calendar().cut(from, j.Grain.next(until))
	return slices.DeleteFunc(all, func(s Slice) bool { return !s.wallStart.Before(until) }), nil
}

// align is [Key.Align], for a table whose column types are not known.
func (j *Job) align(all []Slice) ([]Slice, error) {
	key, err := j.Key()
	if err != nil {
		return nil, err
	}
	return key.Align(all), nil
}

// calendar cuts time into slices of one grain, as the clocks of one zone show it.
type calendar struct {
	grain     Grain
	zone      *time.Location
	weekStart time.Weekday
}

// floor gives the start of the slice that holds a wall time.
func (c calendar) floor(wall time.Time) time.Time {
	if c.grain != Week {
		return c.grain.floor(wall)
	}
	daysIntoWeek := int(wall.Weekday()-c.weekStart+7) % 7
	return Day.add(Day.floor(wall), -daysIntoWeek)
}

// cut divides a wall-clock range into slices, oldest first.
func (c calendar) cut(from, until time.Time) []Slice {
	var all []Slice
	start, _ := instantsAt(from, c.zone)
	for wall := from; wall.Before(until); wall = c.grain.next(wall) {
		wallEnd := c.grain.next(wall)
		end, _ := instantsAt(wallEnd, c.zone)
		whole := Slice{Start: start, End: end, grain: c.grain, wallStart: wall, wallEnd: wallEnd}
		isSkipped := start.Equal(end)
		switch {
		case c.grain != Hour:
			all = append(all, whole)
		case isSkipped && len(all) > 0:
			// Data without a zone can still hold a skipped hour, so the hour before takes it in.
			all[len(all)-1].wallEnd = wallEnd
		default:
			all = append(all, passesOf(whole)...)
		}
		start = end
	}
	return all
}

// passesOf gives a slice for each time that the clocks show an hour: usually one, and two when they go back.
func passesOf(hour Slice) []Slice {
	var passes []Slice
	for start := hour.Start; start.Before(hour.End); start = start.Add(time.Hour) {
		pass := hour
		pass.Start = start
		if end := start.Add(time.Hour); end.Before(hour.End) {
			pass.End = end
		}
		passes = append(passes, pass)
	}
	return passes
}
