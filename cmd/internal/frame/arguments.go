package frame

import (
	"fmt"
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

// MayTake is [Takes] for an argument that may be left out.
func MayTake(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) > 1 {
			return fmt.Errorf("%s takes only %s, and was given %q too. If that is a part of a value, put the whole value in quotes",
				command.Name(), what, strings.Join(args[1:], " "))
		}
		return nil
	}
}
