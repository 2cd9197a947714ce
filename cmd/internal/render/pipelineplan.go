package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse"
)

// PipelinePlan draws the graph, and then describes each job.
func PipelinePlan(plan lakehouse.PipelinePlan) string { return pipelinePlan(plan, nil) }

// BriefPipelinePlan leaves out each job's lesser facts, as a run does before it starts.
func BriefPipelinePlan(plan lakehouse.PipelinePlan) string {
	return pipelinePlan(plan, []string{labelCommits, labelFingerprint, labelSources, labelStreaming, labelResumes})
}

func pipelinePlan(plan lakehouse.PipelinePlan, hiddenLabels []string) string {
	var out strings.Builder
	out.WriteString(graphOf(plan.Jobs, plan.Stale).tree())
	out.WriteString(prefixed("\n", pipelineFacts(plan).text()))
	for _, job := range plan.Jobs {
		list := append(facts{{"Table", job.Table}, {"Range", job.Range}}, jobFacts(job)...)
		list = slices.DeleteFunc(list, func(fact fact) bool { return slices.Contains(hiddenLabels, fact.label) })
		out.WriteString("\n" + list.text() + warningLines(job.Warnings))
	}
	return out.String()
}

// PipelinePlanMarkdown describes a pipeline's plan for a job summary.
func PipelinePlanMarkdown(plan lakehouse.PipelinePlan) string {
	var out strings.Builder
	fmt.Fprintf(&out, "### Plan for %s\n\n", count(len(plan.Jobs), "job"))
	fmt.Fprintf(&out, "```mermaid\n%s```\n\n", PipelineMermaid(plan))
	ofPipeline := append(pipelineFacts(plan), refusalFacts(plan.Refusals)...)
	out.WriteString(suffixed(ofPipeline.markdown(), "\n"))
	for _, job := range plan.Jobs {
		ofJob := append(jobFacts(job), warningFacts(job.Warnings)...)
		fmt.Fprintf(&out, "#### %s, %s\n\n%s\n", escaped(job.Table), escaped(job.Range), ofJob.markdown())
	}
	return out.String()
}

func pipelineFacts(plan lakehouse.PipelinePlan) facts {
	list := facts{
		{"Undoes", prefixed("run ", plan.Undoes)},
		{labelResumes, prefixed("run ", plan.Resumes)},
	}
	return append(list, staleFacts(plan.Stale)...)
}

func jobFacts(job lakehouse.JobPlan) facts {
	list := facts{
		{"Job", job.Job},
		{"Connection", connectionAt(job.Connection, job.Location)},
	}
	if !job.TableExists && !job.Unchecked {
		list.add("Creates", job.Table)
	}
	for _, fact := range planFacts(job.Plan) {
		switch {
		case job.Unchecked && fact.label == labelReplaces:
			list.add(labelReplaces, "not counted: its query can be tried only once the jobs before it have made their tables and columns")
		case job.Unchecked && fact.label == labelCommits: // not known either
		default:
			list = append(list, fact)
		}
	}
	for _, note := range job.Notes {
		list.add("Note", note)
	}
	return list
}
