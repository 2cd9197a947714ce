package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

// backfiller is what plan and run share. They take the same flags, so that a run can be previewed by changing one word.
type backfiller struct {
	writer
	jobFlags
	canary     bool
	downstream bool
	planPath   string
	saved      *lakehouse.SavedPlan // nil without --plan
}

func (b *backfiller) addFlags(moreFormats ...string) {
	options := &b.options
	b.writer.addFlags(moreFormats...)
	b.addJobFlags(b.command, options)
	groupFlagsInHelp(b.command)
	addOrderFlags(b.command, options)

	flags := b.command.Flags()
	flags.BoolVar(&b.downstream, "downstream", false, "also rebuild every job in the folder that the change reaches")
	frame.NotFromEnvironment(b.command, "downstream")
	flags.BoolVar(&options.Restart, "restart", false, "redo the whole range instead of resuming an unfinished run")
	flags.BoolVar(&options.Create, "create", false, "create the table if it is missing (the embedded lake always does)")
	flags.BoolVar(&options.AddColumns, "add-columns", false, "add to the table the columns that only the query has")
	flags.BoolVar(&options.OnlyMissing, "only-missing", false, "fill only the slices that have no rows")

	flags.BoolVar(&options.OnlyChanged, "only-changed", false, "compare first, and publish only the slices whose rows differ")
	flags.BoolVar(&options.Stage, "stage", false, "compute, check and keep the rows, and leave it to lakefill publish to publish them")
	frame.NotFromEnvironment(b.command, "stage") // a forgotten variable must not turn a run into one that publishes nothing
	flags.BoolVar(&b.canary, "canary", false, "publish one slice, show old against new, and ask before the rest; with --yes, stop there")
	flags.BoolVar(&options.Twice, "twice", false, "first compute one slice twice, and refuse if its rows differ")
	flags.BoolVar(&options.Sample, "sample", false, "first time one slice, which is not published, and scale that up")
	flags.Var(parsedFlag(&options.Price, "price", connect.ParsePrice), "price", "such as 5/TB or 12/hour, in place of the connection's")
	flags.Var(parsedFlag(&options.MaxCost, "amount", connect.ParseAmount), "max-cost", "refuse if the estimated cost is higher")

	flags.StringVar(&options.OnlyDuring, "only-during", "",
		"start slices only in this `window`, such as \"Mon-Fri 22:00-06:00 Europe/Berlin\"")
	flags.Float64Var(&options.Rate, "rate", 0, "start at most this many `slices` a minute")
	addRetriesFlag(b.command, options)
	flags.Var(parsedFlag(&options.Timeout, "duration", parseDuration), "timeout", "fail a slice that takes longer to compute and check")
}

func addRetriesFlag(command *cobra.Command, options *lakehouse.Options) {
	command.Flags().IntVar(&options.Retries, "retries", 0, "try a slice again up to this many `times`, after a transient error only")
}

// addOrderFlags adds the flags that shape a run, wherever it is run from.
func addOrderFlags(command *cobra.Command, options *lakehouse.Options) {
	flags := command.Flags()
	flags.IntVar(&options.Concurrency, "concurrency", 0,
		"how many slices to compute at a time (default 4, or 1 where writes would conflict)")
	flags.BoolVar(&options.NewestFirst, "newest-first", false, "publish the newest slice first")
	flags.BoolVar(&options.KeepGoing, "keep-going", false, "go on past a slice that fails or is refused")
	flags.BoolVar(&options.NoStaging, "no-staging", false,
		"on Spark or Databricks, run the query twice instead of staging its rows (the hazard unstaged)")
}

// prepare plans one job or a pipeline, on connections that stay open in the pool.
// The subject is what the stored command names to repeat the run.
func (b *backfiller) prepare(pool *connect.Pool, jobs lakehouse.PlannedJobs, subject commandSubject) (work, error) {
	defer showActivity(b.command, &b.options, b.quiet).Finish()
	if err := b.chooseSlices(b.command, b.calendarOf(jobs), &b.options); err != nil {
		return nil, err
	}
	b.options.HideSecrets = b.secretHider(pool, jobs)
	if jobs.Pipeline != nil {
		return b.preparePipeline(pool, jobs, subject)
	}
	return b.prepareJob(pool, jobs.Named, subject)
}

// calendarOf gives the job by whose calendar the selection is read: the named one, or else a folder's with the shortest slices.
func (f *jobFlags) calendarOf(jobs lakehouse.PlannedJobs) *sqlgen.Job {
	if jobs.Named != nil {
		return jobs.Named
	}
	candidates := jobs.Pipeline
	if table, _ := f.changedTable(jobs); table != nil { // a bad name is reported as the pipeline is prepared
		if at := slices.IndexFunc(candidates, func(j *sqlgen.Job) bool { return table.Matches(j.Table) }); at >= 0 {
			return candidates[at]
		}
	}
	return slices.MinFunc(candidates, func(a, b *sqlgen.Job) int { return jobmodel.CompareGrains(a.Grain, b.Grain) })
}

func (b *backfiller) prepareJob(pool *connect.Pool, job *sqlgen.Job, subject commandSubject) (work, error) {
	conn, price, err := b.connect(pool, job)
	if err != nil {
		return nil, err
	}
	options := b.options
	options.Price = price
	options.Folder = b.jobsBeside(job)
	options.Command = b.commandLine(subject, conn)
	backfill, err := lakehouse.Prepare(b.command.Context(), conn, job, options)
	if err != nil {
		return nil, err
	}
	return jobWork{backfill}, nil
}

func (b *backfiller) preparePipeline(pool *connect.Pool, jobs lakehouse.PlannedJobs, subject commandSubject) (work, error) {
	table, err := b.changedTable(jobs)
	if err != nil {
		return nil, err
	}
	options := lakehouse.PipelineOptions{
		Options:    b.options,
		Table:      table,
		Downstream: b.downstream,
		Connect:    func(job *sqlgen.Job) (*lakehouse.Connection, lakehouse.Price, error) { return b.connect(pool, job) },
	}
	options.Where = b.scopeOf(jobs)
	// Every connection is opened first, since the stored command names one only if all the jobs share it.
	for _, job := range jobs.Pipeline {
		if _, _, err := b.connect(pool, job); err != nil {
			return nil, err
		}
	}
	options.Command = b.commandLine(subject, pool.Only())
	pipeline, err := lakehouse.PreparePipeline(b.command.Context(), jobs.Pipeline, options)
	if err != nil {
		return nil, err
	}
	return pipelineWork{pipeline}, nil
}

// changedTable is the table of a pipeline that the range is for. It is nil if the range is for every job.
func (f *jobFlags) changedTable(jobs lakehouse.PlannedJobs) (sqlgen.TableName, error) {
	if jobs.Named != nil {
		return jobs.Named.Table, nil
	}
	return sqlgen.ParseTableOption(f.table)
}

// scopeOf gives a pipeline's scope. That of a named job is its own, which tells it from other jobs that write its table.
func (f *jobFlags) scopeOf(jobs lakehouse.PlannedJobs) []string {
	if jobs.Named != nil {
		return jobmodel.ScopeOf(jobs.Named).Assignments()
	}
	return f.where
}

// connect gives a job's connection and its price, which is that of --price if that is given.
func (b *backfiller) connect(pool *connect.Pool, job *sqlgen.Job) (*lakehouse.Connection, lakehouse.Price, error) {
	price := b.options.Price
	choice, err := pool.ChooseFor(job)
	if err != nil {
		return nil, price, err
	}
	if !b.command.Flags().Changed("price") {
		if price, err = choice.Price(); err != nil {
			return nil, price, err
		}
	}
	conn, err := pool.Open(choice)
	return conn, price, err
}

// closePool is deferred by a command that fails if its connections do not close.
func closePool(pool *connect.Pool, err *error) { *err = errors.Join(*err, pool.Close()) }
