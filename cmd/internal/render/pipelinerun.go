package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
)

// JobHeading opens the progress of one job of a pipeline.
func JobHeading(plan lakehouse.Plan) string {
	return "\n" + plan.Table + " " + spanWhere(plan.Slices, plan.Where)
}

// PipelineSummary says how a pipeline's run ended and what to do next.
func PipelineSummary(run lakehouse.PipelineRun, took time.Duration) string {
	states := allSlices(run)
	var out strings.Builder
	out.WriteString("\n" + suffixed(pipelineProblems(run), "\n"))
	out.WriteString(jobsOfRun(run).text())
	fmt.Fprintf(&out, "\nRun %s%s: %s in %s.\n", run.ID, prefixed(", undoing run ", run.Undoes), statusCounts(states), elapsed(took))
	out.WriteString(suffixed(advice(run.ID, run.Status, states), "\n"))
	return out.String()
}

// PipelineRun describes a pipeline's run, job by job.
func PipelineRun(run lakehouse.PipelineRun) string {
	heading := facts{
		{"Run", fmt.Sprintf("%s (%s)", run.ID, run.Status)},
		{"Undoes", prefixed("run ", run.Undoes)},
		{"Started", timestamp(run.Started) + prefixed(" by ", run.By)},
		{"Publish", publishCommand(run.ID, run.Status)},
		{commandLabel(run.Status), run.Command},
	}
	return heading.text() + "\n" + jobsOfRun(run).text() + prefixed("\n", pipelineProblems(run))
}

// PipelineRunMarkdown describes a pipeline's run for a job summary.
func PipelineRunMarkdown(run lakehouse.PipelineRun) string {
	states := allSlices(run)
	var out strings.Builder
	fmt.Fprintf(&out, "### Backfill of %s: %s\n\n", count(len(run.Jobs), "job"), run.Status)
	fmt.Fprintf(&out, "Run %s: %s. %s\n", escaped(run.ID), statusCounts(states), escaped(advice(run.ID, run.Status, states)))
	if found := pipelineProblems(run); found != "" {
		out.WriteString("\n" + Paragraph(found))
	}
	return out.String() + jobsOfRun(run).markdown() + "\n"
}

func allSlices(run lakehouse.PipelineRun) []lakehouse.SliceState {
	var states []lakehouse.SliceState
	for _, job := range run.Jobs {
		states = append(states, job.Slices...)
	}
	return states
}

func jobsOfRun(run lakehouse.PipelineRun) *table {
	list := newTable("Step", "Status", "Connection", "Table", "Range", "Slices", "Rows before", "Rows after")
	for _, job := range run.Jobs {
		before, after := unknown, unknown
		counted := lakehouse.Done
		if job.Stages {
			counted = lakehouse.Staged
		}
		if done := totalOf(job.Slices, counted); done.slices > 0 && !done.hasUncounted && !job.Unread {
			before = humanize.Comma(done.rowsBefore)
			after = humanize.Comma(done.rowsAfter)
		}
		list.add(job.ID, string(job.Status), job.Connection, job.Table, job.Range, cmp.Or(statusCounts(job.Slices), unknown), before, after)
	}
	return list
}

func pipelineProblems(run lakehouse.PipelineRun) string {
	var out strings.Builder
	for _, job := range run.Jobs {
		out.WriteString(problems(job.Run))
		if job.Problem != "" {
			fmt.Fprintf(&out, "%s %s: %s\n", job.Table, job.Range, job.Problem)
		}
	}
	return out.String()
}
