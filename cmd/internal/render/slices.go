package render

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// total sums the slices that have one status.
type total struct {
	slices       int64
	rowsBefore   int64
	rowsAfter    int64
	bytesBefore  int64
	hasUncounted bool // so rowsAfter is too low
}

func totalOf(states []lakehouse.SliceState, status lakehouse.Status) total {
	var sum total
	for _, state := range states {
		if state.Status != status {
			continue
		}
		sum.slices++
		sum.rowsBefore += state.RowsBefore
		if state.RowsAfter == nil {
			sum.hasUncounted = true
		} else {
			sum.rowsAfter += *state.RowsAfter
		}
		if state.BytesBefore != nil {
			sum.bytesBefore += *state.BytesBefore
		}
	}
	return sum
}

var countedStatuses = []lakehouse.Status{
	lakehouse.Done, lakehouse.Staged, lakehouse.Skipped, lakehouse.Refused, lakehouse.Failed, lakehouse.Pending,
}

// statusCounts gives "29 done, 2 failed".
func statusCounts(states []lakehouse.SliceState) string {
	var parts []string
	for _, status := range countedStatuses {
		if n := totalOf(states, status).slices; n > 0 {
			parts = append(parts, humanize.Comma(n)+" "+string(status))
		}
	}
	return strings.Join(parts, ", ")
}

// mostRangesNamed keeps the name of scattered slices short enough for a heading or a table's cell.
const mostRangesNamed = 4

// span names slices by the first and the last of each unbroken range.
func span(states []lakehouse.SliceState) string {
	var names []string
	first := 0
	for last, state := range states {
		// A slice that is known only from its table's commits has no end.
		goesOn := last+1 < len(states) && (state.End == "" || state.End == states[last+1].Start)
		switch {
		case goesOn:
			continue
		case first == last:
			names = append(names, state.Name)
		default:
			names = append(names, states[first].Name+".."+state.Name)
		}
		first = last + 1
	}
	if leftOut := len(names) - mostRangesNamed; leftOut > 0 {
		names = append(names[:mostRangesNamed], fmt.Sprintf("and %d more", leftOut))
	}
	return strings.Join(names, ", ")
}

func selectionOf(diff lakehouse.Diff) string {
	return diff.Total.Name + prefixed(" where ", job.Scope(diff.Where).String())
}

// spanWhere is span with the scope, if there is one.
func spanWhere(states []lakehouse.SliceState, scope job.Scope) string {
	return span(states) + prefixed(" where ", scope.String())
}

// neighbours groups consecutive slices that have the same key.
func neighbours[K comparable](states []lakehouse.SliceState, key func(lakehouse.SliceState) K) [][]lakehouse.SliceState {
	var groups [][]lakehouse.SliceState
	start := 0
	for end := 1; end <= len(states); end++ {
		if end == len(states) || key(states[end]) != key(states[start]) {
			groups = append(groups, states[start:end])
			start = end
		}
	}
	return groups
}
