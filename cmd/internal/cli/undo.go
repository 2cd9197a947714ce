package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
)

type undoCommand struct {
	sequel
	selectionFlags
}

func newUndoCommand(p *program) *cobra.Command {
	c := &undoCommand{}
	c.program = p
	c.command = &cobra.Command{
		Use:   "undo RUN",
		Short: "Put back the slices that a run replaced",
		Long: `Put back the slices that a run replaced, and nothing else. Later writes to other slices stay.

It refuses if one of the run's slices has been written since, or if the old data is gone.
The id of a pipeline's run takes back all of its jobs. An undo is a run too, so it can be undone.`,
		Example: `  lakefill undo 20250401-091500-k3tq7a
  lakefill undo 20250401-091500-k3tq7a --dry-run
  lakefill undo 20250401-091500-k3tq7a --from 2025-03-10 --to 2025-03-12 --yes
  lakefill undo 20250401-091500-k3tq7a --allow changed-since=2025-03-09`,
		RunE: c.run,
	}
	c.addFlags()
	flags := c.command.Flags()
	flags.Var(boundFlag(&c.options.From), "from", "put back only the slices from this `date`")
	flags.Var(boundFlag(&c.options.To), "to", "and up to this `date`, which is included")
	c.addListFlags(c.command)
	frame.NotFromEnvironment(c.command, "from", "to", "dates", "values") // a backfill's selection must not narrow its undo unseen
	return c.command
}

func (c *undoCommand) run(_ *cobra.Command, args []string) error {
	if err := c.readLists(nil, &c.options); err != nil {
		return err
	}
	return c.follow(args[0], c.prepare)
}

func (c *undoCommand) prepare(ctx context.Context, pool *connect.Pool, past locatedRun) (work, error) {
	if past.pipeline != nil {
		undo, err := past.pipeline.PrepareUndo(ctx, pool.Reconnect, c.options)
		return pipelineWork{undo}, err
	}
	undo, err := lakehouse.PrepareUndo(ctx, past.conn, past.id, c.table, c.options)
	return jobWork{undo}, err
}
