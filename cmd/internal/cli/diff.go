package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// defaultSamples is how many rows of each slice a diff shows.
const defaultSamples = 3

type diffCommand struct {
	*program
	jobFlags
	options    lakehouse.Options // for a job
	downstream bool
	format     string
	samples    int
	exitCode   bool
}

func newDiffCommand(p *program) *cobra.Command {
	c := &diffCommand{program: p}
	command := &cobra.Command{
		Use:   "diff {RUN | {JOB | FOLDER} {--from DATE --to DATE | --dates LIST | --last TIME | --values LIST}}",
		Short: "Show what a run has changed, or what a job would",
		Long: `Show what a run has changed, or what a job would: for each slice the rows that come and go, the columns that
change, and a few rows before and after. It writes nothing.

For a job it computes the slices, names those that are missing, doubled or different in the table, and ends
with the flags that would mend them. In a folder of jobs, it leaves out and names each slice that reads one
which would change. For a staged run it compares the staged rows with the table.`,
		Example: `  lakefill diff orders.sql --from 2025-03-01 --to 2025-03-31
  lakefill diff orders.sql --last 7d --exit-code
  lakefill diff 20250401-091500-k3tq7a --format html > march.html`,
		RunE: c.run,
	}
	c.addJobFlags(command, &c.options)
	command.Args = frame.Takes("a run's id or a job's file")
	command.ValidArgsFunction = c.completeRuns
	addFormatFlag(command, &c.format, formatHTML)

	flags := command.Flags()
	cobra.CheckErr(flags.MarkHidden("allow")) // it is taken, so that a run's command can be previewed by changing one word
	flags.Lookup("table").Usage = "the table's `name`: in place of a job's own or, on Spark, for a run that has no journal"
	flags.Lookup("where").Usage = "compare only the rows with this `COLUMN=VALUE`; may be repeated"
	flags.IntVar(&c.samples, "samples", 0, "how many differing `rows` to show for each slice (default 3, and none in markdown and html)")
	frame.NotFromEnvironment(command, "samples")
	flags.BoolVar(&c.downstream, "downstream", false, "also name the slices of the folder's other jobs that the change would reach")
	frame.NotFromEnvironment(command, "downstream")
	flags.BoolVar(&c.exitCode, "exit-code", false, "exit with 1 if any slice differs")
	flags.BoolVar(&c.options.AddColumns, "add-columns", false, "compare as if the table had the columns that only the query has")
	flags.IntVar(&c.options.Concurrency, "concurrency", 0, "how many slices to compare at a time (default 4)")
	addMemoryFlag(command, &c.options)
	flags.Lookup("memory-limit").Usage = "for the native engine, such as 1GB; a larger slice spills to disk " +
		"(default 128MB a core and at least 512MB, or more if the query needs it)"
	return command
}

// samplesToRead keeps rows out of the formats that are passed around, unless they are asked for.
func (c *diffCommand) samplesToRead(command *cobra.Command) int {
	if command.Flags().Changed("samples") || c.format == formatMarkdown || c.format == formatHTML {
		return c.samples
	}
	return defaultSamples
}

// comparison is what the command has found.
type comparison struct {
	document any              // for JSON
	diffs    []lakehouse.Diff // one for each table
	advice   string           // on what to do next, or ""
}

func (c *diffCommand) run(command *cobra.Command, args []string) error {
	pool := c.connector.NewPool()
	defer pool.Close()
	found, err := c.compare(command, pool, args[0])
	if err != nil {
		return err
	}
	if err := c.show(command, found); err != nil {
		return err
	}
	return c.errorOfDifference(found.diffs)
}

func (c *diffCommand) compare(command *cobra.Command, pool *connect.Pool, subject string) (comparison, error) {
	const quiet = false
	defer showActivity(command, &c.options, quiet).Finish()
	if isJob(subject) {
		return c.diffJobs(command, pool, subject)
	}
	if at := slices.IndexFunc(flagsOfJobDiff, command.Flags().Changed); at >= 0 {
		return comparison{}, &sqlgen.InputError{
			Cause:  "--" + flagsOfJobDiff[at] + " is for a job, and there is no file " + subject,
			Remedy: "Give a job's path or, for a run, leave that flag out. A run's diff covers all that the run wrote.",
		}
	}
	return c.diffRun(command, pool, subject)
}

// flagsOfJobDiff would seem to narrow or widen a run's diff, and cannot.
var flagsOfJobDiff = []string{"from", "to", "dates", "last", "values", "where", "downstream"}

func (c *diffCommand) diffRun(command *cobra.Command, pool *connect.Pool, id string) (comparison, error) {
	past, err := c.locateRun(command.Context(), pool, id, c.table)
	if err != nil {
		return comparison{}, err
	}
	options := lakehouse.DiffOptions{StateDir: c.stateDir, Table: c.table, Samples: c.samplesToRead(command)}
	options.Steps = stepFunc(c.options.OnStep)
	if past.pipeline != nil {
		diffs, err := past.pipeline.DiffsWith(command.Context(), pool.Reconnect, options)
		return comparison{document: map[string]any{"run": past.id, "jobs": diffs}, diffs: diffs}, err
	}
	diff, err := lakehouse.DiffRun(command.Context(), past.conn, past.id, options)
	if err != nil {
		return comparison{}, err
	}
	return comparison{document: diff, diffs: []lakehouse.Diff{*diff}}, nil
}

func (c *diffCommand) show(command *cobra.Command, found comparison) error {
	if c.format == formatHTML {
		return render.DiffPage(command.OutOrStdout(), found.advice, found.diffs...)
	}
	var texts, markdowns []string
	for _, diff := range found.diffs {
		texts = append(texts, render.Diff(diff))
		markdowns = append(markdowns, render.DiffMarkdown(diff))
	}
	if found.advice != "" {
		texts = append(texts, found.advice+"\n")
		markdowns = append(markdowns, render.Paragraph(found.advice))
	}
	return report{document: found.document, text: strings.Join(texts, "\n"), markdown: strings.Join(markdowns, "")}.print(command, c.format)
}

// errorOfDifference gives exit status 1 if a job's slice could not be computed and, under --exit-code, unless every slice is the same.
func (c *diffCommand) errorOfDifference(diffs []lakehouse.Diff) error {
	isNotSame := func(slice lakehouse.SliceDiff) bool { return slice.Verdict != lakehouse.VerdictSame }
	for _, diff := range diffs {
		mayDiffer := diff.NotCompared != "" || slices.ContainsFunc(diff.Slices, isNotSame)
		if diff.Total.Problem != "" || c.exitCode && mayDiffer {
			return frame.ErrReported
		}
	}
	return nil
}
