package syntax

import "strings"

type tokenKind uint8

const (
	word tokenKind = iota + 1
	number
	quoted
	sign
)

type token struct {
	start, end int32
	closer     int32 // for an opening bracket that is closed, the index of its closer
	indent     int32 // if it is the first of its line, its column from 1
	kind       tokenKind
}

func isWordByte(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '_' || c >= 0x80 }

func (p *parser) lex(at, end int) {
	text := p.text[:end]
	lineStart, first := at, true
	for at < end {
		c, next, kind := text[at], at+1, sign
		switch {
		case c == '\n':
			at, lineStart, first = next, next, p.language != Jinja
			continue
		case c == ' ' || c == '\t' || c == '\f':
			at++
			continue
		case strings.HasPrefix(text[at:], "\u00A0"), strings.HasPrefix(text[at:], "\\\n"):
			at += 2
			continue
		case c == '#' && p.language == Python, c == '/' && p.language == Scala && next < end && (text[next] == '/' || text[next] == '*'):
			at = p.comment(text, at)
			continue
		case c == '`' && p.language == Scala:
			kind, next = word, next+strings.IndexByte(text[next:min(next+128, end)], '`')+1
		case c == '\'' && p.language == Scala:
			if length := strings.IndexByte(text[min(at+2, end):min(at+8, end)], '\''); length == 0 || length > 0 && text[next] == '\\' {
				kind, next = quoted, at+3+length
			}
		case c == '"' || c == '\'':
			kind, next = quoted, p.stringEnd(text, at, at)
		case isWordByte(c) || c == '$' && p.language == Scala:
			isNumber := c-'0' < 10
			for kind = word; next < end && (isWordByte(text[next]) || isNumber && text[next] == '.'); {
				next++
			}
			if isNumber {
				kind = number
			} else if next < end && p.opensString(text[at:next], text[next]) {
				kind, next = quoted, p.stringEnd(text, at, next)
			}
		default:
			next = p.signEnd(text, at)
		}
		t := token{start: int32(at), end: int32(next), kind: kind}
		if first {
			t.indent = int32(at-lineStart+3*strings.Count(text[lineStart:at], "\t")) + 1
		}
		p.tokens, at, first = append(p.tokens, t), next, false
	}
	p.pairBrackets()
}

func (p *parser) opensString(prefix string, quote byte) bool {
	if p.language == Scala {
		return quote == '"'
	}
	return (quote == '"' || quote == '\'') && len(prefix) <= 2 && strings.Trim(prefix, "rRbBfFuUtT") == ""
}

func (p *parser) comment(text string, at int) int {
	closer := "\n"
	if strings.HasPrefix(text[at:], "/*") {
		closer = "*/"
	}
	end := len(text)
	if length := strings.Index(text[at+1:], closer); length >= 0 {
		end = at + 1 + length + len(strings.TrimSpace(closer))
	} else if closer == "*/" {
		p.result.Unclosed = append(p.result.Unclosed, at)
	}
	p.result.Comments = append(p.result.Comments, &Node{Start: at, End: end, Text: text[at:end]})
	return end
}

func (p *parser) signEnd(text string, at int) int {
	if p.language == Scala {
		end := at
		for end < len(text) && strings.IndexByte("+-*/%&|^<>=!:~", text[end]) >= 0 && (end == at || text[end] != '/') {
			end++
		}
		return max(end, at+1)
	}
	if at+1 < len(text) {
		switch text[at : at+2] {
		case "==", "!=", "<=", ">=", "+=", "-=", "*=", "|=", "&=", "%=", ":=", "->", "**", "//", ">>", "<<":
			return at + 2
		}
	}
	return at + 1
}

// pairBrackets leaves a bracket that is never closed without a closer, so that the lines after it are still statements.
func (p *parser) pairBrackets() {
	var open []int
	for i, t := range p.tokens {
		if t.kind != sign {
			continue
		}
		c := p.text[t.start]
		if c == '(' || c == '[' || c == '{' {
			open = append(open, i)
		} else if kind := strings.IndexByte(")]}", c); kind >= 0 {
			for n := len(open) - 1; n >= max(len(open)-3, 0); n-- {
				if p.text[p.tokens[open[n]].start] == "([{"[kind] {
					p.tokens[open[n]].closer = int32(i)
					p.unclosed(open[n+1:])
					open = open[:n]
					break
				}
			}
		}
	}
	p.unclosed(open)
}

func (p *parser) unclosed(openers []int) {
	if len(openers) > 0 {
		p.result.Unclosed = append(p.result.Unclosed, int(p.tokens[openers[0]].start))
	}
}
