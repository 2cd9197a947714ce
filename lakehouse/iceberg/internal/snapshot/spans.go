package snapshot

import (
	"math"
	"time"

	ice "github.com/apache/iceberg-go"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
)

// boundCondition is a condition with the fields that its columns name.
type boundCondition struct {
	condition prune.Condition
	fields    map[string]ice.NestedField
}

func bind(condition prune.Condition, schema *ice.Schema) boundCondition {
	fields := map[string]ice.NestedField{}
	for _, field := range schema.Fields() {
		fields[field.Name] = field
	}
	return boundCondition{condition: condition, fields: fields}
}

// mayHold is false only if no row within the spans of its fields can meet the condition.
func (b boundCondition) mayHold(spanOf func(ice.NestedField) prune.Span) bool {
	return b.condition.MayHold(func(column string) prune.Span {
		field, isKnown := b.fields[column]
		if !isKnown {
			return prune.Span{}
		}
		return spanOf(field)
	})
}

// Span tells what the file's statistics and its partition show of a field.
func (e *Entry) Span(field ice.NestedField) prune.Span {
	if known, ok := e.spans.Load(field.ID); ok {
		return known.(prune.Span)
	}
	nulls, areCounted := e.File.NullValueCounts()[field.ID]
	lower, upper := decodeBounds(field.Type, e.File.LowerBoundValues()[field.ID], e.File.UpperBoundValues()[field.ID])
	span := prune.Span{
		Low:     inConditionUnits(field.Type, lower),
		High:    inConditionUnits(field.Type, upper),
		NoNulls: field.Required || areCounted && nulls == 0,
		AllNull: areCounted && nulls == e.File.Count(),
	}
	for _, part := range e.spec.FieldsBySourceID(field.ID) {
		if partition, isListed := e.File.Partition()[part.FieldID]; isListed {
			narrowByPartition(&span, part.Transform, field.Type, widened(partition))
		}
	}
	e.spans.Store(field.ID, span)
	return span
}

// narrowByPartition adds to a file's span what one of its partition values shows.
func narrowByPartition(span *prune.Span, transform ice.Transform, source ice.Type, partition any) {
	if partition == nil {
		statisticsShowValues := span.Low != nil || span.NoNulls
		if keepsValues(transform) && !statisticsShowValues {
			span.AllNull = true
		}
		return
	}
	if low, high := sourceBounds(transform, source, partition); low != nil {
		span.Narrow(low, high)
		span.NoNulls = true
	}
	addSieve(span, transform, source, partition, partition)
}

// keepsValues reports whether a transform gives null only for null.
func keepsValues(transform ice.Transform) bool {
	switch transform.(type) {
	case ice.IdentityTransform, ice.BucketTransform, ice.TruncateTransform, ice.TimeTransform:
		return true
	}
	return false
}

// addSieve rules out the values that a bucket or a truncation takes to no partition from lowest to highest.
func addSieve(span *prune.Span, transform ice.Transform, source ice.Type, lowest, highest any) {
	switch transform.(type) {
	case ice.BucketTransform, ice.TruncateTransform:
	default:
		return
	}
	resultType := transform.ResultType(source)
	partitions := prune.Span{Low: inConditionUnits(resultType, lowest), High: inConditionUnits(resultType, highest)}
	span.Sieves = append(span.Sieves, func(value any) bool {
		partition := PartitionOf(transform, source, value)
		return partition == nil || partitions.MayHave(inConditionUnits(resultType, plainValueOf(partition)))
	})
}

// span tells what the summaries of the manifest's partitions show of a field.
func (m *manifest) span(field ice.NestedField) prune.Span {
	var span prune.Span
	for i, part := range m.partitioning.spec.Fields() {
		if part.SourceID() != field.ID || i >= len(m.summaries) {
			continue
		}
		lower, upper, hasBounds := boundsOf(m.summaries[i])
		if !hasBounds {
			continue
		}
		lowest, highest := decodeBounds(part.Transform.ResultType(field.Type), lower, upper)
		low, _ := sourceBounds(part.Transform, field.Type, lowest)
		_, high := sourceBounds(part.Transform, field.Type, highest)
		span.Narrow(low, high)
		addSieve(&span, part.Transform, field.Type, lowest, highest)
	}
	return span
}

// sourceBounds bounds the values of a source column that a transform takes to one partition's value.
// It gives nils if that is not known.
func sourceBounds(transform ice.Transform, source ice.Type, partition any) (low, high any) {
	switch transform := transform.(type) {
	case ice.IdentityTransform:
		value := inConditionUnits(source, partition)
		return value, value
	case ice.TruncateTransform:
		return truncatedBounds(int64(transform.Width), partition)
	case ice.YearTransform, ice.MonthTransform, ice.DayTransform, ice.HourTransform:
		if period, isNumber := partition.(int64); isNumber {
			return periodBounds(transform, source, int(period))
		}
	}
	return nil, nil
}

func truncatedBounds(width int64, partition any) (low, high any) {
	switch start := partition.(type) {
	case string:
		return start, start + "\xff"
	case int64:
		// At the ends of an int's range, truncating wraps around.
		if start > math.MinInt32 && start < math.MaxInt32-width {
			return start, start + width - 1
		}
	}
	return nil, nil
}

// periodBounds takes the number of a year, a month, a day or an hour, counted from 1970.
func periodBounds(transform ice.Transform, source ice.Type, period int) (low, high any) {
	start := startOfPeriod(transform, period)
	end := startOfPeriod(transform, period+1)
	if period <= 0 {
		// Old Java writers put a time before 1970 in the next partition.
		start = startOfPeriod(transform, period-1)
	}
	const farthestYear = 100_000 // well within what microseconds can count
	if start.Year() < -farthestYear || end.Year() > farthestYear {
		return nil, nil
	}
	if source.Equals(ice.PrimitiveTypes.Date) {
		return start.UnixMicro(), end.UnixMicro() - prune.MicrosPerDay
	}
	return start.UnixMicro(), end.UnixMicro() - 1
}

func startOfPeriod(transform ice.Transform, period int) time.Time {
	epoch := time.Unix(0, 0).UTC()
	switch transform.(type) {
	case ice.YearTransform:
		return epoch.AddDate(period, 0, 0)
	case ice.MonthTransform:
		return epoch.AddDate(0, period, 0)
	case ice.DayTransform:
		return epoch.AddDate(0, 0, period)
	}
	return time.Date(1970, time.January, 1, period, 0, 0, 0, time.UTC) // a Duration could overflow
}
