package columns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
)

// EarlyFilter spells a condition on a query's own column. It holds for every row that will have one of these values once it
// is fitted to a field. It is "" if fitting may change which values are equal, as from a number to its text.
func EarlyFilter(query []duck.Column, field iceberg.NestedField, values []string) string {
	at := slices.IndexFunc(query, func(column duck.Column) bool { return strings.EqualFold(column.Name, field.Name) })
	if at < 0 || query[at].IsUntyped() || !comparesAlike(query[at].Type, field.Type) {
		return ""
	}
	column := query[at]
	literals := make([]string, len(values))
	for i, value := range values {
		// With the column's own type the filter reaches a scan. A value that it cannot hold is NULL, and matches no row.
		literals[i] = fmt.Sprintf("TRY_CAST(%s AS %s)", duck.Text(value), column.TypeName)
	}
	return fmt.Sprintf("%s IN (%s)", column.Value, strings.Join(literals, ", "))
}

func comparesAlike(from duckdb.TypeInfo, to iceberg.Type) bool {
	given := exactTypeOf(from)
	if given == nil {
		given = nearestTypes[from.InternalType()]
	}
	if given == nil {
		return false
	}
	return given.Equals(to) || isExactNumber(given) && isExactNumber(to)
}

func isExactNumber(t iceberg.Type) bool {
	switch t.(type) {
	case iceberg.Int32Type, iceberg.Int64Type, iceberg.DecimalType:
		return true
	}
	return false
}
