// Package cli is the lakefill program's commands: flags in, a library call, and its result out.
// It links no engine: the program hands it those.
package cli

import (
	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/demo"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/lintcmd"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
)

// program is what every command has: the root's flags, and the world outside.
type program struct {
	connector  connect.Connector
	stateDir   string
	isTerminal func(stream any) bool
}

// New makes the root command.
func New(engines connect.Engines) *cobra.Command {
	return newRoot(engines, render.IsTerminal)
}

func newRoot(engines connect.Engines, isTerminal func(stream any) bool) *cobra.Command {
	root := &cobra.Command{
		Use:   "lakefill",
		Short: "Safe backfills for lakehouse tables",
		Long: `lakefill replaces a date range of a table, one slice at a time, from one SELECT.
Nothing outside the range changes, and running twice is the same as running once.

Exit status: 0 done or clean; 1 findings, a refusal or a failed slice; 2 bad usage or input;
130 interrupted. Flags also read LAKEFILL_* variables, such as LAKEFILL_LAKE, except
--allow, --yes, --create, --add-columns, --restart and --repair.`,
		Example: `  lakefill demo
  lakefill plan orders.sql --from 2025-03-01 --to 2025-03-31
  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31`,
	}
	p := &program{isTerminal: isTerminal}
	p.connector.Engines = engines
	p.connector.Warn = func(text string) { warn(root, text) }

	frame.AddConnectionFlags(root, &p.connector.Config, &p.connector.Connection)
	flags := root.PersistentFlags()
	flags.StringVar(&p.connector.Lake, "lake", "", "the embedded lake's `folder` (default ./"+connect.DefaultLake+")")
	flags.StringVar(&p.stateDir, "state", lakehouse.DefaultStateDir, "the `folder`, or s3://BUCKET/PREFIX, for journals and leases")

	root.AddCommand(
		demo.New(func() *cobra.Command { return New(engines) }, engines.RefuseLake),
		newGenCommand(p),
		newPlanCommand(p),
		newRunCommand(p),
		newStatusCommand(p),
		newDiffCommand(p),
		newPublishCommand(p),
		newUndoCommand(p),
		newCleanCommand(p),
		newCancelCommand(p),
		newQueryCommand(p),
		newDoctorCommand(p),
	)
	root.AddCommand(lintcmd.Commands()...)
	return root
}
