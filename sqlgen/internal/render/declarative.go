package render

import (
	"time"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// materializedView is the hazard of the format pipeline. Databricks documents a table with a batch query as a materialized view,
// which holds its query's result and nothing else. Only a user's report says that dynamic mode keeps the rest.
var materializedView = job.Doubt{
	Name: "materialized-view",
	Message: "Databricks may run this definition as a materialized view, whose update erases every date outside its range. " +
		"Use --format pipeline-flow, or try it on a copy first.",
}

// pipelineData is what the template "pipeline" is filled from.
type pipelineData struct {
	Job         *job.Job
	First, Last string // the names of slices
	// AnyRange means that the file's parameters may name any days. Otherwise they choose among the generated steps.
	AnyRange bool
	Steps    string // Python that defines STEPS
	Query    string // a Python string with placeholders
}

// declarativePipeline writes a table of a declarative pipeline, in dynamic overwrite mode.
func declarativePipeline(s Script) string {
	w := s.Writer
	all := s.slices()
	data := pipelineData{Job: w.Job, First: all[0].String(), Last: all[len(all)-1].String()}
	l, patterns := loopOverAnyDays(w, all)
	if l != nil {
		data.AnyRange = true
		data.Steps = l.stepsOfDays(patterns)
	} else {
		l = newLoop(w, s.batches())
		data.Steps = l.listedSteps()
	}
	data.Query = pythonBlock(asPythonFormat(w.GuardedRows(l.text)))
	return fill("pipeline", data) + "\n"
}

// loopOverAnyDays gives a loop with the patterns that every day's text follows.
// It gives nil if there are none, if the query is not valid for all dates, or if the slices have gaps that it would fill.
func loopOverAnyDays(w *replace.Writer, all []job.Slice) (*loop, []string) {
	if w.Job.Grain != job.Day || w.Job.Declares("valid") || hasGaps(all) {
		return nil, nil
	}
	// Two years meet each change of the clocks, and each length of month.
	start, _ := all[0].Wall()
	days, err := w.Job.SlicesOver(start, start.AddDate(2, 0, 0))
	if err != nil {
		return nil, nil
	}
	l := newLoop(w, w.Job.Batches(days))
	patterns, found := l.dayPatterns()
	if !found {
		return nil, nil
	}
	return l, patterns
}

// flowData is what the template "pipeline-flow" is filled from.
type flowData struct {
	Job       *job.Job
	Predicate string // for the generated range
	Query     string // a Python string
}

// declarativeFlow writes a table with a REPLACE WHERE flow. Its query is bound to all of time,
// since Databricks pushes each update's predicate into it.
func declarativeFlow(s Script) string {
	w := s.Writer
	start := time.Date(1970, 1, 1, 0, 0, 0, 0, time.UTC)
	end := time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)
	query := w.Query.Bind(job.Between(start, end, w.Job.Grain))
	return fill("pipeline-flow", flowData{Job: w.Job, Predicate: w.Predicate(s.slices()), Query: pythonBlock(query)}) + "\n"
}
