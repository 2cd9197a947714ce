package program

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
	"github.com/lakefill/lakefill/sqlgen"
)

// logs is where programs' output goes: a folder for each run, and in it a file for each launch.
type logs struct {
	folder string
	hide   func(string) string
}

// logsIn keeps them in the state or, if that is a bucket, under the working folder.
func logsIn(store state.Store, hide func(string) string) logs {
	folder := filepath.Join(".lakefill", "logs")
	if _, isLocal := store.(state.Folder); isLocal {
		folder = store.Path("logs")
	}
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	return logs{folder: folder, hide: hide}
}

var oddInFileName = regexp.MustCompile(`[^\w+-]+`)

// create numbers the logs of a slice that is launched again.
func (l logs) create(run string, slice sqlgen.Slice) (*logFile, error) {
	folder := filepath.Join(l.folder, run)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	stem := fmt.Sprintf("%.100s", oddInFileName.ReplaceAllString(slice.String(), "_"))
	name := stem + ".log"
	for number := 2; ; number++ {
		path := filepath.Join(folder, name)
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
		if err == nil {
			return &logFile{path: path, hide: l.hide}, file.Close()
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		name = fmt.Sprintf("%s.%d.log", stem, number)
	}
}

// logFile is the output of one launch. It is not kept open, since Windows replaces no file that is.
type logFile struct {
	path string
	hide func(string) string
	// tail is its end, with no secret. It is known once the log is finished.
	tail string
}

// add is for output that lakefill has fetched. A log that cannot be written stops no run.
func (l *logFile) add(text string) {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return
	}
	defer file.Close()
	_, _ = file.WriteString(text)
}

// finish takes the secrets out of the log. A command writes to the file itself, so that it needs no lakefill to go on.
func (l *logFile) finish(warn func(engine.Warning)) {
	if err := l.hideSecrets(); err != nil {
		warn(engine.Warning{Name: hazard.OwnWrite, Message: fmt.Sprintf("secrets may be left in %s: %v", l.path, err)})
	}
}

func (l *logFile) hideSecrets() error {
	raw, err := os.Open(l.path)
	if err != nil {
		return err
	}
	defer raw.Close()
	clean, err := os.CreateTemp(filepath.Dir(l.path), ".log-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(clean.Name()) }() // it is gone once it has been renamed
	if err := errors.Join(l.copyHidden(clean, bufio.NewReader(raw)), clean.Close(), raw.Close()); err != nil {
		return err
	}
	return robustio.Rename(clean.Name(), l.path)
}

// Bounds on how much of a log is held in memory, and shown.
const (
	chunkBytes = 1 << 20
	tailBytes  = 4000
	tailLines  = 20
)

// stackFrame matches a line of a JVM's stack trace. There are so many that they would push the error itself out of the log's end.
var stackFrame = regexp.MustCompile(`(?m)^\s+(at [\w.$/<>]+\(.*|\.\.\. \d+ more)\r?$\n?`)

// copyHidden goes by chunks that end with a line, so that no secret is cut in two.
func (l *logFile) copyHidden(out io.Writer, in *bufio.Reader) error {
	for {
		chunk, err := io.ReadAll(io.LimitReader(in, chunkBytes))
		if err != nil || len(chunk) == 0 {
			return err
		}
		restOfLine, _ := in.ReadSlice('\n') // a line that is longer than the buffer is cut all the same
		text := l.hide(string(chunk) + string(restOfLine))
		l.tail += stackFrame.ReplaceAllString(text, "")
		l.tail = l.tail[max(0, len(l.tail)-tailBytes):]
		if _, err := io.WriteString(out, text); err != nil {
			return err
		}
	}
}

// terminalCode matches the codes by which a program colours its output.
var terminalCode = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// ending is the end of the log, as further lines of a message.
func (l *logFile) ending() string {
	text := terminalCode.ReplaceAllString(strings.ToValidUTF8(l.tail, "?"), "")
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) == 0 {
		return "\n  It printed nothing."
	}
	return "\n  The end of " + l.path + ":\n    " + strings.Join(lines[max(0, len(lines)-tailLines):], "\n    ")
}
