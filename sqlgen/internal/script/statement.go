package script

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Error is a mistake on one line of a script.
type Error struct {
	Line          int
	Cause, Remedy string
	// Near is the text around a name that cannot be read. A template in it is the likely cause.
	Near string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Fragment is a piece of a script's text, and the line on which it starts.
type Fragment struct {
	Text string
	Line int
}

// statement is read from left to right.
type statement struct {
	Fragment
	tokens []token.Token // without comments; offsets are into its text
	at     int
}

// split cuts a text at its semicolons. Each statement runs from its first token to its last.
func split(text Fragment, dialect token.Dialect) ([]Fragment, error) {
	tokens := token.Scan(text.Text, dialect)
	if last := len(tokens) - 1; last >= 0 && tokens[last].Kind == token.Unterminated {
		line := text.Line + strings.Count(text.Text[:tokens[last].Offset], "\n")
		return nil, &Error{Line: line, Cause: "a quote or comment opens here and is never closed", Remedy: "Close it."}
	}
	var statements []Fragment
	line, countedTo := text.Line, 0
	for _, own := range token.Statements(tokens) {
		start := own[0].Offset
		line += strings.Count(text.Text[countedTo:start], "\n")
		countedTo = start
		statements = append(statements, Fragment{Text: text.Text[start:own[len(own)-1].End()], Line: line})
	}
	return statements, nil
}

func newStatement(text Fragment, dialect token.Dialect) *statement {
	tokens := slices.DeleteFunc(token.Scan(text.Text, dialect), func(t token.Token) bool { return t.Kind == token.Comment })
	return &statement{Fragment: text, tokens: tokens}
}

// token gives the one at a position, or the zero token outside the statement.
func (s *statement) token(i int) token.Token {
	if i < 0 || i >= len(s.tokens) {
		return token.Token{}
	}
	return s.tokens[i]
}

func (s *statement) peek() token.Token { return s.token(s.at) }

func (s *statement) isAtEnd() bool { return s.at >= len(s.tokens) }

// accept passes over these words, if they all come next.
func (s *statement) accept(words ...string) bool {
	for i, word := range words {
		if !s.token(s.at + i).Is(word) {
			return false
		}
	}
	s.at += len(words)
	return true
}

// acceptAny passes over one of these words, if it comes next.
func (s *statement) acceptAny(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return s.accept(word) })
}

// isName also takes "name", which is a string to Spark: a script is first read before its dialect is known.
func isName(t token.Token) bool {
	return t.IsName() || t.Kind == token.String && t.Text[0] == '"'
}

// name reads a qualified name. It gives nil if none comes next.
func (s *statement) name() []string {
	var parts []string
	for isName(s.peek()) {
		part := s.peek()
		// BigQuery puts all of a name inside one pair of backticks. A path in them holds a slash.
		if part.Kind == token.QuotedName && len(parts) == 0 && part.Text[0] == '`' && !strings.Contains(part.Text, "/") {
			parts = strings.Split(part.Value(), ".")
		} else {
			parts = append(parts, part.Value())
		}
		s.at++
		if !s.accept(".") {
			break
		}
	}
	return parts
}

// span is a run of a statement's tokens, by position. To is excluded.
type span struct{ from, to int }

// past gives the position after a token, or after all of the parenthesis that it opens.
func (s *statement) past(i int) int {
	depth := 0
	for ; i < len(s.tokens); i++ {
		switch {
		case s.tokens[i].Is("("):
			depth++
		case s.tokens[i].Is(")"):
			depth--
		}
		if depth <= 0 {
			return i + 1
		}
	}
	return len(s.tokens)
}

// find gives the position of the first of these words outside the parentheses of a span, or the span's end.
func (s *statement) find(within span, words ...string) int {
	for i := within.from; i < within.to; i = s.past(i) {
		if s.tokens[i].Is(words...) && !s.token(i-1).Is(".") {
			return i
		}
	}
	return within.to
}

func (s *statement) rest() span { return span{s.at, len(s.tokens)} }

// items cuts a span at the commas outside its parentheses.
func (s *statement) items(list span) []span {
	var items []span
	for from := list.from; from < list.to; {
		comma := s.find(span{from, list.to}, ",")
		items = append(items, span{from, comma})
		from = comma + 1
	}
	return items
}

// list reads the items of the parenthesis that comes next.
func (s *statement) list() []span {
	if !s.peek().Is("(") {
		return nil
	}
	inside := span{s.at + 1, s.past(s.at) - 1}
	s.at = inside.to + 1
	return s.items(inside)
}

// columnList reads a list of columns, if one comes next and not a query. It gives the first word of each item.
func (s *statement) columnList() []string {
	if s.startsQuery(s.at) {
		return nil
	}
	var names []string
	for _, item := range s.list() {
		if first := s.token(item.from); !first.Is("CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "CHECK") {
			names = append(names, first.Value())
		}
	}
	return names
}

var queryWords = []string{"SELECT", "WITH", "FROM", "VALUES", "TABLE"}

func (s *statement) startsQuery(i int) bool {
	for s.token(i).Is("(") {
		i++
	}
	return s.token(i).Is(queryWords...)
}

func (s *statement) lineOf(i int) int {
	if len(s.tokens) == 0 {
		return s.Line
	}
	return s.Line + strings.Count(s.Text[:s.tokens[min(i, len(s.tokens)-1)].Offset], "\n")
}

// fragment gives a span as it is written, with its comments.
func (s *statement) fragment(part span) Fragment {
	return Fragment{Text: s.Text[s.tokens[part.from].Offset:s.tokens[part.to-1].End()], Line: s.lineOf(part.from)}
}

// oneLine gives a span without the comments and line breaks between its tokens.
func (s *statement) oneLine(part span) string {
	var out strings.Builder
	for i := part.from; i < part.to; i++ {
		if i > part.from && s.tokens[i-1].End() < s.tokens[i].Offset {
			out.WriteByte(' ')
		}
		out.WriteString(s.tokens[i].Text)
	}
	return out.String()
}

func (s *statement) errorAt(i int, cause, remedy string) error {
	return &Error{Line: s.lineOf(i), Cause: cause, Remedy: remedy}
}

// checkParentheses keeps a statement from closing the parenthesis that its query is put in.
func (s *statement) checkParentheses() error {
	var open []int
	for i, t := range s.tokens {
		switch {
		case t.Is("("):
			open = append(open, i)
		case t.Is(")") && len(open) == 0:
			return s.errorAt(i, "this ) closes nothing", "Remove it, or add its (.")
		case t.Is(")"):
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		return s.errorAt(open[len(open)-1], "this ( is never closed", "Add its ).")
	}
	return nil
}

// writesAt reports whether a write starts at this position.
func (s *statement) writesAt(i int) bool {
	t, next := s.token(i), s.token(i+1)
	switch {
	case s.token(i - 1).Is("."):
		return false
	case t.Is("UPDATE"):
		return s.token(i-1).Is("(", ")") && s.find(span{i, min(i+8, len(s.tokens))}, "SET") < min(i+8, len(s.tokens))
	case t.Is("INSERT"):
		return next.Is("INTO", "OVERWRITE", "OR")
	}
	return t.Is("DELETE") && next.Is("FROM") || t.Is("MERGE") && next.Is("INTO")
}

// findWrite gives the position of the first write outside the statement's parentheses, or -1.
func (s *statement) findWrite() int {
	for i := 0; i < len(s.tokens); i = s.past(i) {
		if s.writesAt(i) {
			return i
		}
	}
	return -1
}
