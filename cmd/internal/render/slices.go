package render

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/lakefill/lakefill/lakehouse"
)

type total struct {
	slices, before, after, bytes int64
	uncounted                    bool
}

func tally(states []lakehouse.SliceState) map[lakehouse.Status]total {
	totals := map[lakehouse.Status]total{}
	for _, s := range states {
		t := totals[s.Status]
		t.slices, t.before = t.slices+1, t.before+s.RowsBefore
		if s.RowsAfter != nil {
			t.after += *s.RowsAfter
		}
		t.bytes += *cmp.Or(s.BytesBefore, new(int64))
		t.uncounted = t.uncounted || s.RowsAfter == nil
		totals[s.Status] = t
	}
	return totals
}

func counts(totals map[lakehouse.Status]total) string {
	var parts []string
	for _, status := range []lakehouse.Status{lakehouse.Done, lakehouse.Skipped, lakehouse.Refused, lakehouse.Failed, lakehouse.Pending} {
		if n := totals[status].slices; n > 0 {
			parts = append(parts, fmt.Sprint(humanize.Comma(n), " ", status))
		}
	}
	return strings.Join(parts, ", ")
}

func count(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
}

func rowsAfter(s lakehouse.SliceState) string {
	if s.RowsAfter == nil {
		return "-"
	}
	return humanize.Comma(*s.RowsAfter)
}

func span(states []lakehouse.SliceState) string {
	switch len(states) {
	case 0:
		return ""
	case 1:
		return states[0].Name
	}
	return states[0].Name + ".." + states[len(states)-1].Name
}

// neighbours groups consecutive slices that have the same key.
func neighbours(states []lakehouse.SliceState, key func(lakehouse.SliceState) string) [][]lakehouse.SliceState {
	var groups [][]lakehouse.SliceState
	start := 0
	for i := 1; i <= len(states); i++ {
		if i == len(states) || key(states[i]) != key(states[start]) {
			groups, start = append(groups, states[start:i]), i
		}
	}
	return groups
}

var (
	ranHeading = []string{"Slice", "Status", "Rows before", "Rows after"}
	runHeading = []string{"Run", "Status", "Connection", "Table", "Range", "Slices", "Started", "By", "Fingerprint"}
)

func ranCells(run lakehouse.Run) func(lakehouse.SliceState) []string {
	return func(s lakehouse.SliceState) []string {
		if run.Unread {
			return []string{s.Name, string(s.Status), "-", "-"}
		}
		return []string{s.Name, string(s.Status), humanize.Comma(s.RowsBefore), rowsAfter(s)}
	}
}

func runCells(r lakehouse.Run) []string {
	return []string{r.ID, string(r.Status), r.Connection, r.Table, span(r.Slices), counts(tally(r.Slices)), r.Started.UTC().Format(timeLayout), cmp.Or(r.By, unknown), r.Fingerprint}
}

// abridged gives a row for each item, leaving out the middle of a long list.
func abridged[T any](width int, items []T, cells func(T) []string) (rows [][]string) {
	for i, item := range items {
		if i < mostLinesListed/2 || i >= len(items)-mostLinesListed/2 {
			rows = append(rows, cells(item))
		} else if i == mostLinesListed/2 {
			rows = append(rows, append([]string{fmt.Sprintf("(%d more)", len(items)-mostLinesListed)}, make([]string, width-1)...))
		}
	}
	return rows
}

// grid aligns a line for each item.
func grid[T any](heading []string, items []T, cells func(T) []string) string {
	var out strings.Builder
	aligned := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(aligned, strings.ToUpper(strings.Join(heading, "\t")))
	for _, row := range abridged(len(heading), items, cells) {
		fmt.Fprintln(aligned, strings.Join(row, "\t"))
	}
	_ = aligned.Flush() // a strings.Builder cannot fail
	return out.String()
}
