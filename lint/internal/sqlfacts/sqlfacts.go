// Package sqlfacts is the front end for SQL files and lakefill jobs.
package sqlfacts

import (
	"errors"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// reader carries what earlier statements defined into later ones.
type reader struct {
	file     facts.File
	tables   map[string]facts.Table
	defined  map[string]definition // variables and temporary views, by lower-case name
	refilled map[string]bool       // tables that some statement inserts into
}

// Read reduces a SQL file to facts, using the first dialect in which all its quotes close.
func Read(source string, dialects ...token.Dialect) facts.File {
	r := &reader{tables: map[string]facts.Table{}, defined: map[string]definition{}, refilled: map[string]bool{}}
	outline, err := sqlgen.ParseOutline("", source)
	if bad, ok := errors.AsType[*sqlgen.InputError](err); ok {
		r.file.Unreadable = append(r.file.Unreadable, facts.Unreadable{
			Offset: lineOffset(source, bad.Line), Message: bad.Cause + ". " + bad.Remedy, Fatal: true,
		})
	}
	statements := token.Statements(r.scan(source, outline.QueryStart, dialects))
	if len(statements) == 1 && token.IsQuery(statements[0]) &&
		(outline.HasHeader || slices.ContainsFunc(statements[0], sqlgen.IsSliceMarker)) {
		r.readJob(statements[0], outline)
		return r.file
	}
	r.readScript(statements)
	return r.file
}

// ReadJob reduces a job to facts. Unlike Read, it takes any query for a job.
func ReadJob(source string, dialect token.Dialect) facts.File {
	r := &reader{}
	outline, _ := sqlgen.ParseOutline("", source) // the job has been parsed already
	for _, statement := range token.Statements(r.scan(source, outline.QueryStart, []token.Dialect{dialect})) {
		r.readJob(statement, outline)
	}
	return r.file
}

func (r *reader) readJob(query []token.Token, outline sqlgen.Outline) {
	r.file.Job = &facts.Job{Offset: query[0].Offset, UsesSlice: slices.ContainsFunc(query, sqlgen.IsSliceMarker)}
	isAudit := looksLikeAudit // a bare SELECT has nowhere to declare its audit columns
	if outline.HasHeader {
		isAudit = func(column string) bool { return containsFold(outline.Audit, column) }
	}
	for _, clock := range r.clockReads(newStatement(query), isAudit) {
		if clock.Use == facts.FillsUnnamedColumn {
			clock.Use = facts.FillsColumn
		}
		r.file.Clocks = append(r.file.Clocks, clock)
	}
}

func (r *reader) scan(source string, start int, dialects []token.Dialect) []token.Token {
	var tokens []token.Token
	for _, dialect := range dialects {
		tokens = token.Scan(source[start:], dialect)
		if len(tokens) == 0 || tokens[len(tokens)-1].Kind != token.Unterminated {
			break
		}
	}
	for i := range tokens {
		t := &tokens[i]
		t.Offset += start
		switch {
		case t.Kind == token.Comment && strings.HasPrefix(t.Text, "-- COMMAND --"):
			// The end of a notebook cell ends its last statement.
			t.Kind, t.Text = token.Symbol, ";"
		case t.Kind == token.Unterminated:
			r.file.Unreadable = append(r.file.Unreadable, facts.Unreadable{
				Offset:  t.Offset,
				Message: "a quote or comment opens here and is never closed, so the rest of the file was not checked. Close it.",
			})
		}
	}
	return tokens
}

func lineOffset(source string, line int) int {
	offset := 0
	for range line - 1 {
		offset += strings.IndexByte(source[offset:], '\n') + 1
	}
	return offset
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(candidate string) bool { return strings.EqualFold(candidate, name) })
}
