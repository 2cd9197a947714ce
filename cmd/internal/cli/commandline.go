package cli

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
)

// commandSubject is what a stored command names: a job, a folder, a saved plan or a run.
type commandSubject struct {
	word         string
	impliedFlags map[string][]string // those that a saved plan holds, which need no repeating
}

func subjectOfJobs(jobs lakehouse.PlannedJobs) commandSubject {
	return commandSubject{word: absolute(jobs.Path())}
}

// commandLine spells the command that resumes or repeats a run, so that it does the same from any folder.
// The connection is nil if each job has its own.
func (w *writer) commandLine(subject commandSubject, conn *lakehouse.Connection) string {
	if repeat := frame.CallerOf(w.command.Context()).Repeat; repeat != "" {
		return repeat
	}
	words := []string{"lakefill", w.command.Name(), subject.word}
	given := repeatedFlags(w.command)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Equal(given[name], subject.impliedFlags[name]) {
			words = append(words, flagWords(w.command.Flags().Lookup(name), given[name])...)
		}
	}
	switch {
	case conn == nil:
	case conn.Name() == w.connector.Engines.LakeName:
		words = append(words, "--lake", conn.Location())
	default:
		words = append(words, "--connection", conn.Name())
	}
	if w.connector.Config != "" {
		words = append(words, "--config", absolute(w.connector.Config))
	}
	words = append(words, "--state", absolute(w.stateDir))
	return frame.ShellLine(words...)
}

func flagWords(flag *pflag.Flag, values []string) []string {
	takesValue := flag.NoOptDefVal == ""
	var words []string
	for _, value := range values {
		switch {
		case takesValue:
			words = append(words, "--"+flag.Name, value)
		case value == "true":
			words = append(words, "--"+flag.Name)
		}
	}
	return words
}

var notRepeated = []string{
	// These concern one start of a run.
	"yes", "quiet", "format", "restart", "canary", "sample", "twice", "out", "sealed", "plan", "dry-run",
	// It has been turned into --from and --to.
	"last",
	// commandLine spells these for itself.
	"state", "lake", "config", "connection",
}

// repeatedFlags gives the values that a repeat of the command needs, whether the command line or the environment set them.
func repeatedFlags(command *cobra.Command) map[string][]string {
	values := map[string][]string{}
	command.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(notRepeated, flag.Name) {
			values[flag.Name] = valuesOf(flag)
		}
	})
	return values
}

func valuesOf(flag *pflag.Flag) []string {
	if list, isList := flag.Value.(pflag.SliceValue); isList {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

// absolute spells a path from the root. It leaves a URL as it is.
func absolute(path string) string {
	full, err := filepath.Abs(path)
	if err != nil || strings.Contains(path, "://") {
		return path
	}
	return full
}
