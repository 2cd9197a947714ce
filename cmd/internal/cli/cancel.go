package cli

import (
	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
)

type cancelCommand struct {
	*program
	format  string
	release bool
}

func newCancelCommand(p *program) *cobra.Command {
	c := &cancelCommand{program: p}
	command := &cobra.Command{
		Use:               "cancel RUN",
		Short:             "Stop a run on Databricks, and wait for it to end",
		Long:              "Stop a run on Databricks, and wait for it to end. Slices that are done stay so, and run resumes from there.",
		Example:           "  lakefill cancel 20250401-091500-k3tq7a --connection prod",
		Args:              frame.Takes(aRun),
		ValidArgsFunction: p.completeRuns,
		RunE:              c.run,
	}
	addFormatFlag(command, &c.format)
	command.Flags().BoolVar(&c.release, "release", false,
		"free the range of a run that you may not see, and know to have ended; this does not stop it")
	frame.NotFromEnvironment(command, "release")
	return command
}

func (c *cancelCommand) run(command *cobra.Command, args []string) error {
	pool := c.connector.NewPool()
	defer pool.Close()
	id, err := c.idOfRun(command.Context(), pool, args[0])
	if err != nil {
		return err
	}
	conn, err := c.connect(pool, id)
	if err != nil {
		return err
	}
	end := lakehouse.Cancel
	if c.release {
		end = lakehouse.Release
	}
	run, err := end(command.Context(), conn, id)
	if err != nil {
		return err
	}
	return runReport(run).print(command, c.format)
}

func (c *cancelCommand) connect(pool *connect.Pool, id string) (*lakehouse.Connection, error) {
	journal, err := c.findJournal(id)
	if err != nil {
		return nil, err
	}
	if journal != nil {
		return pool.Reconnect(*journal)
	}
	return c.remoteToAsk(pool, id)
}
