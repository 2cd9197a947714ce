package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
)

func planCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "plan JOB --from DATE --to DATE",
		Short: "Show what a run would replace, its cost and its hazards",
		Long: `Show what a run would replace, its cost and its hazards. Nothing is written to the table.

It takes the same flags as run, and exits with 1 if run would refuse to start.`,
		Example: `  lakefill plan orders.sql --from 2025-03-01 --to 2025-03-31
  lakefill plan orders.sql --from 2025-03-01 --to 2025-03-31 --sample --twice
  lakefill plan orders.sql --from 2025-03-01 --to 2025-03-31 --out march.plan`,
	}
	var flags backfillFlags
	flags.addTo(command)
	out := command.Flags().String("out", "", "save the plan in this `file`, for run --plan")
	frame.NotFromEnvironment(command, "out")
	command.RunE = func(command *cobra.Command, args []string) error {
		job, err := flags.load(args[0])
		if err = cmp.Or(flags.complete(command, g), err); err != nil {
			return err
		}
		if flags.options.Measure = true; flags.canary {
			flags.options.Canary = func(lakehouse.Diff) bool { return false }
		}
		return flags.withBackfill(command, g, job, func(backfill *lakehouse.Backfill) error {
			plan := backfill.Plan()
			if err := showPlan(command, *flags.format, plan); err != nil || *out == "" {
				return err
			}
			if err := savePlan(*out, command, job, plan); err != nil {
				return err
			}
			command.PrintErrln("Saved. Run it with: lakefill run --plan", frame.Printable(frame.ShellWord(*out)))
			return nil
		})
	}
	return command
}

// showPlan fails if the plan has refusals.
func showPlan(command *cobra.Command, format string, plan lakehouse.Plan) error {
	if err := show(command, format, plan, render.Plan(plan, true), render.PlanMarkdown(plan)); err != nil || len(plan.Refusals) == 0 {
		return err
	}
	return &lakehouse.RefusalError{Reasons: plan.Refusals}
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
