package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// maxSampledSlices keeps the samples to about a screen. The JSON has those of every slice.
const maxSampledSlices = 3

var verdicts = []lakehouse.Verdict{
	lakehouse.VerdictMissing, lakehouse.VerdictDoubled, lakehouse.VerdictDifferent, lakehouse.VerdictSame, lakehouse.VerdictUnknown,
}

// diffFacts says which slices are wrong in the table, if a job is compared with it, and which rows and columns change.
func diffFacts(diff lakehouse.Diff) facts {
	var list facts
	if diff.Run == "" {
		for _, verdict := range verdicts {
			label := strings.ToUpper(string(verdict[:1])) + string(verdict[1:])
			list.add(label, span(slicesWith(diff, verdict)))
		}
	}
	list.add("Rows", rowChanges(diff.Total))
	list.add("Columns", strings.Join(changedColumns(diff), ", "))
	if at := slices.IndexFunc(diff.Slices, func(slice lakehouse.SliceDiff) bool { return slice.Problem != "" }); at >= 0 {
		list.add("Problem", diff.Slices[at].Name+": "+diff.Slices[at].Problem)
	}
	return list
}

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

// changedColumns goes by the rows that keep their key. Without a key it goes by the slices that keep their number of rows,
// since a row that comes or goes changes every column.
func changedColumns(diff lakehouse.Diff) []string {
	var names []string
	for i, column := range diff.Total.Columns {
		changesInPlace := func(slice lakehouse.SliceDiff) bool {
			changed := slice.Columns[i].Changed
			return slice.RowsBefore == slice.RowsAfter && changed != nil && *changed
		}
		switch {
		case column.RowsChanged != nil && *column.RowsChanged > 0:
			names = append(names, fmt.Sprintf("%s (%s)", column.Name, count(*column.RowsChanged, "row")))
		case column.RowsChanged == nil && slices.ContainsFunc(diff.Slices, changesInPlace):
			names = append(names, column.Name)
		}
	}
	return names
}

// samplesOf lists the first slices' sample rows, or gives nil if there are none.
func samplesOf(diff lakehouse.Diff) *table {
	var list *table
	sampled := 0
	for _, slice := range diff.Slices {
		if len(slice.Samples) == 0 || sampled == maxSampledSlices {
			continue
		}
		sampled++
		columns := columnsOfSample(slice)
		if list == nil {
			list = newTable(append([]string{"Sample"}, columns...)...)
		}
		for _, sample := range slice.Samples {
			oldLabel, newLabel := "before", "after"
			if sample.Before == nil || sample.After == nil {
				oldLabel, newLabel = "removed", "added"
			}
			addSampleRow(list, oldLabel, columns, sample.Before)
			addSampleRow(list, newLabel, columns, sample.After)
		}
	}
	return list
}

// columnsOfSample names those that a slice's samples hold, in the table's order.
func columnsOfSample(slice lakehouse.SliceDiff) []string {
	var names []string
	for _, column := range slice.Columns {
		_, isBefore := slice.Samples[0].Before[column.Name]
		_, isAfter := slice.Samples[0].After[column.Name]
		if isBefore || isAfter {
			names = append(names, column.Name)
		}
	}
	return names
}

func addSampleRow(list *table, label string, columns []string, values map[string]*string) {
	if values == nil {
		return
	}
	cells := []string{label}
	for _, column := range columns {
		cells = append(cells, sampleValue(values[column]))
	}
	list.add(cells...)
}

// sampleValue tells a NULL from that text, and shows the spaces and line breaks that may be all the difference.
func sampleValue(value *string) string {
	switch {
	case value == nil:
		return "NULL"
	case *value == "NULL":
		return `"NULL"`
	case *value == "" || strings.Join(strings.Fields(*value), " ") != *value:
		return job.ShowValue(*value)
	}
	return *value
}
