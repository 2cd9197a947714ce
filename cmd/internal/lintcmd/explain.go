package lintcmd

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
)

//go:embed hazards.md
var hazardPages string

// pages gives the page of each rule and hazard, and their names in order.
func pages() (byName map[string]string, names []string) {
	byName, names = map[string]string{}, lint.Rules()
	for _, rule := range names {
		byName[rule] = lint.Explain(rule)
	}
	for _, page := range strings.Split("\n"+hazardPages, "\n# ")[1:] {
		name, _, _ := strings.Cut(page, "\n")
		byName[name], names = "# "+page, append(names, name)
	}
	slices.Sort(names)
	return byName, names
}

// summary is a page's first paragraph.
func summary(page string) string {
	return strings.ReplaceAll(strings.Split(page+"\n\n", "\n\n")[1], "\n", " ")
}

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "explain [NAME]",
		Short:   "Say what goes wrong in a rule or a hazard, and the safe form",
		Example: "  lakefill explain\n  lakefill explain static-overwrite",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			_, names := pages()
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 {
				return printPage(command, args[0])
			}
			byName, names := pages()
			for _, name := range names {
				fmt.Fprintf(command.OutOrStdout(), "%-23s %s\n", name, summary(byName[name]))
			}
			return nil
		},
	}
}

func printPage(command *cobra.Command, name string) error {
	byName, names := pages()
	page, known := byName[strings.ToLower(name)]
	if !known {
		return &sqlgen.InputError{Cause: fmt.Sprintf("there is no rule or hazard %q", name), Remedy: sqlgen.Suggest(name, names)}
	}
	_, err := fmt.Fprint(command.OutOrStdout(), page)
	return err
}
