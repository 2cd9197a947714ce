package job

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Program is what a job starts for each slice in the place of a query. It does its own write.
// Exactly one of Command and ScheduledJob is set.
type Program struct {
	// Command is the program and its arguments, with their templates.
	Command []string
	// ScheduledJob is the id of a job that a workspace has.
	ScheduledJob int64

	parameters map[string]string // of the scheduled job, with their templates
	job        *Job
}

// ProgramOf gives nil for a job that has a query.
func ProgramOf(j *Job) *Program {
	if j.program == nil {
		return nil
	}
	program := *j.program
	program.job = j
	return &program
}

// Error reports a mistake in the program, on the line of its key.
func (p *Program) Error(cause, remedy string) error {
	key := commandKey
	if p.ScheduledJob != 0 {
		key = scheduledJobKey
	}
	return p.job.KeyError(key, key+": "+cause, remedy)
}

// Arguments gives the command for one slice.
func (p *Program) Arguments(slice Slice) ([]string, error) {
	arguments := make([]string, len(p.Command))
	for i, written := range p.Command {
		var err error
		arguments[i], _, err = p.fill(written, slice)
		if err != nil {
			return nil, err
		}
	}
	return arguments, nil
}

// Parameters gives those of the scheduled job for one slice.
func (p *Program) Parameters(slice Slice) (map[string]string, error) {
	parameters := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(p.parameters)) {
		var err error
		parameters[name], _, err = p.fill(p.parameters[name], slice)
		if err != nil {
			return nil, err
		}
	}
	return parameters, nil
}

var (
	// templateInArgument passes over the braces of JSON, as in {"a": {"b": {{ ds }}}}.
	templateInArgument = regexp.MustCompile(`\{\{[^{}]*\}\}|\$\{[^{}]*\}`)
	// workspaceReference matches what a workspace fills in a job's parameters by itself.
	workspaceReference = regexp.MustCompile(`^\{\{\s*(job|task|tasks|workspace|secrets)[./]`)
)

// fill also names the variables that the text takes. A ${name} that is none of the job's is the program's own, as a shell's is.
func (p *Program) fill(written string, slice Slice) (text string, used []string, err error) {
	text = templateInArgument.ReplaceAllStringFunc(written, func(template string) string {
		value, names, failure := p.job.fillText(template, slice)
		isProgramsOwn := strings.HasPrefix(template, "$") || p.ScheduledJob != 0 && workspaceReference.MatchString(template)
		switch {
		case failure == nil:
			used = append(used, names...)
			return value
		case !isProgramsOwn && err == nil:
			err = p.Error(failure.Error(), unfilledRemedy(failure))
		}
		return template
	})
	return text, used, err
}

// texts lists all that may hold a template.
func (p *Program) texts() []string {
	texts := slices.Clone(p.Command)
	for _, name := range slices.Sorted(maps.Keys(p.parameters)) {
		texts = append(texts, name, p.parameters[name])
	}
	return texts
}

// UnusedVars lists the variables that no template takes. It lists none if a check in SQL might.
func (p *Program) UnusedVars() []string {
	if len(p.job.RowChecks.sql) > 0 {
		return nil
	}
	unused := maps.Clone(p.job.vars)
	for _, written := range p.texts() {
		_, used, _ := p.fill(written, p.sampleSlice()) // a mistake is reported by whatever starts the program
		for _, name := range used {
			delete(unused, name)
		}
	}
	return slices.Sorted(maps.Keys(unused))
}

// Fingerprint identifies what is started for a slice, and the keys that cut slices. Runs store it, so what it hashes must not change.
func (p *Program) Fingerprint() string {
	j := p.job
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q %q %s %d\n", j.Partition, j.Grain, j.Timezone, j.format, j.weekStart, p.ScheduledJob)
	// Any one slice shows the values of the variables, and how dates are spelled.
	sample := p.sampleSlice()
	for _, written := range p.texts() {
		filled, _, _ := p.fill(written, sample) // a mistake is reported by whatever starts the program
		fmt.Fprintf(hash, "%q=%q", written, filled)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

func (p *Program) sampleSlice() Slice {
	const firstOfEveryPeriod = "2001-01-01"
	selection := Selection{Dates: []string{firstOfEveryPeriod}}
	switch p.job.Grain {
	case Value:
		selection = Selection{Values: []string{"1"}}
	case Week:
		selection.Dates[0] = fmt.Sprintf("2001-01-%02d", 7+int(p.job.weekStart)) // the 7th is a Sunday
	}
	sample, err := Select(p.job.ForAllDates(), selection)
	if err != nil {
		return Slice{}
	}
	return sample[0]
}
