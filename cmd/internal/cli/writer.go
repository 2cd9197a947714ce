package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/notify"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// writer is what plan, run and undo share: the flags and the steps of a command that replaces slices.
type writer struct {
	*program
	command *cobra.Command
	options lakehouse.Options
	format  string
	yes     bool
	quiet   bool
}

func (w *writer) addFlags(moreFormats ...string) {
	addFormatFlag(w.command, &w.format, moreFormats...)
	flags := w.command.Flags()
	options := &w.options
	flags.BoolVar(&options.Atomic, "atomic", false, "check the whole range first, then publish it in one commit")
	flags.Var(parsedFlag(&options.Keep, "duration", parseKeep), "keep",
		"how long to keep the old data for an undo (default 7d); if given, a table that cannot is refused")
	flags.Var(parsedFlag(&options.LeaseTTL, "duration", parseDuration), "lease-ttl",
		"how long the lease outlasts a holder that has gone silent (default 1m)")
	flags.StringVar(&options.Strategy, "strategy", "",
		"on Postgres, the `name` of how to replace slices: delete-insert, partition-swap, table-swap or view-swap")
	addMemoryFlag(w.command, options)
	flags.BoolVar(&options.NoWait, "no-wait", false, "on Databricks, return once the run is submitted")
	flags.BoolVarP(&w.yes, "yes", "y", false, "do not ask before writing")
	flags.BoolVarP(&w.quiet, "quiet", "q", false, "print no plan or progress, only the result")
}

func addMemoryFlag(command *cobra.Command, options *lakehouse.Options) {
	command.Flags().Var(parsedFlag(&options.MemoryLimit, "size", parseMemory), "memory-limit",
		"for the native engine, such as 1GB; a larger slice spills to disk (default 80% of the machine's)")
}

// completeOptions fills in the options that have no flag of the command's own.
func (w *writer) completeOptions() error {
	// The library would take a concurrency of 0 for its default.
	if w.options.Concurrency == 0 && w.command.Flags().Changed("concurrency") {
		return &sqlgen.InputError{
			Cause:  "a concurrency of 0 is out of range",
			Remedy: fmt.Sprintf("Use 1 to %d.", lakehouse.MaxConcurrency),
		}
	}
	w.options.StateDir = w.stateDir
	w.options.Notice = func(text string) { tell(w.command, text) }
	return nil
}

// startNotices sends the run's events to the recipients in a folder's lakefill.yaml, until the sender is closed.
func (w *writer) startNotices(dir string) (*notify.Sender, error) {
	file, err := w.connector.File(dir)
	if err != nil {
		return nil, err
	}
	recipients, err := notify.Recipients(file.Notify, w.options.Notice)
	if err != nil {
		return nil, err
	}
	sender := notify.Start(recipients, w.options.Notice)
	w.options.OnEvent = sender.Send
	return sender, nil
}

// closeWork only warns of a failure: what is left over is litter, and must not turn a finished run into a failed one.
func (w *writer) closeWork(prepared work) {
	if err := prepared.Close(); err != nil {
		warn(w.command, "cleaning up: "+err.Error())
	}
}

// showPlan prints a plan in full. It fails if the plan has refusals.
func (w *writer) showPlan(prepared work) error {
	plan := prepared.preview()
	if w.format != formatText {
		printWarnings(w.command, plan.warnings)
	}
	if err := plan.full.print(w.command, w.format); err != nil {
		return err
	}
	return plan.refusal()
}
