package cli

import (
	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

type runCommand struct {
	backfiller
	planPath string
	saved    *lakehouse.SavedPlan // nil without --plan
}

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
  lakefill run jobs/orders.sql --from 2025-03-01 --to 2025-03-31 --downstream
  lakefill run --plan march.plan --only-during "Mon-Fri 22:00-06:00 Europe/Berlin" --retries 3`,
		RunE: c.run,
	}
	c.addFlags()
	c.command.Args = c.takeArguments
	c.command.Flags().StringVar(&c.planPath, "plan", "", "run exactly the `file` that plan --out saved")
	frame.NotFromEnvironment(c.command, "plan")
	return c.command
}

// takeArguments accepts one job or folder, or else loads the saved plan. That is done here because the plan's
// flags must be set before the environment is read.
func (c *runCommand) takeArguments(command *cobra.Command, args []string) (err error) {
	if c.planPath == "" {
		return cobra.ExactArgs(1)(command, args)
	}
	if len(args) > 0 {
		return &sqlgen.InputError{Cause: "the saved plan names its job", Remedy: "Leave out " + args[0] + "."}
	}
	if c.saved, err = lakehouse.LoadPlan(c.planPath); err != nil {
		return err
	}
	if err := c.applySavedFlags(); err != nil {
		return err
	}
	c.applySavedConnection()
	return nil
}

func (c *runCommand) run(command *cobra.Command, args []string) error {
	if err := c.completeOptions(); err != nil {
		return err
	}
	if c.saved != nil {
		return c.runSavedPlan()
	}
	jobs, err := c.loadJobs(command, args[0], c.downstream)
	if err != nil {
		return err
	}
	return c.runJobs(jobs, subjectOfJobs(jobs))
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
	if c.saved != nil {
		if err := prepared.checkAgainst(c.saved); err != nil {
			return err
		}
	}
	err = c.execute(prepared, watcher)
	if err != nil && c.last != "" {
		tell(c.command, "--last stood for --from "+c.options.From+" --to "+c.options.To+". To resume on a later day, give those.")
	}
	return err
}
