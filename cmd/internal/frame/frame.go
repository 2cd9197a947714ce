// Package frame is what both programs share: signals, exit statuses, the version and common flags.
package frame

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // for machines without a zone database

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/sqlgen"
)

// The exit statuses.
const (
	ExitDone        = 0
	ExitProblem     = 1 // findings, a refusal or a failed slice
	ExitBadInput    = 2
	ExitInterrupted = 130
)

// ErrReported ends a command with status 1 once it has printed its findings or failures.
var ErrReported = errors.New("problems were reported")

// Main runs a program's root command, and returns its exit status.
func Main(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	root.Version = version()
	return Execute(ctx, root, os.Getenv)
}

// Execute runs a root command, prints its error, and returns its exit status.
func Execute(ctx context.Context, root *cobra.Command, getenv func(string) string) int {
	status, err := ExecuteQuietly(ctx, root, getenv)
	switch {
	case status == ExitInterrupted:
		root.PrintErrln("interrupted")
	case err != nil && !errors.Is(err, ErrReported):
		root.PrintErrln("error:", Printable(err.Error()))
	}
	return status
}

// ExecuteQuietly is Execute for a caller that shows the error itself.
func ExecuteQuietly(ctx context.Context, root *cobra.Command, getenv func(string) string) (int, error) {
	root.SilenceErrors = true
	root.SilenceUsage = true
	usageIsRight := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := errors.Join(readEnvironment(command, getenv), command.ValidateRequiredFlags())
		usageIsRight = err == nil
		return err
	}

	command, err := root.ExecuteContextC(ctx)
	_, isBadInput := errors.AsType[*sqlgen.InputError](err)
	switch {
	case err == nil:
		return ExitDone, nil
	case ctx.Err() != nil:
		return ExitInterrupted, err
	case errors.Is(err, ErrReported):
		return ExitProblem, err
	case !usageIsRight:
		return ExitBadInput, &sqlgen.InputError{Cause: err.Error(), Remedy: "See " + command.CommandPath() + " --help."}
	case isBadInput:
		return ExitBadInput, err
	}
	return ExitProblem, err
}
