package duck

import (
	"fmt"
	"slices"

	"github.com/duckdb/duckdb-go/v2"
)

// excerpt is a table of the session with those rows of a source whose date is in a window.
type excerpt struct {
	table  string
	window *window // nil for all rows
}

// serves reports whether there is an excerpt, and it has every row that may meet a condition.
func (e *excerpt) serves(needed Condition) bool {
	return e != nil && (e.window == nil || e.window.covers(needed))
}

// window is a span of a column of dates or timestamps, with both ends, in microseconds.
type window struct {
	column    Column
	low, high int64
}

// windowAround gives nil unless the condition bounds the column on both sides.
func windowAround(needed Condition, column Column) *window {
	bounds := boundsIn(needed, column.Name)
	if len(bounds) == 0 {
		return nil
	}
	if w := (&window{column, slices.Min(bounds), slices.Max(bounds)}); w.covers(needed) {
		return w
	}
	return nil
}

func boundsIn(c Condition, column string) (bounds []int64) {
	if value, isNumber := c.Value.(int64); isNumber && !c.AsDate && c.Columns[0] == column {
		return []int64{value}
	}
	for _, part := range c.Parts {
		bounds = append(bounds, boundsIn(part, column)...)
	}
	return bounds
}

func (w *window) covers(needed Condition) bool {
	return !slices.ContainsFunc([]Span{{High: w.low - 1}, {Low: w.high + 1}, {AllNull: true}}, func(outside Span) bool {
		return needed.MayHold(func(column string) Span {
			if column == w.column.Name {
				return outside
			}
			return Span{}
		})
	})
}

// where is a clause that keeps the window's rows, or "" for no window.
func (w *window) where() string {
	if w == nil {
		return ""
	}
	bound := "make_timestamp(%d)"
	switch w.column.Type.InternalType() {
	case duckdb.TYPE_DATE:
		bound = "CAST(make_timestamp(%d) AS DATE)"
	case duckdb.TYPE_TIMESTAMP_TZ:
		bound = "make_timestamptz(%d)"
	}
	return " WHERE " + Name(w.column.Name) + fmt.Sprintf(" BETWEEN "+bound+" AND "+bound, w.low, w.high)
}
