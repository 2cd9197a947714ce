// Package frame is what both programs share: signals, exit statuses, the version and common flags.
package frame

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	_ "time/tzdata" // for machines without a zone database

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/sqlgen"
)

// .ci/release sets these as it links.
var (
	release  = "0.1.0"
	revision string
)

// The exit statuses.
const (
	exitDone        = 0
	exitProblem     = 1
	exitBadInput    = 2
	exitInterrupted = 130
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
	parsed := false
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := errors.Join(readEnvironment(command, getenv), command.ValidateRequiredFlags())
		parsed = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	_, badInput := errors.AsType[*sqlgen.InputError](err)
	switch {
	case err == nil:
		return exitDone
	case ctx.Err() != nil:
		root.PrintErrln("interrupted")
		return exitInterrupted
	case errors.Is(err, ErrReported):
		return exitProblem
	}
	root.PrintErrln("error:", Printable(err.Error()))
	if !parsed {
		root.PrintErrf("  See %s --help.\n", command.CommandPath())
	}
	if badInput || !parsed {
		return exitBadInput
	}
	return exitProblem
}

// Printable keeps users' data from acting as a terminal's control codes. Line breaks stay.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || r >= 0x7F && r <= 0x9F {
			return '\uFFFD'
		}
		return r
	}, text)
}

// ShellWord quotes a word for a POSIX shell, if it needs that.
func ShellWord(word string) string {
	switch {
	case word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:=,+@-") == "":
		return word
	case !strings.ContainsAny(word, "\"$`\\!"):
		return `"` + word + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func version() string {
	commit := revision
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" && commit == "" {
				commit = fmt.Sprintf("%.12s", setting.Value)
			}
		}
	}
	if commit == "" {
		return release
	}
	return release + " (" + commit + ")"
}
