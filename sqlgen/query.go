package sqlgen

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen/token"
)

var (
	sliceMarkers = []string{"start", "end", "start_ts", "end_ts", "day", "d"}
	dsTemplate   = regexp.MustCompile(`\{\{-?\s*ds\s*-?\}\}`)
	// Leading zeros mark a code rather than a quantity.
	plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(\.\d{1,18})?$`)
)

// IsSliceMarker reports whether the token takes its value from the slice.
func IsSliceMarker(t token.Token) bool {
	switch t.Kind {
	case token.Marker:
		return containsName(sliceMarkers, t.Text[1:])
	case token.String:
		return strings.Contains(t.Text, "{{") && dsTemplate.MatchString(t.Text)
	case token.Template:
		return dsTemplate.FindString(t.Text) == t.Text
	}
	return false
}

// Query is a job's query, checked for one dialect and ready to bind.
type Query struct {
	job     *Job
	dialect token.Dialect
	tokens  []token.Token // without comments; offsets are into the job's source
}

// Query checks that the job holds one read-only statement whose markers all have values.
// Every error is an [*InputError].
func (j *Job) Query(dialect token.Dialect) (*Query, error) {
	tokens := token.Scan(j.source[j.bodyStart:], dialect)
	for i := range tokens {
		tokens[i].Offset += j.bodyStart
		if tokens[i].Kind == token.Unterminated {
			return nil, j.errorAt(tokens[i].Offset, "a quote or comment opens here and is never closed", "Close it.")
		}
	}
	statements := token.Statements(tokens)
	switch {
	case len(statements) == 0:
		return nil, j.errorAt(j.bodyStart, "the job has no query", "Write one SELECT after the header.")
	case !token.IsQuery(statements[0]):
		verb := statements[0][max(0, token.Verb(statements[0]))]
		return nil, j.errorAt(verb.Offset, fmt.Sprintf("a job is one SELECT, and this is %s", verb.Text), "Keep only the query that gives the slice's rows: lakefill does the write.")
	case len(statements) > 1:
		return nil, j.errorAt(statements[1][0].Offset, "a second statement starts here, and a job is one SELECT", "Remove it, or fold it into the query with WITH.")
	}
	q := &Query{job: j, dialect: dialect, tokens: statements[0]}
	if err := q.checkParentheses(); err != nil {
		return nil, err
	}
	for i := range q.tokens {
		if err := q.checkMarker(i); err != nil {
			return nil, err
		}
	}
	return q, nil
}

// checkParentheses keeps the query from closing the parenthesis that the guards wrap it in.
func (q *Query) checkParentheses() error {
	var open []token.Token
	for _, t := range q.tokens {
		switch {
		case t.Is("("):
			open = append(open, t)
		case t.Is(")") && len(open) == 0:
			return q.job.errorAt(t.Offset, "this ) closes nothing", "Remove it, or add its (.")
		case t.Is(")"):
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		return q.job.errorAt(open[len(open)-1].Offset, "this ( is never closed", "Add its ).")
	}
	return nil
}

func (q *Query) checkMarker(i int) error {
	j, t := q.job, q.tokens[i]
	switch {
	case IsSliceMarker(t):
		if j.Batch > 1 && (t.Kind != token.Marker || containsName([]string{":day", ":d"}, t.Text)) {
			return j.errorAt(t.Offset, fmt.Sprintf("%s is one day, and batch: %d runs the query over several", t.Text, j.Batch), "Filter on :start and :end, or remove batch.")
		}
	case t.Kind == token.Template:
		return j.errorAt(t.Offset, "unknown marker "+t.Text, "The only template is {{ ds }}. Write other values as :name, and pass --var name=value.")
	case t.Kind == token.Marker:
		_, known := j.vars[t.Text[1:]]
		listSlice := i > 1 && q.tokens[i-1].Is("[") && q.tokens[i-1].Offset == q.tokens[i-2].End() && !q.tokens[i-2].Is("(", ",")
		if !known && !listSlice {
			var markers []string
			for _, name := range slices.Concat(sliceMarkers, slices.Sorted(maps.Keys(j.vars))) {
				markers = append(markers, ":"+name)
			}
			return j.errorAt(t.Offset, "unknown marker "+t.Text, fmt.Sprintf("%s For a value of your own, pass --var %s=VALUE.", Suggest(t.Text, markers), t.Text[1:]))
		}
	}
	return nil
}

// Line is the line of the job file on which the query starts. Bound text keeps the file's line
// breaks, so its line n is the file's line Line()+n-1.
func (q *Query) Line() int {
	line, _ := token.Position(q.job.source, q.tokens[0].Offset)
	return line
}

// Bind gives the query for these neighbouring slices, with no semicolon or comment at its end.
func (q *Query) Bind(batch ...Slice) string {
	whole := span(batch)
	return q.join(func(i int) string { return q.literalAt(i, whole) })
}

// join gives the query with a text of the caller's in the place of each token.
func (q *Query) join(textAt func(i int) string) string {
	var out strings.Builder
	at := q.tokens[0].Offset
	for i, t := range q.tokens {
		out.WriteString(q.job.source[at:t.Offset])
		at = t.End()
		out.WriteString(textAt(i))
	}
	return out.String()
}

func (q *Query) literalAt(i int, s Slice) string {
	text := q.bindToken(q.tokens[i], s)
	if kind := q.tokens[i].Kind; kind == token.Marker || kind == token.Template {
		return q.fitLiteral(i, text)
	}
	return text
}

// fitLiteral adapts a literal to the token before it: DATE :day has its type already, and AND:end needs a space.
func (q *Query) fitLiteral(i int, literal string) string {
	before := q.tokens[i-1]
	if before.Is("DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NTZ") && IsSliceMarker(q.tokens[i]) {
		literal = literal[strings.IndexByte(literal, '\''):]
	}
	if before.Kind == token.Word && before.End() == q.tokens[i].Offset {
		literal = " " + literal
	}
	return literal + strings.Repeat("\n", strings.Count(q.tokens[i].Text, "\n"))
}

func (q *Query) bindToken(t token.Token, s Slice) string {
	switch t.Kind {
	case token.Template:
		return dateLiteral(s.wallStart)
	case token.String:
		return q.bindString(t.Text, s)
	case token.Marker:
		switch strings.ToLower(t.Text) {
		case ":start":
			return q.boundLiteral(s, s.Start, s.wallStart)
		case ":end":
			return q.boundLiteral(s, s.End, s.wallEnd)
		case ":start_ts":
			return instantLiteral(q.dialect, s.Start)
		case ":end_ts":
			return instantLiteral(q.dialect, s.End)
		case ":day", ":d":
			return dateLiteral(s.wallStart)
		}
		if value, ok := q.job.vars[t.Text[1:]]; ok {
			return q.varLiteral(value)
		}
	}
	return t.Text
}

func (q *Query) bindString(text string, s Slice) string {
	if !strings.Contains(text, "{") {
		return text
	}
	text = dsTemplate.ReplaceAllLiteralString(text, s.wallStart.Format(time.DateOnly))
	if q.dialect != token.Spark {
		return text
	}
	// Spark replaces ${x} before it parses, and joins neighbouring strings after.
	quote := text[len(text)-1:]
	opening := text[:strings.Index(text, quote)+1]
	return strings.ReplaceAll(text, "${", "$"+quote+" "+opening+"{")
}

func (q *Query) boundLiteral(s Slice, instant, wall time.Time) string {
	if s.grain != Hour {
		return dateLiteral(wall)
	}
	first, last := instantsAt(wallOf(instant), q.job.Timezone)
	if repeated := !first.Equal(last); q.dialect == token.Spark || repeated && !s.wallKeyed {
		return instantLiteral(q.dialect, instant)
	}
	return wallClockLiteral(q.dialect, wall)
}

// varLiteral binds numbers as numbers: as a string, 1.5 would be rounded to fit an integer beside it.
func (q *Query) varLiteral(value string) string {
	switch {
	case !plainNumber.MatchString(value):
		return q.dialect.QuoteText(value)
	case value[0] == '-':
		return "(" + value + ")"
	}
	return value
}

// Fingerprint identifies the code that builds a slice: the query without its comments and layout,
// the variables that it uses, and the keys that cut slices.
func (q *Query) Fingerprint() string {
	j := q.job
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q %q\n", j.Partition, j.Grain, j.Timezone, j.format)
	for _, t := range q.tokens {
		fmt.Fprintf(hash, "%q", t.Text)
		if t.Kind == token.Marker {
			fmt.Fprintf(hash, "=%q", j.vars[t.Text[1:]])
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
