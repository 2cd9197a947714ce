package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

func statusCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:     "status [RUN]",
		Short:   "List the runs, or show one slice by slice",
		Example: "  lakefill status\n  lakefill status 20250401-091500-k3tq7a --format json",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			runs, _ := lakehouse.Runs(g.state)
			var ids []string
			for _, run := range runs {
				ids = append(ids, cobra.CompletionWithDesc(run.ID, run.Table))
			}
			return ids, cobra.ShellCompDirectiveNoFileComp
		},
	}
	format := frame.Choice(command, "format", "text", "output", "text", "json")
	command.RunE = func(command *cobra.Command, args []string) error {
		runs, err := lakehouse.Runs(g.state)
		if err != nil {
			return err
		}
		if len(args) == 0 {
			return show(command, *format, map[string]any{"runs": runs}, render.Runs(runs, g.state))
		}
		i := slices.IndexFunc(runs, func(run lakehouse.Run) bool { return run.ID == args[0] })
		if i < 0 {
			return &sqlgen.InputError{Cause: fmt.Sprintf("no run %q in %s", args[0], g.state), Remedy: "List the runs with lakefill status, or pass the --state that the run had."}
		}
		run := runs[i]
		if run.Status != lakehouse.RunDone {
			conn, err := g.reconnect(run)
			if err == nil {
				err = errors.Join(run.Confirm(command.Context(), conn), conn.Close())
			}
			if err != nil {
				command.PrintErrln("warning: this is the journal alone, and the table may be ahead of it:", err)
			}
		}
		return show(command, *format, run, render.Run(run))
	}
	return command
}
