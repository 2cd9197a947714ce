package job

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen/internal/jinja"
)

// This file gives a template its text. A template is ${name} or an expression between {{ and }}.

var (
	anyTemplate = regexp.MustCompile(`\$\{[A-Za-z_][\w:.-]*\}|\{\{[^{}]*\}\}`)
	// hiveNamespace is what may come before a variable's name. Spark keeps them all in one place, and so does lakefill.
	hiveNamespace = regexp.MustCompile(`^(?i:hivevar|hiveconf|sparkconf|spark):`)
)

// variableOf gives the name in a template of the form ${name}.
func variableOf(template string) (name string, isVariable bool) {
	name, isVariable = strings.CutPrefix(template, "${")
	return hiveNamespace.ReplaceAllString(strings.TrimSuffix(name, "}"), ""), isVariable
}

// rendering is the text of a template, and what went into it.
type rendering struct {
	text      string
	names     []string // of the variables and bindings
	usesSlice bool
}

// render fills one template for a slice. The error for a variable with no value is a [*jinja.MissingError].
func (j *Job) render(template string, s Slice) (rendering, error) {
	var result rendering
	variable := func(name string) (string, bool) {
		result.names = append(result.names, name)
		if bound, isBound := j.bindings[name]; isBound {
			result.usesSlice = true
			return bound.text(s), true
		}
		value, isVar := j.vars[name]
		return value, isVar
	}
	interval := func(shift int) (start, end time.Time) {
		result.usesSlice = true
		return j.intervalAfter(s, shift+j.airflowShift())
	}

	name, isVariable := variableOf(template)
	if !isVariable {
		text, err := jinja.Render(template, jinja.Context{Interval: interval, Variable: variable})
		result.text = text
		return result, err
	}
	text, found := variable(name)
	if !found {
		return result, &jinja.MissingError{Name: name}
	}
	result.text = text
	return result, nil
}

// intervalAfter gives the bounds of the slice that is this many after another, or before it.
func (j *Job) intervalAfter(s Slice, count int) (start, end time.Time) {
	switch {
	case count == 0, j.Grain == Value:
		return s.Start, s.End
	case j.Grain == Hour:
		start = s.Start.Add(time.Duration(count) * time.Hour)
		return start, start.Add(time.Hour)
	}
	start, _ = instantsAt(j.Grain.add(s.wallStart, count), j.Timezone)
	end, _ = instantsAt(j.Grain.add(s.wallStart, count+1), j.Timezone)
	return start, end
}

// sampleTime has another number in each of its parts, and one digit in each but the year.
var sampleTime = time.Date(2021, 2, 9, 1, 0, 0, 0, time.UTC)

// sliceAt gives the slice that holds a wall time. Under grain: value it gives one with a made-up value.
func (j *Job) sliceAt(wall time.Time) Slice {
	if j.Grain == Value {
		return Slice{Start: wall, End: wall, grain: Value, value: wall.Format("20060102")}
	}
	start := j.calendar().floor(wall)
	return j.calendar().cut(start, j.Grain.next(start))[0]
}

// inspect tells what a template depends on, and whether it can be filled.
func (j *Job) inspect(template string) (rendering, error) {
	return j.render(template, j.sliceAt(sampleTime))
}

// fillText fills every template of a text that is no SQL, such as a program's argument. It also names the variables that it used.
func (j *Job) fillText(text string, s Slice) (filled string, used []string, err error) {
	if j.literalStrings {
		return text, nil, nil
	}
	if strings.Contains(text, "{%") {
		return "", nil, errors.New("lakefill does not know {% ... %} in a template")
	}
	filled = anyTemplate.ReplaceAllStringFunc(text, func(template string) string {
		if j.Grain == Value && valueTemplate.MatchString(template) {
			return s.value
		}
		result, failure := j.render(template, s)
		if failure == nil && j.lacksDates(result) {
			failure = errors.New("grain: value has no dates")
		}
		if failure != nil && err == nil {
			err = fmt.Errorf("nothing fills %s: %w", template, failure)
		}
		used = append(used, result.names...)
		return result.text
	})
	return filled, used, err
}

var valueTemplate = regexp.MustCompile(`^\{\{\s*value\s*\}\}$`)

// lacksDates reports whether a template asks for a date, in a job whose slices are values.
func (j *Job) lacksDates(result rendering) bool {
	if j.Grain != Value || !result.usesSlice {
		return false
	}
	for _, name := range result.names {
		if bound, isBound := j.bindings[name]; isBound {
			return bound.pieces != nil
		}
	}
	return true
}

// unfilledRemedy says how to fill a template, from the error that it gave.
func unfilledRemedy(err error) string {
	if missing, isMissing := errors.AsType[*jinja.MissingError](err); isMissing {
		return fmt.Sprintf("Pass --var %[1]s=VALUE or, if it is the slice's date, its spelling, as in --bind %[1]s=yyyy-MM-dd.",
			missing.Name)
	}
	const others = "Use one of Airflow's variables for the interval, or {{ params.name }} with --var name=value."
	if err == nil {
		return others
	}
	return "It cannot be filled: " + err.Error() + ". " + others
}
