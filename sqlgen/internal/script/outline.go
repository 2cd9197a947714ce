package script

import (
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/shape"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Outline is what can be seen of a query's result without running it.
type Outline struct {
	// Names holds the name of each column, or "" for one that has none. It is nil if a star hides how many there are.
	Names []string
	// Known holds, for each of those, what the query itself says of its values: that they are a constant, or pass a filter.
	Known [][]Constraint

	query Fragment
	// strings holds each column that is one string and nothing else. It has the zero token for the others.
	strings []token.Token
}

// OutlineOf looks at the first outermost SELECT of a query.
func OutlineOf(query Fragment, dialect token.Dialect) Outline {
	s := newStatement(query, dialect)
	read := shape.Read(s.tokens)
	for _, selected := range read.Selects {
		if selected.Outermost {
			return outlineOfSelect(s, read, selected)
		}
	}
	return Outline{query: query}
}

var afterFilter = []string{"GROUP", "HAVING", "QUALIFY", "WINDOW", "ORDER", "LIMIT", "UNION", "EXCEPT", "INTERSECT", ")"}

func outlineOfSelect(s *statement, read *shape.Query, selected *shape.Select) Outline {
	var filters []Constraint
	if where := selected.Sources.To; selected.Sources.Len() > 0 && s.token(where).Is("WHERE") {
		end := s.find(span{where, len(s.tokens)}, afterFilter...)
		for _, part := range conjuncts(s, span{where + 1, end}) {
			filters = append(filters, constraintsOf(s, part)...)
		}
	}
	outline := Outline{query: s.Fragment}
	for _, item := range selected.Items {
		value := span{item.Value.From, item.Value.To}
		if givesSeveralColumns(s, value) {
			return Outline{query: s.Fragment}
		}
		written := s.oneLine(value)
		var known []Constraint
		if read.IsConstant(item.Value) {
			known = []Constraint{{Operator: "=", Values: []string{written}, Written: written, Line: s.lineOf(value.from)}}
		}
		for _, filter := range filters {
			if filter.Unit == "" && strings.HasPrefix(filter.Written, written+" ") || strings.HasPrefix(filter.Written, written+"=") {
				known = append(known, filter)
			}
		}
		var literal token.Token
		if item.Value.Len() == 1 && s.tokens[value.from].Kind == token.String {
			literal = s.tokens[value.from]
		}
		outline.strings = append(outline.strings, literal)
		outline.Names = append(outline.Names, item.Name)
		outline.Known = append(outline.Known, known)
	}
	return outline
}

// givesSeveralColumns holds for a star, and for a function such as inline, which may.
func givesSeveralColumns(s *statement, value span) bool {
	for i := value.from; i < value.to; i = s.past(i) {
		isStar := s.tokens[i].Is("*") && (i == value.from || s.token(i-1).Is("."))
		isGenerator := s.tokens[i].Is("EXPLODE", "EXPLODE_OUTER", "POSEXPLODE", "POSEXPLODE_OUTER", "INLINE", "INLINE_OUTER", "STACK",
			"JSON_TUPLE", "PARSE_URL_TUPLE", "TRANSFORM", "UNNEST", "COLUMNS", "AS") && s.token(i+1).Is("(")
		if isStar || isGenerator {
			return true
		}
	}
	return false
}

// WithTypedStrings gives the query with a cast around each column that is a bare string, to the type at its position, if that is not "".
// An INSERT reads such a string as a value of its column's type, and a subquery would make it text.
func (o Outline) WithTypedStrings(types []string) Fragment {
	typed := o.query
	for i, literal := range slices.Backward(o.strings[:min(len(o.strings), len(types))]) {
		if literal.Kind == token.String && types[i] != "" {
			typed.Text = typed.Text[:literal.Offset] + " CAST(" + literal.Text + " AS " + types[i] + ")" + typed.Text[literal.End():]
		}
	}
	return typed
}
