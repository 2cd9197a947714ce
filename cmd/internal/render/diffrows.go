package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
)

var verdicts = []lakehouse.Verdict{
	lakehouse.VerdictMissing, lakehouse.VerdictDoubled, lakehouse.VerdictDifferent, lakehouse.VerdictSame, lakehouse.VerdictUnknown,
}

// diffFacts says which slices are wrong in the table, if a job is compared with it, and which rows and columns change.
func diffFacts(diff lakehouse.Diff) facts {
	var list facts
	if isForecast(diff) {
		for _, verdict := range verdicts {
			list.add(capitalised(string(verdict)), span(slicesWith(diff, verdict)))
		}
	}
	list.add("Rows", rowChanges(diff.Total))
	list.add("Columns", strings.Join(changedColumns(diff), ", "))
	if at := slices.IndexFunc(diff.Slices, func(slice lakehouse.SliceDiff) bool { return slice.Problem != "" }); at >= 0 {
		list.add("Problem", diff.Slices[at].Name+": "+diff.Slices[at].Problem)
	}
	return list
}

// capitalised takes words that start with an ASCII letter.
func capitalised(words string) string { return strings.ToUpper(words[:1]) + words[1:] }

func slicesWith(diff lakehouse.Diff, verdict lakehouse.Verdict) []lakehouse.SliceState {
	var found []lakehouse.SliceState
	for _, slice := range diff.Slices {
		if slice.Verdict == verdict {
			found = append(found, lakehouse.SliceState{Name: slice.Name, Start: slice.Start, End: slice.End})
		}
	}
	return found
}

func rowChanges(slice lakehouse.SliceDiff) string {
	if slice.RowsAdded == nil {
		return ""
	}
	text := humanize.Comma(*slice.RowsAdded) + " added, " + humanize.Comma(*slice.RowsRemoved) + " removed"
	if slice.RowsChanged != nil {
		text += ", " + humanize.Comma(*slice.RowsChanged) + " changed"
	}
	return text
}

func changedColumns(diff lakehouse.Diff) []string {
	var names []string
	for i, column := range diff.Total.Columns {
		switch {
		case !changesInPlace(diff, i):
		case column.RowsChanged != nil:
			names = append(names, fmt.Sprintf("%s (%s)", column.Name, count(*column.RowsChanged, "row")))
		default:
			names = append(names, column.Name)
		}
	}
	return names
}

// changesInPlace goes by the rows that keep their key. Without a key it goes by the slices that keep their number of rows,
// since a row that comes or goes changes every column.
func changesInPlace(diff lakehouse.Diff, position int) bool {
	return slices.ContainsFunc(diff.Slices, func(slice lakehouse.SliceDiff) bool {
		column := slice.Columns[position]
		if column.RowsChanged != nil {
			return *column.RowsChanged > 0
		}
		return slice.RowsBefore == slice.RowsAfter && column.Changed != nil && *column.Changed
	})
}
