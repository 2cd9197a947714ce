package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
)

type cleanCommand struct {
	*program
	options lakehouse.CleanOptions
	format  string
	expire  bool
	dryRun  bool
	yes     bool
}

func newCleanCommand(p *program) *cobra.Command {
	c := &cleanCommand{program: p}
	command := &cobra.Command{
		Use:   "clean [RUN]",
		Short: "Release old data, and remove what failed runs left behind",
		Long: `Remove what failed runs left behind, and release the old data whose --keep has run out.
Given a run, or --all, release its old data now, and discard the rows that it has staged; that asks first.

Released data goes with the table's next snapshot expiry. No file that a snapshot needs is ever deleted.`,
		Example: `  lakefill clean --dry-run
  lakefill clean --table sales.orders --expire --yes
  lakefill clean 20250401-091500-k3tq7a --yes`,
		Args:              frame.MayTake(aRun),
		ValidArgsFunction: p.completeRuns,
		RunE:              c.run,
	}
	addFormatFlag(command, &c.format)
	flags := command.Flags()
	flags.StringVar(&c.options.Table, "table", "", "clean only the table of this `name`")
	flags.BoolVar(&c.options.All, "all", false, "release the old data of every run now")
	flags.BoolVar(&c.expire, "expire", false,
		"on native Iceberg, also expire the snapshots that are past the table's own retention, which frees their files")
	flags.BoolVar(&c.dryRun, "dry-run", false, "list what would go, and remove nothing")
	flags.BoolVarP(&c.yes, "yes", "y", false, "do not ask before giving up an undo, staged rows or a snapshot")
	frame.NotFromEnvironment(command, "all", "expire")
	return command
}

func (c *cleanCommand) run(command *cobra.Command, args []string) error {
	ctx := command.Context()
	c.options.StateDir = c.stateDir
	pool := c.connector.NewPool()
	defer pool.Close()
	if len(args) == 1 {
		id, err := c.idOfRun(ctx, pool, args[0])
		if err != nil {
			return err
		}
		c.options.Run = id
	}
	conn, _, err := c.connectionOfRun(pool, c.options.Run)
	if err != nil {
		return err
	}

	leftovers, err := lakehouse.Leftovers(ctx, conn, c.options)
	if err != nil {
		return err
	}
	snapshots, err := c.expirableSnapshots(ctx, conn)
	if err != nil {
		return err
	}
	if c.dryRun {
		return c.show(command, conn, append(leftovers, snapshots...))
	}
	if c.mustAsk(leftovers) {
		command.PrintErr(frame.Printable(render.Leftovers(slices.Concat(leftovers, snapshots), conn.Name())))
		if err := c.confirm(command); err != nil {
			return err
		}
	}

	// What was removed is shown even if the rest could not be.
	err = lakehouse.Clean(ctx, leftovers)
	if err == nil {
		snapshots, err = c.expireSnapshots(ctx, conn)
	}
	return errors.Join(c.show(command, conn, append(leftovers, snapshots...)), err)
}

// mustAsk reports whether something would go that a user may still want: a snapshot, or what a run keeps before its time is up.
func (c *cleanCommand) mustAsk(leftovers []lakehouse.Leftover) bool {
	if c.yes {
		return false
	}
	endsUndoEarly := func(leftover lakehouse.Leftover) bool { return leftover.Due && leftover.KeptUntil.After(time.Now()) }
	return c.expire || slices.ContainsFunc(leftovers, endsUndoEarly)
}

// expirableSnapshots gives none without --expire.
func (c *cleanCommand) expirableSnapshots(ctx context.Context, conn *lakehouse.Connection) ([]lakehouse.Leftover, error) {
	if !c.expire {
		return nil, nil
	}
	return lakehouse.Expirable(ctx, conn, c.options.Table)
}

// expireSnapshots lists the snapshots afresh, since more may go once the tags that kept them have.
func (c *cleanCommand) expireSnapshots(ctx context.Context, conn *lakehouse.Connection) ([]lakehouse.Leftover, error) {
	snapshots, err := c.expirableSnapshots(ctx, conn)
	return snapshots, errors.Join(err, lakehouse.Clean(ctx, snapshots))
}

func (c *cleanCommand) show(command *cobra.Command, conn *lakehouse.Connection, leftovers []lakehouse.Leftover) error {
	list := report{
		document: map[string]any{"leftovers": leftovers},
		text:     render.Leftovers(leftovers, conn.Name()),
		markdown: render.LeftoversMarkdown(leftovers),
	}
	return list.print(command, c.format)
}
