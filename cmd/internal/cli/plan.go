package cli

import (
	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

type planCommand struct {
	backfiller
	out    string
	sealed bool
}

func newPlanCommand(p *program) *cobra.Command {
	c := &planCommand{}
	c.program = p
	c.command = &cobra.Command{
		Use:   "plan {{JOB | FOLDER} {--from DATE --to DATE | --dates LIST | --last TIME | --values LIST} | --plan FILE}",
		Short: "Show what a run would replace, its cost and its hazards",
		Long: `Show what a run would replace, its cost and its hazards. Nothing is written to the table.

It takes the same flags as run, and exits with 1 if run would refuse to start.`,
		Example: `  lakefill plan orders.sql --from 2025-03-01 --to 2025-03-31
  lakefill plan orders.sql --from 2025-03-01 --to 2025-03-31 --sample --twice
  lakefill plan jobs/orders.sql --from 2025-03-01 --to 2025-03-31 --downstream --format mermaid
  lakefill plan orders.sql --from 2025-03-01 --to 2025-03-31 --out march.plan --sealed
  lakefill plan --plan march.plan`,
		RunE: c.run,
	}
	c.addFlags(formatMermaid)
	c.command.Flags().StringVar(&c.out, "out", "", "save the plan in this `file`, for run --plan")
	c.command.Flags().BoolVar(&c.sealed, "sealed", false, "with --out, let run --plan add only flags of pace and output")
	c.addPlanFlag("show again the `file` that plan --out saved, against the table as it is now")
	frame.NotFromEnvironment(c.command, "out", "sealed")
	return c.command
}

func (c *planCommand) run(_ *cobra.Command, args []string) error {
	if c.sealed && c.out == "" {
		return &sqlgen.InputError{Cause: "--sealed is for a plan that is saved", Remedy: "Add --out FILE."}
	}
	if err := c.completeOptions(); err != nil {
		return err
	}
	return c.withJobs(args, c.planJobs)
}

func (c *planCommand) planJobs(jobs lakehouse.PlannedJobs, subject commandSubject) (err error) {
	c.options.Measure = true
	if c.canary { // it is never called, and has the plan made as the run's would be
		c.options.Canary = func(lakehouse.Diff) bool { return false }
	}

	pool := c.connector.NewPool()
	defer closePool(pool, &err)
	prepared, err := c.prepare(pool, jobs, subject)
	if err != nil {
		return err
	}
	defer c.closeWork(prepared)
	if err := c.checkIfSaved(prepared); err != nil {
		return err
	}
	if err := c.showPlan(prepared); err != nil {
		return err
	}

	if c.sealed || c.saved != nil && c.saved.Sealed {
		tell(c.command, "The plan is sealed: whoever runs it can add only flags of pace and output.")
	}
	if c.out == "" {
		return nil
	}
	if err := prepared.save(c.out, jobs, repeatedFlags(c.command)); err != nil {
		return err
	}
	if c.sealed {
		if err := lakehouse.SealPlan(c.out); err != nil {
			return err
		}
	}
	tell(c.command, "Saved. Run it with: lakefill run --plan "+frame.ShellWord(c.out))
	return nil
}
