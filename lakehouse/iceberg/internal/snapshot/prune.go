package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	ice "github.com/apache/iceberg-go"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
)

// test is false only if no row within these spans can meet a condition.
type test func(spanOf func(ice.NestedField) Span) bool

func compile(c duck.Condition, schema *ice.Schema) test {
	if c.Op == duck.All || c.Op == duck.Any {
		parts := make([]test, len(c.Parts))
		for i, part := range c.Parts {
			parts[i] = compile(part, schema)
		}
		decisive := c.Op == duck.Any
		return func(spanOf func(ice.NestedField) Span) bool {
			return slices.ContainsFunc(parts, func(part test) bool { return part(spanOf) == decisive }) == decisive
		}
	}
	all := schema.Fields()
	var fields []ice.NestedField
	for _, name := range c.Columns {
		i := slices.IndexFunc(all, func(field ice.NestedField) bool { return field.Name == name })
		if i < 0 {
			return compile(duck.Condition{}, schema)
		}
		fields = append(fields, all[i])
	}
	return func(spanOf func(ice.NestedField) Span) bool {
		span := spanOf(fields[0])
		if c.AsDate {
			span = dateSpelled(fields, spanOf)
		}
		switch {
		case span.AllNull:
			return false
		case c.Op == duck.Less:
			return span.Low == nil || order(span.Low, c.Value) < 0
		case c.Op == duck.AtMost:
			return span.Low == nil || order(span.Low, c.Value) <= 0
		case c.Op == duck.AtLeast:
			return span.High == nil || order(span.High, c.Value) >= 0
		}
		return span.High == nil || order(span.High, c.Value) > 0
	}
}

// order compares two strings or two numbers.
func order(a, b any) int {
	if text, isText := a.(string); isText {
		return cmp.Compare(text, b.(string))
	}
	return cmp.Compare(a.(int64), b.(int64))
}

// dateSpelled knows the date only if the columns have one value each.
func dateSpelled(fields []ice.NestedField, spanOf func(ice.NestedField) Span) Span {
	var values []any
	for _, field := range fields {
		span := spanOf(field)
		if span.Low == nil || span.Low != span.High {
			return Span{}
		}
		values = append(values, span.Low)
	}
	text, isText := values[0].(string)
	if !isText {
		text = fmt.Sprintf("%04d-%02d-%02d", values...)
	}
	date, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return Span{}
	}
	return Span{Low: date.UnixMicro(), High: date.UnixMicro()}
}
