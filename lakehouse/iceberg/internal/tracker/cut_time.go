package tracker

import (
	"math"
	"sort"

	ice "github.com/apache/iceberg-go"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/sqlgen"
)

// timeCut is for a key of one date or timestamp, of which each slice is a range.
type timeCut struct {
	key    *sqlgen.Key
	field  ice.NestedField
	slices []sqlgen.Slice
}

// micros gives a slice's bounds on the key's own scale: instants for a zoned timestamp, and otherwise the wall clock.
func (c timeCut) micros(index int) (start, end int64) {
	slice := c.slices[index]
	if c.field.Type.Equals(ice.PrimitiveTypes.TimestampTz) {
		return slice.Start.UnixMicro(), slice.End.UnixMicro()
	}
	from, until := slice.Wall()
	return from.UnixMicro(), until.UnixMicro()
}

func (c timeCut) filter() prune.Condition {
	ranges := make([]prune.Range, len(c.slices))
	for index := range ranges {
		start, end := c.micros(index)
		ranges[index] = prune.Range{Low: start, High: end - 1}
	}
	return prune.Within(c.field.Name, ranges)
}

func (c timeCut) reachOf(file *snapshot.Entry) reach {
	span := file.Span(c.field)
	var low, high int64 = math.MinInt64, math.MaxInt64
	if span.Low != nil {
		low = span.Low.(int64)
	}
	if span.High != nil {
		high = span.High.(int64)
	}
	first := sort.Search(len(c.slices), func(i int) bool {
		_, end := c.micros(i)
		return end > low
	})
	afterLast := sort.Search(len(c.slices), func(i int) bool {
		start, _ := c.micros(i)
		return start > high
	})
	if first >= afterLast {
		return whollyOutside
	}
	start, end := c.micros(first)
	return reach{first: first, last: afterLast - 1, isWhole: span.NoNulls && low >= start && high < end}
}

func (c timeCut) indexSQL(first, last int) string { return indexByKey(c.key, c.slices, first, last) }

func (c timeCut) partitionOf(index int, field ice.PartitionField) ice.Literal {
	if !keepsOrder(field.Transform) {
		return nil
	}
	start, end := c.micros(index)
	lastValue := end - 1
	if c.field.Type.Equals(ice.PrimitiveTypes.Date) {
		lastValue = end - prune.MicrosPerDay
	}
	// If both ends are in one partition, so is every row between them.
	low := snapshot.PartitionOf(field.Transform, c.field.Type, start)
	high := snapshot.PartitionOf(field.Transform, c.field.Type, lastValue)
	if low == nil || high == nil || !low.Equals(high) {
		return nil
	}
	return low
}

func keepsOrder(transform ice.Transform) bool {
	switch transform.(type) {
	case ice.IdentityTransform, ice.TimeTransform:
		return true
	}
	return false
}
