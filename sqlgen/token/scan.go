package token

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Scan splits src into tokens. It never fails: text that is not SQL comes back as symbols, and an
// open quote or comment as one Unterminated token.
func Scan(src string, dialect Dialect) []Token {
	return slices.AppendSeq(make([]Token, 0, len(src)/6), All(src, dialect))
}

// All yields the tokens of [Scan] one at a time.
func All(src string, dialect Dialect) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		s := scanner{src: src, dialect: dialect}
		for at := s.pastSpace(0); at < len(src); {
			kind, end := s.next(at)
			s.last = Token{Kind: kind, Text: src[at:end], Offset: at}
			if !yield(s.last) {
				return
			}
			at = s.pastSpace(end)
		}
	}
}

type scanner struct {
	src     string
	dialect Dialect
	last    Token
	absent  map[string]bool // closers known not to occur again, so that scanning stays linear
}

func (s *scanner) pastSpace(at int) int {
	for at < len(s.src) {
		switch c := s.src[at]; {
		case c == ' ' || '\t' <= c && c <= '\r':
			at++
		case c < utf8.RuneSelf:
			return at
		default:
			r, size := utf8.DecodeRuneInString(s.src[at:])
			if !isSpace(r) {
				return at
			}
			at += size
		}
	}
	return at
}

var templateForms = []struct {
	open, close string
	kind        Kind
}{{"{{", "}}", Template}, {"{%", "%}", Template}, {"{#", "#}", Comment}, {"${", "}", Template}}

func (s *scanner) next(at int) (Kind, int) {
	rest := s.src[at:]
	switch c := rest[0]; {
	case isWordStart(c):
		return s.wordOrPrefixedString(at)
	case c == ',' || c == '(' || c == ')' || c == '.':
		return Symbol, at + 1
	case isDigit(c):
		return s.number(at)
	case c == '\'' || c == '"' && s.dialect.doubleQuotesString():
		return s.quoted(at, String, s.dialect.backslashEscapes())
	case c == '"' || c == '`':
		return s.quoted(at, QuotedName, false)
	case strings.HasPrefix(rest, "--"), c == '#' && s.dialect == BigQuery, s.dialect == Snowflake && strings.HasPrefix(rest, "//"):
		return Comment, s.lineEnd(at)
	case strings.HasPrefix(rest, "/*"):
		return s.blockComment(at)
	case c == ':' && len(rest) > 1 && isWordStart(rest[1]) && !s.touchesOperand(at):
		if end := s.wordEnd(at + 1); end > at+1 {
			return Marker, end
		}
	case c == '{' || c == '$':
		if kind, end, ok := s.templateOrDollarString(at); ok {
			return kind, end
		}
	}
	if len(rest) > 1 {
		switch rest[:2] {
		case "::", "<=", ">=", "<>", "!=", "==", "||", "->", "=>", ":=":
			return Symbol, at + 2
		}
	}
	return Symbol, at + 1
}

// touchesOperand tells col:field and list[1:n] from a marker.
func (s *scanner) touchesOperand(at int) bool {
	last := s.last
	if last.Kind == 0 || last.End() != at || last.Is("AND", "OR", "BETWEEN", "SELECT", "WHERE", "WHEN", "THEN", "ELSE") {
		return false
	}
	return last.Kind != Comment && (last.Kind != Symbol || last.Is(")", "]", "}"))
}

func (s *scanner) wordOrPrefixedString(at int) (Kind, int) {
	end := s.wordEnd(at)
	if end == at+1 && end < len(s.src) {
		prefix, quote := s.src[at]|0x20, s.src[end]
		switch {
		case s.dialect.doubleQuotesString() && prefix == 'r' && (quote == '\'' || quote == '"'):
			return s.quoted(end, String, false)
		case !s.dialect.backslashEscapes() && prefix == 'e' && quote == '\'':
			return s.quoted(end, String, true)
		}
	}
	return Word, end
}

func (s *scanner) wordEnd(at int) int {
	for src := s.src; at < len(src); {
		if c := src[at]; (c|0x20)-'a' < 26 || c == '_' || isDigit(c) {
			at++
			continue
		} else if c < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(src[at:])
		if isSpace(r) {
			break
		}
		at += size
	}
	return at
}

func (s *scanner) number(at int) (Kind, int) {
	end := s.wordEnd(at)
	if end+1 < len(s.src) && s.src[end] == '.' && isDigit(s.src[end+1]) {
		end = s.wordEnd(end + 1)
	}
	return Number, end
}

func (s *scanner) quoted(at int, kind Kind, backslashEscapes bool) (Kind, int) {
	quote := s.src[at]
	if s.dialect == BigQuery && kind == String && at+2 < len(s.src) && s.src[at+1] == quote && s.src[at+2] == quote {
		if end, ok := s.after(s.src[at:at+3], at+3); ok {
			return kind, end
		}
	}
	for i := at + 1; i < len(s.src); i++ {
		switch c := s.src[i]; {
		case c == '\\' && backslashEscapes:
			i++
		case c != quote:
		case i+1 < len(s.src) && s.src[i+1] == quote:
			i++
		default:
			return kind, i + 1
		}
	}
	return Unterminated, len(s.src)
}

func (s *scanner) lineEnd(at int) int {
	for src, i := s.src, at; i < len(src); i++ {
		// In Spark a backslash carries the comment over to the next line.
		if c := src[i]; c <= '\r' && (c == '\r' || c == '\n' && (s.dialect != Spark || src[i-1] != '\\')) {
			return i
		}
	}
	return len(s.src)
}

func (s *scanner) blockComment(at int) (Kind, int) {
	depth := 0
	for i := at; i+1 < len(s.src); i++ {
		switch s.src[i : i+2] {
		case "/*":
			if depth == 0 || s.dialect.nestsComments() {
				depth++
				i++
			}
		case "*/":
			depth--
			i++
			if depth == 0 {
				return Comment, i + 1
			}
		}
	}
	return Unterminated, len(s.src)
}

func (s *scanner) templateOrDollarString(at int) (Kind, int, bool) {
	for _, form := range templateForms {
		if strings.HasPrefix(s.src[at:], form.open) {
			end, ok := s.after(form.close, at+len(form.open))
			return form.kind, end, ok
		}
	}
	tagEnd := s.wordEnd(at + 1)
	if s.dialect.doubleQuotesString() || s.src[at] != '$' || !strings.HasPrefix(s.src[tagEnd:], "$") {
		return 0, 0, false
	}
	if end, ok := s.after(s.src[at:tagEnd+1], tagEnd+1); ok {
		return String, end, true
	}
	return Unterminated, len(s.src), true
}

// after finds the offset just past the next closer.
func (s *scanner) after(closer string, from int) (int, bool) {
	if s.absent[closer] {
		return 0, false
	}
	if i := strings.Index(s.src[from:], closer); i >= 0 {
		return from + i + len(closer), true
	}
	if s.absent == nil {
		s.absent = map[string]bool{}
	}
	s.absent[closer] = true
	return 0, false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordStart(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= utf8.RuneSelf
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }
