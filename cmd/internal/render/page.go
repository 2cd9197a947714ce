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
	Samples   *samples
	// Consequence follows the summary.
	Consequence string
}

// samples are rows whose changed values are marked.
type samples struct {
	Heading []string
	Rows    []sampleRow
}

type sampleRow struct {
	Label string
	Cells []sampleCell
}

type sampleCell struct {
	Text      string
	IsChanged bool
}

// DiffPage writes the diffs of one or more tables as one page of HTML, which loads nothing else and runs no script.
// The advice, if there is any, says what to do next.
func DiffPage(out io.Writer, advice string, diffs ...lakehouse.Diff) error {
	functions := template.FuncMap{"number": number, "change": percentage, "comma": humanize.Comma}
	layout, err := template.New("page").Funcs(functions).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var sections []section
	for _, diff := range diffs {
		sections = append(sections, sectionOf(diff))
	}
	return layout.Execute(out, map[string]any{"Sections": sections, "Advice": advice})
}

func sectionOf(diff lakehouse.Diff) section {
	perSlice := withTypesetArrows(diffBySlice(diff))
	content := section{
		Cause:       causeOf(diff),
		Facts:       asTable(diffFacts(diff)),
		Samples:     withMarks(samplesOf(diff, len(diff.Total.Columns))),
		Consequence: consequenceOf(diff),
		Diff:        diff,
		Summary:     diffSummary(diff),
		Selection:   selectionOf(diff),
		Sheets:      calendarOf(diff, perSlice),
		Charts:      chartsOf(diff),
		PerSlice:    perSlice,
		PerColumn:   diffByColumn(diff),
	}
	for _, i := range summedColumns(diff, maxSumsListed) {
		content.Headline = append(content.Headline, diff.Total.Columns[i])
	}
	return content
}

func consequenceOf(diff lakehouse.Diff) string {
	switch {
	case diff.Staged:
		return "Nothing has been published."
	case diff.Run == "":
		return "Nothing has been written."
	}
	return "Nothing else in the table was touched. Whatever was built from the changed slices should be rebuilt."
}

// withMarks marks the values in which a row after differs from the row before.
func withMarks(list *table) *samples {
	if list == nil {
		return nil
	}
	marked := &samples{Heading: list.Heading}
	for i, row := range list.Rows {
		partner := row
		switch row[0] {
		case beforeLabel:
			partner = list.Rows[i+1]
		case afterLabel:
			partner = list.Rows[i-1]
		}
		shown := sampleRow{Label: row[0]}
		for column := 1; column < len(row); column++ {
			shown.Cells = append(shown.Cells, sampleCell{Text: row[column], IsChanged: row[column] != partner[column]})
		}
		marked.Rows = append(marked.Rows, shown)
	}
	return marked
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
	if len(diff.Slices) == 0 {
		return nil
	}
	var rows []point
	for _, slice := range diff.Slices {
		counts := point{slice: slice.Name, before: new(float64(slice.RowsBefore))}
		if slice.Problem == "" {
			counts.after = new(float64(slice.RowsAfter))
		}
		rows = append(rows, counts)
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
