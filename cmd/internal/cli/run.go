package cli

import (
	"bufio"
	"cmp"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

func runCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "run {JOB --from DATE --to DATE | --plan FILE}",
		Short: "Backfill a range of a table",
		Long: `Backfill a range of a table. On a terminal it asks first; elsewhere it needs --yes.

After a failure, Ctrl-C or a crash, the same command resumes where it stopped.`,
		Example: `  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31 --canary
  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31 --atomic --yes --format json
  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31 --connection prod --yes --no-wait
  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31 --allow empty-slice=2025-03-09
  lakefill run --plan march.plan --only-during "Mon-Fri 22:00-06:00 Europe/Berlin" --retries 3`,
	}
	var flags backfillFlags
	var saved *savedPlan
	flags.addTo(command)
	planPath := command.Flags().String("plan", "", "run exactly the `file` that plan --out saved")
	frame.NotFromEnvironment(command, "plan")
	// This comes before the required flags are looked for.
	command.Args = func(command *cobra.Command, args []string) (err error) {
		if *planPath == "" {
			return cobra.ExactArgs(1)(command, args)
		} else if len(args) > 0 {
			return &sqlgen.InputError{Cause: "the saved plan names its job", Remedy: "Leave out " + args[0] + "."}
		} else if saved, err = loadPlan(*planPath); err != nil {
			return err
		}
		return saved.apply(command, g)
	}
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		var job *sqlgen.Job
		if saved == nil {
			job, err = flags.load(args[0])
		} else if err = saved.checkJob(); err == nil {
			job, err = flags.parse(saved.jobPath(), []byte(saved.Source))
		}
		if err = cmp.Or(flags.complete(command, g), err); err != nil {
			return err
		}
		return runJob(command, g, &flags, job, saved)
	}
	return command
}

func runJob(command *cobra.Command, g *globals, flags *backfillFlags, job *sqlgen.Job, saved *savedPlan) error {
	stop, err := flags.announce(g, filepath.Dir(job.Path))
	if err != nil {
		return err
	}
	defer stop()
	r := &runner{command: command, writeFlags: &flags.writeFlags}
	if flags.canary {
		flags.options.Canary = r.judgeCanary
	}
	if saved == nil {
		return flags.withBackfill(command, g, job, r.run)
	}
	flags.subject, flags.implied = "--plan="+absolute(saved.path), saved.Flags
	return saved.explain(flags.withBackfill(command, g, job, func(backfill *lakehouse.Backfill) error {
		if err := saved.checkTable(backfill.Plan()); err != nil {
			return err
		}
		return r.run(backfill)
	}))
}

// runner takes a backfill or an undo from its plan to its summary.
type runner struct {
	*writeFlags
	command  *cobra.Command
	progress *render.Progress
	canary   *lakehouse.Diff
}

func (r *runner) run(backfill *lakehouse.Backfill) error {
	command, plan := r.command, backfill.Plan()
	if !r.quiet || !r.yes {
		command.PrintErr(frame.Printable(render.Plan(plan, false)))
	}
	if len(plan.Refusals) > 0 {
		return r.refuse(backfill)
	}
	if !r.yes {
		if err := confirm(command); err != nil {
			return err
		}
	}

	started := time.Now()
	r.progress = render.NewProgress(command.ErrOrStderr(), plan, r.quiet)
	result, err := backfill.Run(command.Context(), r.progress.Update)
	r.progress.Finish()
	if result == nil {
		return err
	}
	summary := render.Summary(*result, time.Since(started))
	if *r.format != "text" {
		command.PrintErr(frame.Printable(summary))
	}
	document := struct {
		*lakehouse.Run
		Canary *lakehouse.Diff `json:"canary,omitempty"`
	}{result, r.canary}
	err = cmp.Or(err, show(command, *r.format, document, summary, render.RunMarkdown(*result)))
	if err == nil && hasFailed(*result) {
		return frame.ErrReported
	}
	return err
}

func hasFailed(run lakehouse.Run) bool {
	return run.Status == lakehouse.RunFailed || run.Status == lakehouse.RunInterrupted
}

func (r *runner) refuse(backfill *lakehouse.Backfill) error {
	plan := backfill.Plan()
	if r.yes { // nobody may be watching
		_, _ = backfill.Run(r.command.Context(), nil) // which only announces the refusal
	}
	unstarted := struct {
		Run    *string `json:"run"`
		Status string  `json:"status"`
		lakehouse.Plan
	}{Status: "refused", Plan: plan}
	return errors.Join(show(r.command, *r.format, unstarted, "", render.PlanMarkdown(plan)), &lakehouse.RefusalError{Reasons: plan.Refusals})
}

func (r *runner) judgeCanary(diff lakehouse.Diff) bool {
	r.canary = &diff
	r.progress.Clear()
	r.command.PrintErr("\nThe canary is published.\n", frame.Printable(render.Diff(diff)), "\n")
	return !r.yes && r.progress.Remaining() > 0 && ask(r.command, "Go on with the rest?")
}

func confirm(command *cobra.Command) error {
	switch {
	case !render.IsTerminal(command.InOrStdin()):
		return &sqlgen.InputError{Cause: "there is no terminal to ask on, so nothing was written", Remedy: "Pass --yes to go ahead."}
	case ask(command, "Go ahead?"):
		return nil
	case command.Context().Err() != nil:
		return command.Context().Err()
	}
	command.PrintErrln("Nothing was written.")
	return frame.ErrReported
}

// ask takes an interrupt for a no.
func ask(command *cobra.Command, question string) bool {
	command.PrintErr(question + " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-command.Context().Done():
		return false
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	}
}
