package plan

import (
	"encoding/binary"
	"encoding/json"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
)

// logicalType is a type of DuckDB's.
type logicalType struct {
	ID      string
	Details struct{ Scale int } `json:"type_info"` // of a decimal
}

// microsPerUnit gives the scale of the numbers by which a plan spells each type of time.
var microsPerUnit = map[string]int64{"DATE": day, "TIMESTAMP": 1, "TIMESTAMP WITH TIME ZONE": 1}

func (t logicalType) isTime() bool {
	_, isTime := microsPerUnit[t.ID]
	return isTime
}

func (t logicalType) hasZone() bool { return strings.HasSuffix(t.ID, "ZONE") }

func (t logicalType) isInteger() bool { return t.ID == "INTEGER" || t.ID == "BIGINT" }

// Constant is a literal value in a plan.
type Constant struct {
	Type  logicalType
	Value json.RawMessage
}

// Text gives the value of a string, and "" for any other constant.
func (c Constant) Text() string {
	text, _ := c.decode().(string)
	return text
}

// decode gives the value as a condition holds it.
// It gives nil for NULL, for a type that prunes nothing, and for a time near infinity.
func (c Constant) decode() any {
	switch c.Type.ID {
	case "VARCHAR":
		return valueAs[string](c)
	case "BOOLEAN":
		return valueAs[bool](c)
	case "INTEGER", "BIGINT":
		return valueAs[int64](c)
	case "DECIMAL":
		return c.decodeDecimal()
	case "UUID":
		return c.decodeUUID()
	}
	return c.decodeTime()
}

// valueAs gives a T, or nil for NULL and for a value that is spelled otherwise.
func valueAs[T any](c Constant) any {
	var value *T
	if json.Unmarshal(c.Value, &value) != nil || value == nil {
		return nil
	}
	return *value
}

// halves reads an integer of 128 bits.
func (c Constant) halves() (high int64, low uint64, ok bool) {
	var wide struct {
		Upper *int64
		Lower *uint64
	}
	if json.Unmarshal(c.Value, &wide) != nil || wide.Upper == nil || wide.Lower == nil {
		return 0, 0, false
	}
	return *wide.Upper, *wide.Lower, true
}

// decodeDecimal reads the digits without their point. Only those of a wide decimal come in halves.
func (c Constant) decodeDecimal() any {
	scale := c.Type.Details.Scale
	if digits, isNarrow := valueAs[int64](c).(int64); isNarrow {
		signBits := digits >> 63
		return prune.Decimal{High: signBits, Low: uint64(digits), Scale: scale}
	}
	if high, low, isWide := c.halves(); isWide {
		return prune.Decimal{High: high, Low: low, Scale: scale}
	}
	return nil
}

// decodeUUID flips the first bit back. DuckDB flips it so that UUIDs sort by their bytes as signed integers.
func (c Constant) decodeUUID() any {
	high, low, isWide := c.halves()
	if !isWide {
		return nil
	}
	var id prune.UUID
	binary.BigEndian.PutUint64(id[:8], uint64(high)^(1<<63))
	binary.BigEndian.PutUint64(id[8:], low)
	return id
}

func (c Constant) decodeTime() any {
	number, isNumber := valueAs[int64](c).(int64)
	scale, isTime := microsPerUnit[c.Type.ID]
	if !isNumber || !isTime {
		return nil
	}
	const mostMicros = 1 << 62 // leaves room to add a term's slack
	limit := mostMicros / scale
	if number <= -limit || number >= limit {
		return nil
	}
	return number * scale
}
