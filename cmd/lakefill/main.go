// Command lakefill generates, lints and runs backfills.
package main

import (
	"io"
	"log"
	"log/slog"
	"os"

	"github.com/lakefill/lakefill/cmd/internal/cli"
	"github.com/lakefill/lakefill/cmd/internal/connect/engines"
	"github.com/lakefill/lakefill/cmd/internal/connect/native"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/python"
)

func main() {
	// iceberg-go logs advice that is meant for its own callers.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	log.SetOutput(io.Discard)

	all := engines.All(native.Engine())
	root := cli.New(all)
	root.AddCommand(python.New(all))
	os.Exit(frame.Main(root))
}
