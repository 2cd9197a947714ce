package job

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/shape"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Query is a job's query, checked for one dialect and ready to bind.
type Query struct {
	job        *Job
	dialect    token.Dialect
	tokens     []token.Token // without comments; offsets are into the job's source
	shape      *shape.Query
	lineStarts []int // the offset of each line of the job's source
	// wrappers holds text that binding puts around some tokens, by their position.
	wrappers map[int]wrapper
	// usedVars names the variables that its templates take.
	usedVars map[string]bool
	// isVerbatim means that binding leaves its text as it is.
	isVerbatim bool

	// These are nil unless it was made of a script. Its job is then a copy, whose source is that one SELECT.
	script   *scriptQuery
	original *Job
}

// Query checks that the job holds one read-only statement whose markers all have values.
// Every error is an [*InputError].
func (j *Job) Query(dialect token.Dialect) (*Query, error) {
	if j.program != nil {
		return nil, j.errNoQuery()
	}
	if j.script != nil {
		return j.queryOfScript(dialect)
	}
	return j.filledQuery(dialect, map[string]bool{})
}

// Verbatim gives a query of lakefill's own making, which is the same for all slices. Nothing in its text is a marker or a template.
func Verbatim(text string, dialect token.Dialect) *Query {
	tokens := token.Scan(text, dialect)
	return &Query{
		job:        &Job{source: text},
		dialect:    dialect,
		tokens:     tokens,
		shape:      shape.Read(tokens),
		lineStarts: lineStartsOf(text),
		isVerbatim: true,
	}
}

// filledQuery fills the templates that are the same for all slices, and reads the query. It adds their variables to those that are used.
func (j *Job) filledQuery(dialect token.Dialect, used map[string]bool) (*Query, error) {
	firstLine, _ := token.Position(j.source, j.bodyStart)
	body, err := j.fillFixed(j.protectTemplates(j.source[j.bodyStart:]), firstLine, dialect, used)
	if err != nil {
		return nil, err
	}
	filled := *j
	filled.source = j.source[:j.bodyStart] + body
	q, err := filled.readQuery(dialect)
	if err != nil {
		return nil, err
	}
	q.usedVars = used
	return q, nil
}

func (j *Job) readQuery(dialect token.Dialect) (*Query, error) {
	tokens, err := j.onlyStatement(dialect)
	if err != nil {
		return nil, err
	}
	if err := j.checkParentheses(tokens); err != nil {
		return nil, err
	}
	q := &Query{job: j, dialect: dialect, tokens: tokens, shape: shape.Read(tokens), lineStarts: lineStartsOf(j.source)}
	for i := range tokens {
		if err := q.checkMarker(i); err != nil {
			return nil, err
		}
		if err := q.checkQuotedTemplate(i); err != nil {
			return nil, err
		}
	}
	if err := q.checkBatch(); err != nil {
		return nil, err
	}
	q.wrappers = q.textComparisons()
	return q, nil
}

// onlyStatement gives the tokens that follow the header, if they are one query.
func (j *Job) onlyStatement(dialect token.Dialect) ([]token.Token, error) {
	tokens := token.Scan(j.source[j.bodyStart:], dialect)
	for i := range tokens {
		tokens[i].Offset += j.bodyStart
		if tokens[i].Kind == token.Unterminated {
			return nil, j.errorAt(tokens[i].Offset, "a quote or comment opens here and is never closed", "Close it.")
		}
	}
	statements := token.Statements(tokens)
	if len(statements) == 0 {
		return nil, j.errorAt(j.bodyStart, "the job has no query", "Write one SELECT after the header.")
	}
	first := statements[0]
	if !token.IsQuery(first) {
		verb := first[max(0, token.Verb(first))]
		if verb.Kind != token.Word {
			return nil, j.errorAt(verb.Offset, fmt.Sprintf("SQL cannot start with %.20q", verb.Text),
				"Start the query with SELECT or WITH, and a comment with --. Put the job's keys between /* lakefill and */.")
		}
		return nil, j.errorAt(verb.Offset, "a job is one SELECT, and this is "+verb.Text,
			"Keep only the query that gives the slice's rows: lakefill does the write.")
	}
	if len(statements) > 1 {
		second := statements[1]
		return nil, j.errorAt(second[0].Offset, "a second statement starts here, and a job is one SELECT",
			"Remove it, or fold it into the query with WITH.")
	}
	return first, nil
}

// checkParentheses keeps the query from closing the parenthesis that the guards wrap it in.
func (j *Job) checkParentheses(tokens []token.Token) error {
	var open []token.Token
	for _, t := range tokens {
		switch {
		case t.Is("("):
			open = append(open, t)
		case t.Is(")") && len(open) == 0:
			return j.errorAt(t.Offset, "this ) closes nothing", "Remove it, or add its (.")
		case t.Is(")"):
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		return j.errorAt(open[len(open)-1].Offset, "this ( is never closed", "Add its ).")
	}
	return nil
}

// Line is the line of the job file on which the query starts. Bound text keeps the file's line
// breaks, so its line n is the file's line Line()+n-1.
func (q *Query) Line() int { return q.lineOf(0) }

// lineOf gives the line of the job file on which the token at this position stands.
func (q *Query) lineOf(i int) int {
	linesBegun, _ := slices.BinarySearch(q.lineStarts, q.tokens[i].Offset+1)
	return linesBegun
}

func lineStartsOf(source string) []int {
	var starts []int
	offset := 0
	for line := range strings.Lines(source) {
		starts = append(starts, offset)
		offset += len(line)
	}
	return starts
}

// Fingerprint identifies the code that builds a slice: the query without its comments and layout,
// the variables that it uses, and the keys that cut slices. Runs store it, so what it hashes must not change.
func (q *Query) Fingerprint() string {
	if q.script != nil {
		return q.script.fingerprint()
	}
	return q.ownFingerprint()
}

func (q *Query) ownFingerprint() string {
	j := q.job
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q %q\n", j.Partition, j.Grain, j.Timezone, j.format)
	if j.Grain == Week {
		fmt.Fprintln(hash, j.weekStart)
	}
	if IsFill(j) {
		fmt.Fprintf(hash, "key: %q fill: %q\n", j.fill.Key, j.fill.Columns)
	}
	if j.literalStrings {
		fmt.Fprintln(hash, "templates: off")
	}
	for i, t := range q.tokens {
		fmt.Fprintf(hash, "%q", t.Text)
		if t.Kind == token.Marker {
			fmt.Fprintf(hash, "=%q", j.vars[markerName(t)])
		}
		// The text alone does not show a binding, or a variable inside a template of the slice.
		if q.isSliceMarker(t) && !q.isValueMarker(t) && !j.hasOnlyBuiltInMarkers(t) {
			fmt.Fprintf(hash, "=%q", q.bindToken(i, j.sliceAt(sampleTime)))
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
