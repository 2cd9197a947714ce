// Command lakefill-lint is lakefill's lint command alone. It needs no C compiler and starts quickly.
package main

import (
	"os"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/lintcmd"
)

func main() {
	command := lintcmd.New("lakefill-lint")
	frame.AddConnectionFlags(command, new(string), new(string))
	os.Exit(frame.Main(command))
}
