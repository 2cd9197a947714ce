package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
)

// defaultSamples is how many rows of each slice a diff shows.
const defaultSamples = 3

type diffCommand struct {
	*program
	jobFlags
	options  lakehouse.Options // for a job
	format   string
	samples  int
	exitCode bool
}

func newDiffCommand(p *program) *cobra.Command {
	c := &diffCommand{program: p}
	command := &cobra.Command{
		Use:   "diff {RUN | JOB {--from DATE --to DATE | --dates LIST | --last TIME | --values LIST}}",
		Short: "Show what a run has changed, or what a job would",
		Long: `Show what a run has changed, or what a job would: for each slice the rows that come and go, the columns that
change, and a few rows before and after. It writes nothing.

For a job it computes the slices, names those that are missing, doubled or different in the table, and ends
with the flags that would mend them.`,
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
	flags.BoolVar(&c.exitCode, "exit-code", false, "exit with 1 if any slice differs")
	flags.BoolVar(&c.options.AddColumns, "add-columns", false, "compare as if the table had the columns that only the query has")
	flags.IntVar(&c.options.Concurrency, "concurrency", 0, "how many slices to compare at a time (default 4)")
	addMemoryFlag(command, &c.options)
	return command
}

// samplesToRead keeps rows out of the formats that are passed around, unless they are asked for.
func (c *diffCommand) samplesToRead(command *cobra.Command) int {
	if command.Flags().Changed("samples") || c.format == formatMarkdown || c.format == formatHTML {
		return c.samples
	}
	return defaultSamples
}

func (c *diffCommand) run(command *cobra.Command, args []string) error {
	pool := c.connector.NewPool()
	defer pool.Close()
	document, diffs, err := c.compare(command, pool, args[0])
	if err != nil {
		return err
	}
	if err := c.show(command, document, diffs); err != nil {
		return err
	}
	return c.errorOfDifference(diffs)
}

// compare gives a diff for each table, and the JSON document that holds them.
func (c *diffCommand) compare(command *cobra.Command, pool *connect.Pool, subject string) (any, []lakehouse.Diff, error) {
	const quiet = false
	defer showActivity(command, &c.options, quiet).Finish()
	if !isJob(subject) {
		return c.diffRun(command, pool, subject)
	}
	diff, err := c.diffJob(command, pool, subject)
	if err != nil {
		return nil, nil, err
	}
	return diff, []lakehouse.Diff{*diff}, nil
}

func (c *diffCommand) diffRun(command *cobra.Command, pool *connect.Pool, id string) (document any, diffs []lakehouse.Diff, err error) {
	past, err := c.locateRun(command.Context(), pool, id, c.table)
	if err != nil {
		return nil, nil, err
	}
	options := lakehouse.DiffOptions{StateDir: c.stateDir, Table: c.table, Samples: c.samplesToRead(command), Steps: stepFunc(c.options.OnStep)}
	if past.pipeline != nil {
		diffs, err := past.pipeline.DiffsWith(command.Context(), pool.Reconnect, options)
		return map[string]any{"run": past.id, "jobs": diffs}, diffs, err
	}
	diff, err := lakehouse.DiffRun(command.Context(), past.conn, past.id, options)
	if err != nil {
		return nil, nil, err
	}
	return diff, []lakehouse.Diff{*diff}, nil
}

func (c *diffCommand) show(command *cobra.Command, document any, diffs []lakehouse.Diff) error {
	if c.format == formatHTML {
		return render.DiffPage(command.OutOrStdout(), diffs...)
	}
	var texts, markdowns []string
	for _, diff := range diffs {
		texts = append(texts, render.Diff(diff))
		markdowns = append(markdowns, render.DiffMarkdown(diff))
	}
	if remedy := remedyFor(diffs[0]); remedy != "" {
		texts = append(texts, remedy+"\n")
		markdowns = append(markdowns, render.Paragraph(remedy))
	}
	return report{document: document, text: strings.Join(texts, "\n"), markdown: strings.Join(markdowns, "")}.print(command, c.format)
}

// errorOfDifference gives exit status 1 if a job's slice could not be computed and, under --exit-code, unless every slice is the same.
func (c *diffCommand) errorOfDifference(diffs []lakehouse.Diff) error {
	differs := func(diff lakehouse.Diff) bool {
		return slices.ContainsFunc(diff.Slices, func(slice lakehouse.SliceDiff) bool { return slice.Verdict != lakehouse.VerdictSame })
	}
	if diffs[0].Total.Problem != "" || c.exitCode && slices.ContainsFunc(diffs, differs) {
		return frame.ErrReported
	}
	return nil
}
