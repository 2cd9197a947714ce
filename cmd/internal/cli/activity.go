package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
)

// showActivity shows the steps that the library takes with these options, and prints its notices, until it is finished.
func showActivity(command *cobra.Command, options *lakehouse.Options, quiet bool) *render.Activity {
	out := command.ErrOrStderr()
	if quiet {
		out = io.Discard
	}
	activity := render.StartActivity(out, "Connecting")
	options.OnStep = func(doing string) { activity.Set(frame.Printable(doing)) }
	options.Notice = func(text string) { activity.Aside(func() { tell(command, text) }) }
	return activity
}

// stepFunc hands a diff's steps to a function.
type stepFunc func(doing string)

func (f stepFunc) Step(doing string) { f(doing) }
