package render

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
)

// fills says which columns a fill sets, and by what. It is "" for any other job.
func fills(plan lakehouse.Plan) string {
	if len(plan.Fills) == 0 {
		return ""
	}
	return fmt.Sprintf("%s, by %s; the rows and their other columns stay", strings.Join(plan.Fills, ", "), strings.Join(plan.Key, ", "))
}

// unfilledSummary counts the rows that a fill has given values, and those that it has not. It is "" for any other job.
func unfilledSummary(run lakehouse.Run) string {
	var rows, unfilled int64
	isCounted := false
	for _, slice := range run.Slices {
		if slice.Status == lakehouse.Done && slice.RowsUnfilled != nil {
			isCounted = true
			rows += slice.RowsBefore
			unfilled += *slice.RowsUnfilled
		}
	}
	if !isCounted {
		return ""
	}
	return fmt.Sprintf("%s got a value, and %s got none and kept their own.", count(rows-unfilled, "row"), humanize.Comma(unfilled))
}

// unfilledNote ends a slice's line of progress.
func unfilledNote(slice lakehouse.SliceState) string {
	if slice.Status != lakehouse.Done || slice.RowsUnfilled == nil || *slice.RowsUnfilled == 0 {
		return ""
	}
	return ", of which " + humanize.Comma(*slice.RowsUnfilled) + " got no value"
}
