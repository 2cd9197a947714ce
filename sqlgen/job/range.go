package job

import (
	"fmt"
	"strings"
)

// Range is one or more slices, oldest first.
type Range []Slice

// Bounds spells the start of the first slice and the end of the last, as [Slice.Bounds] does.
func (r Range) Bounds() (start, end string) {
	start, _ = r[0].Bounds()
	_, end = r[len(r)-1].Bounds()
	return start, end
}

// String names the only slice, or the first and the last.
func (r Range) String() string {
	if len(r) == 1 {
		return r[0].String()
	}
	return r[0].String() + ".." + r[len(r)-1].String()
}

// How much of a long list [Describe] shows.
const mostNamed = 10

// Describe names slices, given oldest first, for a message: as ranges without their gaps, or as values. It cuts a long list short.
func Describe(some []Slice) string {
	together := len(some)
	if len(some) > 0 && some[0].grain == Value {
		together = 1
	}
	var names []string
	for _, neighbours := range Neighbours(some, together) {
		name := Range(neighbours).String()
		if neighbours[0].grain == Value {
			name = ShowValue(name)
		}
		names = append(names, name)
	}
	if leftOut := len(names) - mostNamed; leftOut > 0 {
		names = append(names[:mostNamed], fmt.Sprintf("and %d more up to %s", leftOut, names[len(names)-1]))
	}
	return strings.Join(names, ", ")
}

// Neighbours cuts slices, given oldest first, into groups of at most this many that have no gap.
func Neighbours(all []Slice, most int) [][]Slice {
	var groups [][]Slice
	start := 0
	for next := 1; next <= len(all); next++ {
		isLast := next == len(all)
		if isLast || next-start >= most || !all[next].Start.Equal(all[next-1].End) {
			groups = append(groups, all[start:next:next])
			start = next
		}
	}
	return groups
}
