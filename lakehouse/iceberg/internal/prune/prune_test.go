package prune

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// row has a value for each column, which is nil for NULL.
type row map[string]any

var columnNames = []string{"a", "b"}

func drawCondition(t *rapid.T, depth int) Condition {
	op := rapid.SampledFrom([]Op{All, Any, Less, AtMost, AtLeast, Greater, Equal}).Draw(t, "op")
	if op != All && op != Any {
		column := rapid.SampledFrom(columnNames).Draw(t, "column")
		return Condition{Op: op, Columns: []string{column}, Value: rapid.Int64Range(-3, 3).Draw(t, "value")}
	}
	joined := Condition{Op: op}
	for range rapid.IntRange(0, depth).Draw(t, "parts") {
		joined.Parts = append(joined.Parts, drawCondition(t, depth-1))
	}
	return joined
}

func drawRow(t *rapid.T) row {
	r := row{}
	for _, column := range columnNames {
		if rapid.IntRange(0, 4).Draw(t, "nullness") > 0 {
			r[column] = rapid.Int64Range(-4, 4).Draw(t, column)
		}
	}
	return r
}

func (r row) meets(c Condition) bool {
	switch c.Op {
	case All:
		return !slices.ContainsFunc(c.Parts, func(part Condition) bool { return !r.meets(part) })
	case Any:
		return slices.ContainsFunc(c.Parts, r.meets)
	}
	value, hasValue := r[c.Columns[0]].(int64)
	limit := c.Value.(int64)
	results := map[Op]bool{Less: value < limit, AtMost: value <= limit, AtLeast: value >= limit, Greater: value > limit, Equal: value == limit}
	return hasValue && results[c.Op]
}

func spanOfRows(rows []row, column string) Span {
	var values []int64
	for _, r := range rows {
		if value, hasValue := r[column].(int64); hasValue {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return Span{AllNull: true}
	}
	return Span{Low: slices.Min(values), High: slices.Max(values), NoNulls: len(values) == len(rows)}
}

func TestAFileIsSkippedOnlyIfNoRowIsNeeded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		condition := drawCondition(t, 3)
		rows := rapid.SliceOfN(rapid.Custom(drawRow), 1, 4).Draw(t, "rows")
		isNeeded := slices.ContainsFunc(rows, func(r row) bool { return r.meets(condition) })
		mayHold := condition.MayHold(func(column string) Span { return spanOfRows(rows, column) })
		if isNeeded || len(rows) == 1 { // the spans of one row tell all of it
			require.Equal(t, isNeeded, mayHold)
		}
	})
}

func TestAWindowHoldsEveryRowThatIsNeeded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		atLeast := Condition{Op: AtLeast, Columns: []string{"a"}, Value: int64(-2)}
		atMost := Condition{Op: AtMost, Columns: []string{"a"}, Value: int64(2)}
		condition := AnyOf(AllOf(atLeast, atMost), drawCondition(t, 2))
		window := WindowAround(condition, "a")
		r := drawRow(t)
		if window != nil && r.meets(condition) {
			require.True(t, r.meets(Within("a", window.Ranges)))
		}
		other := drawCondition(t, 2)
		if window != nil && window.Covers(other) && r.meets(other) {
			require.True(t, r.meets(Within("a", window.Ranges)))
		}
	})
}

func TestRangesHoldTheirValuesAndNoGap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var ranges []Range
		isInside := map[any]bool{}
		for range rapid.IntRange(0, 5).Draw(t, "ranges") {
			low := rapid.Int64Range(-4, 4).Draw(t, "low")
			high := low + rapid.Int64Range(0, 2).Draw(t, "width")
			ranges = append(ranges, Range{Low: low, High: high})
			for value := low; value <= high; value++ {
				isInside[value] = true
			}
		}
		r := drawRow(t)
		require.Equal(t, isInside[r["a"]], r.meets(Within("a", ranges)))
	})
}

func TestAWindowDoesNotCoverItsGaps(t *testing.T) {
	window := WindowAround(OneOf("a", []any{"US", "DE"}), "a")
	require.True(t, window.Covers(OneOf("a", []any{"US"})))
	require.False(t, window.Covers(OneOf("a", []any{"FR"})))
	require.False(t, window.Covers(OneOf("b", []any{"US"})))
}

func TestASieveRulesOutSingleValues(t *testing.T) {
	evenNumbers := func(string) Span {
		return Span{Sieves: []func(any) bool{func(value any) bool { return value.(int64)%2 == 0 }}}
	}
	require.False(t, OneOf("a", []any{int64(1), int64(3)}).MayHold(evenNumbers))
	require.True(t, OneOf("a", []any{int64(1), int64(2)}).MayHold(evenNumbers))
	require.True(t, Within("a", []Range{{Low: int64(1), High: int64(3)}}).MayHold(evenNumbers))
}

func TestAWindowNeedsBothBounds(t *testing.T) {
	from := Condition{Op: AtLeast, Columns: []string{"a"}, Value: int64(1)}
	until := Condition{Op: Less, Columns: []string{"a"}, Value: int64(5)}
	require.Nil(t, WindowAround(from, "a"))
	require.Equal(t, &Window{Column: "a", Ranges: []Range{{Low: int64(1), High: int64(4)}}}, WindowAround(AllOf(from, until), "a"))
}

func TestADateIsKnownOnlyFromColumnsWithOneValue(t *testing.T) {
	march := time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	beforeMarch := Condition{Op: Less, Columns: []string{"day"}, AsDate: true, Value: march}
	mayHold := func(low, high string) bool {
		return beforeMarch.MayHold(func(string) Span { return Span{Low: low, High: high} })
	}
	require.True(t, mayHold("2025-2-28", "2025-2-28"))
	require.False(t, mayHold("2025-3-1", "2025-3-1"))
	require.True(t, mayHold("2025-10-1", "2025-3-1"), "text between these may spell any date")
}
