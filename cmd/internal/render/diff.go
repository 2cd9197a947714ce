package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
)

// maxSumsListed keeps a slice's line readable. The table of columns has every sum.
const maxSumsListed = 3

// Diff sets old against new: a line for each slice, and then for each column.
func Diff(diff lakehouse.Diff) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s on %s, %s, %s\n", diff.Table, diff.Connection, selectionOf(diff), causeOf(diff))
	out.WriteString(diffSummary(diff) + "\n")
	if len(diff.Slices) > 0 {
		out.WriteString(prefixed("\n", diffFacts(diff).text()))
		out.WriteString("\n" + diffBySlice(diff).text())
		out.WriteString("\n" + diffByColumn(diff).text())
	}
	if samples := samplesOf(diff, maxSampledColumns); samples != nil {
		out.WriteString("\n" + samples.text())
	}
	if len(diff.Notes) > 0 {
		out.WriteString("\n" + strings.Join(diff.Notes, "\n") + "\n")
	}
	return out.String()
}

// DiffMarkdown is the same for a job summary.
func DiffMarkdown(diff lakehouse.Diff) string {
	var out strings.Builder
	fmt.Fprintf(&out, "### Changes to %s, %s\n\n", escaped(diff.Table), escaped(selectionOf(diff)))
	subject := "Run " + diff.Run
	if isForecast(diff) {
		subject = capitalised(causeOf(diff))
	}
	lines := append([]string{subject + ": " + diffSummary(diff)}, diff.Notes...)
	out.WriteString(Paragraph(strings.Join(lines, "\n")))
	if len(diff.Slices) > 0 {
		out.WriteString(prefixed("\n", diffFacts(diff).markdown()))
		out.WriteString(diffBySlice(diff).markdown())
		out.WriteString(diffByColumn(diff).markdown())
	}
	if samples := samplesOf(diff, maxSampledColumns); samples != nil {
		out.WriteString(samples.markdown())
	}
	return out.String() + "\n"
}

// isForecast reports whether the new rows are not yet in the table.
func isForecast(diff lakehouse.Diff) bool { return diff.Run == "" || diff.Staged }

// causeOf says where the new rows come from.
func causeOf(diff lakehouse.Diff) string {
	switch {
	case diff.Staged:
		return "if run " + diff.Run + " were published"
	case diff.Run == "":
		return "if " + diff.Job + " were run"
	}
	return "by run " + diff.Run
}

func diffSummary(diff lakehouse.Diff) string {
	switch {
	case len(diff.Slices) == 0 && diff.NotCompared != "":
		return "No slice was compared."
	case len(diff.Slices) == 0:
		return "No slice would change."
	}
	var changed, unsure int64
	for _, slice := range diff.Slices {
		switch {
		case slice.Changed == nil:
			unsure++
		case *slice.Changed:
			changed++
		}
	}
	did, may := " changed", " may have"
	if isForecast(diff) {
		did, may = " would change", " could not be compared"
	}
	text := humanize.Comma(changed) + " of " + count(len(diff.Slices), "slice") + did
	if unsure > 0 {
		text += ", and " + humanize.Comma(unsure) + may
	}
	if diff.Total.Problem != "" { // the new rows have no total
		return text + "."
	}
	return fmt.Sprintf("%s. Rows: %s before, %s after.", text, humanize.Comma(diff.Total.RowsBefore), humanize.Comma(diff.Total.RowsAfter))
}

func diffBySlice(diff lakehouse.Diff) *table {
	list := newTable("Slice", "Rows", "Checksum", "Nulls")
	summed := summedColumns(diff, maxSumsListed)
	for _, i := range summed {
		list.Heading = append(list.Heading, "Sum of "+diff.Total.Columns[i].Name)
	}
	for _, slice := range diff.Slices {
		rows := shift(humanize.Comma(slice.RowsBefore), rowsAfter(slice), slice.RowsChange)
		cells := []string{slice.Name, rows, checksums(slice), nulls(slice)}
		for _, i := range summed {
			column := slice.Columns[i]
			cells = append(cells, shift(number(column.TotalBefore), number(column.TotalAfter), column.TotalChange))
		}
		list.add(cells...)
	}
	if isForecast(diff) {
		list.insertColumn(1, "Verdict", func(row int) string { return string(diff.Slices[row].Verdict) })
	}
	return list
}

func rowsAfter(slice lakehouse.SliceDiff) string {
	if slice.Problem != "" {
		return "?"
	}
	return humanize.Comma(slice.RowsAfter)
}

func diffByColumn(diff lakehouse.Diff) *table {
	list := newTable("Column", "Nulls before", "Nulls after", "Sum before", "Sum after", "Change")
	for _, column := range diff.Total.Columns {
		list.add(column.Name, optionalCount(column.NullsBefore), optionalCount(column.NullsAfter),
			number(column.TotalBefore), number(column.TotalAfter), percentage(column.TotalChange))
	}
	if diff.Total.RowsChanged != nil {
		list.insertColumn(1, "Rows changed", func(row int) string { return optionalCount(diff.Total.Columns[row].RowsChanged) })
	}
	return list
}

// summedColumns gives the positions of at most limit columns that have sums. Those whose sum may have changed come first.
func summedColumns(diff lakehouse.Diff, limit int) []int {
	var changed, same []int
	for i, column := range diff.Total.Columns {
		if column.TotalBefore == nil && column.TotalAfter == nil {
			continue
		}
		mayHaveChanged := func(slice lakehouse.SliceDiff) bool { return !isNoChange(slice.Columns[i].TotalChange) }
		if slices.ContainsFunc(diff.Slices, mayHaveChanged) {
			changed = append(changed, i)
		} else {
			same = append(same, i)
		}
	}
	positions := slices.Concat(changed, same)
	return positions[:min(limit, len(positions))]
}

func checksums(slice lakehouse.SliceDiff) string {
	if slice.Changed != nil && !*slice.Changed {
		return shortChecksum(slice.ChecksumAfter) + " (same)"
	}
	return shortChecksum(slice.ChecksumBefore) + " -> " + shortChecksum(slice.ChecksumAfter)
}

func shortChecksum(checksum *string) string {
	if checksum == nil {
		return unknown
	}
	return fmt.Sprintf("%.8s", *checksum)
}

// nulls counts the nulls in all of a slice's columns.
func nulls(slice lakehouse.SliceDiff) string {
	var before, after []*int64
	for _, column := range slice.Columns {
		before = append(before, column.NullsBefore)
		after = append(after, column.NullsAfter)
	}
	return shift(sumOfCounts(before), sumOfCounts(after), nil)
}

// sumOfCounts is unknown if any of the counts is.
func sumOfCounts(counts []*int64) string {
	var sum int64
	for _, n := range counts {
		if n == nil {
			return unknown
		}
		sum += *n
	}
	return humanize.Comma(sum)
}

// shift gives "4 -> 5 (+25.0%)", or one figure if the two are the same.
func shift(before, after string, percent *float64) string {
	switch {
	case before == after:
		return before
	case percent == nil:
		return before + " -> " + after
	}
	return fmt.Sprintf("%s -> %s (%s)", before, after, percentage(percent))
}

func number(value *float64) string {
	if value == nil {
		return unknown
	}
	magnitude := math.Abs(*value)
	isHuge := magnitude >= 1e15
	isTiny := magnitude > 0 && magnitude < 0.01
	switch {
	case isHuge || isTiny:
		return fmt.Sprintf("%.4g", *value)
	case *value == math.Trunc(*value):
		return humanize.Comma(int64(*value))
	}
	return humanize.FormatFloat("#,###.##", *value)
}

// isNoChange allows for the noise in a sum of floats.
func isNoChange(percent *float64) bool { return percent != nil && math.Abs(*percent) < 1e-9 }

func percentage(percent *float64) string {
	switch {
	case percent == nil:
		return unknown
	case isNoChange(percent):
		return "0%"
	case math.Abs(*percent) < 0.1:
		return fmt.Sprintf("%+.2g%%", *percent)
	}
	return fmt.Sprintf("%+.1f%%", *percent)
}
