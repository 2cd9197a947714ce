package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
)

func queryCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "query SQL",
		Short: "Run a read-only query on the connection",
		Example: `  lakefill query "SELECT order_date, count(*) FROM sales.orders GROUP BY ALL ORDER BY ALL"
  lakefill query "SELECT * FROM sales.orders" --format csv > orders.csv`,
		Args: cobra.ExactArgs(1),
	}
	format := frame.Choice(command, "format", "text", "output", "text", "table", "csv", "json")
	command.RunE = func(command *cobra.Command, args []string) error {
		conn, err := g.connect(".", "")
		if err != nil {
			return err
		}
		out := render.NewRows(command.OutOrStdout(), *format)
		if err = lakehouse.Query(command.Context(), conn, args[0], out); err == nil {
			err = out.Finish()
		}
		return errors.Join(err, conn.Close())
	}
	return command
}
