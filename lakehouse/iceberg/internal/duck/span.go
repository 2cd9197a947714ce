package duck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Span is what is known of a column in some rows. Its bounds are included, and are values as in a
// [Condition], or nil where they are not known.
type Span struct {
	Low, High        any
	NoNulls, AllNull bool
}

// Only gives the value that every row has, or nil.
func (s Span) Only() any {
	if s.NoNulls && s.Low == s.High {
		return s.Low
	}
	return nil
}

// Narrow takes in other bounds of the same rows. Either may be nil.
func (s *Span) Narrow(low, high any) {
	if order, _ := compare(low, s.Low); s.Low == nil || order > 0 {
		s.Low = low
	}
	if order, _ := compare(high, s.High); s.High == nil || order < 0 {
		s.High = high
	}
}

// MayHold is false only if no row within the spans of its columns meets the condition.
func (c Condition) MayHold(spanOf func(column string) Span) bool {
	switch c.Op {
	case All:
		return !slices.ContainsFunc(c.Parts, func(part Condition) bool { return !part.MayHold(spanOf) })
	case Any:
		return slices.ContainsFunc(c.Parts, func(part Condition) bool { return part.MayHold(spanOf) })
	}
	span := spanOf(c.Columns[0])
	if c.AsDate {
		span = dateSpelled(c.Columns, spanOf)
	}
	edge, past := span.High, 1
	if c.Op == Less || c.Op == AtMost {
		edge, past = span.Low, -1
	}
	order, known := compare(edge, c.Value)
	return !span.AllNull && (!known || order == past || order == 0 && (c.Op == AtMost || c.Op == AtLeast))
}

// compare knows the order of two strings, or of two numbers.
func compare(a, b any) (order int, known bool) {
	switch a := a.(type) {
	case int64:
		if b, alike := b.(int64); alike {
			return cmp.Compare(a, b), true
		}
	case string:
		if b, alike := b.(string); alike {
			return cmp.Compare(a, b), true
		}
	}
	return 0, false
}

// dateSpelled knows the date only if the columns have one value each.
func dateSpelled(columns []string, spanOf func(string) Span) Span {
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
