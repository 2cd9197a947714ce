package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/lakehouse"
)

// These keep the samples to about a screen. The JSON has all of them.
const (
	maxSampledSlices  = 3
	maxSampledColumns = 10
	leadingColumns    = 3 // are always shown, since they usually say what a row is about
)

// The labels of sample rows.
const (
	beforeLabel = "before"
	afterLabel  = "after"
)

// samplesOf lists a few slices' sample rows, or gives nil if there are none.
func samplesOf(diff lakehouse.Diff, mostColumns int) *table {
	sampled := slicesToSample(diff)
	if len(sampled) == 0 {
		return nil
	}
	columns, leftOut := columnsToSample(diff, sampled[0].Samples[0], mostColumns)
	list := newTable(append([]string{"Sample"}, columns...)...)
	for _, slice := range sampled {
		for _, sample := range slice.Samples {
			oldLabel, newLabel := beforeLabel, afterLabel
			if sample.Before == nil || sample.After == nil {
				oldLabel, newLabel = "removed", "added"
			}
			addSampleRow(list, oldLabel, columns, sample.Before)
			addSampleRow(list, newLabel, columns, sample.After)
		}
	}
	if leftOut > 0 {
		list.insertColumn(len(list.Heading), fmt.Sprintf("(%d more)", leftOut), func(int) string { return "..." })
	}
	return list
}

// slicesToSample prefers those whose rows are different. The rows of a missing or a doubled slice say less.
func slicesToSample(diff lakehouse.Diff) []lakehouse.SliceDiff {
	var different, others []lakehouse.SliceDiff
	for _, slice := range diff.Slices {
		switch {
		case len(slice.Samples) == 0:
		case slice.Verdict == lakehouse.VerdictDifferent:
			different = append(different, slice)
		default:
			others = append(others, slice)
		}
	}
	all := slices.Concat(different, others)
	return all[:min(len(all), maxSampledSlices)]
}

// columnsToSample names those that a sample holds, in the table's order. Of too many, it prefers the first and those that change.
func columnsToSample(diff lakehouse.Diff, sample lakehouse.RowSample, most int) (names []string, leftOut int) {
	var telling, others []int
	for i, column := range diff.Total.Columns {
		_, isBefore := sample.Before[column.Name]
		_, isAfter := sample.After[column.Name]
		switch {
		case !isBefore && !isAfter:
		case i < leadingColumns || changesInPlace(diff, i):
			telling = append(telling, i)
		default:
			others = append(others, i)
		}
	}
	all := slices.Concat(telling, others)
	shown := all[:min(len(all), most)]
	slices.Sort(shown)
	for _, i := range shown {
		names = append(names, diff.Total.Columns[i].Name)
	}
	return names, len(all) - len(shown)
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

// sampleValue tells a NULL from that text, and shows the spaces, line breaks and unseen characters that may be all the difference.
func sampleValue(value *string) string {
	if value == nil {
		return "NULL"
	}
	text := *value
	hasOddSpaces := strings.Join(strings.Fields(text), " ") != text
	hasUnseen := strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
	if text == "" || text == "NULL" || hasOddSpaces || hasUnseen {
		return strconv.Quote(text)
	}
	return text
}
