package render

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
)

func pipelineFacts(plan lakehouse.PipelinePlan) []fact {
	return append([]fact{{"Undoes", prefixed("run ", plan.Undoes)}, {"Resumes", prefixed("run ", plan.Resumes)}}, staleFacts(plan.Stale)...)
}

const uncheckedNote = "not counted: its query can be tried only once the jobs before it have made their tables and columns"

// jobFacts leaves the lesser ones to a full plan.
func jobFacts(job lakehouse.JobPlan, full bool) []fact {
	facts := []fact{{"Job", job.Job}, {"Connection", job.Connection + " (" + job.Location + ")"}}
	if !job.TableExists && !job.Unchecked {
		facts = append(facts, fact{"Creates", job.Table})
	}
	for _, f := range planFacts(job.Plan) {
		switch {
		case job.Unchecked && f.label == "Replaces":
			facts = append(facts, fact{f.label, uncheckedNote})
		case job.Unchecked && f.label == "Commits", !full && slices.Contains([]string{"Commits", "Fingerprint", "Sources", "Streaming", "Resumes"}, f.label):
		default:
			facts = append(facts, f)
		}
	}
	for _, note := range job.Notes {
		facts = append(facts, fact{"Note", note})
	}
	return facts
}

// PipelinePlan draws the graph, and then describes each job.
func PipelinePlan(plan lakehouse.PipelinePlan, full bool) string {
	text := tree(nodesOf(plan.Jobs, plan.Stale)) + prefixed("\n", lines(pipelineFacts(plan)))
	for _, job := range plan.Jobs {
		text += "\n" + lines(append([]fact{{"Table", job.Table}, {"Range", job.Range}}, jobFacts(job, full)...))
		for _, warning := range job.Warnings {
			text += warning.String() + "\n"
		}
	}
	return text
}

// PipelinePlanMarkdown describes a pipeline's plan for a job summary.
func PipelinePlanMarkdown(plan lakehouse.PipelinePlan) string {
	facts := pipelineFacts(plan)
	for _, refusal := range plan.Refusals {
		facts = append(facts, fact{"Refused", refusal})
	}
	text := fmt.Sprintf("### Plan for %s\n\n```mermaid\n%s```\n\n%s", count(int64(len(plan.Jobs)), "job"), PipelineMermaid(plan), suffixed(items(facts), "\n"))
	for _, job := range plan.Jobs {
		facts := jobFacts(job, true)
		for _, warning := range job.Warnings {
			facts = append(facts, fact{"Warning", warning.String()})
		}
		text += fmt.Sprintf("#### %s, %s\n\n%s\n", plain(job.Table), job.Range, items(facts))
	}
	return text
}

// JobHeading opens the progress of one job of a pipeline.
func JobHeading(plan lakehouse.Plan) string { return "\n" + plan.Table + " " + span(plan.Slices) }

var stepHeading = []string{"Step", "Status", "Connection", "Table", "Range", "Slices", "Rows before", "Rows after"}

func stepCells(job lakehouse.JobRun) []string {
	totals, before, after := tally(job.Slices), unknown, unknown
	if done := totals[lakehouse.Done]; done.slices > 0 && !done.uncounted && !job.Unread {
		before, after = humanize.Comma(done.before), humanize.Comma(done.after)
	}
	return []string{job.ID, string(job.Status), job.Connection, job.Table, job.Range, cmp.Or(counts(totals), unknown), before, after}
}

func pipelineProblems(run lakehouse.PipelineRun) (text string) {
	for _, job := range run.Jobs {
		text += problems(job.Run) + prefixed(job.Table+" "+job.Range+": ", suffixed(job.Problem, "\n"))
	}
	return text
}

// asOneRun gives what the next step depends on.
func asOneRun(run lakehouse.PipelineRun) lakehouse.Run {
	whole := lakehouse.Run{ID: run.ID, Status: run.Status}
	for _, job := range run.Jobs {
		whole.Slices = append(whole.Slices, job.Slices...)
	}
	return whole
}

// PipelineSummary says how a pipeline's run ended and what to do next.
func PipelineSummary(run lakehouse.PipelineRun, took time.Duration) string {
	whole := asOneRun(run)
	return "\n" + suffixed(pipelineProblems(run), "\n") + grid(stepHeading, run.Jobs, stepCells) + fmt.Sprintf("\nRun %s%s: %s in %s.\n",
		run.ID, prefixed(", undoing run ", run.Undoes), counts(tally(whole.Slices)), took.Round(100*time.Millisecond)) + suffixed(nextStep(whole), "\n")
}

// PipelineRun describes a pipeline's run, step by step.
func PipelineRun(run lakehouse.PipelineRun) string {
	heading := lines([]fact{
		{"Run", fmt.Sprintf("%s (%s)", run.ID, run.Status)}, {"Undoes", prefixed("run ", run.Undoes)},
		{"Started", run.Started.UTC().Format(timeLayout) + prefixed(" by ", run.By)}, {commandLabel(run.Status), run.Command},
	})
	return heading + "\n" + grid(stepHeading, run.Jobs, stepCells) + prefixed("\n", pipelineProblems(run))
}

// PipelineRunMarkdown describes a pipeline's run for a job summary.
func PipelineRunMarkdown(run lakehouse.PipelineRun) string {
	whole := asOneRun(run)
	text := fmt.Sprintf("### Backfill of %s: %s\n\nRun %s: %s. %s\n", count(int64(len(run.Jobs)), "job"), run.Status, plain(run.ID), counts(tally(whole.Slices)), plain(nextStep(whole)))
	if found := pipelineProblems(run); found != "" {
		text += "\n" + Paragraph(found)
	}
	return text + markdownTable(stepHeading, run.Jobs, stepCells) + "\n"
}
