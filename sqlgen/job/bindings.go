package job

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
)

const (
	bindKeyRemedy    = "Give each variable a spelling, as in bind: {dt: yyyyMMdd, until: 'end:yyyy-MM-dd'}."
	bindOptionRemedy = "Write it as --bind dt=yyyyMMdd, or --bind until=end:yyyy-MM-dd for the slice's end. Use yyyy, MM, dd and HH."
)

// binding makes a variable of a time of the slice. The zero binding is that of a slice's value, under grain: value.
type binding struct {
	written string
	pieces  spelling
	moment  moment
}

// moment is a time of a slice.
type moment int

const (
	atStart moment = iota
	atEnd
	atLast     // just before the end, so that a day is the slice's last
	atPrevious // the start of the slice before
)

var momentNames = map[string]moment{"start": atStart, "end": atEnd, "last": atLast, "previous": atPrevious}

// These spell the minutes and seconds of a pattern, which are the same for every slice.
var (
	firstMinute = strings.NewReplacer("HH:mm:ss", "HH:00:00", "HH:mm", "HH:00", "HHmmss", "HH0000", "HHmm", "HH00")
	lastMinute  = strings.NewReplacer("HH:mm:ss", "HH:59:59", "HH:mm", "HH:59", "HHmmss", "HH5959", "HHmm", "HH59")
)

func parseBinding(written string) (binding, error) {
	prefix, pattern, _ := strings.Cut(written, ":")
	at, hasPrefix := momentNames[prefix]
	if !hasPrefix {
		pattern = written
	}
	minutes := firstMinute
	if at == atLast {
		minutes = lastMinute
	}
	pieces, err := parseSpelling(minutes.Replace(pattern))
	if err != nil {
		return binding{}, err
	}
	if len(pieces.fields()) == 0 {
		return binding{}, fmt.Errorf("%q spells no part of a date", written)
	}
	if fields := pieces.fields(); slices.Contains(fields, weekYearField) && !slices.Contains(fields, weekField) {
		return binding{}, errWeekYearAlone
	}
	return binding{written: written, pieces: pieces, moment: at}, nil
}

func (b binding) text(s Slice) string {
	switch {
	case b.pieces == nil:
		return s.value
	case b.moment == atEnd:
		return b.pieces.format(s.wallEnd)
	case b.moment == atLast:
		return b.pieces.format(justBefore(s.wallEnd))
	case b.moment == atPrevious:
		return b.pieces.format(s.grain.add(s.wallStart, -1))
	}
	return b.pieces.format(s.wallStart)
}

func (j *Job) addBinding(name, written string) error {
	if !canNameMarker(name) {
		return fmt.Errorf("%q cannot name a variable", name)
	}
	bound, err := parseBinding(strings.TrimSpace(written))
	if err != nil {
		return err
	}
	if j.bindings == nil {
		j.bindings = map[string]binding{}
	}
	j.bindings[name] = bound
	return nil
}

// readBindings reads the header's bind.
func readBindings(j *Job, mapping *yaml.Node) error {
	if mapping.Kind != yaml.MappingNode {
		return errors.New("expected variables with spellings")
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if err := j.addBinding(pair[0].Value, pair[1].Value); err != nil {
			return err
		}
	}
	return nil
}

// applyBindOptions adds the command line's bindings to the header's, or puts them in their place.
func (j *Job) applyBindOptions(assignments []string) error {
	for _, assignment := range assignments {
		name, written, hasSpelling := strings.Cut(assignment, "=")
		if !hasSpelling {
			return &InputError{Cause: "--bind needs a name and a spelling", Remedy: bindOptionRemedy}
		}
		if err := j.addBinding(name, written); err != nil {
			return &InputError{Cause: "--bind " + name + ": " + err.Error(), Remedy: bindOptionRemedy}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.bindings)) {
		if _, isVar := j.vars[name]; isVar {
			return &InputError{Cause: name + " is bound to the slice, and --var gives it a value too", Remedy: "Keep one of the two."}
		}
	}
	return nil
}

// bindingOfMarker gives the binding that a marker's name stands for. The slice's own markers keep their meaning.
func (j *Job) bindingOfMarker(name string) (binding, bool) {
	bound, isBound := j.bindings[name]
	return bound, isBound && !sqltext.HasName(sliceMarkers, name)
}

// airflowShift is 1 if Airflow's ds is bound to the slice's end, as for a job that writes the day before its interval.
// All of Airflow's variables then move with it, so that they still agree.
func (j *Job) airflowShift() int {
	for name, bound := range j.bindings {
		if bound.moment == atEnd && (name == "ds" || name == "ds_nodash") {
			return 1
		}
	}
	return 0
}

// describeBindings lists the bindings as --bind takes them.
func (j *Job) describeBindings() []string {
	var described []string
	for _, name := range slices.Sorted(maps.Keys(j.bindings)) {
		described = append(described, name+"="+cmp.Or(j.bindings[name].written, "its value"))
	}
	return described
}
