package job

import (
	"maps"
	"regexp"
	"slices"

	"github.com/lakefill/lakefill/sqlgen/internal/shape"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// plainNumber matches the value of a variable that is bound as a number. Leading zeros mark a code, and not a quantity.
var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(\.\d{1,18})?$`)

// UnusedVars lists the variables that neither the query nor the job's checks take.
func (q *Query) UnusedVars() []string {
	unused := maps.Clone(q.job.vars)
	queries := []*Query{q}
	checks, _ := q.job.SQLChecks(q.dialect) // a mistake in one is reported by whatever runs them
	for _, check := range checks {
		queries = append(queries, check.Offenders)
	}
	for _, query := range queries {
		for name := range query.usedVars {
			delete(unused, name)
		}
		for _, name := range query.varsIn(shape.Span{To: len(query.tokens)}) {
			delete(unused, name)
		}
	}
	return slices.Sorted(maps.Keys(unused))
}

// varsIn names the variables that a part of the query takes.
func (q *Query) varsIn(part shape.Span) []string {
	var names []string
	for _, t := range q.tokens[part.From:part.To] {
		if _, isVar := q.valueOf(t); isVar {
			names = append(names, markerName(t))
		}
	}
	return names
}

func (q *Query) valueOf(t token.Token) (value string, isVar bool) {
	if t.Kind != token.Marker {
		return "", false
	}
	value, isVar = q.job.vars[markerName(t)]
	return value, isVar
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

// wrapper is text that goes before and after a token.
type wrapper struct{ before, after string }

// canTellText reports whether the dialect has a condition on whether an expression is text.
func (q *Query) canTellText() bool { return q.dialect.IsText("expression") != "" }

// textComparisons makes a variable that looks like a number match a string as the text that was given.
// Some engines would cast the string to a number, so that 1.10 matches '1.1'. Only they know the column's type,
// so the comparison is wrapped in a CASE on it, which their planners fold away.
func (q *Query) textComparisons() map[int]wrapper {
	wrappers := map[int]wrapper{}
	if !q.canTellText() {
		return wrappers
	}
	for _, c := range q.shape.Comparisons {
		if !q.matchesNumericVar(c) {
			continue
		}
		subject := q.withVars(c.Subject)
		asText := q.asTextComparison(c, q.dialect.CastToText(subject))

		first := wrappers[c.From]
		first.before = "(CASE WHEN " + q.dialect.IsText(subject) + " THEN " + asText + " ELSE " + first.before
		wrappers[c.From] = first

		last := wrappers[c.To-1]
		last.after += " END)"
		wrappers[c.To-1] = last
	}
	return wrappers
}

// matchesNumericVar reports whether a comparison is an equality of a column with variables, one of them a number.
func (q *Query) matchesNumericVar(c shape.Comparison) bool {
	// In FROM, name = value is a table function's option.
	if c.Operator != shape.Equal || q.shape.ClauseAt(c.From) == shape.Sources {
		return false
	}
	anyNumber := false
	for _, object := range c.Objects {
		t := q.shape.At(object.From)
		value, isVar := q.valueOf(t)
		isFixedText := t.Kind == token.String && !IsSliceMarker(t) && !q.isSliceMarker(t)
		isKnown := isVar || isFixedText || t.Kind == token.Number
		if object.Len() != 1 || !isKnown {
			return false
		}
		anyNumber = anyNumber || plainNumber.MatchString(value)
	}
	return anyNumber && !q.shape.IsConstant(c.Subject) && q.shape.IsPlain(c.Subject) && !q.shape.Any(c.Subject, q.isSliceMarker)
}

// asTextComparison writes a comparison again, with another subject and with its numbers as strings.
func (q *Query) asTextComparison(c shape.Comparison, subject string) string {
	return q.oneLine(c.Span, func(i int) string {
		t := q.tokens[i]
		value, isVar := q.valueOf(t)
		switch {
		case i == c.Subject.From:
			return subject
		case c.Subject.Holds(i):
			return ""
		case isVar:
			return q.dialect.QuoteText(value)
		case t.Kind == token.Number:
			return q.dialect.QuoteText(t.Text)
		}
		return q.bindToken(i, Slice{})
	})
}
