package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse"
)

// maxLatestListed is how many runs that need no attention are listed. The JSON has them all.
const maxLatestListed = 10

// listedRun is one job's run, or a pipeline's with those of its jobs.
type listedRun struct {
	lakehouse.Run
	steps []lakehouse.JobRun // nil for one job
}

// Runs lists the runs that need attention, with the commands that resume them, and then the latest others.
// It takes the jobs' runs oldest first, and lists those that are a part of one of the pipelines under that.
func Runs(runs []lakehouse.Run, pipelines []lakehouse.PipelineRun, stateDir string) string {
	var open, settled []listedRun
	for _, run := range newestFirst(runs, pipelines) {
		if run.needsAttention(runs, pipelines) {
			open = append(open, run)
		} else {
			settled = append(settled, run)
		}
	}
	var sections []string
	if len(open) > 0 {
		sections = append(sections, "Needs attention:\n"+tableOfRuns(open).text()+prefixed("\n", resumeLines(open)))
	}
	if len(settled) > 0 {
		sections = append(sections, latestRuns(settled))
	}
	return cmp.Or(strings.Join(sections, "\n"), "No runs in "+stateDir+".\n")
}

// RunsMarkdown lists runs, newest first.
func RunsMarkdown(runs []lakehouse.Run, pipelines []lakehouse.PipelineRun) string {
	return tableOfRuns(newestFirst(runs, pipelines)).markdown()
}

func newestFirst(runs []lakehouse.Run, pipelines []lakehouse.PipelineRun) []listedRun {
	var listed []listedRun
	isStep := map[string]bool{}
	for _, p := range pipelines {
		whole := lakehouse.Run{ID: p.ID, Status: p.Status, Started: p.Started, By: p.By, Undoes: p.Undoes, Command: p.Command}
		listed = append(listed, listedRun{Run: whole, steps: p.Jobs})
		for _, step := range p.Jobs {
			isStep[step.ID] = true
		}
	}
	for _, run := range runs {
		if !isStep[run.ID] {
			listed = append(listed, listedRun{Run: run})
		}
	}
	slices.Reverse(listed)
	slices.SortStableFunc(listed, func(a, b listedRun) int { return b.Started.Compare(a.Started) })
	return listed
}

// needsAttention holds for a run that is going on, and for one that is staged or has stopped short unless a later run has made up for it.
func (r listedRun) needsAttention(runs []lakehouse.Run, pipelines []lakehouse.PipelineRun) bool {
	if r.Status == lakehouse.RunDone || r.Status == lakehouse.RunDiscarded || r.Status == lakehouse.RunRunning {
		return r.Status == lakehouse.RunRunning
	}
	if r.steps != nil {
		return !slices.ContainsFunc(pipelines, func(later lakehouse.PipelineRun) bool {
			redoes := later.Command != "" && later.Command == r.Command
			return later.Status == lakehouse.RunDone && later.Started.After(r.Started) && (redoes || later.Undoes == r.ID)
		})
	}
	return !slices.ContainsFunc(runs, func(later lakehouse.Run) bool {
		return later.Status == lakehouse.RunDone && later.Started.After(r.Started) && (later.Undoes == r.ID || covers(later, r.Run))
	})
}

// covers reports whether a run has written every slice that an earlier one left unfinished.
func covers(later, earlier lakehouse.Run) bool {
	isSameTable := later.Location == earlier.Location && later.Table == earlier.Table
	hasItsScope := len(later.Where) == 0 || maps.EqualFunc(later.Where, earlier.Where, slices.Equal)
	if !isSameTable || !hasItsScope || later.Undoes != "" {
		return false
	}
	isWritten := map[string]bool{}
	for _, slice := range later.Slices {
		isWritten[slice.Name] = !slice.WrittenAt.IsZero()
	}
	return !slices.ContainsFunc(earlier.Slices, func(slice lakehouse.SliceState) bool {
		return slice.Status != lakehouse.Done && slice.Status != lakehouse.Skipped && !isWritten[slice.Name]
	})
}

func resumeLines(open []listedRun) string {
	var commands facts
	for _, run := range open[:min(len(open), maxLatestListed)] {
		switch run.Status {
		case lakehouse.RunRunning:
		case lakehouse.RunStaged:
			commands.add("Publish "+run.ID, publishCommand(run.ID, run.Status))
		default:
			commands.add("Resume "+run.ID, run.Command)
		}
	}
	return commands.text()
}

func latestRuns(settled []listedRun) string {
	shown := settled[:min(len(settled), maxLatestListed)]
	text := "Latest:\n" + tableOfRuns(shown).text()
	if leftOut := len(settled) - len(shown); leftOut > 0 {
		text += fmt.Sprintf("... and %d earlier, which --format json lists.\n", leftOut)
	}
	return text + prefixed("\n", facts{{"Repeat " + shown[0].ID, shown[0].Command}}.text())
}

func tableOfRuns(listed []listedRun) *table {
	list := newTable("Run", "Status", "Connection", "Table", "Range", "Slices", "Started", "By", "Fingerprint")
	for _, run := range listed {
		started, by := timestamp(run.Started), cmp.Or(run.By, unknown)
		if run.steps == nil {
			list.add(run.ID, string(run.Status), run.Connection, run.Table, spanWhere(run.Slices, run.Where), statusCounts(run.Slices),
				started, by, run.Fingerprint)
			continue
		}
		list.add(run.ID, string(run.Status), "", "a pipeline of "+count(len(run.steps), "job"), "", "", started, by, "")
		for _, step := range run.steps {
			list.add("  "+step.ID, string(step.Status), step.Connection, step.Table, step.Range, statusCounts(step.Slices),
				"", "", step.Fingerprint)
		}
	}
	return list
}
