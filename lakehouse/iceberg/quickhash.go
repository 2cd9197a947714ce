package iceberg

import (
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
)

// quickHash is built on DuckDB's own hash, which may change between its versions, and so is never stored.
func quickHash(columns []rowcheck.Column) string {
	hashes := make([]string, len(columns))
	for i, column := range columns {
		hashes[i] = hashOfValue(column)
	}
	whole := hashes[0]
	if len(hashes) > 1 {
		// DuckDB joins hashes too simply for their sum to show every exchange of values between rows, so they are mixed again.
		whole = "hash(hash(" + strings.Join(hashes, ", ") + "))"
	}
	return "CAST(" + whole + " >> 1 AS BIGINT)"
}

// hashOfValue takes DuckDB's hash as it is only for the types whose every value it tells apart.
func hashOfValue(column rowcheck.Column) string {
	name := duck.Name(column.Name)
	switch column.Type {
	case "boolean", "int", "long", "date", "time", "timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns":
		return "hash(" + name + ")"
	case "float", "double": // it takes -0.0 for 0.0
		return fmt.Sprintf("hash(%s, %[1]s = 0 AND signbit(%[1]s))", name)
	case "string": // as bytes, to which no collation applies
		return hashOfBytes("encode(" + name + ")")
	case "binary":
		return hashOfBytes(name)
	}
	if fitsIn64Bits(column.Type) {
		return "hash(" + name + ")"
	}
	// It takes a wide decimal's 0 for its -1, and the parts of a nested value have the faults of their own types.
	return hashOfBytes("encode(CAST(" + name + " AS VARCHAR))")
}

// hashOfBytes hashes them twice, the second time four bytes further on. DuckDB mixes eight at a time and only upwards,
// so that texts which differ in their 8th and 16th bytes have just 256 hashes between them.
func hashOfBytes(bytes string) string { return fmt.Sprintf("hash(%s, '1234'::BLOB || %[1]s)", bytes) }

func fitsIn64Bits(typeName string) bool {
	var digits int
	_, err := fmt.Sscanf(typeName, "decimal(%d,", &digits)
	return err == nil && digits <= 18
}
