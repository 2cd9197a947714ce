// Package python serves the Python package, which starts the program once for each of its calls.
//
// The two exchange lines of JSON over standard input and output. The first is the call. It becomes a command line, which
// runs as any other does. Meanwhile the program asks for what only Python can do, and its last line is the result.
package python

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/cli"
	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/sqlgen"
)

// protocol is the version of the exchange. The package and the program are released together.
const protocol = 1

// New makes the command that the package starts. It is not for people, and so is hidden.
func New(engines connect.Engines) *cobra.Command {
	return &cobra.Command{
		Use:    "python",
		Short:  "Serve one call of the Python package",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			// If Python dies, the run must still write its journal and release its lease.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			return serve(command.Context(), engines, newWire(command.InOrStdin(), command.OutOrStdout()))
		},
	}
}

// result is how a call ended.
type result struct {
	ExitStatus int             `json:"exit_status"`
	Error      string          `json:"error"`
	Document   json.RawMessage `json:"document"` // the command's JSON, or null
	Text       string          `json:"text"`
	HTML       string          `json:"html"`
}

func serve(ctx context.Context, engines connect.Engines, client *wire) error {
	var asked call
	if err := client.in.Decode(&asked); err != nil {
		return &sqlgen.InputError{Cause: "the call cannot be read: " + err.Error(), Remedy: "This command is for the Python package alone."}
	}
	if asked.Protocol != protocol {
		return &sqlgen.InputError{
			Cause:  fmt.Sprintf("the Python package speaks version %d of its protocol, and this program %d", asked.Protocol, protocol),
			Remedy: "Install both from one wheel.",
		}
	}
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	go client.listen(interrupt)

	client.send(message{Kind: "end", Body: perform(ctx, asked, engines, client)})
	return nil
}

// perform runs the call's command, and gathers its result.
func perform(ctx context.Context, asked call, engines connect.Engines, client *wire) result {
	prepared, err := asked.prepare(ctx, engines, client)
	if err != nil {
		status := frame.ExitProblem
		if _, isMistake := errors.AsType[*sqlgen.InputError](err); isMistake {
			status = frame.ExitBadInput
		}
		return result{ExitStatus: status, Error: err.Error()}
	}

	var ended result
	prepared.caller.Report = func(text, markdown string) {
		ended.Text = frame.Printable(text)
		ended.HTML = render.NotebookHTML(markdown)
	}
	var document bytes.Buffer
	root := cli.New(prepared.engines)
	root.SetArgs(prepared.args)
	root.SetIn(strings.NewReader(""))
	root.SetOut(&document)
	root.SetErr(client)
	ended.ExitStatus, err = frame.ExecuteQuietly(frame.WithCaller(ctx, prepared.caller), root, os.Getenv)

	if json.Valid(document.Bytes()) {
		ended.Document = document.Bytes()
	}
	if err != nil {
		ended.Error = messageOf(err, ended.Text)
	}
	if ended.Text == "" { // a run that refuses to start has only its reasons
		ended.Text = ended.Error
	}
	return ended
}

const flagsInPython = `In Python a flag is a keyword argument, as in allow="shrink" or restart=True. --from and --to are first and last.`

// messageOf words a command's failure for an exception. The report says why a run failed.
func messageOf(err error, report string) string {
	text := frame.Printable(err.Error())
	if errors.Is(err, frame.ErrReported) {
		text = strings.TrimSpace(report)
	}
	if strings.Contains(text, "--") {
		text += "\n" + flagsInPython
	}
	return text
}
