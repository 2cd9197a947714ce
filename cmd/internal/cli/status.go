package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

type statusCommand struct {
	*program
	format    string
	table     string
	wait      bool
	checkLock bool
	days      dayRange
}

func newStatusCommand(p *program) *cobra.Command {
	c := &statusCommand{program: p}
	command := &cobra.Command{
		Use:   "status [RUN]",
		Short: "List the runs, or show one slice by slice",
		Long: `List the runs that need attention and the latest others, or show one slice by slice. The word last stands for the latest run.

With --table, draw that table's calendar too: which run built each slice, and where the gaps are.

With --table and --check-lock, say whether a backfill holds that table: the exit status is 0 if it is free, and 1 if not.

A run on Databricks is found from any machine, and if it has failed or was cancelled, the exit status is 1.`,
		Example: `  lakefill status
  lakefill status 20250401-091500-k3tq7a --format json
  lakefill status 20250401-091500-k3tq7a --connection prod --wait
  lakefill status --table sales.orders --check-lock --wait`,
		Args:              frame.MayTake(aRun),
		ValidArgsFunction: p.completeRuns,
		RunE:              c.run,
	}
	addFormatFlag(command, &c.format)
	flags := command.Flags()
	flags.BoolVar(&c.wait, "wait", false, "first wait for the lock to be free or, on Databricks, for the run to end")
	flags.BoolVar(&c.checkLock, "check-lock", false, "exit with 1 while a backfill holds the table")
	flags.StringVar(&c.table, "table", "", "list only the runs on the table of this `name`, with those that only its commits tell of")
	flags.Var(boundFlag(&c.days.from), "from", "with --check-lock, ask only about the days from this `date`")
	flags.Var(boundFlag(&c.days.to), "to", "and up to this `date`, which is included")
	frame.NotFromEnvironment(command, "table", "from", "to", "check-lock")
	return command
}

func (c *statusCommand) run(command *cobra.Command, args []string) error {
	pool := c.connector.NewPool()
	defer pool.Close()
	switch {
	case c.checkLock && len(args) == 0:
		return c.showLock(command, pool)
	case c.checkLock || c.days != dayRange{}:
		return &sqlgen.InputError{
			Cause:  "--check-lock asks about a table and not a run, and --from and --to go with it",
			Remedy: "Write it as status --table NAME --check-lock.",
		}
	case len(args) == 0:
		return c.listRuns(command, pool)
	}
	id, err := c.idOfRun(command.Context(), pool, args[0])
	if err != nil {
		return err
	}
	return c.showRun(command, pool, id)
}

func (c *statusCommand) showRun(command *cobra.Command, pool *connect.Pool, id string) error {
	pipeline, err := lakehouse.FindPipeline(command.Context(), c.stateDir, id)
	if err != nil {
		return err
	}
	if pipeline != nil {
		return c.showPipelineRun(command, pool, pipeline)
	}
	journal, err := c.findJournal(id)
	if err != nil {
		return err
	}
	if journal != nil {
		return c.showJournaledRun(command, pool, journal)
	}

	conn, err := c.remoteToAsk(pool, id)
	if err != nil {
		return err
	}
	run, err := lakehouse.SubmittedRun(command.Context(), conn, id, c.wait)
	if err != nil {
		return err
	}
	return c.showSubmittedRun(command, run)
}

// showJournaledRun prefers what the connection knows to the journal, which stops where its process did.
func (c *statusCommand) showJournaledRun(command *cobra.Command, pool *connect.Pool, journal *lakehouse.Run) error {
	conn, err := pool.Reconnect(*journal)
	if err != nil && c.wait {
		return err
	}
	if err == nil && lakehouse.Submits(conn) {
		return c.showRunOnRemote(command, conn, journal)
	}
	if journal.Status != lakehouse.RunDone {
		if err == nil {
			err = journal.Confirm(command.Context(), conn)
		}
		warnOfJournalAlone(command, err)
	}
	return runReport(journal).print(command, c.format)
}

func (c *statusCommand) showRunOnRemote(command *cobra.Command, conn *lakehouse.Connection, journal *lakehouse.Run) error {
	run, err := lakehouse.SubmittedRun(command.Context(), conn, journal.ID, c.wait)
	// A run that stopped before it was submitted is only in the local journal.
	if _, isUnknown := errors.AsType[*sqlgen.InputError](err); isUnknown {
		return runReport(journal).print(command, c.format)
	}
	if err != nil {
		return err
	}
	// So is the publishing of a staged run that had no slice left to write.
	if run.Status == lakehouse.RunDiscarded && journal.Status == lakehouse.RunDone {
		run = journal
	}
	return c.showSubmittedRun(command, run)
}

// showSubmittedRun fails if the run did, since the command that started it may not have waited to see.
func (c *statusCommand) showSubmittedRun(command *cobra.Command, run *lakehouse.Run) error {
	if err := runReport(run).print(command, c.format); err != nil {
		return err
	}
	return errorOfStatus(run.Status)
}

func (c *statusCommand) showPipelineRun(command *cobra.Command, pool *connect.Pool, run *lakehouse.PipelineRun) error {
	for i := range run.Jobs {
		job := &run.Jobs[i].Run
		if job.Status == lakehouse.RunDone || job.Status == lakehouse.RunPending {
			continue
		}
		conn, err := pool.Reconnect(*job)
		if err == nil {
			err = job.Confirm(command.Context(), conn)
		}
		warnOfJournalAlone(command, err)
	}
	isUndone := func(job lakehouse.JobRun) bool { return job.Status != lakehouse.RunDone }
	if run.Status == lakehouse.RunStaged && !slices.ContainsFunc(run.Jobs, isUndone) { // it was published with another state
		run.Status = lakehouse.RunDone
	}
	result := report{
		document: pipelineRunDocumentOf(run, nil),
		text:     render.PipelineRun(*run),
		markdown: render.PipelineRunMarkdown(*run),
	}
	return result.print(command, c.format)
}

// warnOfJournalAlone takes the error, if any, that kept an unfinished run from being confirmed on its table.
func warnOfJournalAlone(command *cobra.Command, err error) {
	if err != nil {
		warn(command, "this is the journal alone, and the table may be ahead of it: "+err.Error())
	}
}

func runReport(run *lakehouse.Run) report {
	return report{document: run, text: render.Run(*run), markdown: render.RunMarkdown(*run)}
}
