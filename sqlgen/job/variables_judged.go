package job

import (
	"fmt"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen/internal/constant"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// AsPlainQuery gives a job whose source is one SELECT with only the built-in markers, on the lines of the job's file.
// It is for judging a script, or a query with templates, and not for running. A job that is one already is returned as it is.
func AsPlainQuery(j *Job, dialect token.Dialect) *Job {
	if j.script == nil && !strings.Contains(j.source, "{") && len(j.bindings) == 0 {
		return j
	}
	q, err := j.Query(dialect)
	if err != nil || len(q.tokens) == 0 {
		return j // whatever runs the job reports that
	}
	if q.script != nil {
		q = q.script.plain
	}
	plain := *q.job
	first, last := q.tokens[0], q.tokens[len(q.tokens)-1]
	plain.source = plain.source[:first.Offset] + q.join(q.asBuiltInMarker) + plain.source[last.End():]
	return &plain
}

// hasOnlyBuiltInMarkers reports whether a token of the slice needs none of the job's bindings, and no template but {{ ds }}.
func (j *Job) hasOnlyBuiltInMarkers(t token.Token) bool {
	if t.Kind == token.Marker {
		return IsSliceMarker(t)
	}
	others := t
	others.Text = dsTemplate.ReplaceAllLiteralString(t.Text, "")
	return IsSliceMarker(t) && j.airflowShift() == 0 && (t.Kind == token.Template || !j.hasSliceTemplate(others))
}

// asBuiltInMarker gives the marker that comes closest to the token at this position, or else the token.
func (q *Query) asBuiltInMarker(i int) string {
	t := q.tokens[i]
	j := q.job
	switch {
	case !q.isSliceMarker(t) || q.isValueMarker(t) || j.hasOnlyBuiltInMarkers(t):
		return t.Text
	case j.Grain == Value:
		return " :value" + lostLines(t.Text, "")
	case t.Kind == token.QuotedName, t.Kind == token.Template && isPartOfWord(j.source, t):
		return "{{ ds }}" + lostLines(t.Text, "")
	}
	sample := j.sliceAt(sampleTime)
	value, _ := constant.Evaluate(q.bindToken(i, sample), q.dialect, j.Timezone)
	wall, isTime := value.Wall(j.Timezone)
	if compact, err := time.Parse("20060102", value.Text); err == nil {
		wall, isTime = compact, true
	}
	marker := "'{{ ds }}'"
	switch daysBack := int(sample.wallStart.Sub(wall).Hours()) / 24; {
	case isTime && wall.Equal(sample.wallEnd):
		marker = " :end"
	case isTime && daysBack > 0:
		marker = fmt.Sprintf(" :start - INTERVAL %d DAY", daysBack)
	case isTime && wall.Equal(sample.wallStart):
		marker = " :start"
	}
	return marker + lostLines(t.Text, "")
}
