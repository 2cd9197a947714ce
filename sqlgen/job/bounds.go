package job

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	dateRemedy  = "Write a date as YYYY-MM-DD, an hour as YYYY-MM-DDTHH and a month as YYYY-MM."
	monthLayout = "2006-01"
)

// bound is where a range starts, or where it ends (excluded).
type bound struct {
	wall    time.Time
	instant time.Time // the start of the hour, if an offset picked one pass of it
}

func (b bound) picksPass() bool { return !b.instant.IsZero() }

// side says which end of a range a bound is.
type side int

const (
	startSide side = iota
	endSide
)

// writtenRange is a range as the user gave it.
type writtenRange struct {
	from, to string
	// fromName and toName are what errors call its ends. They may be empty.
	fromName, toName string
}

func rangeOfOptions(from, to string) writtenRange {
	return writtenRange{from: from, to: to, fromName: "--from", toName: "--to"}
}

// rangeOfEntry reads DATE or DATE..DATE. Errors call it by this name, which may be empty.
func rangeOfEntry(entry, name string) writtenRange {
	from, to, isRange := strings.Cut(entry, "..")
	if !isRange {
		to = from
	}
	return writtenRange{from: from, to: to, fromName: name, toName: name}
}

// parse reads each end by its own calendar. Every error is an [*InputError].
func (r writtenRange) parse(fromCalendar, toCalendar calendar) (first, last bound, err error) {
	first, err = fromCalendar.parseBound(r.from, startSide)
	if err != nil {
		return bound{}, bound{}, badBound(r.fromName, err)
	}
	last, err = toCalendar.parseBound(r.to, endSide)
	if err != nil {
		return bound{}, bound{}, badBound(r.toName, err)
	}
	if !first.wall.Before(last.wall) {
		return bound{}, bound{}, r.reversedError()
	}
	return first, last, nil
}

func badBound(name string, err error) error {
	cause := err.Error()
	if name != "" {
		cause = name + ": " + cause
	}
	return &InputError{Cause: cause, Remedy: dateRemedy}
}

func (r writtenRange) reversedError() error {
	from := strings.TrimSpace(r.fromName + " " + r.from)
	to := strings.TrimSpace(r.toName + " " + r.to)
	return &InputError{
		Cause:  fmt.Sprintf("the range is reversed: %s is after %s", from, to),
		Remedy: "Swap them. Both ends are included.",
	}
}

// writtenDate is a period, a day or an hour, as the user wrote it.
type writtenDate struct {
	text    string
	grain   Grain     // the finest unit that it names
	wall    time.Time // its start
	minutes string    // what follows the hour, as in ":30" or ":30:00", or ""
	offset  string    // "Z", "+01:00" or ""
}

var (
	dateShape    = regexp.MustCompile(`^(\d{4}-\d\d)(-\d\d)?(?:[T ](\d\d)(:\d\d(?::\d\d)?)?(Z|[+-]\d\d:\d\d)?)?$`)
	yearLastDate = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d{2,4}$`)
)

func parseDate(text string) (writtenDate, error) {
	if text == "" {
		return writtenDate{}, errors.New("a date is required")
	}
	if yearLastDate.MatchString(text) {
		return writtenDate{}, fmt.Errorf("%q is ambiguous: the day or the month may come first", text)
	}
	if period, isPeriod := parsePeriod(text); isPeriod {
		return period, period.checkYear()
	}
	match := dateShape.FindStringSubmatch(strings.ToUpper(text))
	if match == nil {
		return writtenDate{}, fmt.Errorf("%q is not a date", text)
	}
	month := match[1]
	day := match[2]
	hour := match[3]

	date := writtenDate{text: text, minutes: match[4], offset: match[5]}
	var err error
	switch {
	case hour != "" && day == "":
		return writtenDate{}, fmt.Errorf("%q is not a date", text)
	case hour != "":
		date.grain = Hour
		date.wall, err = time.Parse("2006-01-02T15", month+day+"T"+hour)
	case day != "":
		date.grain = Day
		date.wall, err = time.Parse(time.DateOnly, month+day)
	default:
		date.grain = Month
		date.wall, err = time.Parse(monthLayout, month)
	}
	if err != nil {
		return writtenDate{}, date.notInCalendar()
	}
	return date, date.checkYear()
}

func (d writtenDate) checkYear() error {
	if d.wall.Year() < 1 || d.wall.Year() > 9998 {
		return d.notInCalendar()
	}
	return nil
}

func (d writtenDate) notInCalendar() error { return fmt.Errorf("%s is not in the calendar", d.text) }

// parseBound reads one end of a range. The end side includes the date, so its bound is where that date ends.
func (c calendar) parseBound(text string, at side) (bound, error) {
	date, err := parseDate(strings.TrimSpace(text))
	if err != nil {
		return bound{}, err
	}
	start := bound{wall: date.wall}
	switch {
	case date.grain == Hour:
		start, err = c.startOfHour(date)
	case date.grain.isLongerThan(Day) && date.grain.isLongerThan(c.grain):
		err = fmt.Errorf("%s is a %s, and this job's grain is %s", date.text, date.grain, c.grain)
	case c.grain.isLongerThan(Day):
		return c.boundOfPeriod(date, at)
	}
	if err != nil {
		return bound{}, err
	}
	if at == endSide {
		return bound{wall: date.grain.next(start.wall), instant: start.instant}, nil
	}
	return start, nil
}

func (c calendar) startOfHour(hour writtenDate) (bound, error) {
	if c.grain != Hour {
		return bound{}, fmt.Errorf("%s has a time of day, and this job's grain is %s", hour.text, c.grain)
	}
	if hour.offset != "" {
		return c.startOfPass(hour)
	}
	if strings.Trim(hour.minutes, ":0") != "" {
		return bound{}, fmt.Errorf("%s is not on the hour", hour.text)
	}
	first, _ := instantsAt(hour.wall, c.zone)
	isSkipped := !wallOf(first).Before(Hour.next(hour.wall))
	if isSkipped {
		return bound{}, fmt.Errorf("the clocks of %s skip %s", c.zone, hour.text)
	}
	return bound{wall: hour.wall}, nil
}

// startOfPass reads an hour that has an offset, and so names an instant. A slice must start at that instant.
func (c calendar) startOfPass(hour writtenDate) (bound, error) {
	const noMinutes = ":00:00"
	minutesAndSeconds := hour.minutes + noMinutes[len(hour.minutes):]
	instant, err := time.Parse(time.RFC3339, hour.wall.Format("2006-01-02T15")+minutesAndSeconds+hour.offset)
	if err != nil {
		return bound{}, hour.notInCalendar()
	}
	instant = instant.In(c.zone)
	wall := Hour.floor(wallOf(instant))
	passes := c.cut(wall, Hour.next(wall))
	if !slices.ContainsFunc(passes, func(s Slice) bool { return s.Start.Equal(instant) }) {
		return bound{}, fmt.Errorf("%s is not on the hour in %s", hour.text, c.zone)
	}
	return bound{wall: wall, instant: instant}, nil
}
