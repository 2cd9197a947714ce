package job

import (
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen/internal/shape"
	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Bind gives the query for these neighbouring slices, with no semicolon or comment at its end.
func (q *Query) Bind(batch ...Slice) string {
	if q.isVerbatim {
		return q.job.source
	}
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

// oneLine is join for a part of the query. It leaves out the comments and line breaks between tokens.
func (q *Query) oneLine(part shape.Span, textAt func(i int) string) string {
	var out strings.Builder
	for i := part.From; i < part.To; i++ {
		if i > part.From && q.tokens[i-1].End() < q.tokens[i].Offset {
			out.WriteByte(' ')
		}
		out.WriteString(textAt(i))
	}
	return out.String()
}

// written gives a part of the query as the job has it.
func (q *Query) written(part shape.Span) string {
	return q.oneLine(part, func(i int) string { return q.tokens[i].Text })
}

// withVars gives a part of the query that has no marker of the slice, with its variables as plain literals.
func (q *Query) withVars(part shape.Span) string {
	return q.oneLine(part, func(i int) string { return q.bindToken(i, Slice{}) })
}

// bound gives a part of the query for a slice.
func (q *Query) bound(part shape.Span, s Slice) string {
	return q.oneLine(part, func(i int) string { return q.literalAt(i, s) })
}

// literalAt is the text that binding puts in the place of the token at this position.
func (q *Query) literalAt(i int, s Slice) string {
	text := q.bindToken(i, s)
	if kind := q.tokens[i].Kind; kind == token.Marker || kind == token.Template {
		text = q.fitLiteral(i, text)
	}
	if around, isWrapped := q.wrappers[i]; isWrapped {
		return around.before + text + around.after
	}
	return text
}

// fitLiteral adapts a literal to the token before it: DATE :day has its type already, and AND:end needs a space.
func (q *Query) fitLiteral(i int, literal string) string {
	before, t := q.tokens[i-1], q.tokens[i]
	isTyped := IsSliceMarker(t) || strings.HasPrefix(literal, "DATE '") && t.Kind == token.Template
	if before.Is("DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NTZ") && isTyped {
		literal = literal[strings.IndexByte(literal, '\''):]
	}
	endsName := t.Kind == token.Template && !strings.Contains(literal, "'") // as in events_{{ ds_nodash }}
	if before.Kind == token.Word && before.End() == t.Offset && !endsName {
		literal = " " + literal
	}
	// A template may span lines, and what follows must stay on its own line.
	return literal + strings.Repeat("\n", strings.Count(t.Text, "\n"))
}

// bindToken gives a marker's or a template's value as a literal, and any other token as it is.
func (q *Query) bindToken(i int, s Slice) string {
	t := q.tokens[i]
	switch t.Kind {
	case token.Template, token.QuotedName:
		return q.fillFromSlice(t, s)
	case token.String:
		return q.bindString(t, s)
	case token.Marker:
		if bound, isBound := q.job.bindingOfMarker(markerName(t)); isBound {
			return q.dialect.QuoteText(bound.text(s)) // as text, it takes the type of what it is compared with
		}
		if q.isValueMarker(t) {
			return s.valueLiteral(q.dialect)
		}
		switch strings.ToLower(t.Text) {
		case ":start":
			return q.boundLiteral(i, s, s.Start, s.wallStart)
		case ":end":
			return q.boundLiteral(i, s, s.End, s.wallEnd)
		case ":start_ts":
			return q.dialect.InstantLiteral(s.Start)
		case ":end_ts":
			return q.dialect.InstantLiteral(s.End)
		case ":day", ":d":
			return dateLiteral(s.wallStart)
		}
		if value, isVar := q.valueOf(t); isVar {
			return q.varLiteral(value)
		}
	}
	return t.Text
}

// bindString fills in the slice's templates inside a string, and keeps the engine from filling in anything else.
func (q *Query) bindString(t token.Token, s Slice) string {
	if !strings.Contains(t.Text, "{") {
		return t.Text
	}
	text := q.fillFromSlice(t, s)
	text += lostLines(t.Text, text)
	if !q.dialect.Traits().ExpandsVariables {
		return text
	}
	// The string is cut in two between $ and {. Spark replaces ${x} before it parses, and joins neighbouring strings after.
	opening, closing := delimitersOf(t.Text, q.dialect)
	return strings.ReplaceAll(text, "${", "$"+closing+" "+opening+"{")
}

// boundLiteral spells :start or :end.
func (q *Query) boundLiteral(i int, s Slice, instant, wall time.Time) string {
	switch {
	case q.needsInstant(i, s, instant):
		return q.dialect.InstantLiteral(instant)
	case s.grain == Hour && q.dialect.Traits().KeepsTimesApart && q.isBareBound(i):
		return "'" + wall.Format(time.DateTime) + "'" // a string takes the type of what it is compared with
	case s.grain == Hour:
		return q.dialect.WallClockLiteral(wall)
	}
	return dateLiteral(wall)
}

// needsInstant reports whether a bound must be spelled with its offset. When clocks go back, a time on the clock comes twice,
// and DuckDB and Postgres take it for the second. A bound in that hour is therefore an instant where it bounds rows.
func (q *Query) needsInstant(i int, s Slice, instant time.Time) bool {
	traits := q.dialect.Traits()
	switch {
	case s.grain == Hour && traits.HoursAreInstants:
		return true
	case !q.isRepeated(instant):
		return false
	case s.grain == Hour:
		return !s.wallKeyed || !q.namesTheHour(i)
	}
	return !traits.TakesFirstPass && q.isBareBound(i)
}

// isRepeated reports whether the job's clocks show this instant's time twice.
func (q *Query) isRepeated(instant time.Time) bool {
	first, last := instantsAt(wallOf(instant), q.job.Timezone)
	return !first.Equal(last)
}

// isBareBound reports whether the marker is all of one side of a comparison such as ts >= :start.
func (q *Query) isBareBound(i int) bool {
	c, isCompared := q.shape.ComparisonAt(i)
	if !isCompared || !c.Operator.IsRange() {
		return false
	}
	marker := shape.Span{From: i, To: i + 1}
	return c.Objects[0] == marker || c.LastObject() == marker
}

// namesTheHour reports whether the marker stands for the hour's name: it is stored, or matched by equality.
func (q *Query) namesTheHour(i int) bool {
	if c, isCompared := q.shape.ComparisonAt(i); isCompared {
		return !c.Operator.IsRange()
	}
	if q.shape.ClauseAt(i) != shape.List {
		return false
	}
	owner := q.shape.SelectAt(i)
	for _, item := range owner.Items {
		if item.Value.Holds(i) {
			return q.isStored(owner, item)
		}
	}
	return false
}

// isStored reports whether an item is sure to be a column of the query's result.
func (q *Query) isStored(owner *shape.Select, item shape.Item) bool {
	return owner.Outermost || sqltext.HasName(q.job.Partition, item.Name)
}
