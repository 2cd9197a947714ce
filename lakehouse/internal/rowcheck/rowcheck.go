// Package rowcheck is the SQL that checks and profiles rows. It is written once, for every engine.
package rowcheck

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Dialect is where engines' SQL differs.
type Dialect struct {
	token.Dialect
	Text string // the name of the string type
	// RowsAsJSON is an aggregate over a table lakefill_row: each row as JSON, joined by tabs.
	RowsAsJSON string
	// RowHash is a whole number for one row of these quoted columns. Its sums are stored, so it must not change.
	RowHash func(columns []string) string
	// QuickHash is optional: a cheaper hash, which is never stored.
	QuickHash func(columns []Column) string
	// Once is optional: it spells an entry of a WITH clause whose query runs once, however often it is named.
	// The default is AS MATERIALIZED.
	Once func(name, query string) string
	// SumsOverflow means that the sum of integers has their own range.
	SumsOverflow bool
	// Touch is optional: an aggregate that is cheaper than Checksum, and also fails if a value cannot be read.
	Touch func(columns []string) string
}

// Checksum is an aggregate of these quoted columns, a whole number that does not depend on the rows' order.
func (d Dialect) Checksum(columns []string) string { return "sum(" + d.RowHash(columns) + ")" }

func (d Dialect) once(name, query string) string {
	if d.Once != nil {
		return d.Once(name, query)
	}
	return name + " AS MATERIALIZED (" + query + ")"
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
	Dialect() Dialect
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

func (d Dialect) sum(c Column) string {
	if c.Kind == Integer && d.SumsOverflow {
		return fmt.Sprintf("sum(CAST(%s AS DECIMAL(38, 0)))", d.QuoteName(c.Name))
	}
	return "sum(" + d.QuoteName(c.Name) + ")"
}

// AsText casts an expression to the string type, in which a [Runner] gives every value.
func (d Dialect) AsText(expression string) string {
	return "CAST(" + expression + " AS " + d.Text + ")"
}

func (d Dialect) quote(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = d.QuoteName(name)
	}
	return quoted
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
