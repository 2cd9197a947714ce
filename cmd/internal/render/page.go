package render

import (
	"cmp"
	_ "embed" // the page's template
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

//go:embed page.html
var pageTemplate string

const mostCharts = 8

// DiffPage writes a diff as one page of HTML, which loads nothing else and runs no script.
func DiffPage(out io.Writer, diff lakehouse.Diff) error {
	page, err := template.New("page").Funcs(template.FuncMap{"number": number, "change": change, "comma": humanize.Comma}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	heading, cells := sliceColumns(diff)
	perSlice, perColumn := [][]string{heading}, [][]string{columnHeading}
	for _, s := range diff.Slices {
		row := cells(s)
		for i := range row {
			row[i] = strings.Replace(row[i], " -> ", " → ", 1)
		}
		perSlice = append(perSlice, row)
	}
	for _, column := range diff.Total.Columns {
		perColumn = append(perColumn, columnCells(column))
	}
	charts, headline := []chart{chartOf("Rows", diff.Slices, func(s lakehouse.SliceDiff) (before, after *float64) {
		return new(float64(s.RowsBefore)), new(float64(s.RowsAfter))
	})}, []lakehouse.ColumnDiff{}
	for _, i := range totalled(diff, mostCharts-1) {
		headline = append(headline, diff.Total.Columns[i])
		charts = append(charts, chartOf("Sum of "+diff.Total.Columns[i].Name, diff.Slices, func(s lakehouse.SliceDiff) (before, after *float64) {
			return s.Columns[i].TotalBefore, s.Columns[i].TotalAfter
		}))
	}
	return page.Execute(out, map[string]any{
		"Diff": diff, "Summary": diffSummary(diff), "Headline": headline[:min(len(headline), mostTotalsListed)], "Sheets": calendarOf(diff, perSlice),
		"Charts": charts, "PerSlice": perSlice, "PerColumn": perColumn,
	})
}

// sheet is a part of the calendar: a month of days, a day of hours, or a year of months.
type sheet struct {
	Title string
	Cells []cell
}

// cell has no class where the run wrote no slice, and no label before a month's first day.
type cell struct{ Label, Class, Tip string }

// calendarOf takes each slice's line of the table for its tip.
func calendarOf(diff lakehouse.Diff, table [][]string) (sheets []sheet) {
	first := 0 // the position of the sheet's first slice
	for n, s := range diff.Slices {
		start, err := time.Parse(time.RFC3339, s.Start)
		if err != nil {
			start, _ = time.Parse(time.DateOnly, s.Start)
		}
		blank, offset := blankSheet(diff.Grain, start)
		if len(sheets) == 0 || sheets[len(sheets)-1].Title != blank.Title {
			sheets, first = append(sheets, blank), n
		}
		tip := s.Name
		for i, label := range table[0][1:] {
			tip += fmt.Sprintf("\n%s: %s", label, table[n+1][i+1])
		}
		current := &sheets[len(sheets)-1]
		filled := cell{current.Cells[offset].Label, classOf(s), tip}
		if n > first && current.Cells[offset].Class != "" { // the second pass of a repeated hour
			current.Cells = append(current.Cells, filled)
		} else {
			current.Cells[offset] = filled
		}
	}
	return sheets
}

// blankSheet gives the sheet that holds a slice, and the slice's place on it.
func blankSheet(grain sqlgen.Grain, start time.Time) (blank sheet, offset int) {
	switch grain {
	case sqlgen.Hour:
		for hour := range 24 {
			blank.Cells = append(blank.Cells, cell{Label: fmt.Sprintf("%02d", hour)})
		}
		blank.Title, offset = start.Format("Mon 2 January 2006"), start.Hour()
	case sqlgen.Month:
		for month := range 12 {
			blank.Cells = append(blank.Cells, cell{Label: time.Month(month + 1).String()[:3]})
		}
		blank.Title, offset = start.Format("2006"), int(start.Month())-1
	default:
		month := start.AddDate(0, 0, 1-start.Day())
		for _, weekday := range strings.Fields("Mo Tu We Th Fr Sa Su") {
			blank.Cells = append(blank.Cells, cell{Label: weekday, Class: "weekday"})
		}
		blank.Cells = append(blank.Cells, make([]cell, (month.Weekday()+6)%7)...)
		blank.Title, offset = start.Format("January 2006"), len(blank.Cells)+start.Day()-1
		for day := range month.AddDate(0, 1, -1).Day() {
			blank.Cells = append(blank.Cells, cell{Label: fmt.Sprint(day + 1)})
		}
	}
	return blank, offset
}

// classOf colours a slice by the largest change in its rows or in any sum.
func classOf(s lakehouse.SliceDiff) string {
	largest := *cmp.Or(s.RowsChange, new(0.0))
	for _, column := range s.Columns {
		if column.TotalChange != nil && math.Abs(*column.TotalChange) > math.Abs(largest) {
			largest = *column.TotalChange
		}
	}
	direction := map[bool]string{true: "up", false: "down"}[largest > 0]
	switch {
	case s.Changed == nil:
		return "unsure"
	case !*s.Changed:
		return "same"
	case s.RowsBefore == 0:
		return "filled"
	case s.RowsAfter == 0:
		return "emptied"
	case math.Abs(largest) >= 10:
		return direction + " far"
	case math.Abs(largest) >= 1:
		return direction
	}
	return "slight"
}
