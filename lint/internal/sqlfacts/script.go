package sqlfacts

import (
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// definition is a variable or temporary view, which passes what it holds to the statements that name it.
type definition struct {
	clocks []facts.ClockRead
	dated  bool
}

func (r *reader) readScript(statements [][]token.Token) {
	purges := map[string][]facts.ClockRead{}
	for _, tokens := range statements {
		s := newStatement(tokens)
		verb := s.verb()
		switch t := s.at(verb); {
		case t.Is("SET", "DECLARE", "RESET"):
			r.readSet(s, verb)
		case t.Is("CREATE", "REPLACE"):
			r.readCreate(s, verb)
		case t.Is("INSERT", "MERGE", "UPDATE"):
			r.readWrite(s, verb)
		case t.Is("DELETE"):
			name, _ := s.name(verb + 2)
			name = strings.ToLower(name)
			purges[name] = append(purges[name], r.clockReads(s, looksLikeAudit)...)
		}
	}
	// Deleting by age is retention, and is meant to follow the clock, unless the rows are then reloaded.
	for name, clocks := range purges {
		if r.refilled[name] {
			r.file.Clocks = append(r.file.Clocks, clocks...)
		}
	}
}

// verb finds what the statement does, past any templates, CTEs and script keywords before it.
func (s *statement) verb() int {
	for i := 0; i < len(s.tokens); i = s.skip(i) {
		t, next := s.tokens[i], s.at(i+1)
		switch {
		case t.Is("EXPLAIN", "GRANT", "REVOKE", "ALTER"):
			return -1
		case t.Is("SET", "DECLARE", "RESET", "CREATE"), t.Is("REPLACE") && next.Is("TABLE"),
			t.Is("INSERT", "MERGE", "UPDATE") && next.Kind != token.Symbol && !s.at(i-1).Is(".", "FOR", "AS", ","),
			t.Is("DELETE") && next.Is("FROM"):
			return i
		}
	}
	return -1
}

func (r *reader) readSet(s *statement, verb int) {
	at := verb + 1
	for s.at(at).Is("OR", "REPLACE", "VAR", "VARIABLE", "SESSION", "LOCAL", "@") {
		at++
	}
	if s.at(at + 1).Is(":") {
		at += 2 // hivevar:name
	}
	key, after := s.name(at)
	if s.at(after).Is("=") || s.at(verb).Is("RESET") {
		r.file.Settings = append(r.file.Settings, facts.Setting{Offset: s.at(verb).Offset, Key: key, Value: s.at(after + 1).Value()})
	}
	var held definition
	for i := after; i < len(s.tokens); i++ {
		held.clocks = append(held.clocks, r.clocksAt(s, i)...)
	}
	r.define(key, held)
}

func (r *reader) define(name string, held definition) {
	held.clocks = distinct(held.clocks)
	r.defined[strings.ToLower(name)] = held
}

func (r *reader) readCreate(s *statement, verb int) {
	at, temporary := verb+1, false
	for ; s.at(at).Is("OR", "REPLACE", "GLOBAL", "LOCAL", "TEMP", "TEMPORARY", "EXTERNAL", "TRANSIENT", "UNLOGGED"); at++ {
		temporary = temporary || s.at(at).Is("TEMP", "TEMPORARY")
	}
	kind := s.at(at)
	if kind.Is("PROCEDURE") {
		// The first statement of the body shares its semicolon with the heading.
		if body := slices.IndexFunc(s.tokens, func(t token.Token) bool { return t.Is("BEGIN") }); body > verb {
			inner := newStatement(s.tokens[body+1:])
			if first := inner.verb(); inner.at(first).Is("INSERT", "MERGE", "UPDATE") {
				r.readWrite(inner, first)
			}
		}
	}
	if !kind.Is("TABLE") && (!temporary || !kind.Is("VIEW")) {
		return
	}
	if at++; s.at(at).Is("IF") {
		at += 3 // IF NOT EXISTS
	}
	name, at := s.name(at)
	table := facts.Table{Unpartitioned: true}
	for ; at < len(s.tokens) && !s.tokens[at].Is("AS"); at = s.skip(at) {
		switch t := s.tokens[at]; {
		case t.Is("USING"):
			table.Format = strings.ToLower(s.at(at + 1).Value())
		case t.Is("STORED") && s.at(at+1).Is("AS"):
			at++
		case t.Is("PARTITIONED") && s.at(at+2).Is("("):
			table.Unpartitioned, table.Partitions = false, len(s.list(at+2))
		case t.Is("PARTITION", "LIKE", "CLONE", "LOCATION") || t.Kind == token.Template:
			table.Unpartitioned = false // or not stated here
		case t.Is("OPTIONS") && s.at(at+1).Is("("):
			table.Mode = overwriteMode(s.list(at + 1))
		}
	}
	r.tables[strings.ToLower(name)] = table
	if at >= len(s.tokens) {
		return // no query: a clock here is a column default
	}
	clocks := r.clockReads(newStatement(s.tokens[at+1:]), looksLikeAudit)
	if !temporary {
		r.file.Clocks = append(r.file.Clocks, clocks...)
		return
	}
	clocks = slices.DeleteFunc(clocks, func(c facts.ClockRead) bool { return c.Use == facts.FillsAuditColumn })
	r.define(name, definition{clocks: clocks, dated: r.isDated(s)})
}
