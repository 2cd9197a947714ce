// Package demo is the demo command. It runs lakefill's real commands, and prints each one first.
package demo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
)

const byMonth = `SELECT strftime(order_date, '%Y-%m') AS month, count(*) AS n, sum(revenue) AS revenue FROM sales.daily_revenue GROUP BY ALL ORDER BY ALL`

var runID = regexp.MustCompile(`\d{8}-\d{6}-\w+`)

// New makes the command. NewRoot makes the program's root command afresh.
func New(newRoot func() *cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use:     "demo",
		Short:   "Fix a month of a sample table, on the embedded lake",
		Example: "  lakefill demo\n  lakefill demo --dir scratch/demo",
		Args:    cobra.NoArgs,
	}
	dir := command.Flags().String("dir", "lakefill-demo", "the `folder` to work in; a second demo there starts over")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := prepareFolder(*dir); err != nil {
			return err
		}
		if err := os.Chdir(*dir); err != nil {
			return err
		}
		s := &story{command: command, newRoot: newRoot}
		s.tell(*dir)
		return s.err
	}
	return command
}

// story stops at the first command that ends otherwise than it should.
type story struct {
	command *cobra.Command
	newRoot func() *cobra.Command
	err     error
}

func (s *story) tell(dir string) {
	march := []string{"run", "fixed.sql", "--from", "2025-03-01", "--to", "2025-03-31", "--yes", "--quiet"}

	s.say("$ cd %s", frame.ShellWord(dir))
	s.say("\n1. Build four months of an Iceberg table, with a job that has a bug.")
	s.run(0, "run", "buggy.sql", "--from", "2025-01-01", "--to", "2025-04-30", "--yes", "--quiet")
	s.say("\nIn March some orders arrived in cents, and the job took them for euros.")
	before := s.run(0, "query", byMonth)

	s.say("\n2. The obvious fix would wipe the other months, and it counts back from today. The linter rejects it.")
	s.show("naive_fix.sql")
	s.run(1, "lint", "naive_fix.sql")

	s.say("\n3. As a job, the fix is one SELECT. lakefill owns the write.")
	s.show("fixed.sql")
	fix := runID.FindString(s.run(0, march...))
	s.say("\nMarch is right, and the other months are as they were.")
	once := s.run(0, "query", byMonth)

	s.say("\n4. A second run leaves the same rows.")
	again := runID.FindString(s.run(0, march...))
	twice := s.run(0, "query", byMonth)

	s.say("\n5. A bad backfill is refused before it is published. This one joins a list that has a country twice.")
	s.show("bad.sql")
	s.run(1, append([]string{"run", "bad.sql"}, march[2:]...)...)

	s.say("\n6. diff shows what the fix changed. With --format html it is a page for those who read the table.")
	s.run(0, "diff", fix)

	s.say("\n7. undo takes back one run's slices, and nothing else. The later run goes first.")
	s.run(0, "undo", again, "--yes", "--quiet")
	undo := runID.FindString(s.run(0, "undo", fix, "--yes", "--quiet"))
	undone := s.run(0, "query", byMonth)
	s.say("\nAn undo is a run too, so undoing it brings the fix back.")
	s.run(0, "undo", undo, "--yes", "--quiet")
	redone := s.run(0, "query", byMonth)
	if s.err == nil && (once == before || twice != once || undone != before || redone != once) {
		s.err = errors.New("the table did not change as the demo says it does")
	}
	s.say("\nThe files and the lake are still in %s. To repeat these commands there, install lakefill\nfrom its clone with: go install ./cmd/lakefill", frame.ShellWord(dir))
}

func (s *story) say(format string, args ...any) {
	if s.err == nil {
		_, s.err = fmt.Fprintf(s.command.OutOrStdout(), format+"\n", args...)
	}
}

func (s *story) show(name string) {
	content, err := os.ReadFile(name)
	s.err = errors.Join(s.err, err)
	s.say("$ cat %s\n%s", name, content)
}

// run returns what the command printed.
func (s *story) run(wantStatus int, args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = frame.ShellWord(arg)
	}
	if s.say("$ lakefill %s", strings.Join(words, " ")); s.err != nil {
		return ""
	}
	var printed bytes.Buffer
	root, out := s.newRoot(), io.MultiWriter(s.command.OutOrStdout(), &printed)
	root.SetArgs(args)
	root.SetOut(out)
	root.SetErr(out)
	// The user's LAKEFILL_* variables could point these commands at a real table.
	if status := frame.Execute(s.command.Context(), root, func(string) string { return "" }); status != wantStatus {
		s.err = fmt.Errorf("lakefill %s exited with %d", args[0], status)
	}
	return printed.String()
}
