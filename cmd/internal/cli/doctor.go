package cli

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

func doctorCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor [JOB]",
		Short: "Check a connection, and say what to fix",
		Long: `Check a connection before anything is submitted: its settings, credentials and compute and,
given a job, its table and your permissions. It writes nothing to the table, and exits with 1 if a check fails.`,
		Example: "  lakefill doctor --connection prod\n  lakefill doctor orders.sql",
		Args:    cobra.MaximumNArgs(1),
	}
	var flags jobFlags
	flags.addTableFlags(command)
	format := frame.Choice(command, "format", "text", "output", reportFormats...)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		var job *sqlgen.Job
		dir, fromJob := ".", ""
		if len(args) == 1 {
			if job, err = flags.load(args[0]); err != nil {
				return err
			}
			dir, fromJob = filepath.Dir(args[0]), job.Connection
		}
		checks := []lakehouse.Check{{Name: "config"}}
		conn, err := g.connect(dir, fromJob)
		if bad, ok := errors.AsType[*sqlgen.InputError](err); ok {
			checks[0].Detail, checks[0].Remedy = (&sqlgen.InputError{Path: bad.Path, Line: bad.Line, Cause: bad.Cause}).Error(), bad.Remedy
		} else if err != nil {
			return err
		} else {
			defer conn.Close()
			checks[0].OK, checks[0].Detail = true, conn.Name()+" ("+conn.Location()+")"
			checks = append(checks, lakehouse.Diagnose(command.Context(), conn, job)...)
		}
		err = cmp.Or(command.Context().Err(), show(command, *format, map[string]any{"checks": checks}, render.Checks(checks), render.ChecksMarkdown(checks)))
		if err == nil && slices.ContainsFunc(checks, func(c lakehouse.Check) bool { return !c.OK }) {
			return frame.ErrReported
		}
		return err
	}
	return command
}
