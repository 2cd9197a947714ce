package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flagGroups are the headings of a long list of flags. A flag that none names comes under the last.
var flagGroups = []struct {
	heading string
	names   []string
}{
	{"What to replace", []string{"from", "to", "dates", "last", "values", "where", "only-missing", "only-changed", "downstream", "plan"}},
	{"How the job is read", []string{"table", "partition", "grain", "var", "bind"}},
	{"What to try first", []string{"stage", "canary", "twice", "sample", "price", "max-cost"}},
	{"How it is written", []string{"allow", "atomic", "create", "add-columns", "keep", "restart", "strategy", "no-staging"}},
	{"Order and pace", []string{
		"concurrency", "newest-first", "keep-going", "only-during", "rate", "retries", "timeout", "lease-ttl", "memory-limit", "no-wait",
	}},
	{"Output", nil},
}

func init() { cobra.AddTemplateFunc("groupedFlags", groupedFlags) }

// groupFlagsInHelp lists a command's flags under headings.
func groupFlagsInHelp(command *cobra.Command) {
	const plainList = "Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}"
	command.SetUsageTemplate(strings.Replace(command.UsageTemplate(), plainList, "{{groupedFlags .LocalFlags}}", 1))
}

func groupedFlags(all *pflag.FlagSet) string {
	var sections []string
	isListed := map[string]bool{}
	for _, group := range flagGroups {
		some := pflag.NewFlagSet(group.heading, pflag.ContinueOnError)
		all.VisitAll(func(flag *pflag.Flag) {
			if slices.Contains(group.names, flag.Name) || group.names == nil && !isListed[flag.Name] {
				some.AddFlag(flag)
				isListed[flag.Name] = true
			}
		})
		sections = append(sections, group.heading+":\n"+strings.TrimRight(some.FlagUsages(), "\n"))
	}
	return strings.Join(sections, "\n\n")
}
