package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// listRuns shows the runs of the state and of the connection, oldest first.
func (c *statusCommand) listRuns(command *cobra.Command, pool *connect.Pool) error {
	runs, err := lakehouse.Runs(c.stateDir)
	if err != nil {
		return err
	}
	if runs, err = c.withSubmittedRuns(command, pool, runs); err != nil {
		return err
	}
	if c.table != "" {
		if runs, err = c.runsOnTable(command.Context(), pool, runs); err != nil {
			return err
		}
	}
	slices.SortStableFunc(runs, func(a, b lakehouse.Run) int { return a.Started.Compare(b.Started) })
	list := report{document: map[string]any{"runs": runs}}
	if c.format == formatJSON {
		return list.print(command, c.format)
	}
	var pipelines []lakehouse.PipelineRun
	if c.table == "" {
		pipelines, err = lakehouse.PipelineRuns(command.Context(), c.stateDir)
		if err != nil {
			return err
		}
	}
	list.text = render.Runs(runs, pipelines, c.stateDir)
	list.markdown = render.RunsMarkdown(runs, pipelines)
	if c.table != "" && len(runs) == 0 {
		list.text = "No runs on " + c.table + " are known to " + c.stateDir + " or to the table.\n"
	}
	if c.table != "" && c.format == formatText {
		list.text += c.calendar(command, pool, runs)
	}
	return list.print(command, c.format)
}

// calendar draws that of --table, on the connection of its latest run. It gives "" if there is nothing to draw.
func (c *statusCommand) calendar(command *cobra.Command, pool *connect.Pool, runs []lakehouse.Run) string {
	if len(runs) == 0 {
		return ""
	}
	conn, err := pool.Reconnect(runs[len(runs)-1])
	var calendar *lakehouse.Calendar
	if err == nil {
		calendar, err = lakehouse.CalendarOf(command.Context(), conn, c.stateDir, c.table)
	}
	if err != nil {
		warn(command, "the table's calendar cannot be drawn: "+err.Error())
	}
	if calendar == nil {
		return ""
	}
	return "\n" + render.TableCalendar(*calendar)
}

// withSubmittedRuns adds the runs that a remote connection knows, each in place of its local journal.
// A connection that cannot be asked is an error only if the flag names it.
func (c *statusCommand) withSubmittedRuns(command *cobra.Command, pool *connect.Pool, runs []lakehouse.Run) ([]lakehouse.Run, error) {
	submitted, err := c.submittedRuns(command.Context(), pool)
	if err != nil {
		if c.connector.Connection != "" {
			return nil, err
		}
		warn(command, "these are the local journals alone: "+err.Error())
	}
	for _, run := range submitted {
		runs = slices.DeleteFunc(runs, hasID(run.ID))
		runs = append(runs, run)
	}
	return runs, nil
}

func (p *program) submittedRuns(ctx context.Context, pool *connect.Pool) ([]lakehouse.Run, error) {
	conn, err := p.openIfRemote(pool)
	if conn == nil {
		return nil, err
	}
	return lakehouse.SubmittedRuns(ctx, conn)
}

// runsOnTable keeps the runs on --table, and adds those that only the table's commits tell of.
func (c *statusCommand) runsOnTable(ctx context.Context, pool *connect.Pool, runs []lakehouse.Run) ([]lakehouse.Run, error) {
	table, err := sqlgen.ParseTableOption(c.table)
	if err != nil {
		return nil, err
	}
	// A run has its table's name only as it is displayed.
	runs = slices.DeleteFunc(runs, func(run lakehouse.Run) bool { return !strings.EqualFold(run.Table, table.String()) })

	conn, err := pool.OpenHere()
	if connect.IsUndecided(err) {
		return runs, nil
	}
	if err != nil {
		return nil, err
	}
	committed, err := lakehouse.RunsOn(ctx, conn, c.table)
	if err != nil {
		return nil, err
	}
	for _, run := range committed {
		if !slices.ContainsFunc(runs, hasID(run.ID)) {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

func hasID(id string) func(lakehouse.Run) bool {
	return func(run lakehouse.Run) bool { return run.ID == id }
}
