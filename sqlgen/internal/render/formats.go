// Package render writes the files of gen: scripts, notebooks, declarative pipelines, Airflow DAGs and dbt models.
// Their guards and writes come from package replace. dbt does its own write, and takes only the stray-row guard.
package render

import (
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// formats is every kind of file that a script can be written as, in the order in which gen's help lists them.
var formats = []*Format{
	{name: "databricks-notebook", write: databricksNotebook},
	{name: "ipynb", write: jupyterNotebook},
	{name: "pipeline", Route: replace.ByDeclarativePipeline, Doubts: []job.Doubt{materializedView}, write: declarativePipeline},
	{name: "pipeline-flow", Route: replace.ByDeclarativePipeline, write: declarativeFlow, isFlow: true},
	{name: "pyspark", Route: replace.ByDataFrame, write: pySparkScript},
	{name: "sql", write: SQL, isSQL: true},
}

// Format is a kind of file that a script is written as.
type Format struct {
	Route replace.Route
	// Doubts are the warnings that every file of this format gets.
	Doubts []job.Doubt

	name   string
	write  func(Script) string
	isSQL  bool // every other format is Python, and runs on Spark
	isFlow bool // the query runs once, over any range
}

// Script is what a file is written from.
type Script struct {
	Writer *replace.Writer
	Notice []string
	Steps  []replace.Step
}

func (s Script) slices() job.Range {
	var all job.Range
	for _, step := range s.Steps {
		all = append(all, step.Slices...)
	}
	return all
}

func hasGaps(all []job.Slice) bool { return len(job.Neighbours(all, len(all))) > 1 }

func (s Script) batches() [][]job.Slice {
	batches := make([][]job.Slice, len(s.Steps))
	for i, step := range s.Steps {
		batches[i] = step.Slices
	}
	return batches
}

// FormatNames lists the names of all formats.
func FormatNames() []string {
	names := make([]string, len(formats))
	for i, format := range formats {
		names[i] = format.name
	}
	return names
}

// FindFormat looks a format up by its name, and checks that it suits a job and a target. Its error is a [*job.InputError].
func FindFormat(name string, j *job.Job, target *replace.Target) (*Format, error) {
	at := slices.Index(FormatNames(), name)
	if at < 0 {
		return nil, &job.InputError{Cause: fmt.Sprintf("unknown format %q", name), Remedy: job.Suggest(name, FormatNames())}
	}
	format := formats[at]
	switch {
	case !format.isSQL && target.Spark == nil:
		return nil, &job.InputError{
			Cause:  fmt.Sprintf("the format %s runs on Spark, and the target is %s", name, target.Name),
			Remedy: "Use --format sql or json.",
		}
	case format.Route == replace.ByDeclarativePipeline && !target.Spark.HasDeclarativePipelines:
		return nil, &job.InputError{Cause: "a pipeline is for Databricks", Remedy: "Pass --target databricks."}
	case format.Route == replace.ByDeclarativePipeline && len(job.ScopeOf(j)) > 0:
		return nil, j.KeyError("where", "a pipeline defines the whole table, and with a scope its updates could erase other rows",
			"Generate it with no scope. For a table that no pipeline owns, use --format sql.")
	case format.Route == replace.ByDeclarativePipeline && j.Grain == job.Value:
		return nil, j.KeyError("grain", "a pipeline's updates take a range of dates, and this job's slices are values",
			"Use --format sql, pyspark or a notebook.")
	case format.isFlow && j.Batch == 1:
		return nil, j.KeyError("batch", "a flow runs its query once over any range, and this job's may give other rows that way",
			"If it gives the same rows either way, say so with a batch above 1, and filter on :start and :end.")
	}
	return format, nil
}

// Write gives a script of at least one step as a file.
func (f *Format) Write(s Script) string { return f.write(s) }

// Unchecked names the job's checks on a slice's count that a file of this format cannot run.
func (f *Format) Unchecked(j *job.Job) []string {
	var names []string
	if f.isFlow && j.Checks.MinRows > 0 {
		names = append(names, "min_rows")
	}
	if f.Route == replace.ByDeclarativePipeline && limitsShrink(j) {
		names = append(names, "max_shrink")
	}
	return names
}

// limitsShrink reports whether the job itself asks for a limit on the rows that a slice may lose.
func limitsShrink(j *job.Job) bool { return j.Declares("max_shrink") && j.Checks.MaxShrink < 1 }
