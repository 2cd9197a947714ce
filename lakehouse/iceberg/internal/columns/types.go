// Package columns maps between DuckDB's types and Iceberg's, and fits a query's columns to a table's.
//
//   - types.go spells Iceberg's types for DuckDB, and schema.go gives a new table its schema.
//   - fit.go spells the SELECT list that fits a query to a table. faults.go and exact.go list the values that it refuses.
//   - filter.go spells a filter on a column that is not yet fitted.
//   - fields.go finds and spells a schema's fields, and destination.go tells what they hold.
package columns

import (
	"fmt"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/sqlgen"
)

var primitives = iceberg.PrimitiveTypes

// exactTypes hold the same values on both sides.
var exactTypes = []struct {
	duck    duckdb.Type
	sql     string
	iceberg iceberg.Type
}{
	{duckdb.TYPE_BOOLEAN, "BOOLEAN", primitives.Bool},
	{duckdb.TYPE_INTEGER, "INTEGER", primitives.Int32},
	{duckdb.TYPE_BIGINT, "BIGINT", primitives.Int64},
	{duckdb.TYPE_FLOAT, "FLOAT", primitives.Float32},
	{duckdb.TYPE_DOUBLE, "DOUBLE", primitives.Float64},
	{duckdb.TYPE_DATE, "DATE", primitives.Date},
	{duckdb.TYPE_TIME, "TIME", primitives.Time},
	{duckdb.TYPE_TIMESTAMP, "TIMESTAMP", primitives.Timestamp},
	{duckdb.TYPE_TIMESTAMP_TZ, "TIMESTAMPTZ", primitives.TimestampTz},
	{duckdb.TYPE_VARCHAR, "VARCHAR", primitives.String},
	{duckdb.TYPE_BLOB, "BLOB", primitives.Binary},
	{duckdb.TYPE_UUID, "UUID", primitives.UUID},
}

// SQLType spells an Iceberg type for DuckDB.
func SQLType(t iceberg.Type) (string, error) {
	switch t := t.(type) {
	case *iceberg.StructType:
		return structType(t)
	case *iceberg.MapType:
		return mapType(t)
	case *iceberg.ListType:
		element, err := SQLType(t.Element)
		if err != nil {
			return "", err
		}
		return element + "[]", nil
	case iceberg.DecimalType:
		return decimalType(t), nil
	}
	for _, exact := range exactTypes {
		if exact.iceberg.Equals(t) {
			return exact.sql, nil
		}
	}
	return "", fmt.Errorf("the Iceberg type %s is not supported", t)
}

func structType(t *iceberg.StructType) (string, error) {
	var fields []string
	for _, field := range t.Fields() {
		fieldType, err := SQLType(field.Type)
		if err != nil {
			return "", err
		}
		fields = append(fields, duck.Name(field.Name)+" "+fieldType)
	}
	return "STRUCT(" + strings.Join(fields, ", ") + ")", nil
}

func mapType(t *iceberg.MapType) (string, error) {
	key, err := SQLType(t.KeyType)
	if err != nil {
		return "", err
	}
	value, err := SQLType(t.ValueType)
	if err != nil {
		return "", err
	}
	return "MAP(" + key + ", " + value + ")", nil
}

func decimalType(t iceberg.DecimalType) string {
	return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision(), t.Scale())
}

// exactTypeOf gives the Iceberg type that has the same values as one of DuckDB's which is not nested, or nil.
func exactTypeOf(info duckdb.TypeInfo) iceberg.Type {
	if decimal, ok := info.Details().(*duckdb.DecimalDetails); ok {
		return iceberg.DecimalTypeOf(int(decimal.Width), int(decimal.Scale))
	}
	for _, exact := range exactTypes {
		if exact.duck == info.InternalType() {
			return exact.iceberg
		}
	}
	return nil
}

// elementOf gives nil unless the type is a list or an array.
func elementOf(info duckdb.TypeInfo) duckdb.TypeInfo {
	switch details := info.Details().(type) {
	case *duckdb.ListDetails:
		return details.Child
	case *duckdb.ArrayDetails:
		return details.Child
	}
	return nil
}

// KeyType says how a column of a type can be sliced. It gives UnknownColumn if it cannot.
func KeyType(t iceberg.Type) sqlgen.ColumnType {
	switch t.(type) {
	case iceberg.DateType:
		return sqlgen.DateColumn
	case iceberg.TimestampType:
		return sqlgen.WallClockColumn
	case iceberg.TimestampTzType:
		return sqlgen.InstantColumn
	case iceberg.StringType:
		return sqlgen.TextColumn
	case iceberg.Int32Type, iceberg.Int64Type:
		return sqlgen.IntegerColumn
	}
	return sqlgen.UnknownColumn
}
