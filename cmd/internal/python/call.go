package python

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/lakefill/lakefill/cmd/internal/cli"
	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/pyspark"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// call is what the package asks for.
type call struct {
	Protocol   int
	Command    string // the name of the package's function
	Options    map[string]json.RawMessage
	HasSession bool `json:"has_session"`

	// One of these is set.
	Function *function
	Text     *string // SQL, or a path
	Path     *string
	Run      *string
}

type function struct {
	Name string
	pyspark.Function
}

// invocation is a call as the commands take it.
type invocation struct {
	args    []string
	engines connect.Engines
	caller  frame.Caller
}

// commands gives the program's command for each of the package's functions.
var commands = map[string]string{
	"run":        "run",
	"plan":       "plan",
	"statements": "gen",
	"diff":       "diff",
	"publish":    "publish",
	"undo":       "undo",
	"clean":      "clean",
}

func (c call) prepare(ctx context.Context, engines connect.Engines, client pyspark.Client) (invocation, error) {
	command, _, err := cli.New(engines).Find([]string{commands[c.Command]})
	if err != nil {
		return invocation{}, err
	}
	sorted, err := c.sortOptions(command)
	if err != nil {
		return invocation{}, err
	}
	if err := c.checkFunction(sorted); err != nil {
		return invocation{}, err
	}
	prepared := invocation{engines: engines}
	prepared.caller, err = c.readJob(sorted.keys)
	if err != nil {
		return invocation{}, err
	}

	if c.HasSession {
		session, err := c.join(ctx, client, sorted)
		if err != nil {
			return invocation{}, err
		}
		open := func(settings connect.Settings) (*lakehouse.Connection, error) {
			return session.Open(settings.Name), nil
		}
		prepared.engines.Session = &connect.Type{Dialect: token.Spark, Target: sqlgen.Spark, Open: open}
		if c.Command == "statements" {
			if err := chooseTarget(ctx, session, prepared.caller, sorted.flags); err != nil {
				return invocation{}, err
			}
		}
	}

	subject := prepared.caller.JobPath
	if c.Run != nil {
		subject = *c.Run
	}
	if c.HasSession || prepared.caller.JobText != nil {
		prepared.caller.Repeat = fmt.Sprintf("# in Python, the same lakefill.%s(%q, ...)", c.Command, subject)
	}
	sorted.flags["format"] = []string{"json"}
	if command.Flags().Lookup("yes") != nil {
		sorted.flags["yes"] = []string{"true"}
	}
	prepared.args = append(append([]string{command.Name()}, sorted.flags.words()...), "--", subject)
	return prepared, nil
}

// checkFunction refuses what cannot be done with a job that exists only in the caller's process.
func (c call) checkFunction(sorted options) error {
	switch {
	case c.Function == nil:
		return nil
	case c.Command == "statements":
		return mistake("a function has no statements", "Give SQL text or a path, or call run.")
	case !c.HasSession:
		return mistake("a function needs the SparkSession that it is to be called with", "Pass spark=spark.")
	case sorted.flags["out"] != nil:
		return mistake("a saved plan holds its job, and cannot hold a function", "Leave out out.")
	}
	return nil
}

func (c call) join(ctx context.Context, client pyspark.Client, sorted options) (*pyspark.Session, error) {
	for _, name := range []string{"connection", "lake"} {
		if sorted.flags[name] != nil {
			return nil, mistake("spark and "+name+" both say where the table is", "Keep one of the two.")
		}
	}
	config := sorted.session
	if c.Function != nil {
		config.Function = &c.Function.Function
	}
	return pyspark.Join(ctx, client, config)
}

// jobFileName matches one line that is a job's path, even if there is no such file.
var jobFileName = regexp.MustCompile(`(?i)^(\S+|[^\n]*\.(sql|hql|ya?ml))$`)

// isPath tells a path from SQL text.
func isPath(text string) bool {
	_, err := os.Stat(text)
	return err == nil || jobFileName.MatchString(text)
}

// readJob gives the job with the keys in its header. One that has no file is named as if it were in the working folder.
func (c call) readJob(keys map[string]json.RawMessage) (caller frame.Caller, err error) {
	switch {
	case c.Run != nil:
		return caller, nil
	case c.Function != nil:
		return c.Function.asJob(keys)
	case c.Text != nil && !isPath(*c.Text):
		caller.JobPath = "<SQL text>"
		caller.JobText, err = job.WithKeys(caller.JobPath, []byte(*c.Text), keys)
		return caller, err
	case c.Text != nil:
		return jobAt(*c.Text, keys)
	case c.Path != nil:
		return jobAt(*c.Path, keys)
	}
	return caller, mistake("the call names no job and no run", "Install the package and the program from one wheel.")
}

// programFileName matches the path of a job that is a program, which is all header.
var programFileName = regexp.MustCompile(`(?i)\.ya?ml$`)

func jobAt(path string, keys map[string]json.RawMessage) (frame.Caller, error) {
	caller := frame.Caller{JobPath: path}
	if len(keys) == 0 {
		return caller, nil
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() || programFileName.MatchString(path) {
		return caller, &sqlgen.InputError{
			Path:   path,
			Cause:  "keys as keyword arguments are for one job in SQL, or a function",
			Remedy: "Put them in the job's file.",
		}
	}
	data, err := frame.ReadFile(path, sqlgen.MaxJobBytes)
	if err != nil {
		return caller, err
	}
	caller.JobText, err = job.WithKeys(path, data, keys)
	return caller, err
}

// asJob writes the job that stands for the function.
func (f function) asJob(keys map[string]json.RawMessage) (frame.Caller, error) {
	path := "<function " + strings.Trim(strings.ReplaceAll(f.Name, "/", " "), "<>") + ">"
	for _, needed := range []string{"table", "partition"} {
		if keys[needed] == nil {
			return frame.Caller{}, mistake("the job names no "+needed, `Pass both, as in table="sales.orders", partition="day".`)
		}
	}
	text, err := job.WithKeys(path, []byte("SELECT 1"), keys)
	if err != nil {
		return frame.Caller{}, err
	}
	header, err := sqlgen.ParseJob(path, text, sqlgen.JobOptions{})
	if err != nil {
		return frame.Caller{}, err
	}
	text, err = job.WithKeys(path, []byte(f.Query(header)), keys)
	return frame.Caller{JobPath: path, JobText: text}, err
}

// chooseTarget has the statements written for the session's Spark, and for the format that the table has there.
func chooseTarget(ctx context.Context, session *pyspark.Session, caller frame.Caller, given flags) error {
	if given["target"] != nil {
		return nil
	}
	table, err := tableOf(ctx, caller, given)
	if err != nil {
		return err
	}
	target, err := session.Target(ctx, table)
	given["target"] = []string{string(target)}
	if given["spark-version"] == nil {
		given["spark-version"] = []string{session.Version()}
	}
	return err
}

func tableOf(ctx context.Context, caller frame.Caller, given flags) (sqlgen.TableName, error) {
	if named := given["table"]; named != nil {
		return sqlgen.ParseTableOption(named[0])
	}
	data, err := frame.ReadJob(frame.WithCaller(ctx, caller), caller.JobPath, sqlgen.MaxJobBytes)
	if err != nil {
		return nil, err
	}
	outline, err := sqlgen.ParseOutline(caller.JobPath, token.Decode(data))
	if err == nil && outline.Table == nil {
		return nil, mistake("the job's header names no table, which would tell the target", "Pass table or target.")
	}
	return outline.Table, err
}

func mistake(cause, remedy string) error { return &sqlgen.InputError{Cause: cause, Remedy: remedy} }
