// Package prune decides which files a query can skip.
//
// A [Condition] (condition.go) says which rows a query needs of a table, and a [Span] (span.go) says what a file's
// statistics or partition tell of one column. [Condition.MayHold] compares the two. A [Window] (window.go) is ranges
// (ranges.go) of a column that hold every row which a condition needs. value.go lists the values that can be compared.
//
// Whatever is not known counts as possible, so a file may be read in vain but is never wrongly skipped.
package prune

import (
	"fmt"
	"strings"
	"time"
)

// MicrosPerDay is the scale of dates in a condition.
const MicrosPerDay = 24 * 3600 * 1_000_000

// Condition is true of every row that a query needs of a table, and perhaps of other rows too.
// The zero value is true of all rows.
type Condition struct {
	Op Op
	// Parts are the conditions that [All] or [Any] joins.
	Parts []Condition

	// Columns names the one column that is compared. With AsDate it names the columns that spell the date that is
	// compared: either one column of text, or a year, a month and a day.
	Columns []string
	AsDate  bool
	// Value is what the column is compared with. A date or a timestamp counts microseconds.
	Value any
}

// Op is the kind of a condition.
type Op int

// All and Any join other conditions. The rest compare a column with a value, and are never true of NULL.
const (
	All Op = iota
	Any
	Less
	AtMost
	AtLeast
	Greater
	Equal
)

// AllOf is true where every part is. With no parts it is true of all rows.
func AllOf(parts ...Condition) Condition { return Condition{Op: All, Parts: parts} }

// AnyOf is true where some part is. With no parts it is true of no row.
func AnyOf(parts ...Condition) Condition { return Condition{Op: Any, Parts: parts} }

// MayHold reports whether some row within the spans of its columns may meet the condition.
func (c Condition) MayHold(spanOf func(column string) Span) bool {
	switch c.Op {
	case All:
		for _, part := range c.Parts {
			if !part.MayHold(spanOf) {
				return false
			}
		}
		return true
	case Any:
		for _, part := range c.Parts {
			if part.MayHold(spanOf) {
				return true
			}
		}
		return false
	}
	if c.AsDate {
		return c.comparisonMayHold(spanOfDate(c.Columns, spanOf))
	}
	return c.comparisonMayHold(spanOf(c.Columns[0]))
}

func (c Condition) comparisonMayHold(span Span) bool {
	if span.AllNull {
		return false
	}
	switch c.Op {
	case Equal:
		return span.MayHave(c.Value)
	case Less:
		order, known := Compare(span.Low, c.Value)
		return !known || order < 0
	case AtMost:
		order, known := Compare(span.Low, c.Value)
		return !known || order <= 0
	case AtLeast:
		order, known := Compare(span.High, c.Value)
		return !known || order >= 0
	default: // Greater
		order, known := Compare(span.High, c.Value)
		return !known || order > 0
	}
}

// spanOfDate gives the span of the date that some columns spell. It is known only if each column has a single value.
func spanOfDate(columns []string, spanOf func(column string) Span) Span {
	var parts []string
	for _, column := range columns {
		span := spanOf(column)
		if span.Low == nil || span.Low != span.High {
			return Span{}
		}
		parts = append(parts, fmt.Sprint(span.Low))
	}
	day, err := time.Parse("2006-1-2", strings.Join(parts, "-"))
	if err != nil {
		return Span{}
	}
	return Span{Low: day.UnixMicro(), High: day.UnixMicro()}
}
