package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/lakehouse"
)

type publishCommand struct{ sequel }

func newPublishCommand(p *program) *cobra.Command {
	c := &publishCommand{}
	c.program = p
	c.command = &cobra.Command{
		Use:   "publish RUN",
		Short: "Publish the rows that run --stage has kept",
		Long: `Publish the very rows that run --stage has kept, from any machine. It computes nothing.

It refuses if those rows are not intact, or if one of the run's slices has been written since. Writes to other slices stay.
It keeps to the --allow, --atomic, --keep and --strategy with which the run was staged. Afterwards the same id undoes it.`,
		Example: `  lakefill publish 20250401-091500-k3tq7a
  lakefill publish last --atomic --yes
  lakefill publish 20250401-091500-k3tq7a --allow changed-since=2025-03-09`,
		RunE: c.run,
	}
	c.addFlags()
	addRetriesFlag(c.command, &c.options)
	return c.command
}

func (c *publishCommand) run(_ *cobra.Command, args []string) error {
	return c.follow(args[0], c.prepare)
}

func (c *publishCommand) prepare(ctx context.Context, pool *connect.Pool, staged locatedRun) (work, error) {
	if staged.pipeline != nil {
		publishing, err := staged.pipeline.PreparePublish(ctx, pool.Reconnect, c.options)
		return pipelineWork{publishing}, err
	}
	publishing, err := lakehouse.PreparePublish(ctx, staged.conn, staged.id, c.table, c.options)
	return jobWork{publishing}, err
}
