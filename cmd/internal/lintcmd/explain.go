package lintcmd

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
)

//go:embed hazards.md
var hazardPages string

// pages are those of the rules and the hazards, by name.
type pages map[string]string

func allPages() pages {
	all := pages{}
	for _, rule := range lint.Rules() {
		all[rule] = lint.Explain(rule)
	}
	// Each hazard's page starts with its name as a heading.
	for _, page := range strings.Split("\n"+hazardPages, "\n# ")[1:] {
		name, _, _ := strings.Cut(page, "\n")
		all[name] = "# " + page
	}
	return all
}

func (p pages) names() []string { return slices.Sorted(maps.Keys(p)) }

// firstParagraph gives the one that follows a page's heading, on one line.
func firstParagraph(page string) string {
	_, body, _ := strings.Cut(page, "\n\n")
	paragraph, _, _ := strings.Cut(body, "\n\n")
	return strings.ReplaceAll(paragraph, "\n", " ")
}

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "explain [NAME]",
		Short:   "Say what goes wrong in a rule or a hazard, and the safe form",
		Example: "  lakefill explain\n  lakefill explain static-overwrite",
		Args:    frame.MayTake("a rule's or a hazard's name"),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return allPages().names(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 {
				return printPage(command, args[0])
			}
			listPages(command)
			return nil
		},
	}
}

func listPages(command *cobra.Command) {
	all := allPages()
	for _, name := range all.names() {
		fmt.Fprintf(command.OutOrStdout(), "%-23s %s\n", name, firstParagraph(all[name]))
	}
}

func printPage(command *cobra.Command, name string) error {
	all := allPages()
	page, known := all[strings.ToLower(name)]
	if !known {
		return &sqlgen.InputError{Cause: fmt.Sprintf("there is no rule or hazard %q", name), Remedy: sqlgen.Suggest(name, all.names())}
	}
	_, err := fmt.Fprint(command.OutOrStdout(), page)
	return err
}
