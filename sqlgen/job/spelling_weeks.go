package job

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// This file refuses the spellings of weeks that go wrong around a new year. 30 December 2024 is in week 1 of 2025.

var errWeekYearAlone = errors.New("YYYY is the year of an ISO week, and goes only with ww; the calendar's year is yyyy")

func (f timeField) isYear() bool    { return f == yearField || f == weekYearField }
func (f timeField) isOfWeeks() bool { return f == weekYearField || f == weekField }

// checkWeekFields refuses the parts of an ISO week beside those of the calendar.
func checkWeekFields(fields []timeField) error {
	isOfCalendar := func(f timeField) bool { return !f.isOfWeeks() }
	hasWeek := slices.Contains(fields, weekField)
	switch {
	case !slices.ContainsFunc(fields, timeField.isOfWeeks) || !slices.ContainsFunc(fields, isOfCalendar):
		return nil
	case hasWeek && slices.Contains(fields, yearField):
		return errors.New("an ISO week needs its own year, YYYY: with yyyy, 1 January and 30 December 2024 are both in 2024-W01")
	case hasWeek:
		return errors.New("an ISO week goes only with its year, YYYY, and with no other part of a date")
	}
	return errWeekYearAlone
}

// checkWeeks is for a partition that has a part of an ISO week. Each of its values must be exactly one slice.
func checkWeeks(fields []timeField, j *Job) error {
	if err := checkWeekFields(fields); err != nil {
		return err
	}
	switch {
	case !slices.Contains(fields, weekField):
		return errWeekYearAlone
	case !slices.Contains(fields, weekYearField):
		return errors.New("the partition has no year")
	case j.Grain != Week:
		return fmt.Errorf("the partition holds ISO weeks, and the grain is %s", j.Grain)
	case j.weekStart != time.Monday:
		return fmt.Errorf("the partition holds ISO weeks, which start on Monday, and week_start is %s", j.weekStart)
	}
	return nil
}
