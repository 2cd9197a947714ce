// Package render turns plans, runs and query results into text.
package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
)

const (
	timeLayout = "2006-01-02 15:04:05 UTC"
	// Longer lists are cut short. The JSON always has every slice.
	mostLinesListed    = 62
	mostProblemsListed = 10
)

// Summary says how a run ended and what to do next.
func Summary(run lakehouse.Run, took time.Duration) string {
	var out strings.Builder
	out.WriteString(problems(run))
	totals := tally(run.Slices)
	done := totals[lakehouse.Done]
	fmt.Fprintf(&out, "%s on %s, %s: %s in %s\n", run.Table, run.Connection, span(run.Slices), counts(totals), took.Round(100*time.Millisecond))
	if !done.uncounted && !run.Unread && run.Status != lakehouse.RunRunning {
		fmt.Fprintf(&out, "Run %s replaced %s with %s%s.\n", run.ID, count(done.before, "row"), humanize.Comma(done.after), prefixed(", undoing run ", run.Undoes))
	}
	if next := nextStep(run); next != "" {
		out.WriteString(next + "\n")
	}
	return out.String()
}

func nextStep(run lakehouse.Run) string {
	switch {
	case run.Status == lakehouse.RunDone:
		return ""
	case run.Status == lakehouse.RunRunning:
		return fmt.Sprintf("The run goes on. Follow it with lakefill status %s.", run.ID)
	case run.Status == lakehouse.RunPaused:
		return fmt.Sprintf("It has paused after its canary. Run the same command without --canary to resume, or take it back with lakefill undo %s.", run.ID)
	case slices.ContainsFunc(run.Slices, func(s lakehouse.SliceState) bool { return s.Uncertain }):
		return "A failed slice may have been changed. Run the same command: it looks at the table, and resumes."
	}
	return "Only slices that are done have been replaced. Run the same command to resume."
}

// Runs lists runs, one a line.
func Runs(runs []lakehouse.Run, stateDir string) string {
	if len(runs) == 0 {
		return "No runs in " + stateDir + ".\n"
	}
	text := grid(runHeading, runs, runCells)
	var commands []fact
	for _, run := range runs[max(0, len(runs)-mostLinesListed/2):] {
		commands = append(commands, fact{commandLabel(run.Status) + " " + run.ID, run.Command})
	}
	return text + prefixed("\n", lines(commands))
}

func commandLabel(status lakehouse.RunStatus) string {
	if status == lakehouse.RunDone {
		return "Repeat"
	}
	return "Resume"
}

// Run describes one run, slice by slice.
func Run(run lakehouse.Run) string {
	heading := lines([]fact{
		{"Run", fmt.Sprintf("%s (%s)", run.ID, run.Status)}, {"Undoes", prefixed("run ", run.Undoes)}, {"Table", run.Table}, {"Connection", run.Connection + " (" + run.Location + ")"},
		{"Job", run.Job}, {"Fingerprint", run.Fingerprint}, {"Started", run.Started.UTC().Format(timeLayout) + prefixed(" by ", run.By)},
		{"Slices", counts(tally(run.Slices))}, {"URL", run.URL}, {commandLabel(run.Status), run.Command},
	})
	return heading + "\n" + grid(ranHeading, run.Slices, ranCells(run)) + problems(run)
}

// Checks lists what doctor found.
func Checks(checks []lakehouse.Check) string {
	var out strings.Builder
	for _, check := range checks {
		fmt.Fprintf(&out, "%-4s  %-9s  %s\n", verdict(check), check.Name, check.Detail)
		if check.Remedy != "" {
			fmt.Fprintf(&out, "%17s%s\n", "", check.Remedy)
		}
	}
	return out.String()
}

func verdict(check lakehouse.Check) string {
	if check.OK {
		return "ok"
	}
	return "FAIL"
}

// troubles groups the neighbouring slices that went wrong in the same way.
func troubles(run lakehouse.Run) [][]lakehouse.SliceState {
	groups := neighbours(run.Slices, func(s lakehouse.SliceState) string { return s.Message })
	return slices.DeleteFunc(groups, func(group []lakehouse.SliceState) bool { return group[0].Message == "" })
}

func problems(run lakehouse.Run) string {
	var out strings.Builder
	found := troubles(run)
	for _, group := range found[:min(len(found), mostProblemsListed)] {
		fmt.Fprintf(&out, "%s %s %s: %s\n", run.Table, span(group), group[0].Status, group[0].Message)
	}
	if len(found) > mostProblemsListed {
		fmt.Fprintf(&out, "... and %d more: see lakefill status %s --format json\n", len(found)-mostProblemsListed, run.ID)
	}
	return out.String()
}
