package syntax

import (
	"strconv"
	"strings"
)

// style is how a string literal is read.
type style struct {
	quote            string
	raw, interpolate bool
}

func (p *parser) styleOf(text string, start, quote int) style {
	prefix := strings.ToLower(text[start:quote])
	s := style{quote: text[quote : quote+1]}
	if triple := strings.Repeat(s.quote, 3); p.language != Jinja && strings.HasPrefix(text[quote:], triple) {
		s.quote = triple
	}
	if p.language == Scala {
		s.raw, s.interpolate = len(s.quote) == 3 || prefix == "raw", prefix != "" && prefix != "$"
	} else {
		s.raw, s.interpolate = strings.Contains(prefix, "r"), strings.Contains(prefix, "f")
	}
	return s
}

// stringEnd finds the end of a literal. One that is never closed ends with its line.
func (p *parser) stringEnd(text string, start, quote int) int {
	s := p.styleOf(text, start, quote)
	for at := quote + len(s.quote); at < len(text); at++ {
		switch c := text[at]; {
		case c == '\\' && (p.language != Scala || !s.raw):
			at++
		case c == '\n' && len(s.quote) == 1 && p.language != Jinja:
			return at
		case c == s.quote[0] && strings.HasPrefix(text[at:], s.quote):
			for at += len(s.quote); p.language == Scala && len(s.quote) == 3 && at < len(text) && text[at] == '"'; {
				at++
			}
			return at
		case c == '{' && s.interpolate && (p.language != Scala || text[at-1] == '$'):
			if strings.HasPrefix(text[at:], "{{") && p.language != Scala {
				at++
			} else if _, end := fieldEnd(text, at); end > 0 {
				at = end - 1
			}
		}
	}
	p.result.Unclosed = append(p.result.Unclosed, start)
	if length := strings.IndexByte(text[quote:], '\n'); length >= 0 {
		return quote + length
	}
	return len(text)
}

// fieldEnd finds the end of the expression in the braces that open here, and the offset past them, or 0.
func fieldEnd(text string, open int) (expression, end int) {
	const longest = 400
	depth, quote := 0, byte(0)
	for at := open; at < min(open+longest, len(text)); at++ {
		switch c := text[at]; {
		case quote != 0 && c == '\n':
			return 0, 0
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case (c == '"' || c == '\'') && expression == 0:
			quote = c
		case c == '{' || c == '(' || c == '[':
			depth++
		case c == '}' || c == ')' || c == ']':
			if depth--; depth == 0 && expression == 0 {
				return at, at + 1
			} else if depth == 0 {
				return expression, at + 1
			}
		case depth == 1 && expression == 0 && (c == ':' || c == '!' && !strings.HasPrefix(text[at:], "!=")):
			expression = at
		}
	}
	return 0, 0
}

// stringParts adds the parts of the literal at the cursor to a node.
func (p *parser) stringParts(node *Node) {
	start, end := int(p.tokens[p.at].start), int(p.tokens[p.at].end)
	quote := start + strings.IndexAny(p.text[start:end], `"'`)
	s := p.styleOf(p.text[:end], start, quote)
	from := quote + len(s.quote)
	if end-len(s.quote) >= from && strings.HasSuffix(p.text[:end], s.quote) {
		end -= len(s.quote)
	}
	text := p.text[:end]
	for at := from; at < end; {
		parts, next := p.special(text, at, s)
		if parts == nil {
			at++
			continue
		}
		node.Kids = append(append(node.Kids, &Node{Kind: Chars, Start: from, End: at}), parts...)
		at, from = next, next
	}
	node.Kids = append(node.Kids, &Node{Kind: Chars, Start: min(from, end), End: end})
}

// special reads the escape or the field that starts here, if one does.
func (p *parser) special(text string, at int, s style) (parts []*Node, next int) {
	escape := func(value string, length int) ([]*Node, int) {
		return []*Node{{Kind: Escape, Start: at, End: at + length, Text: value}}, at + length
	}
	opener := byte('{')
	if p.language == Scala {
		opener = '$'
	}
	switch c := text[at]; {
	case at+1 >= len(text):
	case c == '\\' && !s.raw && text[at+1] == '\n':
		return escape("", 2)
	case c == '\\' && !s.raw:
		if text[at+1] == '"' || text[at+1] == '\'' {
			return escape(text[at+1:at+2], 2)
		} else if r, _, tail, err := strconv.UnquoteChar(text[at:], 0); err == nil {
			return escape(string(r), len(text)-len(tail)-at)
		}
	case !s.interpolate:
	case (c == opener || c == '}' && p.language != Scala) && text[at+1] == c:
		return escape(text[at:at+1], 2)
	case c == '$' && opener == '$' && isWordByte(text[at+1]):
		for next = at + 1; next < len(text) && isWordByte(text[next]); {
			next++
		}
		return []*Node{{Kind: Name, Start: at + 1, End: next, At: at + 1, Text: text[at+1 : next]}}, next
	case c == opener && (c == '{' || text[at+1] == '{'):
		open := at + strings.IndexByte(text[at:], '{')
		expression, end := fieldEnd(text, open)
		if end == 0 {
			break
		}
		field := newParser(p.text, open+1, expression, p.language, &Result{}, p.room).expression()
		if text[expression] == '!' && text[expression+1] == 'r' {
			field = &Node{Kind: Call, Start: at, End: end, At: at, Kids: []*Node{{Kind: Name, Text: "repr"}, field}}
		}
		return []*Node{field}, end
	}
	return nil, 0
}
