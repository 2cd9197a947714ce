package prune

import "slices"

// Range is the values from Low to High, both included. An end that is nil is open.
type Range struct{ Low, High any }

// IsPoint reports whether the range has just one value.
func (r Range) IsPoint() bool { return r.Low != nil && r.Low == r.High }

func (r Range) isClosed() bool { return r.Low != nil && r.High != nil }

// Within is true where a column is in one of these ranges, which are closed. With none it is true of no row.
// It halves them, so that the work for each file is logarithmic in their number.
func Within(column string, ranges []Range) Condition {
	if len(ranges) == 0 {
		return AnyOf()
	}
	return withinSorted([]string{column}, joined(ranges))
}

// OneOf is true where a column has one of these values.
func OneOf(column string, values []any) Condition {
	points := make([]Range, len(values))
	for i, value := range values {
		points[i] = Range{Low: value, High: value}
	}
	return Within(column, points)
}

func withinSorted(column []string, ranges []Range) Condition {
	first, last := ranges[0], ranges[len(ranges)-1]
	if len(ranges) == 1 && first.IsPoint() {
		return Condition{Op: Equal, Columns: column, Value: first.Low}
	}
	within := AllOf(
		Condition{Op: AtLeast, Columns: column, Value: first.Low},
		Condition{Op: AtMost, Columns: column, Value: last.High},
	)
	if half := len(ranges) / 2; half > 0 {
		inEitherHalf := AnyOf(withinSorted(column, ranges[:half]), withinSorted(column, ranges[half:]))
		within.Parts = append(within.Parts, inEitherHalf)
	}
	return within
}

// joined sorts ranges, and joins those that overlap or touch.
func joined(ranges []Range) []Range {
	var all []Range
	for _, next := range slices.SortedFunc(slices.Values(ranges), compareLows) {
		if len(all) == 0 || hasGapBetween(all[len(all)-1], next) {
			all = append(all, next)
			continue
		}
		latest := &all[len(all)-1]
		if next.High == nil || isLess(latest.High, next.High) {
			latest.High = next.High
		}
	}
	return all
}

func compareLows(a, b Range) int {
	if a.Low == nil || b.Low == nil {
		return rankOf(a.Low != nil) - rankOf(b.Low != nil)
	}
	order, _ := Compare(a.Low, b.Low)
	return order
}

// hasGapBetween keeps two single numbers apart even if they are neighbours, because only a single value can be sieved.
func hasGapBetween(earlier, later Range) bool {
	if !isLess(earlier.High, later.Low) {
		return false
	}
	end, isNumber := earlier.High.(int64)
	isTouching := isNumber && later.Low == end+1
	return !isTouching || earlier.IsPoint() || later.IsPoint()
}

// rangesOf gives sorted ranges that have the column's value in every row which meets a condition.
// If that value may be NULL, they are one range with two open ends.
func rangesOf(c Condition, column string) []Range {
	everything := []Range{{}}
	switch {
	case c.Op == All:
		common := everything
		for _, part := range c.Parts {
			common = intersection(common, rangesOf(part, column))
		}
		return common
	case c.Op == Any:
		var all []Range
		for _, part := range c.Parts {
			all = append(all, rangesOf(part, column)...)
		}
		return joined(all)
	case c.AsDate || c.Columns[0] != column:
		return everything
	}
	return []Range{rangeOfComparison(c.Op, c.Value)}
}

func rangeOfComparison(op Op, value any) Range {
	switch op {
	case Less:
		return Range{High: moved(value, -1)}
	case AtMost:
		return Range{High: value}
	case AtLeast:
		return Range{Low: value}
	case Greater:
		return Range{Low: moved(value, 1)}
	}
	return Range{Low: value, High: value}
}

// moved adds a step to a number. Any other value stays as it is, which only makes its range a little wide.
func moved(value any, step int64) any {
	number, isNumber := value.(int64)
	overflows := (number+step > number) != (step > 0)
	if !isNumber || overflows {
		return value
	}
	return number + step
}

func intersection(some, others []Range) []Range {
	var common []Range
	for _, one := range some {
		for _, other := range others {
			overlap := Span{Low: one.Low, High: one.High}
			overlap.Narrow(other.Low, other.High)
			if !isLess(overlap.High, overlap.Low) {
				common = append(common, Range{Low: overlap.Low, High: overlap.High})
			}
		}
	}
	return common
}
