package prune

import (
	"bytes"
	"cmp"
)

// A value of a condition or a span is a string, an int64, a bool, a [Decimal] or a [UUID].
// A date or a timestamp is an int64 that counts microseconds. Equal values of one column are equal in Go too.

// Decimal is a number whose digits, without the point, are a signed integer of 128 bits.
type Decimal struct {
	High  int64
	Low   uint64
	Scale int
}

// UUID sorts by its bytes, as it does in DuckDB.
type UUID [16]byte

// Compare orders two values of one kind. The order of any other pair is not known.
func Compare(a, b any) (order int, known bool) {
	switch a := a.(type) {
	case int64:
		if b, isNumber := b.(int64); isNumber {
			return cmp.Compare(a, b), true
		}
	case string:
		if b, isText := b.(string); isText {
			return cmp.Compare(a, b), true
		}
	case bool:
		if b, isBool := b.(bool); isBool {
			return cmp.Compare(rankOf(a), rankOf(b)), true
		}
	case Decimal:
		if b, isDecimal := b.(Decimal); isDecimal && a.Scale == b.Scale {
			return cmp.Or(cmp.Compare(a.High, b.High), cmp.Compare(a.Low, b.Low)), true
		}
	case UUID:
		if b, isUUID := b.(UUID); isUUID {
			return bytes.Compare(a[:], b[:]), true
		}
	}
	return 0, false
}

func rankOf(truth bool) int {
	if truth {
		return 1
	}
	return 0
}

// isLess is false if the order is not known.
func isLess(a, b any) bool {
	order, known := Compare(a, b)
	return known && order < 0
}
