// Package demo is the demo command. It runs lakefill's real commands, and prints each one first.
package demo

import (
	"errors"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
)

// New makes the command. NewRoot makes the program's root command afresh.
// RefuseLake is nil unless the program lacks the embedded lake.
func New(newRoot func() *cobra.Command, refuseLake func() error) *cobra.Command {
	command := &cobra.Command{
		Use:     "demo",
		Short:   "Fix a month of a sample table, on the embedded lake",
		Example: "  lakefill demo\n  lakefill demo --dir scratch/demo",
		Args:    cobra.NoArgs,
	}
	dir := command.Flags().String("dir", "lakefill-demo", "the `folder` to work in; a second demo there starts over")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if refuseLake != nil {
			return refuseLake()
		}
		if err := prepareFolder(*dir); err != nil {
			return err
		}
		if err := os.Chdir(*dir); err != nil {
			return err
		}
		return tellStory(&narrator{command: command, newRoot: newRoot}, *dir)
	}
	return command
}

const revenueByMonth = `SELECT strftime(order_date, '%Y-%m') AS month, count(*) AS n, sum(revenue) AS revenue ` +
	`FROM sales.daily_revenue GROUP BY ALL ORDER BY ALL`

var runID = regexp.MustCompile(`\d{8}-\d{6}-\w+`)

func runOnMarch(job string) []string {
	return []string{"run", job, "--from", "2025-03-01", "--to", "2025-03-31", "--yes", "--quiet"}
}

func tellStory(n *narrator, dir string) error {
	n.say("$ cd %s", frame.ShellWord(dir))
	n.say("\n1. Build four months of an Iceberg table, with a job that has a bug.")
	n.run("run", "buggy.sql", "--from", "2025-01-01", "--to", "2025-04-30", "--yes", "--quiet")
	n.say("\nIn March some orders arrived in cents, and the job took them for euros.")
	buggy := n.run("query", revenueByMonth)

	n.say("\n2. The obvious fix would wipe the other months, and it counts back from today. The linter rejects it.")
	n.showFile("naive_fix.sql")
	n.runToFail("lint", "naive_fix.sql")

	n.say("\n3. As a job, the fix is one SELECT. lakefill owns the write.")
	n.showFile("fixed.sql")
	firstRun := runID.FindString(n.run(runOnMarch("fixed.sql")...))
	n.say("\nMarch is right, and the other months are as they were.")
	fixed := n.run("query", revenueByMonth)

	n.say("\n4. A second run leaves the same rows.")
	secondRun := runID.FindString(n.run(runOnMarch("fixed.sql")...))
	fixedTwice := n.run("query", revenueByMonth)

	n.say("\n5. A bad backfill is refused before it is published. This one joins a list that has a country twice.")
	n.showFile("bad.sql")
	n.runToFail(runOnMarch("bad.sql")...)

	n.say("\n6. diff shows what the fix changed. With --format html it is a page for those who read the table.")
	n.run("diff", firstRun)

	n.say("\n7. undo takes back one run's slices, and nothing else. The later run goes first.")
	n.run("undo", secondRun, "--yes", "--quiet")
	undoRun := runID.FindString(n.run("undo", firstRun, "--yes", "--quiet"))
	undone := n.run("query", revenueByMonth)
	n.say("\nAn undo is a run too, so undoing it brings the fix back.")
	n.run("undo", undoRun, "--yes", "--quiet")
	redone := n.run("query", revenueByMonth)

	storyIsTrue := fixed != buggy && fixedTwice == fixed && undone == buggy && redone == fixed
	if n.err == nil && !storyIsTrue {
		return errors.New("the table did not change as the demo says it does")
	}
	n.say("\nThe files and the lake are still in %s. To repeat these commands there, install lakefill", frame.ShellWord(dir))
	n.say("from its clone with: go install ./cmd/lakefill")
	return n.err
}
