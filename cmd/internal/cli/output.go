package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lint"
)

// The values of --format that the commands tell apart.
const (
	formatText     = "text"
	formatJSON     = "json"
	formatMarkdown = "markdown"
	formatMermaid  = "mermaid"
	formatHTML     = "html"
)

// addFormatFlag adds --format to a command that prints a report.
func addFormatFlag(command *cobra.Command, into *string, moreFormats ...string) {
	formats := append([]string{formatText, formatJSON, formatMarkdown}, moreFormats...)
	frame.ChoiceVar(command, into, "format", formatText, "output", formats...)
}

// report is a command's result in each format.
type report struct {
	document any // for JSON
	text     string
	markdown string
	mermaid  string // only a plan has one
}

// print writes the report to standard output.
func (r report) print(command *cobra.Command, format string) error {
	if tellCaller := frame.CallerOf(command.Context()).Report; tellCaller != nil {
		tellCaller(r.text, r.markdown)
	}
	text := r.text
	switch format {
	case formatJSON:
		return frame.WriteJSON(command.OutOrStdout(), r.document)
	case formatMarkdown:
		text = r.markdown
	case formatMermaid:
		text = r.mermaid
	}
	_, err := fmt.Fprint(command.OutOrStdout(), frame.Printable(text))
	return err
}

// tell writes a line to standard error, where a person still sees it when the output goes to a file or a program.
func tell(command *cobra.Command, line string) { command.PrintErrln(frame.Printable(line)) }

func warn(command *cobra.Command, text string) { tell(command, "warning: "+text) }

func printWarnings(command *cobra.Command, warnings []lint.Finding) {
	for _, warning := range warnings {
		tell(command, warning.String())
	}
}

// errorOfStatus gives exit status 1 for a run that did not succeed, once its report is printed.
func errorOfStatus(status lakehouse.RunStatus) error {
	if status == lakehouse.RunFailed || status == lakehouse.RunInterrupted {
		return frame.ErrReported
	}
	return nil
}
