// Package render turns plans, runs and query results into text.
package render

import (
	"encoding/json"
	"fmt"
	"regexp"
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

// Plan describes a plan, with or without a line for each slice.
func Plan(plan lakehouse.Plan, eachSlice bool) string {
	var out strings.Builder
	table := plan.Table
	if !plan.TableExists {
		table += " (will be created)"
	}
	fmt.Fprintf(&out, "Table:       %s\nConnection:  %s (%s)\nRange:       %s\n", table, plan.Connection, plan.Location, span(plan.Slices))
	fmt.Fprintf(&out, "Replaces:    %s\nFingerprint: %s\n", replaces(plan), plan.Fingerprint)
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
	if eachSlice && plan.TableExists && !plan.Unread {
		out.WriteString("\n" + grid([]string{"SLICE", "ROWS NOW"}, plan.Slices, plannedCells))
	}
	if eachSlice && plan.Submission != nil {
		out.WriteString(submission(*plan.Submission))
	}
	return out.String()
}

func replaces(plan lakehouse.Plan) string {
	pending := tally(plan.Slices)[lakehouse.Pending]
	if plan.Unread {
		return fmt.Sprintf("%s, by %s (the table was not read: that needs a warehouse_id)", count(pending.slices, "slice"), plan.Strategy)
	}
	return fmt.Sprintf("%s in %s, by %s", count(pending.before, "row"), count(pending.slices, "slice"), plan.Strategy)
}

var taskStart = regexp.MustCompile(`\{"(depends_on|disable_auto_optimization|existing_cluster_id|job_cluster_key|notebook_task|sql_task)"`)

// submission gives each request whole, a task to a line, and the first of the files.
func submission(s lakehouse.Submission) string {
	var out strings.Builder
	for _, request := range s.Requests {
		var body strings.Builder
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(request.Body) // it is what the SDK will encode
		fmt.Fprintf(&out, "\n%s %s\n%s", request.Method, request.Path, taskStart.ReplaceAllString(body.String(), "\n  $0"))
	}
	if len(s.Files) > 0 {
		fmt.Fprintf(&out, "\nThe first of %s (--format json has them all), %s:\n\n%s", count(int64(len(s.Files)), "file"), s.Files[0].Path, s.Files[0].Content)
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
	if !done.uncounted && !run.Unread && run.Status != lakehouse.RunRunning {
		fmt.Fprintf(&out, "Run %s replaced %s with %s.\n", run.ID, count(done.before, "row"), humanize.Comma(done.after))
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
	return grid([]string{"RUN", "STATUS", "CONNECTION", "TABLE", "RANGE", "SLICES"}, runs, runCells)
}

// Run describes one run, slice by slice.
func Run(run lakehouse.Run) string {
	heading := fmt.Sprintf("Run:         %s (%s)\nTable:       %s\nConnection:  %s (%s)\nJob:         %s\nFingerprint: %s\nStarted:     %s\nSlices:      %s\n",
		run.ID, run.Status, run.Table, run.Connection, run.Location, run.Job, run.Fingerprint, run.Started.UTC().Format(timeLayout), counts(tally(run.Slices)))
	if run.URL != "" {
		heading += "URL:         " + run.URL + "\n"
	}
	return heading + "\n" + grid([]string{"SLICE", "STATUS", "ROWS BEFORE", "ROWS AFTER"}, run.Slices, ranCells(run)) + problems(run)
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
