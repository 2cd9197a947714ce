package iceberg

import (
	"strconv"
	"time"

	ice "github.com/apache/iceberg-go"
)

const microsPerDay = 24 * 3600 * 1_000_000

// bounds gives a column's least and greatest value in a file, or nils.
func bounds(file ice.DataFile, field ice.NestedField) (low, high any, noNulls bool) {
	nulls, counted := file.NullValueCounts()[field.ID]
	noNulls = field.Required || counted && nulls == 0
	lower, hasLower := file.LowerBoundValues()[field.ID]
	upper, hasUpper := file.UpperBoundValues()[field.ID]
	if !hasLower || !hasUpper {
		return nil, nil, noNulls
	}
	least, lowErr := ice.LiteralFromBytes(field.Type, lower)
	greatest, highErr := ice.LiteralFromBytes(field.Type, upper)
	if lowErr != nil || highErr != nil {
		return nil, nil, noNulls
	}
	return least.Any(), greatest.Any(), noNulls
}

// onlyValue spells the one value that a column has in a file, if the metadata shows that.
func onlyValue(spec *ice.PartitionSpec, file ice.DataFile, field ice.NestedField) (string, bool) {
	var value any
	for _, part := range spec.FieldsBySourceID(field.ID) {
		if _, isIdentity := part.Transform.(ice.IdentityTransform); isIdentity {
			value = file.Partition()[part.FieldID]
		}
	}
	if low, high, noNulls := bounds(file, field); value == nil && noNulls && low == high {
		value = low
	}
	number, isNumber := asInteger(value)
	switch text, isText := value.(string); {
	case isText:
		return text, true
	case isNumber && field.Type.Equals(ice.PrimitiveTypes.Date):
		return time.UnixMicro(number * microsPerDay).UTC().Format(time.DateOnly), true
	}
	return strconv.FormatInt(number, 10), isNumber
}

// timeRange bounds a date or timestamp column in a file, in microseconds, both ends included.
func timeRange(spec *ice.PartitionSpec, file ice.DataFile, field ice.NestedField) (low, high int64, noNulls bool) {
	scale := int64(1)
	if field.Type.Equals(ice.PrimitiveTypes.Date) {
		scale = microsPerDay
	}
	low, high = -1<<63, 1<<63-1
	least, greatest, noNulls := bounds(file, field)
	if least, ok := asInteger(least); ok {
		greatest, _ := asInteger(greatest)
		// Dates such as DuckDB's infinity would overflow.
		low, high = max(least, low/scale)*scale, min(greatest, high/scale)*scale
	}
	for _, part := range spec.FieldsBySourceID(field.ID) {
		n, ok := asInteger(file.Partition()[part.FieldID])
		// Old Java writers put times before 1970 in the neighbouring partition.
		if !ok || n <= 0 || n > (1<<63-1)/scale {
			continue
		}
		at := func(years, months, days, hours int64) int64 {
			return time.Date(1970+int(years), time.Month(1+months), 1+int(days), int(hours), 0, 0, 0, time.UTC).UnixMicro()
		}
		var start, end int64
		switch part.Transform.(type) {
		case ice.IdentityTransform:
			start, end = n*scale, n*scale+1
		case ice.HourTransform:
			start, end = at(0, 0, 0, n), at(0, 0, 0, n+1)
		case ice.DayTransform:
			start, end = at(0, 0, n, 0), at(0, 0, n+1, 0)
		case ice.MonthTransform:
			start, end = at(0, n, 0, 0), at(0, n+1, 0, 0)
		case ice.YearTransform:
			start, end = at(n, 0, 0, 0), at(n+1, 0, 0, 0)
		default:
			continue
		}
		low, high, noNulls = max(low, start), min(high, end-1), true
	}
	return low, high, noNulls
}

func asInteger(value any) (int64, bool) {
	switch value := value.(type) {
	case int:
		return int64(value), true
	case int32:
		return int64(value), true
	case int64:
		return value, true
	case ice.Date:
		return int64(value), true
	case ice.Timestamp:
		return int64(value), true
	}
	return 0, false
}
