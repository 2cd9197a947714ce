package cli

import (
	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
)

type queryCommand struct {
	*program
	format string
}

func newQueryCommand(p *program) *cobra.Command {
	c := &queryCommand{program: p}
	command := &cobra.Command{
		Use:   "query SQL",
		Short: "Run a read-only query on the connection",
		Example: `  lakefill query "SELECT order_date, count(*) FROM sales.orders GROUP BY ALL ORDER BY ALL"
  lakefill query "SELECT * FROM sales.orders" --format csv > orders.csv`,
		Args: frame.Takes("a query"),
		RunE: c.run,
	}
	frame.ChoiceVar(command, &c.format, "format", formatText, "output", formatText, "table", "csv", formatJSON)
	return command
}

func (c *queryCommand) run(command *cobra.Command, args []string) (err error) {
	pool := c.connector.NewPool()
	defer closePool(pool, &err)
	conn, err := pool.OpenHere()
	if err != nil {
		return err
	}
	rows := render.NewRows(command.OutOrStdout(), c.format)
	if err := lakehouse.Query(command.Context(), conn, args[0], rows); err != nil {
		return err
	}
	return rows.Finish()
}
