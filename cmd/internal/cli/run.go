package cli

import (
	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/lakehouse"
)

type runCommand struct{ backfiller }

func newRunCommand(p *program) *cobra.Command {
	c := &runCommand{}
	c.program = p
	c.command = &cobra.Command{
		Use:   "run {{JOB | FOLDER} {--from DATE --to DATE | --dates LIST | --last TIME | --values LIST} | --plan FILE}",
		Short: "Backfill a range of a table",
		Long: `Backfill a range of a table. On a terminal it asks first; elsewhere it needs --yes.

A folder of jobs is a pipeline. Name it to run them all, or name one job with --downstream.

After a failure, Ctrl-C or a crash, the same command resumes where it stopped.`,
		Example: `  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31 --canary
  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31 --atomic --yes --format json
  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31 --connection prod --yes --no-wait
  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31 --allow empty-slice=2025-03-09
  lakefill run orders.sql --dates 2025-03-02,2025-03-09..2025-03-11 --where country=US
  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31 --stage
  lakefill run jobs/orders.sql --from 2025-03-01 --to 2025-03-31 --downstream
  lakefill run --plan march.plan --only-during "Mon-Fri 22:00-06:00 Europe/Berlin" --retries 3`,
		RunE: c.run,
	}
	c.addFlags()
	c.addPlanFlag("run exactly the `file` that plan --out saved")
	return c.command
}

func (c *runCommand) run(_ *cobra.Command, args []string) error {
	if err := c.completeOptions(); err != nil {
		return err
	}
	return c.withJobs(args, c.runJobs)
}

func (c *runCommand) runJobs(jobs lakehouse.PlannedJobs, subject commandSubject) (err error) {
	notices, err := c.startNotices(jobs.Dir)
	if err != nil {
		return err
	}
	defer notices.Close()
	watcher := c.newWatcher()
	if c.canary {
		c.options.Canary = watcher.judgeCanary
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
	err = c.execute(prepared, watcher)
	if err != nil && c.last != "" {
		tell(c.command, "--last stood for --from "+c.options.From+" --to "+c.options.To+". To resume on a later day, give those.")
	}
	return err
}
