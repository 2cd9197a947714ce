// Package token is the SQL lexer shared by the generator, the linter and the engines.
package token

import (
	"strings"
	"unicode/utf8"
)

// Dialect selects the quoting and comment rules, which decide where a string ends.
type Dialect int

const (
	// Spark also covers Databricks and Hive: backslashes escape, and "x" is a string.
	Spark Dialect = iota
	// DuckDB follows the SQL standard: backslashes are plain, and "x" is a name.
	DuckDB
	// Postgres reads text as DuckDB does.
	Postgres
	// Redshift is Postgres with backslash escapes.
	Redshift
	// Snowflake has backslash escapes, "x" as a name, $$ strings and // comments.
	Snowflake
	// BigQuery has backslash escapes, "x" and triple-quoted strings, and # comments.
	BigQuery
)

func (d Dialect) backslashEscapes() bool   { return d != DuckDB && d != Postgres }
func (d Dialect) doubleQuotesString() bool { return d == Spark || d == BigQuery }
func (d Dialect) nestsComments() bool      { return d != Snowflake && d != BigQuery }

// Kind classifies a token.
type Kind uint8

// The kinds of token. White space has none: it is the gap between two tokens.
const (
	Word         Kind = iota + 1 // a keyword or a bare name
	QuotedName                   // `name`, or "name" in DuckDB
	String                       // with its quotes and any prefix
	Number                       // 12, 1.5e3, 10L
	Symbol                       // an operator or punctuation
	Comment                      // -- line, /* block */ or {# Jinja #}
	Marker                       // :name
	Template                     // {{ x }}, {% x %} or ${x}
	Unterminated                 // a quote or comment that the text never closes
)

// Token is a piece of the source text.
type Token struct {
	Kind   Kind
	Text   string
	Offset int // in bytes
}

// End is the offset just past the token.
func (t Token) End() int { return t.Offset + len(t.Text) }

// Is reports whether the token is one of these keywords or symbols, in any letter case.
func (t Token) Is(texts ...string) bool {
	if t.Kind != Word && t.Kind != Symbol {
		return false
	}
	for _, text := range texts {
		if len(text) == len(t.Text) && strings.EqualFold(text, t.Text) {
			return true
		}
	}
	return false
}

// IsName reports whether the token can name a table or a column.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == QuotedName }

// Value is the text without its quotes. Backslash escapes stay as written.
func (t Token) Value() string {
	if t.Kind != String && t.Kind != QuotedName {
		return t.Text
	}
	if t.Text[0] == '$' {
		tag := strings.IndexByte(t.Text[1:], '$') + 2
		return t.Text[tag : len(t.Text)-tag]
	}
	quote := t.Text[len(t.Text)-1:]
	body := t.Text[strings.Index(t.Text, quote)+1 : len(t.Text)-1]
	return strings.ReplaceAll(body, quote+quote, quote)
}

// Position turns a byte offset into a line and a column in characters, both counted from 1.
func Position(src string, offset int) (line, column int) {
	before := src[:offset]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[lineStart:]) + 1
}

// Statements drops the comments and splits the rest at semicolons. Empty statements are left out.
func Statements(tokens []Token) [][]Token {
	var statements [][]Token
	code := make([]Token, 0, len(tokens))
	start := 0
	flush := func() {
		if len(code) > start {
			statements = append(statements, code[start:len(code):len(code)])
		}
		start = len(code)
	}
	for _, t := range tokens {
		switch {
		case t.Is(";"):
			flush()
		case t.Kind != Comment:
			code = append(code, t)
		}
	}
	flush()
	return statements
}

// Verb finds the keyword that says what a statement does, looking past opening parentheses, a WITH
// clause and the leading FROM of a Hive insert. It returns -1 if there is none.
func Verb(statement []Token) int {
	first := 0
	for first < len(statement) && statement[first].Is("(") {
		first++
	}
	if first == len(statement) {
		return -1
	}
	if !statement[first].Is("WITH", "FROM") {
		return first
	}
	depth := 0
	for i := first + 1; i+1 < len(statement) && depth >= 0; i++ {
		t, next := statement[i], statement[i+1]
		switch {
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		case depth > 0:
		case t.Is("SELECT"),
			t.Is("INSERT") && next.Is("INTO", "OVERWRITE", "OR"),
			t.Is("MERGE") && next.Is("INTO", "WITH"),
			t.Is("DELETE") && next.Is("FROM"),
			t.Is("UPDATE") && statement[i-1].Is(")"):
			return i
		}
	}
	return first
}

// IsQuery reports whether the statement only reads rows.
func IsQuery(statement []Token) bool {
	verb := Verb(statement)
	return verb >= 0 && statement[verb].Is("SELECT", "WITH", "FROM", "VALUES", "TABLE", "PIVOT", "UNPIVOT")
}
