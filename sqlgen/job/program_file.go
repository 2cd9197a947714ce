package job

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A program's job is a YAML file. It has the keys of a header, and one of these.
const (
	commandKey      = "command"
	scheduledJobKey = "databricks_job"
)

const (
	commandRemedy      = `List the program and each argument, as in [python, orders.py, --date, "{{ ds }}"].`
	scheduledJobRemedy = `Write it as {id: 1234, parameters: {run_date: "{{ ds }}"}}.`
)

// IsProgramFile reports whether a path is that of a YAML file, which as a job names a program.
func IsProgramFile(path string) bool {
	ending := strings.ToLower(filepath.Ext(path))
	return ending == ".yaml" || ending == ".yml"
}

// These find a key at the top of a file, even in one that is not valid YAML.
var (
	programKeyLine = regexp.MustCompile(`(?im)^["']?(command|databricks_job)["']?[ \t]*:`)
	tableKeyLine   = regexp.MustCompile(`(?im)^["']?(table|partition)["']?[ \t]*:`)
)

// meansProgram tells a job from the other YAML of a folder, such as a tool's settings.
func meansProgram(source string) bool {
	var keys map[string]any
	if yaml.Unmarshal([]byte(source), &keys) == nil {
		source = strings.Join(slices.Collect(maps.Keys(keys)), ":\n") + ":"
	}
	return programKeyLine.MatchString(source) && tableKeyLine.MatchString(source)
}

// readProgramFile takes the whole file for the header.
func (j *Job) readProgramFile() error {
	j.bodyStart = len(j.source)
	document, err := j.onlyDocument()
	if err != nil {
		return err
	}
	if len(document.Content) == 0 || !hasProgramOrTable(j.source) {
		return &InputError{
			Path:   j.Path,
			Cause:  "this YAML file is no job, since it has neither command nor databricks_job",
			Remedy: "Name a job: a query, a script, or a YAML file with table, partition and the command that writes one slice.",
		}
	}
	keys := maps.Clone(headerKeys)
	keys[commandKey] = headerKey{read: readCommand, remedy: commandRemedy}
	keys[scheduledJobKey] = headerKey{read: readScheduledJob, remedy: scheduledJobRemedy}
	if err := j.readKeys(document.Content[0], keys); err != nil {
		return err
	}
	return j.checkProgramKeys()
}

// onlyDocument refuses a file with several, since all but the first would be passed over.
func (j *Job) onlyDocument() (*yaml.Node, error) {
	var first, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(j.source))
	for _, document := range []*yaml.Node{&first, &second} {
		if err := decoder.Decode(document); err != nil && !errors.Is(err, io.EOF) {
			return nil, j.yamlError(err, 1)
		}
	}
	if len(second.Content) > 0 && len(second.Content[0].Content) > 0 {
		return nil, j.errorOn(second.Content[0], "a second YAML document starts here", "Give each job a file of its own.")
	}
	return &first, nil
}

func hasProgramOrTable(source string) bool {
	return meansProgram(source) || programKeyLine.MatchString(source) || tableKeyLine.MatchString(source)
}

func (j *Job) checkProgramKeys() error {
	switch {
	case j.program == nil:
		return &InputError{Path: j.Path, Line: 1, Cause: "the job has neither command nor databricks_job", Remedy: commandRemedy}
	case j.Declares(commandKey) && j.Declares(scheduledJobKey):
		return j.KeyError(scheduledJobKey, "the job has both command and databricks_job", "Keep one of the two.")
	case j.Batch > 1:
		return j.KeyError("batch", "a program is started for one slice at a time, so it takes no batch", "Remove batch.")
	case j.Declares("fill"):
		return j.KeyError("fill", "a program writes whole rows by itself, so it cannot be a fill",
			"Remove fill, or write the job as a query.")
	}
	return nil
}

func readCommand(j *Job, value *yaml.Node) error {
	if value.Kind != yaml.SequenceNode || len(value.Content) == 0 {
		return errors.New("expected a list, since no shell splits a line into words")
	}
	program := &Program{}
	for _, item := range value.Content {
		argument, err := j.textAsWritten(item, commandKey)
		if err != nil {
			return err
		}
		program.Command = append(program.Command, argument)
	}
	j.program = program
	return nil
}

// textAsWritten keeps the spelling of a value that YAML would read as a number, a date or a null.
func (j *Job) textAsWritten(node *yaml.Node, key string) (string, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", j.errorOn(node, key+": YAML reads this value as a list or a map, and not as text", `Put it in quotes, as in "{{ ds }}".`)
	case strings.ContainsRune(node.Value, 0):
		return "", j.errorOn(node, key+": no program can be given a zero byte", "Remove it.")
	}
	return node.Value, nil
}

func readScheduledJob(j *Job, value *yaml.Node) error {
	j.program = &Program{parameters: map[string]string{}}
	keys := map[string]headerKey{
		"id": {
			read:   oneValue(parseJobID, func(j *Job, id int64) { j.program.ScheduledJob = id }),
			remedy: "Give the number that the job's page shows as its Job ID.",
		},
		"parameters": {read: readParameters, remedy: scheduledJobRemedy},
	}
	if value.Kind != yaml.MappingNode {
		return errors.New("expected an id and parameters")
	}
	if err := j.readKeys(value, keys); err != nil {
		return err
	}
	if j.program.ScheduledJob == 0 {
		return errors.New("expected an id")
	}
	return nil
}

func parseJobID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id <= 0 {
		return 0, fmt.Errorf("%q is not a job's id", text)
	}
	return id, nil
}

func readParameters(j *Job, value *yaml.Node) error {
	if value.Kind != yaml.MappingNode {
		return errors.New("expected names with values")
	}
	for pair := range slices.Chunk(value.Content, 2) {
		name := pair[0].Value
		if _, isRepeated := j.program.parameters[name]; isRepeated {
			return j.errorOn(pair[0], "the parameter "+name+" is already set", "Keep one of the two.")
		}
		text, err := j.textAsWritten(pair[1], name)
		if err != nil {
			return err
		}
		j.program.parameters[name] = text
	}
	return nil
}

// errNoQuery is for whatever needs the SQL of a job that has a program.
func (j *Job) errNoQuery() error {
	return ProgramOf(j).Error("a program does its own write, so there is no query to write statements from",
		"Use lakefill run, or write the job as a query.")
}
