package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

type doctorCommand struct {
	*program
	jobFlags
	repair      bool
	trialSchema string
	format      string
}

func newDoctorCommand(p *program) *cobra.Command {
	c := &doctorCommand{program: p}
	command := &cobra.Command{
		Use:   "doctor [JOB]",
		Short: "Check a connection, and say what to fix",
		Long: `Check a connection before anything is submitted: its settings, credentials and compute and,
given a job, its table and your permissions. It exits with 1 if a check fails.

On the native Iceberg engine it also looks for metadata that hides rows from other engines: in the job's
table, in that of --table, or else in each that lakefill may have written. Only --repair writes to a table of yours.

--trial proves lakefill on the connection. It makes a small table of its own in that schema, backfills it,
sees a stray row and an empty result refused, undoes the run, and compares the rows after each step.
Then it removes all that it made, and prints a report that holds no secret.`,
		Example: `  lakefill doctor --connection prod
  lakefill doctor orders.sql
  lakefill doctor --connection prod --trial main.scratch
  lakefill doctor --table sales.orders --repair`,
		Args: frame.MayTake("a job's file"),
		RunE: c.run,
	}
	c.addTableFlags(command)
	command.Flags().BoolVar(&c.repair, "repair", false, "mend the damaged metadata that is found, by a commit that changes no row")
	command.Flags().StringVar(&c.trialSchema, "trial", "", "backfill, undo and drop a small table in this `schema`, with a report")
	frame.NotFromEnvironment(command, "trial") // a forgotten variable must not make doctor write
	addFormatFlag(command, &c.format)
	return command
}

func (c *doctorCommand) run(command *cobra.Command, args []string) (err error) {
	if command.Flags().Changed("trial") {
		return c.runTrial(command, args)
	}
	var job *sqlgen.Job
	if len(args) == 1 {
		if job, err = c.loadJob(args[0]); err != nil {
			return err
		}
	}
	checks, err := c.check(command.Context(), job)
	if err != nil {
		return err
	}
	for i, check := range checks {
		if check.Repairable {
			checks[i].Remedy = "Mend it, which changes no row, with: " + repairCommand(command, args)
		}
	}

	list := report{document: map[string]any{"checks": checks}, text: render.Checks(checks), markdown: render.ChecksMarkdown(checks)}
	printErr := list.print(command, c.format)
	switch {
	case command.Context().Err() != nil:
		return command.Context().Err()
	case printErr != nil:
		return printErr
	case anyFailed(checks):
		return frame.ErrReported
	}
	return nil
}

// check looks at the settings, then at the connection, then at the tables, and stops after the first of these that fails.
// The job may be nil.
func (c *doctorCommand) check(ctx context.Context, job *sqlgen.Job) ([]lakehouse.Check, error) {
	conn, err := c.connect(job)
	if bad, isMistake := errors.AsType[*sqlgen.InputError](err); isMistake {
		withoutRemedy := &sqlgen.InputError{Path: bad.Path, Line: bad.Line, Cause: bad.Cause}
		return []lakehouse.Check{{Name: "config", Detail: withoutRemedy.Error(), Remedy: bad.Remedy}}, nil
	}
	if err != nil {
		return nil, err
	}
	defer conn.Close()

	checks := []lakehouse.Check{{Name: "config", OK: true, Detail: conn.Name() + " (" + conn.Location() + ")"}}
	checks = append(checks, lakehouse.Diagnose(ctx, conn, job)...)
	if anyFailed(checks) {
		return checks, nil
	}

	options := lakehouse.ExamineOptions{Table: c.table, Repair: c.repair}
	if job != nil {
		options.Table = sqlgen.TableName(job.Table).Quoted(token.Spark)
	}
	ofTables, err := lakehouse.Examine(ctx, conn, options)
	return append(checks, ofTables...), err
}

func (c *doctorCommand) connect(job *sqlgen.Job) (*lakehouse.Connection, error) {
	if job == nil {
		return c.connector.Connect(".", "")
	}
	return c.connector.Connect(filepath.Dir(job.Path), job.Connection)
}

func anyFailed(checks []lakehouse.Check) bool {
	return slices.ContainsFunc(checks, func(check lakehouse.Check) bool { return !check.OK })
}

// repairCommand is this very command with --repair, so that it reaches the same tables.
func repairCommand(command *cobra.Command, args []string) string {
	words := append([]string{"lakefill", "doctor"}, args...)
	for _, name := range []string{"table", "partition", "connection", "config", "lake"} {
		if flag := command.Flags().Lookup(name); flag.Changed {
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	return frame.ShellLine(append(words, "--repair")...)
}
