package syntax

import "slices"

type parser struct {
	text      string
	language  Language
	result    *Result
	tokens    []token
	at, limit int // the next token, and the end of the statement or brackets that hold it
	room      int // how much deeper the code may nest
}

func newParser(text string, start, end int, language Language, result *Result, room int) *parser {
	p := &parser{text: text, language: language, result: result, room: room}
	p.lex(start, end)
	p.limit = len(p.tokens)
	return p
}

func (p *parser) done() bool { return p.at >= p.limit }

func (p *parser) kind() tokenKind {
	if p.done() {
		return 0
	}
	return p.tokens[p.at].kind
}

// peek is the text of the token this far ahead, or "" past the limit.
func (p *parser) peek(ahead int) string {
	if p.at+ahead >= p.limit {
		return ""
	}
	t := p.tokens[p.at+ahead]
	return p.text[t.start:t.end]
}

func (p *parser) is(texts ...string) bool { return slices.Contains(texts, p.peek(0)) }

func (p *parser) accept(texts ...string) bool {
	found := p.is(texts...)
	if found {
		p.at++
	}
	return found
}

func (p *parser) startsLine() bool { return !p.done() && p.tokens[p.at].indent > 0 }

// after is the index past a token, or past the brackets that it opens.
func (p *parser) after(i int) int { return max(int(p.tokens[i].closer), i) + 1 }

// find gives the index of the first of these outside brackets, or the limit.
func (p *parser) find(texts ...string) int {
	for i := p.at; i < p.limit; i = p.after(i) {
		if slices.Contains(texts, p.peek(i-p.at)) {
			return i
		}
	}
	return p.limit
}

func (p *parser) offset() int {
	if len(p.tokens) == 0 {
		return 0
	}
	return int(p.tokens[min(p.at, len(p.tokens)-1)].start)
}

// open starts a node at the cursor.
func (p *parser) open(kind Kind) *Node {
	return &Node{Kind: kind, Start: p.offset(), End: p.offset(), At: p.offset()}
}

// close ends a node before the cursor.
func (p *parser) close(node *Node, kids ...*Node) *Node {
	if node.Kids = append(node.Kids, kids...); p.at > 0 && len(p.tokens) > 0 {
		node.End = max(int(p.tokens[min(p.at, len(p.tokens))-1].end), node.Start)
	}
	return node
}

// around starts a node whose first part has been read.
func (p *parser) around(kind Kind, first *Node) *Node {
	return &Node{Kind: kind, Start: first.Start, At: p.offset(), Text: p.peek(0), Kids: []*Node{first}}
}

// until reads the tokens before an index, and goes on from there whatever was understood.
func (p *parser) until(limit int, read func() *Node) *Node {
	outer := p.limit
	p.limit = min(limit, outer)
	node := p.nested(read)
	p.at, p.limit = max(p.limit, p.at), outer
	return node
}

// bracketed reads what the brackets at the cursor hold.
func (p *parser) bracketed(read func() *Node) *Node {
	start, closer := p.offset(), int(p.tokens[p.at].closer)
	if p.at++; closer == 0 {
		return p.until(p.at, read)
	}
	node := p.until(closer, read)
	p.at++
	if node.Kind == List || node.Kind == Dict || node.Kind == Block {
		node.Start = start
		p.close(node)
	}
	return node
}

// nested gives up on the rest of the statement or brackets past the limit on nesting.
func (p *parser) nested(read func() *Node) *Node {
	if p.room <= 0 {
		node := p.open(Unknown)
		if !p.done() && len(p.result.TooDeep) == 0 {
			p.result.TooDeep = append(p.result.TooDeep, p.offset())
		}
		p.at = max(p.limit, p.at)
		return node
	}
	p.room--
	defer func() { p.room++ }()
	return read()
}
