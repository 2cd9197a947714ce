// Command lakefill generates, lints and runs backfills.
package main

import (
	"os"

	"github.com/lakefill/lakefill/cmd/internal/cli"
	"github.com/lakefill/lakefill/cmd/internal/frame"
)

func main() { os.Exit(frame.Main(cli.New())) }
