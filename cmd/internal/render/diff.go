package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
)

// mostTotalsListed keeps a slice's line readable. The table of columns has them all.
const mostTotalsListed = 3

const unknown = "-"

func number(value *float64) string {
	switch {
	case value == nil:
		return unknown
	case math.Abs(*value) >= 1e15 || *value != 0 && math.Abs(*value) < 0.01:
		return fmt.Sprintf("%.4g", *value)
	case *value == math.Trunc(*value):
		return humanize.Comma(int64(*value))
	}
	return humanize.FormatFloat("#,###.##", *value)
}

func whole(value *int64) string {
	if value == nil {
		return unknown
	}
	return humanize.Comma(*value)
}

func change(percent *float64) string {
	switch {
	case percent == nil:
		return unknown
	case math.Abs(*percent) < 1e-9: // the noise of a sum of floats
		return "0%"
	case math.Abs(*percent) < 0.1:
		return fmt.Sprintf("%+.2g%%", *percent)
	}
	return fmt.Sprintf("%+.1f%%", *percent)
}

func shift(before, after string, percent *float64) string {
	if before == after {
		return before
	} else if percent == nil {
		return before + " -> " + after
	}
	return fmt.Sprintf("%s -> %s (%s)", before, after, change(percent))
}

func checksums(s lakehouse.SliceDiff) string {
	short := func(sum *string) string {
		if sum == nil {
			return unknown
		}
		return (*sum)[:8]
	}
	if s.Changed != nil && !*s.Changed {
		return short(s.ChecksumAfter) + " (same)"
	}
	return short(s.ChecksumBefore) + " -> " + short(s.ChecksumAfter)
}

func nulls(s lakehouse.SliceDiff) string {
	sum := func(of func(lakehouse.ColumnDiff) *int64) string {
		var total int64
		for _, column := range s.Columns {
			if of(column) == nil {
				return unknown
			}
			total += *of(column)
		}
		return humanize.Comma(total)
	}
	return shift(sum(func(c lakehouse.ColumnDiff) *int64 { return c.NullsBefore }), sum(func(c lakehouse.ColumnDiff) *int64 { return c.NullsAfter }), nil)
}

// totalled gives the positions of up to this many columns that have sums, those that changed first.
func totalled(diff lakehouse.Diff, most int) []int {
	var changed, others []int
	for i, column := range diff.Total.Columns {
		switch {
		case column.TotalBefore == nil && column.TotalAfter == nil:
		case slices.ContainsFunc(diff.Slices, func(s lakehouse.SliceDiff) bool { return change(s.Columns[i].TotalChange) != "0%" }):
			changed = append(changed, i)
		default:
			others = append(others, i)
		}
	}
	return append(changed, others...)[:min(most, len(changed)+len(others))]
}

func sliceColumns(diff lakehouse.Diff) (heading []string, cells func(lakehouse.SliceDiff) []string) {
	heading = []string{"Slice", "Rows", "Checksum", "Nulls"}
	totals := totalled(diff, mostTotalsListed)
	for _, i := range totals {
		heading = append(heading, "Sum of "+diff.Total.Columns[i].Name)
	}
	return heading, func(s lakehouse.SliceDiff) []string {
		row := []string{s.Name, shift(humanize.Comma(s.RowsBefore), humanize.Comma(s.RowsAfter), s.RowsChange), checksums(s), nulls(s)}
		for _, i := range totals {
			row = append(row, shift(number(s.Columns[i].TotalBefore), number(s.Columns[i].TotalAfter), s.Columns[i].TotalChange))
		}
		return row
	}
}

var columnHeading = []string{"Column", "Nulls before", "Nulls after", "Sum before", "Sum after", "Change"}

func columnCells(c lakehouse.ColumnDiff) []string {
	return []string{c.Name, whole(c.NullsBefore), whole(c.NullsAfter), number(c.TotalBefore), number(c.TotalAfter), change(c.TotalChange)}
}

func changedSlices(diff lakehouse.Diff) (changed, unsure int64) {
	for _, s := range diff.Slices {
		if s.Changed == nil {
			unsure++
		} else if *s.Changed {
			changed++
		}
	}
	return changed, unsure
}

func diffSummary(diff lakehouse.Diff) string {
	changed, unsure := changedSlices(diff)
	text := fmt.Sprintf("%s of %s changed", humanize.Comma(changed), count(int64(len(diff.Slices)), "slice"))
	if unsure > 0 {
		text += fmt.Sprintf(", and %s may have", humanize.Comma(unsure))
	}
	return fmt.Sprintf("%s. %s replaced %s.", text, count(diff.Total.RowsAfter, "row"), humanize.Comma(diff.Total.RowsBefore))
}

// Diff sets old against new: a line for each slice, and then for each column.
func Diff(diff lakehouse.Diff) string {
	heading, cells := sliceColumns(diff)
	return fmt.Sprintf("%s on %s, %s, by run %s\n%s\n\n%s\n%s%s", diff.Table, diff.Connection, diff.Total.Name, diff.Run, diffSummary(diff),
		grid(heading, diff.Slices, cells), grid(columnHeading, diff.Total.Columns, columnCells), suffixed(prefixed("\n", strings.Join(diff.Notes, "\n")), "\n"))
}

// DiffMarkdown is the same for a job summary.
func DiffMarkdown(diff lakehouse.Diff) string {
	heading, cells := sliceColumns(diff)
	return fmt.Sprintf("### Changes to %s, %s\n\n%s%s%s\n", plain(diff.Table), plain(diff.Total.Name),
		Paragraph(strings.Join(append([]string{"Run " + diff.Run + ": " + diffSummary(diff)}, diff.Notes...), "\n")),
		markdownTable(heading, diff.Slices, cells), markdownTable(columnHeading, diff.Total.Columns, columnCells))
}
