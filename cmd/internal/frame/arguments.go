package frame

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// Takes checks that a command has one argument. The text says what that is, such as "a run's id".
func Takes(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs %s", command.Name(), what)
		}
		return MayTake(what)(command, args)
	}
}

var startsAsDate = regexp.MustCompile(`^\d{4}-\d\d`)

// MayTake is [Takes] for an argument that may be left out.
func MayTake(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) <= 1 {
			return nil
		}
		remedy := "If that is a part of a value, put the whole value in quotes."
		if startsAsDate.MatchString(args[1]) && command.Flags().Lookup("dates") != nil {
			remedy = "A date goes after --from, --to or --dates, and a list of them has commas and no spaces."
		}
		return fmt.Errorf("%s takes only %s, and was given %q too\n  %s", command.Name(), what, strings.Join(args[1:], " "), remedy)
	}
}
