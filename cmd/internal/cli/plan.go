package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// backfillFlags are shared by plan and run, so that a run can be previewed by changing one word.
type backfillFlags struct {
	jobFlags
	options    lakehouse.Options
	format     *string
	yes, quiet bool
}

func (f *backfillFlags) addTo(command *cobra.Command) {
	f.jobFlags.addTo(command)
	f.format = frame.Choice(command, "format", "text", "output", reportFormats...)
	addOrderFlags(command, &f.options)
	flags := command.Flags()
	flags.BoolVar(&f.options.NoWait, "no-wait", false, "on Databricks, return once the run is submitted")
	flags.BoolVar(&f.options.Restart, "restart", false, "redo the whole range instead of resuming an unfinished run")
	flags.BoolVar(&f.options.Create, "create", false, "create the table if it is missing (the embedded lake always does)")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask before writing")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print no plan or progress, only the result")
}

// addOrderFlags adds the flags that shape a run, wherever it is run from.
func addOrderFlags(command *cobra.Command, options *lakehouse.Options) {
	flags := command.Flags()
	flags.IntVar(&options.Concurrency, "concurrency", 0, "how many slices to compute at a time (default 4, or 1 where writes would conflict)")
	flags.BoolVar(&options.NewestFirst, "newest-first", false, "publish the newest slice first")
	flags.BoolVar(&options.KeepGoing, "keep-going", false, "go on past a slice that fails or is refused")
	flags.BoolVar(&options.NoStaging, "no-staging", false, "on Spark or Databricks, run the query twice instead of staging its rows (the hazard unstaged)")
}

// withBackfill prepares the backfill, and closes it after use.
func (f *backfillFlags) withBackfill(command *cobra.Command, g *globals, path string, use func(*lakehouse.Backfill) error) (err error) {
	if f.options.Concurrency == 0 && command.Flags().Changed("concurrency") { // the library would take it for the default
		return &sqlgen.InputError{Cause: "a concurrency of 0 is out of range", Remedy: fmt.Sprintf("Use 1 to %d.", lakehouse.MaxConcurrency)}
	}
	job, err := f.load(path)
	if err != nil {
		return err
	}
	conn, err := g.connect(filepath.Dir(path), job.Connection)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	f.options.From, f.options.To, f.options.Allow, f.options.StateDir = f.from, f.to, f.allow, g.state
	f.options.Notice = func(text string) { command.PrintErrln(frame.Printable(text)) }
	backfill, err := lakehouse.Prepare(command.Context(), conn, job, f.options)
	if err != nil {
		return err
	}
	defer func() {
		// What is left over is only litter, and must not turn a finished run into a failure.
		if err := backfill.Close(); err != nil {
			command.PrintErrln("warning: cleaning up:", err)
		}
	}()
	return use(backfill)
}

func planCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "plan JOB --from DATE --to DATE",
		Short: "Show what a run would replace, and its hazards",
		Long: `Show what a run would replace, and its hazards. Nothing is written.

It takes the same flags as run, and exits with 1 if run would refuse to start.`,
		Example: `  lakefill plan orders.sql --from 2025-03-01 --to 2025-03-31
  lakefill plan orders.sql --from 2025-03-01 --to 2025-03-31 --format json`,
	}
	var flags backfillFlags
	flags.addTo(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return flags.withBackfill(command, g, args[0], func(backfill *lakehouse.Backfill) error {
			plan := backfill.Plan()
			if err := show(command, *flags.format, plan, render.Plan(plan, true), render.PlanMarkdown(plan)); err != nil || len(plan.Refusals) == 0 {
				return err
			}
			return &lakehouse.RefusalError{Reasons: plan.Refusals}
		})
	}
	return command
}

var reportFormats = []string{"text", "json", "markdown"}

// show prints a command's result in the chosen format.
func show(command *cobra.Command, format string, document any, text, markdown string) error {
	switch format {
	case "json":
		return frame.WriteJSON(command.OutOrStdout(), document)
	case "markdown":
		text = markdown
	}
	_, err := fmt.Fprint(command.OutOrStdout(), frame.Printable(text))
	return err
}
