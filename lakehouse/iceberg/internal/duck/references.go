package duck

import (
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// reference is something that a query reads from: a table, a file or a table function.
type reference struct {
	tokens   []token.Token
	text     string
	line     int
	hasAlias bool
}

var (
	endsFromClause = []string{
		"WHERE", "GROUP", "HAVING", "QUALIFY", "WINDOW", "ORDER", "LIMIT", "OFFSET", "FETCH", "SELECT", "VALUES",
		"UNION", "INTERSECT", "EXCEPT", "WITH",
	}
	continuesFromClause = []string{
		"JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", "POSITIONAL", "ASOF", "SEMI", "ANTI",
		"ON", "USING", "TABLESAMPLE", "PIVOT", "UNPIVOT", "AT",
	}
)

// references finds what a query reads, in order.
func references(query string) []reference {
	statements := token.Statements(token.Scan(query, token.DuckDB))
	if len(statements) == 0 {
		return nil
	}
	tokens := statements[0]
	at := func(i int) token.Token {
		if i < 0 || i >= len(tokens) {
			return token.Token{}
		}
		return tokens[i]
	}
	// A FROM counts only in a query, not in extract(day FROM x).
	type level struct{ isQuery, inFrom bool }
	levels := []level{{isQuery: true}}
	var found []reference
	expected := false
	for i := 0; i < len(tokens); i++ {
		t, top := tokens[i], &levels[len(levels)-1]
		wasExpected := expected
		expected = false
		switch {
		case t.Is("(", "[", "{"):
			levels = append(levels, level{isQuery: wasExpected || at(i+1).Is("FROM", "WITH"), inFrom: wasExpected})
			expected = wasExpected
		case t.Is(")", "]", "}") && len(levels) > 1:
			levels = levels[:len(levels)-1]
		case at(i-1).Is(".", "AS") && !t.Is("FROM", "SELECT"):
		case t.Is(endsFromClause...) && !at(i+1).Is("ORDINALITY"):
			top.isQuery, top.inFrom = top.isQuery || t.Is("SELECT"), false
		case t.Is("FROM") && top.isQuery && (!at(i-1).Is("DISTINCT") || !at(i-2).Is("IS", "NOT")), t.Is("JOIN"):
			top.inFrom, expected = true, true
		case t.Is(",") && top.inFrom, t.Is("LATERAL"),
			t.Is("PIVOT", "UNPIVOT", "TABLE", "DESCRIBE", "DESC", "SUMMARIZE") && (i == 0 || at(i-1).Is("(")):
			expected = true
		case wasExpected && at(i+1).Is(":"):
			i, expected = i+1, true // alias: source
		case wasExpected && (t.IsName() || t.Kind == token.String):
			end := referenceEnd(tokens, i)
			next := at(end)
			line, _ := token.Position(query, t.Offset)
			found = append(found, reference{
				tokens: tokens[i:end], text: query[t.Offset:tokens[end-1].End()], line: line,
				hasAlias: at(i-1).Is(":") || next.Is("WITH") || next.IsName() && !next.Is(endsFromClause...) && !next.Is(continuesFromClause...),
			})
			i = end - 1
		}
	}
	return found
}

// referenceEnd takes in a qualified name, and the arguments of a function that reads files.
func referenceEnd(tokens []token.Token, start int) int {
	end := start + 1
	for end+1 < len(tokens) && tokens[end].Is(".") && tokens[end+1].IsName() {
		end += 2
	}
	if end == len(tokens) || !tokens[end].Is("(") || readerOf(tokens[start]) == notFile {
		return end
	}
	for depth := 0; end < len(tokens); {
		if tokens[end].Is("(") {
			depth++
		} else if tokens[end].Is(")") {
			depth--
		}
		if end++; depth == 0 {
			break
		}
	}
	return end
}

func (r reference) isCall() bool { return len(r.tokens) > 3 && r.tokens[1].Is("(") }

// name gives the parts of a qualified name.
func (r reference) name() []string {
	var parts []string
	for i := 0; i < len(r.tokens); i += 2 {
		parts = append(parts, r.tokens[i].Value())
	}
	return parts
}

// rewrite replaces references, and keeps every other token on its line.
func rewrite(query string, refs []reference, replacement func(reference) (string, error)) (string, error) {
	var out strings.Builder
	at := 0
	for _, ref := range refs {
		text, err := replacement(ref)
		if err != nil {
			return "", err
		}
		out.WriteString(query[at:ref.tokens[0].Offset])
		out.WriteString(text + strings.Repeat("\n", max(0, strings.Count(ref.text, "\n")-strings.Count(text, "\n"))))
		at = ref.tokens[0].Offset + len(ref.text)
	}
	return out.String() + query[at:], nil
}
