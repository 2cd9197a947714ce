package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen/job"
)

const maxProblemsListed = 10

// Summary says how a run ended and what to do next.
func Summary(run lakehouse.Run, took time.Duration) string {
	var out strings.Builder
	out.WriteString(problems(run))
	fmt.Fprintf(&out, "%s on %s, %s: %s in %s\n", run.Table, run.Connection,
		spanWhere(run.Slices, run.Where), statusCounts(run.Slices), elapsed(took))
	done := totalOf(run.Slices, lakehouse.Done)
	switch {
	case slices.ContainsFunc(run.Slices, isFailedWrite):
		fmt.Fprintf(&out, "Run %s has stopped.\n", run.ID)
	case run.Status == lakehouse.RunDone && done.slices == 0:
		fmt.Fprintf(&out, "Run %s had nothing to write.\n", run.ID)
	case run.Stages:
		staged := totalOf(run.Slices, lakehouse.Staged)
		fmt.Fprintf(&out, "Run %s would replace %s with the %s that it has staged.\n",
			run.ID, count(staged.rowsBefore, "row"), humanize.Comma(staged.rowsAfter))
	case !done.hasUncounted && !run.Unread && run.Status != lakehouse.RunRunning:
		fmt.Fprintf(&out, "Run %s replaced %s with %s%s.\n",
			run.ID, count(done.rowsBefore, "row"), humanize.Comma(done.rowsAfter), prefixed(", undoing run ", run.Undoes))
	}
	out.WriteString(suffixed(unfilledSummary(run), "\n"))
	out.WriteString(suffixed(advice(run.ID, run.Status, run.Slices), "\n"))
	return out.String()
}

func elapsed(took time.Duration) time.Duration { return took.Round(100 * time.Millisecond) }

// advice says what state a run has left the table in, and what to do next. It is "" for a run that is done.
func advice(id string, status lakehouse.RunStatus, states []lakehouse.SliceState) string {
	switch status {
	case lakehouse.RunDone:
		return ""
	case lakehouse.RunRunning:
		return "The run goes on. Follow it with lakefill status " + id + "."
	case lakehouse.RunStaged:
		next := facts{{"Compare", "lakefill diff " + id}, {"Publish", publishCommand(id, status)}, {"Discard", "lakefill clean " + id}}
		return "Nothing has been published.\n" + strings.TrimSpace(next.text())
	case lakehouse.RunDiscarded:
		return "Its staged rows have been discarded."
	case lakehouse.RunPaused:
		return "It has paused after its canary. Run the same command without --canary to resume, " +
			"or take it back with lakefill undo " + id + "."
	}
	if slices.ContainsFunc(states, func(state lakehouse.SliceState) bool { return state.Uncertain }) {
		return "A failed slice may have been changed. Run the same command: it looks at the table, and resumes."
	}
	if slices.ContainsFunc(states, isFailedWrite) {
		return "The failed slice has been written, and readers see its rows."
	}
	replaced := "Only slices that are done have been replaced. "
	isWritten := func(state lakehouse.SliceState) bool {
		return state.Status == lakehouse.Done || !state.WrittenAt.IsZero()
	}
	if !slices.ContainsFunc(states, isWritten) {
		replaced = "Nothing has been replaced. "
	}
	switch {
	case totalOf(states, lakehouse.Refused).slices > 0:
		return replaced + "The run is refused until the cause above is mended or allowed. The command then goes on where it stopped."
	case totalOf(states, lakehouse.Failed).slices > 0:
		return replaced + "Once the cause above is gone, the same command goes on where it stopped."
	}
	return replaced + "Run the same command to resume."
}

// isFailedWrite is for a slice that a program wrote before it could be checked. Nothing counts what that replaced.
func isFailedWrite(state lakehouse.SliceState) bool {
	return state.Status == lakehouse.Failed && !state.WrittenAt.IsZero() && !state.Uncertain
}

// Run describes one run, slice by slice.
func Run(run lakehouse.Run) string {
	heading := facts{
		{"Run", fmt.Sprintf("%s (%s)", run.ID, run.Status)},
		{"Undoes", prefixed("run ", run.Undoes)},
		{"Table", run.Table},
		{"Only where", job.Scope(run.Where).String()},
		{"Connection", connectionAt(run.Connection, run.Location)},
		{"Job", run.Job},
		{labelFingerprint, run.Fingerprint},
		{"Started", timestamp(run.Started) + prefixed(" by ", run.By)},
		{"Slices", statusCounts(run.Slices)},
		{"Filled", unfilledSummary(run)},
		{"URL", run.URL},
		{"Publish", publishCommand(run.ID, run.Status)},
		{commandLabel(run.Status), run.Command},
	}
	return heading.text() + "\n" + slicesOfRun(run).text() + problems(run)
}

// publishCommand gives "" unless the run's rows wait to be published.
func publishCommand(id string, status lakehouse.RunStatus) string {
	if status != lakehouse.RunStaged {
		return ""
	}
	return "lakefill publish " + id
}

// commandLabel says what a run's stored command would do now.
func commandLabel(status lakehouse.RunStatus) string {
	if status == lakehouse.RunDone || status == lakehouse.RunStaged || status == lakehouse.RunDiscarded {
		return "Repeat"
	}
	return "Resume"
}

// linkable matches a URL that cannot break out of a Markdown link.
var linkable = regexp.MustCompile(`^https?://[\w./:?=#%-]+$`)

// RunMarkdown describes a run for a job summary.
func RunMarkdown(run lakehouse.Run) string {
	id := escaped(run.ID)
	if linkable.MatchString(run.URL) {
		id = "[" + id + "](" + run.URL + ")"
	}
	var out strings.Builder
	fmt.Fprintf(&out, "### Backfill of %s, %s: %s\n\n", escaped(run.Table), escaped(spanWhere(run.Slices, run.Where)), run.Status)
	next := advice(run.ID, run.Status, run.Slices)
	fmt.Fprintf(&out, "Run %s on %s: %s. %s\n", id, escaped(run.Connection), statusCounts(run.Slices), escaped(next))

	if groups := problemGroups(run); len(groups) > 0 {
		list := newTable("Slices", "Problem")
		for _, group := range groups {
			list.add(span(group), string(group[0].Status)+": "+group[0].Message)
		}
		out.WriteString(list.markdown())
	}
	return out.String() + slicesOfRun(run).markdown() + "\n"
}

func slicesOfRun(run lakehouse.Run) *table {
	list := newTable("Slice", "Status", "Rows before", "Rows after")
	for _, state := range run.Slices {
		if run.Unread {
			list.add(state.Name, string(state.Status), unknown, unknown)
		} else {
			list.add(state.Name, string(state.Status), humanize.Comma(state.RowsBefore), optionalCount(state.RowsAfter))
		}
	}
	return list
}

// problemGroups gives the stretches of slices that went wrong in the same way.
func problemGroups(run lakehouse.Run) [][]lakehouse.SliceState {
	groups := neighbours(run.Slices, func(state lakehouse.SliceState) string { return state.Message })
	return slices.DeleteFunc(groups, func(group []lakehouse.SliceState) bool { return group[0].Message == "" })
}

func problems(run lakehouse.Run) string {
	var out strings.Builder
	groups := problemGroups(run)
	for i, group := range groups {
		if i == maxProblemsListed {
			fmt.Fprintf(&out, "... and %d more: see lakefill status %s --format json\n", len(groups)-i, run.ID)
			break
		}
		fmt.Fprintf(&out, "%s %s %s: %s\n", run.Table, span(group), group[0].Status, group[0].Message)
	}
	return out.String()
}
