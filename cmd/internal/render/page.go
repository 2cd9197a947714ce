package render

import (
	_ "embed" // the page's template
	"html/template"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
)

//go:embed page.html
var pageTemplate string

// maxSumCharts is how many columns get a chart, beside that of the rows.
const maxSumCharts = 7

// section is what page.html shows of one table.
type section struct {
	Diff      lakehouse.Diff
	Summary   string
	Headline  []lakehouse.ColumnDiff // the columns that get a card at the top
	Selection string
	Sheets    []sheet
	Charts    []chart
	PerSlice  *table
	PerColumn *table
	Cause     string
	Facts     *table
	Samples   *table
}

// DiffPage writes the diffs of one or more tables as one page of HTML, which loads nothing else and runs no script.
func DiffPage(out io.Writer, diffs ...lakehouse.Diff) error {
	functions := template.FuncMap{"number": number, "change": percentage, "comma": humanize.Comma}
	layout, err := template.New("page").Funcs(functions).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var sections []section
	for _, diff := range diffs {
		sections = append(sections, sectionOf(diff))
	}
	return layout.Execute(out, sections)
}

func sectionOf(diff lakehouse.Diff) section {
	perSlice := withTypesetArrows(diffBySlice(diff))
	content := section{
		Cause:     causeOf(diff),
		Facts:     asTable(diffFacts(diff)),
		Samples:   samplesOf(diff),
		Diff:      diff,
		Summary:   diffSummary(diff),
		Selection: selectionOf(diff),
		Sheets:    calendarOf(diff, perSlice),
		Charts:    chartsOf(diff),
		PerSlice:  perSlice,
		PerColumn: diffByColumn(diff),
	}
	for _, i := range summedColumns(diff, maxSumsListed) {
		content.Headline = append(content.Headline, diff.Total.Columns[i])
	}
	return content
}

// asTable has a row for each fact that says something, and no heading.
func asTable(list facts) *table {
	rows := newTable()
	for _, fact := range list {
		if fact.text != "" {
			rows.add(fact.label, fact.text)
		}
	}
	return rows
}

func withTypesetArrows(list *table) *table {
	for _, row := range list.Rows {
		for i, cell := range row {
			row[i] = strings.Replace(cell, " -> ", " → ", 1)
		}
	}
	return list
}

func chartsOf(diff lakehouse.Diff) []chart {
	var rows []point
	for _, slice := range diff.Slices {
		rows = append(rows, point{slice: slice.Name, before: new(float64(slice.RowsBefore)), after: new(float64(slice.RowsAfter))})
	}
	charts := []chart{chartOf("Rows", rows)}
	for _, i := range summedColumns(diff, maxSumCharts) {
		var sums []point
		for _, slice := range diff.Slices {
			sums = append(sums, point{slice: slice.Name, before: slice.Columns[i].TotalBefore, after: slice.Columns[i].TotalAfter})
		}
		charts = append(charts, chartOf("Sum of "+diff.Total.Columns[i].Name, sums))
	}
	return charts
}
