package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
)

func diffCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "diff RUN",
		Short: "Compare the rows that a run replaced with those that it wrote",
		Long: `Compare the rows that a run replaced with those that it wrote: for each slice their count,
checksum, nulls and totals. It reads the table as it was before and after the run, and writes nothing.`,
		Example: "  lakefill diff 20250401-091500-k3tq7a\n  lakefill diff 20250401-091500-k3tq7a --format html > march.html",
	}
	table := addRunArgument(command, g)
	format := frame.Choice(command, "format", "text", "output", append(slices.Clone(reportFormats), "html")...)
	command.RunE = func(command *cobra.Command, args []string) error {
		conns := connections{globals: g}
		defer conns.Close()
		found, err := conns.find(command.Context(), args[0], *table)
		if err != nil {
			return err
		} else if found.pipeline != nil {
			return diffPipeline(command, &conns, found.pipeline, *format)
		}
		diff, err := lakehouse.DiffRun(command.Context(), found.conn, args[0], lakehouse.DiffOptions{StateDir: g.state, Table: *table})
		if err != nil {
			return err
		} else if *format == "html" {
			return render.DiffPage(command.OutOrStdout(), *diff)
		}
		return show(command, *format, diff, render.Diff(*diff), render.DiffMarkdown(*diff))
	}
	return command
}
