package cli

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// isJob tells a job's path from a run's id, which has neither a dot nor a slash.
func isJob(argument string) bool {
	_, err := os.Stat(argument)
	return err == nil && argument != latestRun || strings.ContainsAny(argument, `./\`)
}

// diffJob compares a job's result with its table.
func (c *diffCommand) diffJob(command *cobra.Command, pool *connect.Pool, path string) (*lakehouse.Diff, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, &sqlgen.InputError{
			Path:   path,
			Cause:  "a folder's later jobs would be compared on the old rows of the earlier ones",
			Remedy: "Name one job.",
		}
	}
	job, err := c.loadJob(path)
	if err != nil {
		return nil, err
	}
	if err := c.chooseSlices(command, job, &c.options); err != nil {
		return nil, err
	}
	choice, err := pool.ChooseFor(job)
	if err != nil {
		return nil, err
	}
	conn, err := pool.Open(choice)
	if err != nil {
		return nil, err
	}
	return lakehouse.DiffJob(command.Context(), conn, job, lakehouse.JobDiffOptions{Options: c.options, Samples: c.samplesToRead(command)})
}

// remedyFor spells the flags that choose the slices which differ, or gives "" if none does.
func remedyFor(diff lakehouse.Diff) string {
	var words []string
	switch {
	case diff.Values != nil:
		words = []string{valueList.flag, valueList.join(diff.Values)}
	case diff.Dates != nil:
		words = []string{dateList.flag, dateList.join(diff.Dates)}
	default:
		return ""
	}
	var scope []string
	for _, column := range slices.Sorted(maps.Keys(diff.Where)) {
		for _, value := range diff.Where[column] {
			scope = append(scope, "--where", column+"="+value)
		}
	}
	return "To mend the table, run the job with: " + frame.ShellLine(append(scope, words...)...)
}
