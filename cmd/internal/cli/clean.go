package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
)

type cleanFlags struct {
	options             lakehouse.CleanOptions
	format              *string
	expire, dryRun, yes bool
}

func cleanCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "clean [RUN]",
		Short: "Release old data, and remove what failed runs left behind",
		Long: `Remove what failed runs left behind, and release the old data whose --keep has run out.
Given a run, or --all, release its old data now; that asks first.

Released data goes with the table's next snapshot expiry. No file that a snapshot needs is ever deleted.`,
		Example:           "  lakefill clean --dry-run\n  lakefill clean --table sales.orders --expire --yes\n  lakefill clean 20250401-091500-k3tq7a --yes",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRuns(g),
	}
	var f cleanFlags
	flags := command.Flags()
	f.format = frame.Choice(command, "format", "text", "output", reportFormats...)
	flags.StringVar(&f.options.Table, "table", "", "clean only the table of this `name`")
	flags.BoolVar(&f.options.All, "all", false, "release the old data of every run now")
	flags.BoolVar(&f.expire, "expire", false, "on native Iceberg, also expire the snapshots that are past the table's own retention, which frees their files")
	flags.BoolVar(&f.dryRun, "dry-run", false, "list what would go, and remove nothing")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask before giving up an undo or a snapshot")
	frame.NotFromEnvironment(command, "all", "expire")
	command.RunE = func(command *cobra.Command, args []string) error {
		if f.options.StateDir = g.state; len(args) == 1 {
			f.options.Run = args[0]
		}
		conn, _, err := g.connectionOf(f.options.Run)
		if err != nil {
			return err
		}
		defer conn.Close()
		return f.clean(command, conn)
	}
	return command
}

func (f *cleanFlags) clean(command *cobra.Command, conn *lakehouse.Connection) error {
	ctx := command.Context()
	left, err := lakehouse.Leftovers(ctx, conn, f.options)
	var expirable []lakehouse.Leftover
	if err == nil && f.expire {
		expirable, err = lakehouse.Expirable(ctx, conn, f.options.Table)
	}
	if err != nil {
		return err
	}
	endsEarly := slices.ContainsFunc(left, func(l lakehouse.Leftover) bool { return l.Due && l.KeptUntil.After(time.Now()) })
	if !f.dryRun && !f.yes && (endsEarly || f.expire) {
		command.PrintErr(frame.Printable(render.Leftovers(append(left, expirable...), conn.Name())))
		if err := confirm(command); err != nil {
			return err
		}
	}
	if !f.dryRun {
		if err = lakehouse.Clean(ctx, left); err == nil && f.expire {
			// More may go now that the tags have.
			expirable, err = lakehouse.Expirable(ctx, conn, f.options.Table)
			err = errors.Join(err, lakehouse.Clean(ctx, expirable))
		}
	}
	left = append(left, expirable...)
	return errors.Join(show(command, *f.format, map[string]any{"leftovers": left}, render.Leftovers(left, conn.Name()), render.LeftoversMarkdown(left)), err)
}
