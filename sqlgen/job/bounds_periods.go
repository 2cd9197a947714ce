package job

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// This file reads the bounds of jobs whose slices are longer than a day.

var (
	yearShape    = regexp.MustCompile(`^\d{4}$`)
	quarterShape = regexp.MustCompile(`^(\d{4})-?Q([1-4])$`)
	isoWeekShape = regexp.MustCompile(`^(\d{4})-?W(\d\d)$`)
)

// parsePeriod reads 2025, 2025-Q1 or 2025-W10. It gives false for a text of another shape, and for a week that its year lacks.
func parsePeriod(text string) (writtenDate, bool) {
	number := func(digits string) int {
		value, _ := strconv.Atoi(digits) // the shapes allow only a few digits
		return value
	}
	firstOf := func(year string) time.Time { return time.Date(number(year), 1, 1, 0, 0, 0, 0, time.UTC) }

	upper := strings.ToUpper(text)
	if yearShape.MatchString(upper) {
		return writtenDate{text: text, grain: Year, wall: firstOf(upper)}, true
	}
	if match := quarterShape.FindStringSubmatch(upper); match != nil {
		return writtenDate{text: text, grain: Quarter, wall: Quarter.add(firstOf(match[1]), number(match[2])-1)}, true
	}
	match := isoWeekShape.FindStringSubmatch(upper)
	if match == nil {
		return writtenDate{}, false
	}
	inFirstWeek := Day.add(firstOf(match[1]), 3) // 4 January always is
	monday := Week.add(Week.floor(inFirstWeek), number(match[2])-1)
	year, _ := monday.ISOWeek()
	return writtenDate{text: text, grain: Week, wall: monday}, year == number(match[1])
}

// boundOfPeriod reads one end of a range of weeks, months, quarters or years.
// A period's first day stands for the period. Its last day stands for itself, and can only end a range.
func (c calendar) boundOfPeriod(date writtenDate, at side) (bound, error) {
	start := c.floor(date.wall)
	end := c.grain.next(start)
	startsPeriod := date.wall.Equal(start)
	endsPeriod := date.grain.next(date.wall).Equal(end)
	switch {
	case startsPeriod && at == startSide:
		return bound{wall: start}, nil
	case at == endSide && (startsPeriod || endsPeriod):
		return bound{wall: end}, nil
	case c.grain == Month:
		return bound{}, fmt.Errorf("%s is inside a month, and this job replaces whole months", date.text)
	}
	return bound{}, fmt.Errorf("%s is inside the %s from %s to %s, and this job replaces whole %[2]ss",
		date.text, c.grain, start.Format(time.DateOnly), justBefore(end).Format(time.DateOnly))
}

func parseWeekday(text string) (time.Weekday, error) {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if strings.EqualFold(text, day.String()) || strings.EqualFold(text, day.String()[:3]) {
			return day, nil
		}
	}
	return 0, fmt.Errorf("%q is not a day of the week", text)
}
