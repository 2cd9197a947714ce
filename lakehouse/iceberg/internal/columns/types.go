// Package columns maps between DuckDB's types and Iceberg's, and fits a query's columns to a table's.
package columns

import (
	"fmt"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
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

// nearestTypes are what a new table gets for types that Iceberg lacks. Each value is checked to fit.
var nearestTypes = map[duckdb.Type]iceberg.Type{
	duckdb.TYPE_TINYINT: primitives.Int32, duckdb.TYPE_SMALLINT: primitives.Int32,
	duckdb.TYPE_UTINYINT: primitives.Int32, duckdb.TYPE_USMALLINT: primitives.Int32,
	duckdb.TYPE_UINTEGER: primitives.Int64,
	duckdb.TYPE_HUGEINT:  primitives.Int64, // what sum() of integers gives
	duckdb.TYPE_UBIGINT:  iceberg.DecimalTypeOf(20, 0), duckdb.TYPE_UHUGEINT: iceberg.DecimalTypeOf(38, 0),
	duckdb.TYPE_TIMESTAMP_S: primitives.Timestamp, duckdb.TYPE_TIMESTAMP_MS: primitives.Timestamp, duckdb.TYPE_TIMESTAMP_NS: primitives.Timestamp,
	duckdb.TYPE_ENUM: primitives.String,
}

// SQLType spells an Iceberg type for DuckDB.
func SQLType(t iceberg.Type) (string, error) {
	var parts []string
	if nested, ok := t.(iceberg.NestedType); ok {
		for _, field := range nested.Fields() {
			part, err := SQLType(field.Type)
			if err != nil {
				return "", err
			}
			if _, isStruct := t.(*iceberg.StructType); isStruct {
				part = duck.Name(field.Name) + " " + part
			}
			parts = append(parts, part)
		}
	}
	switch t := t.(type) {
	case *iceberg.StructType:
		return "STRUCT(" + strings.Join(parts, ", ") + ")", nil
	case *iceberg.MapType:
		return "MAP(" + strings.Join(parts, ", ") + ")", nil
	case *iceberg.ListType:
		return parts[0] + "[]", nil
	case iceberg.DecimalType:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision(), t.Scale()), nil
	}
	for _, exact := range exactTypes {
		if exact.iceberg.Equals(t) {
			return exact.sql, nil
		}
	}
	return "", fmt.Errorf("the Iceberg type %s is not supported", t)
}

// SchemaOf gives a new table's schema, with the field ids that the catalog will assign.
func SchemaOf(query []duck.Column) (*iceberg.Schema, error) {
	var builder schemaBuilder
	fields := make([]iceberg.NestedField, len(query))
	for i, column := range query {
		fieldType, ok := builder.typeOf(column.Type)
		if !ok {
			return nil, fmt.Errorf("column %s has a type that Iceberg cannot hold", column.Name)
		}
		fields[i] = iceberg.NestedField{ID: builder.nextID(), Name: column.Name, Type: fieldType}
	}
	return iceberg.AssignFreshSchemaIDs(iceberg.NewSchema(0, fields...), nil)
}

type schemaBuilder struct{ lastID int }

func (b *schemaBuilder) nextID() int {
	b.lastID++
	return b.lastID
}

func (b *schemaBuilder) typeOf(info duckdb.TypeInfo) (iceberg.Type, bool) {
	if element := elementOf(info); element != nil {
		elementType, ok := b.typeOf(element)
		return &iceberg.ListType{ElementID: b.nextID(), Element: elementType}, ok
	}
	switch details := info.Details().(type) {
	case *duckdb.MapDetails:
		key, keyOK := b.typeOf(details.Key)
		value, valueOK := b.typeOf(details.Value)
		return &iceberg.MapType{KeyID: b.nextID(), KeyType: key, ValueID: b.nextID(), ValueType: value}, keyOK && valueOK
	case *duckdb.StructDetails:
		var fields []iceberg.NestedField
		for _, entry := range details.Entries {
			fieldType, ok := b.typeOf(entry.Info())
			if !ok {
				return nil, false
			}
			fields = append(fields, iceberg.NestedField{ID: b.nextID(), Name: entry.Name(), Type: fieldType})
		}
		return &iceberg.StructType{FieldList: fields}, true
	}
	if exact := exactTypeOf(info); exact != nil {
		return exact, true
	}
	nearest, ok := nearestTypes[info.InternalType()]
	return nearest, ok
}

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

func elementOf(info duckdb.TypeInfo) duckdb.TypeInfo {
	switch details := info.Details().(type) {
	case *duckdb.ListDetails:
		return details.Child
	case *duckdb.ArrayDetails:
		return details.Child
	}
	return nil
}

// FieldIDs spells the FIELD_IDS option of a COPY, by which Iceberg readers find each column.
func FieldIDs(schema *iceberg.Schema) string { return "{" + fieldIDs(schema.Fields()) + "}" }

func fieldIDs(fields []iceberg.NestedField) string {
	entries := make([]string, len(fields))
	for i, field := range fields {
		entries[i] = fmt.Sprintf("%s: %d", duck.Text(field.Name), field.ID)
		if nested, ok := field.Type.(iceberg.NestedType); ok {
			entries[i] = fmt.Sprintf("%s: {__duckdb_field_id: %d, %s}", duck.Text(field.Name), field.ID, fieldIDs(nested.Fields()))
		}
	}
	return strings.Join(entries, ", ")
}

// PathTo lists the structs around a field, outermost first, and then the field. It is nil if there is none.
func PathTo(fields []iceberg.NestedField, id int) []iceberg.NestedField {
	for _, field := range fields {
		if field.ID == id {
			return []iceberg.NestedField{field}
		}
		if inner, isStruct := field.Type.(*iceberg.StructType); isStruct {
			if path := PathTo(inner.Fields(), id); path != nil {
				return append([]iceberg.NestedField{field}, path...)
			}
		}
	}
	return nil
}

// Inside spells a field of a struct, or of a struct in it.
func Inside(value string, path []iceberg.NestedField) string {
	for _, field := range path {
		value = fmt.Sprintf("struct_extract(%s, %s)", value, duck.Text(field.Name))
	}
	return value
}
