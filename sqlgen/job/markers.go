package job

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/shape"
	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/token"
)

var (
	// sliceMarkers are the names of the markers that take their value from the slice.
	sliceMarkers = []string{"start", "end", "start_ts", "end_ts", "day", "d"}
	dsTemplate   = regexp.MustCompile(`\{\{-?\s*ds\s*-?\}\}`)
)

// IsSliceMarker reports whether the token takes its value from the slice.
func IsSliceMarker(t token.Token) bool {
	switch t.Kind {
	case token.Marker:
		return sqltext.HasName(sliceMarkers, markerName(t))
	case token.String:
		return strings.Contains(t.Text, "{{") && dsTemplate.MatchString(t.Text)
	case token.Template:
		return dsTemplate.FindString(t.Text) == t.Text
	}
	return false
}

// markerName gives a marker without its colon.
func markerName(marker token.Token) string { return marker.Text[1:] }

// isMarker reports whether the token is a marker with one of these names.
func isMarker(t token.Token, names ...string) bool {
	return t.Kind == token.Marker && sqltext.HasName(names, markerName(t))
}

// isOneDay reports whether a marker of the slice stands for a whole day, as :day and {{ ds }} do, and not for a bound.
func isOneDay(sliceMarker token.Token) bool {
	return !isMarker(sliceMarker, "start", "end", "start_ts", "end_ts", "value")
}

// isSliceMarker is [IsSliceMarker] for the query's own job, with its bindings and all of its templates.
func (q *Query) isSliceMarker(t token.Token) bool { return q.job.takesFromSlice(t) }

func (j *Job) takesFromSlice(t token.Token) bool {
	if t.Kind != token.Marker {
		return j.hasSliceTemplate(t)
	}
	_, isBound := j.bindingOfMarker(markerName(t))
	return isBound || IsSliceMarker(t) || j.Grain == Value && isMarker(t, "value")
}

// takesDate reports whether a token of the slice asks for a date, and not for the slice's value.
func (q *Query) takesDate(t token.Token) bool {
	j := q.job
	if t.Kind == token.Marker {
		return IsSliceMarker(t) || j.bindings[markerName(t)].pieces != nil
	}
	return slices.ContainsFunc(j.templatesIn(t), func(template string) bool {
		result, _ := j.inspect(template)
		return j.lacksDates(result)
	})
}

// isValueMarker reports whether the token is the :value of grain: value. In any other job that is a variable's marker.
func (q *Query) isValueMarker(t token.Token) bool {
	return q.job.Grain == Value && isMarker(t, "value")
}

// firstMarker gives the position of the first marker of the slice in a part of the query, or -1.
func (q *Query) firstMarker(part shape.Span) int {
	for i := part.From; i < part.To; i++ {
		if q.isSliceMarker(q.tokens[i]) {
			return i
		}
	}
	return -1
}

func (q *Query) hasMarker(part shape.Span) bool { return q.firstMarker(part) >= 0 }

// checkMarker refuses the token at this position if it is a marker or a template that can have no value.
func (q *Query) checkMarker(i int) error {
	j := q.job
	t := q.tokens[i]
	if q.isSliceMarker(t) {
		if j.Grain == Value && q.takesDate(t) {
			return j.errorAt(t.Offset, t.Text+" is a date, and grain: value has none", "Filter on :value, or pass a date with --var.")
		}
		if j.Batch > 1 && isOneDay(t) {
			cause := fmt.Sprintf("%s is one day, and batch: %d runs the query over several", t.Text, j.Batch)
			return j.errorAt(t.Offset, cause, "Filter on :start and :end, or remove batch.")
		}
		return nil
	}
	if t.Kind == token.Template {
		if strings.HasPrefix(t.Text, "{%") {
			return j.errorAt(t.Offset, "unknown marker "+t.Text, "lakefill runs no statement of Jinja's. Write the SQL that it would give.")
		}
		_, err := j.inspect(t.Text)
		return j.errorAt(t.Offset, "unknown marker "+asWritten(t.Text), unfilledRemedy(err))
	}
	_, isVar := q.valueOf(t)
	if t.Kind != token.Marker || isVar || q.isInSubscript(i) {
		return nil
	}
	remedy := fmt.Sprintf("%s For a value of your own, pass --var %s=VALUE.", Suggest(t.Text, j.knownMarkers()), markerName(t))
	return j.errorAt(t.Offset, "unknown marker "+t.Text, remedy)
}

// isInSubscript reports whether the token at this position opens a subscript, as the :n of items[:n] does.
func (q *Query) isInSubscript(i int) bool {
	if i < 2 {
		return false
	}
	list := q.tokens[i-2]
	bracket := q.tokens[i-1]
	return bracket.Is("[") && bracket.Offset == list.End() && !list.Is("(", ",")
}

func (j *Job) knownMarkers() []string {
	ofSlice := sliceMarkers
	if j.Grain == Value {
		ofSlice = []string{"value"}
	}
	var markers []string
	for _, name := range slices.Concat(ofSlice, slices.Sorted(maps.Keys(j.vars)), slices.Sorted(maps.Keys(j.bindings))) {
		markers = append(markers, ":"+name)
	}
	return markers
}
