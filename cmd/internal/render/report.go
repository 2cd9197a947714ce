// Package render turns plans, runs and query results into text.
package render

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/lakefill/lakefill/lakehouse"
)

const (
	timeLayout = "2006-01-02 15:04:05 UTC"
	// Longer lists are cut short. The JSON always has every slice.
	mostLinesListed    = 62
	mostProblemsListed = 10
)

// Plan describes a plan, with or without a line for each slice.
func Plan(plan lakehouse.Plan, eachSlice bool) string {
	var out strings.Builder
	table := plan.Table
	if !plan.TableExists {
		table += " (will be created)"
	}
	pending := tally(plan.Slices)[lakehouse.Pending]
	fmt.Fprintf(&out, "Table:       %s\nConnection:  %s (%s)\nRange:       %s\n", table, plan.Connection, plan.Location, span(plan.Slices))
	fmt.Fprintf(&out, "Replaces:    %s in %s, by %s\nFingerprint: %s\n", count(pending.before, "row"), count(pending.slices, "slice"), plan.Strategy, plan.Fingerprint)
	if plan.Resumes != "" {
		fmt.Fprintf(&out, "Resumes:     run %s\n", plan.Resumes)
		for _, group := range neighbours(plan.Slices, func(s lakehouse.SliceState) string { return string(s.Status) }) {
			if group[0].Status == lakehouse.Skipped {
				fmt.Fprintf(&out, "Skips:       %s, written %s\n", span(group), group[len(group)-1].WrittenAt.UTC().Format(timeLayout))
			}
		}
	}
	for _, hazard := range plan.Hazards {
		if hazard.Allowed {
			fmt.Fprintf(&out, "Allowed:     %s: %s\n", hazard.Name, hazard.Message)
		}
	}
	for _, warning := range plan.Warnings {
		fmt.Fprintln(&out, warning)
	}
	if eachSlice && plan.TableExists {
		out.WriteString("\n" + grid([]string{"SLICE", "ROWS NOW"}, plan.Slices, func(s lakehouse.SliceState) []string {
			if s.Status == lakehouse.Skipped {
				return []string{s.Name, rowsAfter(s) + " (skipped)"}
			}
			return []string{s.Name, humanize.Comma(s.RowsBefore)}
		}))
	}
	return out.String()
}

// Summary says how a run ended and what to do next.
func Summary(run lakehouse.Run, took time.Duration) string {
	var out strings.Builder
	out.WriteString(problems(run))
	totals := tally(run.Slices)
	done := totals[lakehouse.Done]
	fmt.Fprintf(&out, "%s on %s, %s: %s in %s\n", run.Table, run.Connection, span(run.Slices), counts(totals), took.Round(100*time.Millisecond))
	fmt.Fprintf(&out, "Run %s replaced %s with %s.\n", run.ID, count(done.before, "row"), humanize.Comma(done.after))
	if slices.ContainsFunc(run.Slices, func(s lakehouse.SliceState) bool { return s.Uncertain }) {
		out.WriteString("A failed slice may have been changed. Run the same command: it looks at the table, and resumes.\n")
	} else if run.Status != lakehouse.RunDone {
		out.WriteString("Only slices that are done have been replaced. Run the same command to resume.\n")
	}
	return out.String()
}

// Runs lists runs, one a line.
func Runs(runs []lakehouse.Run, stateDir string) string {
	if len(runs) == 0 {
		return "No runs in " + stateDir + ".\n"
	}
	return grid([]string{"RUN", "STATUS", "CONNECTION", "TABLE", "RANGE", "SLICES"}, runs, func(r lakehouse.Run) []string {
		return []string{r.ID, string(r.Status), r.Connection, r.Table, span(r.Slices), counts(tally(r.Slices))}
	})
}

// Run describes one run, slice by slice.
func Run(run lakehouse.Run) string {
	heading := fmt.Sprintf("Run:         %s (%s)\nTable:       %s\nConnection:  %s (%s)\nJob:         %s\nFingerprint: %s\nStarted:     %s\nSlices:      %s\n\n",
		run.ID, run.Status, run.Table, run.Connection, run.Location, run.Job, run.Fingerprint, run.Started.UTC().Format(timeLayout), counts(tally(run.Slices)))
	return heading + grid([]string{"SLICE", "STATUS", "ROWS BEFORE", "ROWS AFTER"}, run.Slices, func(s lakehouse.SliceState) []string {
		return []string{s.Name, string(s.Status), humanize.Comma(s.RowsBefore), rowsAfter(s)}
	}) + problems(run)
}

func problems(run lakehouse.Run) string {
	var out strings.Builder
	listed := 0
	for _, group := range neighbours(run.Slices, func(s lakehouse.SliceState) string { return s.Message }) {
		if group[0].Message == "" {
			continue
		}
		if listed++; listed <= mostProblemsListed {
			fmt.Fprintf(&out, "%s %s %s: %s\n", run.Table, span(group), group[0].Status, group[0].Message)
		}
	}
	if listed > mostProblemsListed {
		fmt.Fprintf(&out, "... and %d more: see lakefill status %s --format json\n", listed-mostProblemsListed, run.ID)
	}
	return out.String()
}

type total struct{ slices, before, after int64 }

func tally(states []lakehouse.SliceState) map[lakehouse.Status]total {
	totals := map[lakehouse.Status]total{}
	for _, s := range states {
		t := totals[s.Status]
		t.slices, t.before = t.slices+1, t.before+s.RowsBefore
		if s.RowsAfter != nil {
			t.after += *s.RowsAfter
		}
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

// grid aligns a line for each item, leaving out the middle of a long list.
func grid[T any](heading []string, items []T, cells func(T) []string) string {
	var out strings.Builder
	aligned := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(aligned, strings.Join(heading, "\t"))
	for i, item := range items {
		if i < mostLinesListed/2 || i >= len(items)-mostLinesListed/2 {
			fmt.Fprintln(aligned, strings.Join(cells(item), "\t"))
		} else if i == mostLinesListed/2 {
			fmt.Fprintf(aligned, "(%d more)%s\n", len(items)-mostLinesListed, strings.Repeat("\t", len(heading)-1))
		}
	}
	_ = aligned.Flush() // a strings.Builder cannot fail
	return out.String()
}
