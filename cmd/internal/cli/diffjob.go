package cli

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// isJob tells a job's path from a run's id, which has neither a dot nor a slash.
func isJob(argument string) bool {
	_, err := os.Stat(argument)
	return err == nil && argument != latestRun || strings.ContainsAny(argument, `./\`)
}

// diffJobs compares a job's result with its table, or those of a pipeline's jobs with theirs.
func (c *diffCommand) diffJobs(command *cobra.Command, pool *connect.Pool, path string) (comparison, error) {
	jobs, err := c.loadJobs(command, path, c.downstream)
	if err != nil {
		return comparison{}, err
	}
	if err := c.chooseSlices(command, c.calendarOf(jobs), &c.options); err != nil {
		return comparison{}, err
	}
	if jobs.Pipeline != nil {
		return c.diffPipeline(command, pool, jobs)
	}
	conn, err := openFor(pool, jobs.Named)
	if err != nil {
		return comparison{}, err
	}
	options := lakehouse.JobDiffOptions{Options: c.options, Samples: c.samplesToRead(command)}
	diff, err := lakehouse.DiffJob(command.Context(), conn, jobs.Named, options)
	if err != nil {
		return comparison{}, err
	}
	return comparison{document: diff, diffs: []lakehouse.Diff{*diff}, advice: remedyFor(*diff)}, nil
}

func (c *diffCommand) diffPipeline(command *cobra.Command, pool *connect.Pool, jobs lakehouse.PlannedJobs) (comparison, error) {
	table, err := c.changedTable(jobs)
	if err != nil {
		return comparison{}, err
	}
	options := lakehouse.PipelineOptions{Options: c.options, Table: table, Downstream: c.downstream}
	options.Where = c.scopeOf(jobs)
	options.Connect = func(job *sqlgen.Job) (*lakehouse.Connection, lakehouse.Price, error) {
		conn, err := openFor(pool, job)
		return conn, lakehouse.Price{}, err
	}
	diffs, err := lakehouse.DiffPipeline(command.Context(), jobs.Pipeline, options, c.samplesToRead(command))
	return comparison{document: map[string]any{"run": "", "jobs": diffs}, diffs: diffs, advice: remedyForPipeline(diffs)}, err
}

func openFor(pool *connect.Pool, job *sqlgen.Job) (*lakehouse.Connection, error) {
	choice, err := pool.ChooseFor(job)
	if err != nil {
		return nil, err
	}
	return pool.Open(choice)
}

// remedyForPipeline names no dates, since each table has its own.
func remedyForPipeline(diffs []lakehouse.Diff) string {
	if !slices.ContainsFunc(diffs, func(diff lakehouse.Diff) bool { return diff.Dates != nil || diff.Values != nil }) {
		return ""
	}
	remedy := "To mend the tables, give the same arguments to lakefill run, with --only-changed."
	if slices.ContainsFunc(diffs, func(diff lakehouse.Diff) bool { return diff.NotCompared != "" }) {
		remedy += "\nTo see first what was not compared, add --stage too, and then run: lakefill diff last"
	}
	return remedy
}

// remedyFor spells the flags that choose the slices which differ, or gives "" if none does.
func remedyFor(diff lakehouse.Diff) string {
	var words []string
	switch {
	case diff.Values != nil:
		words = []string{valueList.flag, valueList.join(diff.Values)}
	case diff.Dates != nil:
		words = []string{dateList.flag, dateList.join(diff.Dates)}
	default:
		return ""
	}
	var scope []string
	for _, column := range slices.Sorted(maps.Keys(diff.Where)) {
		for _, value := range diff.Where[column] {
			scope = append(scope, "--where", column+"="+value)
		}
	}
	return "To mend the table, run the job with: " + frame.ShellLine(append(scope, words...)...)
}
