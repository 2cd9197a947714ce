package cli

import (
	"bufio"
	"cmp"
	"errors"
	"slices"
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
		Use:   "run JOB --from DATE --to DATE",
		Short: "Backfill a range of a table",
		Long: `Backfill a range of a table. On a terminal it asks first; elsewhere it needs --yes.

After a failure, Ctrl-C or a crash, the same command resumes where it stopped.`,
		Example: `  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31
  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31 --yes --format json
  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31 --connection prod --yes --no-wait
  lakefill run orders.sql --from 2025-03-01 --to 2025-03-31 --allow empty-slice=2025-03-09`,
	}
	var flags backfillFlags
	flags.addTo(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return flags.withBackfill(command, g, args[0], func(backfill *lakehouse.Backfill) error {
			return run(command, &flags, backfill)
		})
	}
	return command
}

func run(command *cobra.Command, flags *backfillFlags, backfill *lakehouse.Backfill) error {
	plan := backfill.Plan()
	if !flags.quiet || !flags.yes {
		command.PrintErr(frame.Printable(render.Plan(plan, false)))
	}
	if len(plan.Refusals) > 0 {
		unstarted := struct {
			Run    *string `json:"run"`
			Status string  `json:"status"`
			lakehouse.Plan
		}{Status: "refused", Plan: plan}
		return errors.Join(show(command, *flags.format, unstarted, "", render.PlanMarkdown(plan)), &lakehouse.RefusalError{Reasons: plan.Refusals})
	}
	if !flags.yes {
		if err := confirm(command); err != nil {
			return err
		}
	}

	started := time.Now()
	progress := render.NewProgress(command.ErrOrStderr(), plan, flags.quiet)
	result, err := backfill.Run(command.Context(), progress.Update)
	progress.Finish()
	if result == nil {
		return err
	}
	summary := render.Summary(*result, time.Since(started))
	if *flags.format != "text" {
		command.PrintErr(frame.Printable(summary))
	}
	err = cmp.Or(err, show(command, *flags.format, result, summary, render.RunMarkdown(*result)))
	if err == nil && result.Status != lakehouse.RunDone && result.Status != lakehouse.RunRunning {
		return frame.ErrReported
	}
	return err
}

func confirm(command *cobra.Command) error {
	if !render.IsTerminal(command.InOrStdin()) {
		return &sqlgen.InputError{Cause: "there is no terminal to ask on, so nothing was written", Remedy: "Pass --yes to go ahead."}
	}
	command.PrintErr("Go ahead? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-command.Context().Done():
		return command.Context().Err()
	case answer := <-answers:
		if slices.Contains([]string{"y", "yes"}, answer) {
			return nil
		}
	}
	command.PrintErrln("Nothing was written.")
	return frame.ErrReported
}
