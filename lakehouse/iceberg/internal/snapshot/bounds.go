package snapshot

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"
)

// boundsOf reports false if a summary lacks either bound.
func boundsOf(summary ice.FieldSummary) (lower, upper []byte, ok bool) {
	if summary.LowerBound == nil || summary.UpperBound == nil {
		return nil, nil, false
	}
	return *summary.LowerBound, *summary.UpperBound, true
}

// decodeBounds decodes a pair. Those of UUIDs count only if they are equal, because writers sort UUIDs in two ways.
func decodeBounds(t ice.Type, lower, upper []byte) (low, high any) {
	if t.Equals(ice.PrimitiveTypes.UUID) && !bytes.Equal(lower, upper) {
		return nil, nil
	}
	return decodeBound(t, lower), decodeBound(t, upper)
}

// decodeBound gives a value as a partition has it once it is widened, or nil for a type that prunes nothing.
func decodeBound(t ice.Type, bound []byte) any {
	var isWellFormed bool
	switch t := t.(type) {
	case ice.BooleanType:
		if len(bound) == 1 {
			return bound[0] != 0
		}
	case ice.UUIDType:
		if id, err := uuid.FromBytes(bound); err == nil {
			return id
		}
	case ice.DecimalType:
		const mostBits = 127
		if unscaled := decodeUnscaled(bound); len(bound) > 0 && unscaled.BitLen() <= mostBits {
			return ice.DecimalLiteral{Val: decimal128.FromBigInt(unscaled), Scale: t.Scale()}
		}
	case ice.StringType:
		if bound != nil {
			return string(bound)
		}
	case ice.Int32Type, ice.DateType:
		isWellFormed = len(bound) == 4
	case ice.TimestampType, ice.TimestampTzType:
		isWellFormed = len(bound) == 8
	case ice.Int64Type:
		isWellFormed = true // at either length
	}
	if number, ok := decodeInteger(bound); ok && isWellFormed {
		return number
	}
	return nil
}

// decodeInteger goes by the bound's length, since its column may have been widened after it was written.
func decodeInteger(bound []byte) (int64, bool) {
	switch len(bound) {
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(bound))), true
	case 8:
		return int64(binary.LittleEndian.Uint64(bound)), true
	}
	return 0, false
}

// decodeFloat also goes by the bound's length.
func decodeFloat(bound []byte) (float64, bool) {
	switch len(bound) {
	case 4:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(bound))), true
	case 8:
		return math.Float64frombits(binary.LittleEndian.Uint64(bound)), true
	}
	return 0, false
}

// decodeUnscaled reads a decimal's bound, which is in big-endian two's complement.
func decodeUnscaled(bound []byte) *big.Int {
	number := new(big.Int).SetBytes(bound)
	isNegative := len(bound) > 0 && bound[0] >= 0x80
	if isNegative {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bound))))
	}
	return number
}

// widened gives any integer, date or time as an int64, and any float as a float64. It leaves other values as they are.
func widened(value any) any {
	switch narrow := value.(type) {
	case int:
		return int64(narrow)
	case int32:
		return int64(narrow)
	case ice.Date:
		return int64(narrow)
	case ice.Time:
		return int64(narrow)
	case ice.Timestamp:
		return int64(narrow)
	case ice.TimestampNano:
		return int64(narrow)
	case float32:
		return float64(narrow)
	}
	return value
}

// compareToBound orders a partition's value and a bound of its type.
// It gives 0 where the order is not known. That includes UUIDs, which writers sort in two ways.
func compareToBound(t ice.Type, value any, bound []byte) int {
	switch value := widened(value).(type) {
	case int64:
		if limit, ok := decodeInteger(bound); ok {
			return cmp.Compare(value, limit)
		}
	case float64:
		if limit, ok := decodeFloat(bound); ok {
			return compareFloats(value, limit)
		}
	case string:
		if t.Equals(ice.PrimitiveTypes.String) {
			return cmp.Compare(value, string(bound))
		}
	case []byte:
		if _, isFixed := t.(ice.FixedType); isFixed || t.Equals(ice.PrimitiveTypes.Binary) {
			return bytes.Compare(value, bound)
		}
	case bool:
		encoded, _ := ice.BoolLiteral(value).MarshalBinary() // which cannot fail
		return bytes.Compare(encoded, bound)
	case ice.DecimalLiteral:
		return value.Val.BigInt().Cmp(decodeUnscaled(bound))
	}
	return 0
}

// compareFloats sorts -0.0 before 0.0, as Iceberg does.
func compareFloats(a, b float64) int {
	if order := cmp.Compare(a, b); order != 0 {
		return order
	}
	return cmp.Compare(math.Copysign(1, a), math.Copysign(1, b))
}

// IsFloat reports whether a type has NaN and two zeros.
func IsFloat(t ice.Type) bool {
	return t.Equals(ice.PrimitiveTypes.Float32) || t.Equals(ice.PrimitiveTypes.Float64)
}

// WithSignOfZero gives a float's bound as it is, unless that is a zero. Then it gives the zero of this sign.
func WithSignOfZero(bound []byte, negative bool) []byte {
	if number, ok := decodeFloat(bound); !ok || number != 0 {
		return bound
	}
	zero := make([]byte, len(bound))
	if negative {
		zero[len(zero)-1] = 0x80
	}
	return zero
}

// IsEmptyToJava is true of the bounds of UUIDs that differ in their first bit. Java sorts UUIDs as signed numbers, and
// the specification as unsigned ones, so to Java the lower bound is then above the upper.
func IsEmptyToJava(t ice.Type, lower, upper []byte) bool {
	if !t.Equals(ice.PrimitiveTypes.UUID) || len(lower) == 0 || len(upper) == 0 {
		return false
	}
	return lower[0] < 0x80 && upper[0] >= 0x80
}
