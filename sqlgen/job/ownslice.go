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

// filtersOf lists the comparisons with the slice that every row of a SELECT must meet.
// It gives none if an OR, a NOT or a CASE in its filters may let other rows through.
func (q *Query) filtersOf(reader *shape.Select) []shape.Comparison {
	for i, t := range q.tokens {
		loosens := t.Is("OR", "CASE") || t.Is("NOT") && !q.shape.At(i+1).Is("NULL")
		if loosens && q.shape.SelectAt(i) == reader && q.shape.ClauseAt(i) == shape.Filter {
			return nil
		}
	}
	return slices.DeleteFunc(q.sliceFilters(), func(c shape.Comparison) bool { return q.shape.SelectAt(c.From) != reader })
}

// startsAtSlice reports whether a SELECT reads one table alone, and only from the slice's start on.
func (q *Query) startsAtSlice(reader *shape.Select) bool {
	if q.shape.Has(reader.Sources, "JOIN", ",", "(") {
		return false
	}
	return slices.ContainsFunc(q.filtersOf(reader), func(c shape.Comparison) bool {
		return q.shape.ClauseAt(c.From) == shape.Filter && q.keepsFromSliceOn(c)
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

// staysInSlice reports whether a read's own filters hold it to the slice at both ends.
func (q *Query) staysInSlice(read ownRead) bool {
	hasStart, hasEnd := false, false
	for _, c := range q.filtersOf(read.reader) {
		if !q.filtersPartitionOf(c, read) {
			continue
		}
		if slices.ContainsFunc(c.Objects, q.movesBound) {
			return false
		}
		hasStart = hasStart || c.Operator != shape.Less && c.Operator != shape.AtMost
		hasEnd = hasEnd || !c.Operator.IsLowerBound()
	}
	return hasStart && hasEnd
}

func (q *Query) filtersPartitionOf(c shape.Comparison, read ownRead) bool {
	return slices.ContainsFunc(q.shape.Columns(c.Subject), func(column shape.Column) bool {
		return sqltext.HasName(q.job.Partition, column.Name) && q.mayBelongTo(column, read) && !q.movesBound(c.Subject)
	})
}

func (q *Query) movesBound(part shape.Span) bool {
	return q.subtracts(part) || q.shape.Has(part, adding...) || q.shape.Has(part, truncating...)
}
