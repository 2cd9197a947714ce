package job

import (
	"slices"

	"github.com/lakefill/lakefill/sqlgen/internal/shape"
	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
)

// ReadsNoEarlierSlice reports whether the query's text shows that, of its own table, it reads no slice before the one
// that it replaces. That holds for a fix in place, and not for a running total. In doubt it is false.
func ReadsNoEarlierSlice(q *Query) bool {
	readers, _ := q.readersOf(q.job.Table)
	mayReadEarlier := func(reader *shape.Select) bool { return !q.startsAtSlice(reader) }
	return len(readers) > 0 && !slices.ContainsFunc(readers, mayReadEarlier)
}

// startsAtSlice reports whether a SELECT reads one table alone, and only from the slice's start on.
func (q *Query) startsAtSlice(reader *shape.Select) bool {
	if q.shape.Has(reader.Sources, "JOIN", ",", "(") {
		return false
	}
	for i, t := range q.tokens {
		if t.Is("OR", "NOT", "CASE") && q.shape.SelectAt(i) == reader && q.shape.ClauseAt(i) == shape.Filter {
			return false
		}
	}
	return slices.ContainsFunc(q.sliceFilters(), func(c shape.Comparison) bool {
		isReadersFilter := q.shape.SelectAt(c.From) == reader && q.shape.ClauseAt(c.From) == shape.Filter
		return isReadersFilter && q.keepsFromSliceOn(c)
	})
}

// keepsFromSliceOn reports whether a comparison is like day = :day or day >= :start, on the partition column.
func (q *Query) keepsFromSliceOn(c shape.Comparison) bool {
	column, isBare := q.shape.BareColumn(c.Subject)
	if !isBare || !sqltext.HasName(q.job.Partition, column.Name) {
		return false
	}
	isOnlyValue := c.Operator == shape.Equal && len(c.Objects) == 1
	boundsBelow := isOnlyValue || c.Operator == shape.AtLeast || c.Operator == shape.Between
	return boundsBelow && c.Objects[0].Len() == 1 && q.hasMarker(c.Objects[0])
}
