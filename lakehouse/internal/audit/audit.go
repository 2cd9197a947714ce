// Package audit is the SQL that checks and profiles rows. It is written once, for every engine.
package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Speech is where engines' SQL differs.
type Speech struct {
	Dialect token.Dialect
	Text    string // the name of the string type
	// RowsAsJSON is an aggregate over a table lakefill_row: each row as JSON, joined by tabs.
	RowsAsJSON string
	// Checksum is an aggregate of these quoted columns, a whole number that does not depend on the rows' order.
	Checksum func(columns []string) string
	// Touch is optional: an aggregate that is cheaper than Checksum, and also fails if a value cannot be read.
	Touch func(columns []string) string
}

// Row holds each value as text, or nil for NULL.
type Row []*string

// Text gives a value, or "" for NULL.
func (r Row) Text(column int) string {
	if r[column] == nil {
		return ""
	}
	return *r[column]
}

// Runner runs queries that only read. It may be called concurrently.
type Runner interface {
	Speech() Speech
	Rows(ctx context.Context, query string) ([]Row, error)
}

// Column is a column of the table.
type Column struct {
	Name string
	Type string // as the engine spells it
	Kind Kind
}

// Kind says how a column is added up.
type Kind int

// The kinds of column.
const (
	Other Kind = iota
	Integer
	Fraction // a decimal or a floating-point number
)

func (s Speech) sum(c Column) string {
	if c.Kind == Integer { // whose own sum may overflow
		return fmt.Sprintf("sum(CAST(%s AS DECIMAL(38, 0)))", s.Dialect.QuoteName(c.Name))
	}
	return "sum(" + s.Dialect.QuoteName(c.Name) + ")"
}

func (s Speech) asText(expression string) string { return "CAST(" + expression + " AS " + s.Text + ")" }

func (s Speech) quote(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = s.Dialect.QuoteName(name)
	}
	return quoted
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Neighbours cuts slices, given oldest first, into runs of at most this many with no gap.
func Neighbours(all []sqlgen.Slice, most int) [][]sqlgen.Slice {
	return (&sqlgen.Job{Batch: most}).Batches(all)
}

// Predicate holds for exactly the rows of these slices, given oldest first.
func Predicate(key *sqlgen.Key, dialect token.Dialect, some []sqlgen.Slice) string {
	var alternatives []string
	for _, run := range Neighbours(some, len(some)) {
		alternatives = append(alternatives, "("+key.Predicate(dialect, run...)+")")
	}
	return "(" + strings.Join(alternatives, " OR ") + ")"
}
