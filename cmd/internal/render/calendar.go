package render

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// sheet is a part of the page's calendar: a month of days, a day of hours, or a year of months.
type sheet struct {
	Title string
	Cells []cell
}

// cell has no class where the run wrote no slice, and no label before a month's first day.
type cell struct{ Label, Class, Tip string }

// calendarOf takes each slice's row of the table for its tip.
func calendarOf(diff lakehouse.Diff, perSlice *table) []sheet {
	if diff.Grain == sqlgen.Value {
		return nil // values have no place in a calendar, and the table lists them
	}
	var sheets []sheet
	for i, slice := range diff.Slices {
		blank, place := blankSheet(diff.Grain, startOf(slice))
		if len(sheets) == 0 || sheets[len(sheets)-1].Title != blank.Title {
			sheets = append(sheets, blank)
		}
		current := &sheets[len(sheets)-1]
		filled := cell{Label: current.Cells[place].Label, Class: classOf(slice), Tip: tipOf(perSlice.Heading, perSlice.Rows[i])}
		isRepeatedHour := current.Cells[place].Class != "" // when the clocks go back
		if isRepeatedHour {
			current.Cells = append(current.Cells, filled)
		} else {
			current.Cells[place] = filled
		}
	}
	return sheets
}

// startOf reads a slice's start, which is an instant or a date.
func startOf(slice lakehouse.SliceDiff) time.Time {
	start, err := time.Parse(time.RFC3339, slice.Start)
	if err != nil {
		start, _ = time.Parse(time.DateOnly, slice.Start)
	}
	return start
}

func tipOf(heading, row []string) string {
	tip := row[0]
	for i := 1; i < len(row); i++ {
		tip += "\n" + heading[i] + ": " + row[i]
	}
	return tip
}

// blankSheet gives the sheet that holds a slice, and the slice's place on it.
func blankSheet(grain sqlgen.Grain, start time.Time) (blank sheet, place int) {
	switch grain {
	case sqlgen.Hour:
		return sheetOfHours(start)
	case sqlgen.Month:
		return sheetOfMonths(start)
	case sqlgen.Quarter:
		return sheetOfLabels(start.Format("2006"), "Q1", "Q2", "Q3", "Q4"), int(start.Month()-time.January) / 3
	case sqlgen.Year:
		return sheetOfLabels(start.Format("2006"), "Year"), 0
	}
	return sheetOfDays(start)
}

func sheetOfLabels(title string, labels ...string) sheet {
	blank := sheet{Title: title}
	for _, label := range labels {
		blank.Cells = append(blank.Cells, cell{Label: label})
	}
	return blank
}

func sheetOfHours(start time.Time) (blank sheet, place int) {
	blank.Title = start.Format("Mon 2 January 2006")
	for hour := range 24 {
		blank.Cells = append(blank.Cells, cell{Label: fmt.Sprintf("%02d", hour)})
	}
	return blank, start.Hour()
}

func sheetOfMonths(start time.Time) (blank sheet, place int) {
	blank.Title = start.Format("2006")
	for month := time.January; month <= time.December; month++ {
		blank.Cells = append(blank.Cells, cell{Label: month.String()[:3]})
	}
	return blank, int(start.Month() - time.January)
}

func sheetOfDays(start time.Time) (blank sheet, place int) {
	blank.Title = start.Format("January 2006")
	for _, weekday := range []string{"Mo", "Tu", "We", "Th", "Fr", "Sa", "Su"} {
		blank.Cells = append(blank.Cells, cell{Label: weekday, Class: "weekday"})
	}
	first := start.AddDate(0, 0, 1-start.Day())
	daysSinceMonday := (first.Weekday() + 6) % 7
	blank.Cells = append(blank.Cells, make([]cell, daysSinceMonday)...)
	place = len(blank.Cells) + start.Day() - 1

	last := first.AddDate(0, 1, -1)
	for day := 1; day <= last.Day(); day++ {
		blank.Cells = append(blank.Cells, cell{Label: strconv.Itoa(day)})
	}
	return blank, place
}

// classOf colours a slice by the largest change in its rows or in any sum.
func classOf(slice lakehouse.SliceDiff) string {
	switch {
	case slice.Changed == nil:
		return "unsure"
	case !*slice.Changed:
		return "same"
	case slice.RowsBefore == 0:
		return "filled"
	case slice.RowsAfter == 0:
		return "emptied"
	}
	switch percent := largestChange(slice); {
	case percent >= 10:
		return "up far"
	case percent >= 1:
		return "up"
	case percent <= -10:
		return "down far"
	case percent <= -1:
		return "down"
	}
	return "slight"
}

func largestChange(slice lakehouse.SliceDiff) float64 {
	changes := []*float64{slice.RowsChange}
	for _, column := range slice.Columns {
		changes = append(changes, column.TotalChange)
	}
	var largest float64
	for _, percent := range changes {
		if percent != nil && math.Abs(*percent) > math.Abs(largest) {
			largest = *percent
		}
	}
	return largest
}
