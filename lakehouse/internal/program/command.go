package program

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// command starts a program on this machine, in the job's folder and with no shell.
type command struct {
	program *job.Program
	folder  string
}

func newCommand(j *sqlgen.Job) command {
	folder := filepath.Dir(j.Path)
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	return command{program: job.ProgramOf(j), folder: folder}
}

// inFolder reads a path as the program would.
func (c command) inFolder(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.folder, path)
}

// find looks for a bare name in PATH, and for any other from the job's folder.
func (c command) find(name string) (string, error) {
	if filepath.Base(name) != name {
		name = c.inFolder(name)
	}
	return exec.LookPath(name)
}

func (c command) check(_ context.Context, slice sqlgen.Slice) error {
	arguments, err := c.program.Arguments(slice)
	if err != nil {
		return err
	}
	_, err = c.find(arguments[0])
	if cause, isMissing := errors.AsType[*exec.Error](err); isMissing {
		return c.program.Error(fmt.Sprintf("%q cannot be started: %v", arguments[0], cause.Err),
			"Name a program on the PATH, or an executable file by its path from the job's folder, as in ./load.sh.")
	}
	return err
}

func (c command) spell(slice sqlgen.Slice) string {
	arguments, _ := c.program.Arguments(slice) // check reports a mistake
	for i, argument := range arguments {
		quoted := strconv.Quote(argument)
		isPlain := argument != "" && quoted == `"`+argument+`"` && !strings.Contains(argument, " ")
		if !isPlain {
			arguments[i] = quoted
		}
	}
	return strings.Join(arguments, " ")
}

func (command) prepare(launch *engine.Launch) { launch.Host, _ = os.Hostname() }

func (c command) run(ctx context.Context, a *attempt) (ending, error) {
	process, err := c.start(a)
	if err != nil {
		return ending{failure: "the program did not start: " + err.Error()}, nil //nolint:nilerr // it fails the slice
	}
	exit := make(chan error, 1)
	go func() { exit <- process.Wait() }()

	a.launch.Process = process.Process.Pid
	noteErr := a.note()
	if noteErr == nil {
		select {
		case err := <-exit:
			return endingOf(err), nil
		case <-ctx.Done():
		}
	}
	stopErr := stopGroup(context.WithoutCancel(ctx), a.launch)
	<-exit
	// A program may well exit with 0 when it is told to stop.
	return ending{failure: "the program was stopped"}, errors.Join(noteErr, stopErr)
}

// start hands the log to the program, and with it the lock by which it is known to be running.
func (c command) start(a *attempt) (*exec.Cmd, error) {
	arguments, err := c.program.Arguments(a.task.Slice)
	if err != nil {
		return nil, err
	}
	path, err := c.find(arguments[0])
	if err != nil {
		return nil, err
	}
	output, err := openLocked(a.log.path)
	if err != nil {
		return nil, err
	}
	defer output.Close()

	process := exec.Command(path, arguments[1:]...)
	process.Dir = c.folder
	process.Stdout = output
	process.Stderr = output
	giveOwnGroup(process)
	return process, process.Start()
}

func endingOf(err error) ending {
	if err != nil {
		return ending{failure: "the program failed with " + err.Error()}
	}
	return ending{}
}

// grace is how long a program has to end by itself, once it is told to.
const grace = 10 * time.Second

// stopGroup ends a launch's program and all that it has started.
func stopGroup(ctx context.Context, launch engine.Launch) error {
	askGroupToEnd(launch.Process)
	waitForRelease(ctx, launch.Log)
	killGroup(launch.Process)
	if !waitForRelease(ctx, launch.Log) {
		return fmt.Errorf("a process that has left its group still writes to %s", launch.Log)
	}
	return nil
}

// waitForRelease reports whether every process that had the log open has ended within the grace.
func waitForRelease(ctx context.Context, log string) bool {
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	for isLocked(log) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(20 * time.Millisecond):
		}
	}
	return true
}

// stopLostCommand goes by the log's lock, since a process id alone may by now be another program's.
func stopLostCommand(ctx context.Context, launch engine.Launch) error {
	host, _ := os.Hostname()
	switch {
	case launch.Host != host || !isLocked(launch.Log):
		return nil
	case launch.Process == 0:
		return fmt.Errorf("it still writes to %s, and its process is not known\n  End it, and run again", launch.Log)
	case !groupKeepsItsID:
		return fmt.Errorf("it still writes to %s, and was started as process %d\n  End it, and run again", launch.Log, launch.Process)
	}
	return stopGroup(ctx, launch)
}

// codeEndings are those of the files that a command runs. It may well write to others that it names.
var codeEndings = []string{".py", ".ipynb", ".sh", ".sql", ".hql", ".scala", ".jar", ".r"}

// Fingerprint identifies what builds a slice: the job's own, and the first file of code that its command names.
func Fingerprint(j *sqlgen.Job) string {
	c := newCommand(j)
	hash := sha256.New()
	fmt.Fprintln(hash, c.program.Fingerprint())
	for _, argument := range c.program.Command {
		if !slices.Contains(codeEndings, strings.ToLower(filepath.Ext(argument))) {
			continue
		}
		if code, err := os.Open(c.inFolder(argument)); err == nil {
			_, _ = io.Copy(hash, code) // what cannot be read is the program's to report
			_ = code.Close()
		}
		break
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
