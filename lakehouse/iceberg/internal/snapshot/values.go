package snapshot

import (
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
)

// inConditionUnits gives a widened value as a condition holds it, or nil for a type that prunes nothing.
func inConditionUnits(t ice.Type, value any) any {
	switch t := t.(type) {
	case ice.StringType, ice.BooleanType, ice.Int32Type, ice.Int64Type, ice.TimestampType, ice.TimestampTzType:
		switch value.(type) {
		case string, bool, int64:
			return value
		}
	case ice.DateType:
		if days, isKnown := value.(int64); isKnown {
			// A date such as DuckDB's infinity would overflow.
			const mostDays = math.MaxInt64 / prune.MicrosPerDay
			return max(-mostDays, min(days, mostDays)) * prune.MicrosPerDay
		}
	case ice.DecimalType:
		if number, isKnown := value.(ice.DecimalLiteral); isKnown && number.Scale == t.Scale() {
			return prune.Decimal{High: number.Val.HighBits(), Low: number.Val.LowBits(), Scale: number.Scale}
		}
	case ice.UUIDType:
		if id, isKnown := value.(uuid.UUID); isKnown {
			return prune.UUID(id)
		}
	}
	return nil
}

// plainValueOf gives a literal's value as a partition has it once it is widened.
func plainValueOf(literal ice.Literal) any {
	if _, isDecimal := literal.(ice.DecimalLiteral); isDecimal {
		return literal
	}
	return widened(literal.Any())
}

// ParseValue gives the value that a text spells in a column of this type, as a condition holds it.
// It gives nil if the column cannot hold that value. The type is one whose values can be compared exactly.
func ParseValue(t ice.Type, text string) any {
	var value any
	var err error
	switch t := t.(type) {
	case ice.StringType:
		value = text
	case ice.BooleanType:
		value, err = strconv.ParseBool(text)
	case ice.Int32Type:
		value, err = strconv.ParseInt(text, 10, 32)
	case ice.Int64Type:
		value, err = strconv.ParseInt(text, 10, 64)
	case ice.DateType:
		var day time.Time
		day, err = time.Parse(time.DateOnly, text)
		value = day.UnixMicro() / prune.MicrosPerDay
	case ice.UUIDType:
		value, err = uuid.Parse(text)
	case ice.DecimalType:
		value = parseDecimal(t, text)
	}
	if err != nil {
		return nil
	}
	return inConditionUnits(t, value)
}

// parseDecimal gives nil for a number that the type cannot hold exactly.
func parseDecimal(t ice.DecimalType, text string) any {
	number, isNumber := new(big.Rat).SetString(text)
	if !isNumber {
		return nil
	}
	unscaled := number.Mul(number, new(big.Rat).SetInt(powerOfTen(t.Scale())))
	if !unscaled.IsInt() || unscaled.Num().CmpAbs(powerOfTen(t.Precision())) >= 0 {
		return nil
	}
	return ice.DecimalLiteral{Val: decimal128.FromBigInt(unscaled.Num()), Scale: t.Scale()}
}

func powerOfTen(exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

// PartitionOf applies a transform to a column's value, which is as a condition holds it. It gives nil if it cannot.
func PartitionOf(transform ice.Transform, source ice.Type, value any) ice.Literal {
	literal := literalFor(source, value)
	partition := transform.Apply(ice.Optional[ice.Literal]{Valid: literal != nil, Val: literal})
	if !partition.Valid {
		return nil
	}
	return partition.Val
}

// literalFor undoes inConditionUnits. It gives nil for a value that is not one of the type's.
func literalFor(t ice.Type, value any) ice.Literal {
	var literal ice.Literal
	switch value := value.(type) {
	case int64:
		return literalForNumber(t, value)
	case prune.Decimal:
		if decimal, isDecimal := t.(ice.DecimalType); !isDecimal || decimal.Scale() != value.Scale {
			return nil
		}
		return ice.DecimalLiteral{Val: decimal128.New(value.High, value.Low), Scale: value.Scale}
	case string:
		literal = ice.StringLiteral(value)
	case bool:
		literal = ice.BoolLiteral(value)
	case prune.UUID:
		literal = ice.UUIDLiteral(value)
	}
	if literal == nil || !literal.Type().Equals(t) {
		return nil
	}
	return literal
}

func literalForNumber(t ice.Type, number int64) ice.Literal {
	switch t.(type) {
	case ice.Int32Type:
		if number >= math.MinInt32 && number <= math.MaxInt32 {
			return ice.Int32Literal(number)
		}
	case ice.Int64Type:
		return ice.Int64Literal(number)
	case ice.DateType:
		if number%prune.MicrosPerDay == 0 {
			return ice.DateLiteral(number / prune.MicrosPerDay)
		}
	case ice.TimestampType, ice.TimestampTzType:
		return ice.TimestampLiteral(number)
	}
	return nil
}
