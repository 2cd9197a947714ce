package sqlfacts

import (
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// role is the part that a token plays in its statement.
type role uint8

const (
	structural role = iota // the statement's frame, and the tables that it reads
	filter                 // chooses rows: WHERE, ON, HAVING, a partition spec
	output                 // a value in a SELECT list or VALUES row
	assignment             // column = value, in an UPDATE
)

// item is one entry of a SELECT list, VALUES row or SET clause.
type item struct {
	start, end int // token indexes
	position   int // in its list
	outermost  bool
}

// place is where a token stands. A scalar subquery stands where its parentheses do.
type place struct {
	role     role
	item     *item
	inFilter bool // in a filter of its own query, however deeply nested
}

// statement is a statement's tokens, each with its place.
type statement struct {
	tokens  []token.Token
	places  []place
	closers []int // for each "(", the index of its ")"
}

// frame is the state inside one pair of parentheses.
type frame struct {
	place
	open     int
	sealed   bool // part of an outer expression, whose role it keeps
	isQuery  bool
	inValues bool
}

func newStatement(tokens []token.Token) *statement {
	s := &statement{tokens: tokens, places: make([]place, len(tokens)), closers: make([]int, len(tokens))}
	stack := []frame{{isQuery: true}}
	for i, t := range tokens {
		top := &stack[len(stack)-1]
		switch {
		case t.Is("(", "[", "{"):
			s.closers[i] = len(tokens)
			stack = append(stack, s.enter(top, i, len(stack)))
		case t.Is(")", "]", "}") && len(stack) > 1:
			s.closers[top.open] = i
			stack = stack[:len(stack)-1]
		case t.Is(",") && top.item != nil && !top.sealed:
			top.item = &item{start: i + 1, position: top.item.position + 1, outermost: top.item.outermost}
		case t.Kind == token.Word && !s.at(i-1).Is(".", "AS") || t.Is("SELECT", "FROM", "VALUES"):
			s.clause(top, i, len(stack))
		}
		s.places[i] = stack[len(stack)-1].place
		if current := s.places[i].item; current != nil {
			current.end = i + 1
		}
	}
	return s
}

func (s *statement) enter(outer *frame, i, depth int) frame {
	inner := frame{place: outer.place, open: i, sealed: outer.role != structural}
	switch {
	case inner.sealed:
	case outer.inValues:
		inner.place = place{role: output, item: &item{start: i + 1, outermost: depth == 1}}
	case s.at(i - 1).Is("PARTITION"):
		inner.place, inner.sealed = place{role: filter}, true
	default:
		inner.isQuery = true
	}
	return inner
}

// clause moves a frame on if the word at i opens a clause.
func (s *statement) clause(f *frame, i, depth int) {
	t := s.tokens[i]
	f.isQuery = f.isQuery || t.Is("SELECT")
	if !f.isQuery {
		return // extract(day FROM x), OVER (ORDER BY x)
	}
	var next place
	switch {
	case t.Is("SELECT"):
		next = place{role: output, item: &item{start: i + 1, outermost: depth == 1}}
	case t.Is("SET"):
		next = place{role: assignment, item: &item{start: i + 1}}
	case t.Is("WHERE", "HAVING", "QUALIFY", "MATCHED", "LIMIT"), t.Is("ON") && !s.at(i-1).Is("DISTINCT"):
		next = place{role: filter, inFilter: true}
	case t.Is("GROUP", "ORDER") && s.at(i+1).Is("BY"):
		next = place{role: filter}
	case t.Is("FROM") && (!s.at(i-1).Is("DISTINCT") || s.at(i-2).Is("SELECT")),
		t.Is("JOIN", "UNION", "INTERSECT", "VALUES", "INSERT"), t.Is("EXCEPT") && !s.at(i-1).Is("*"),
		t.Is("WITH") && (s.at(i+2).Is("AS", "(") || s.at(i+1).Is("RECURSIVE")):
	default:
		return
	}
	f.inFilter = next.inFilter
	if !f.sealed {
		f.place, f.inValues = next, t.Is("VALUES")
	}
}

// at is the token at i, or a zero token past either end.
func (s *statement) at(i int) token.Token {
	if i < 0 || i >= len(s.tokens) {
		return token.Token{}
	}
	return s.tokens[i]
}

// skip is the index after the token at i, or after the parentheses that open there.
func (s *statement) skip(i int) int {
	if s.at(i).Is("(", "[", "{") {
		return s.closers[i] + 1
	}
	return i + 1
}

// list splits the parentheses that open at i at their own commas.
func (s *statement) list(i int) [][]token.Token {
	var entries [][]token.Token
	start, end := i+1, s.closers[i]
	for at := start; at < end; at = s.skip(at) {
		if s.tokens[at].Is(",") {
			entries = append(entries, s.tokens[start:at])
			start = at + 1
		}
	}
	return append(entries, s.tokens[start:end])
}

// name reads a table name, which may hold templates, and returns the index after it.
func (s *statement) name(i int) (string, int) {
	if s.at(i).Is("IDENTIFIER") && s.at(i+1).Is("(") {
		return "the table", s.skip(i + 1)
	}
	var name strings.Builder
	for start := i; i < len(s.tokens); i++ {
		t := s.tokens[i]
		joined := i == start || t.Is(".") || s.tokens[i-1].Is(".") || s.tokens[i-1].End() == t.Offset
		if !joined || t.Kind == token.Symbol && !t.Is(".", "-", "$") {
			break
		}
		name.WriteString(t.Value())
	}
	return name.String(), i
}

// column is the name that an item gives its value, or "".
func (s *statement) column(p place) string {
	first, last := p.item.start, p.item.end-1
	if p.role == assignment {
		for s.at(first + 1).Is(".") {
			first += 2
		}
		return s.at(first).Value()
	}
	if s.at(first).IsName() && s.at(first+1).Is(":") && s.at(first+1).End() != s.at(first+2).Offset {
		return s.at(first).Value() // DuckDB's name: value
	}
	alias, before := s.at(last), s.at(last-1)
	endsValue := before.Is(")") || before.Kind != token.Symbol && !before.Is("ZONE", "DATE", "TIMESTAMP", "DISTINCT")
	if last > first && endsValue && !alias.Is("END") && (alias.IsName() || strings.HasPrefix(alias.Text, `"`)) {
		return alias.Value()
	}
	return ""
}
