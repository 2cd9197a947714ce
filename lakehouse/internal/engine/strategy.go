package engine

import (
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/sqlgen"
)

// Strategist is a Driver with several ways to replace a slice, among which the user may choose.
type Strategist interface {
	Strategies() []string
}

// CheckStrategy refuses one that the driver does not have. "" leaves the choice to it.
func CheckStrategy(driver Driver, strategy string) error {
	strategist, hasChoice := driver.(Strategist)
	switch {
	case strategy == "":
		return nil
	case !hasChoice:
		return &sqlgen.InputError{Cause: "this connection has one way to write each table, and so takes no strategy", Remedy: "Leave out --strategy."}
	case !slices.Contains(strategist.Strategies(), strategy):
		return &sqlgen.InputError{Cause: fmt.Sprintf("unknown strategy %q", strategy), Remedy: sqlgen.Suggest(strategy, strategist.Strategies())}
	}
	return nil
}
