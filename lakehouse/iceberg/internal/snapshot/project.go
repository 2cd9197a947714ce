package snapshot

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
)

// projection spells a table's columns from those of one file, which are named by position as c0, c1 and so on.
type projection struct {
	*Entry
	columns []stored
}

func (p projection) aliases() string {
	names := make([]string, len(p.columns))
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	return strings.Join(names, ", ")
}

func (p projection) column(field ice.NestedField) (string, error) {
	return p.among(p.columns, field, func(i int) string { return fmt.Sprint("c", i) })
}

// among finds a field by its id, and gives it the field's type.
func (p projection) among(all []stored, field ice.NestedField, at func(i int) string) (value string, err error) {
	sqlType, err := columns.SQLType(field.Type)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(all, func(s stored) bool { return s.id == field.ID }); i >= 0 {
		value, err = p.convert(at(i), all[i], field)
	} else {
		value, err = p.absent(field)
	}
	return fmt.Sprintf("CAST(%s AS %s)", value, sqlType), err
}

func (p projection) convert(value string, from stored, field ice.NestedField) (string, error) {
	lambda := fmt.Sprint("lakefill_", field.ID)
	// An element is known by its place, whatever id the writer gave it.
	part := func(value string, from stored, to ice.NestedField) (string, error) {
		from.id = to.ID
		return p.among([]stored{from}, to, func(int) string { return value })
	}
	_, isNested := field.Type.(ice.NestedType)
	switch to := field.Type.(type) {
	case *ice.StructType:
		if from.kind == storedStruct {
			return p.convertStruct(value, from, to)
		}
	case *ice.ListType:
		if from.kind == storedList {
			element, err := part(lambda, from.inside[0], to.ElementField())
			return fmt.Sprintf("list_transform(%s, lambda %s: %s)", value, lambda, element), err
		}
	case *ice.MapType:
		if from.kind == storedMap && len(from.inside) == 2 {
			key, err := part("struct_extract_at("+lambda+", 1)", from.inside[0], to.KeyField())
			if err != nil {
				return "", err
			}
			held, err := part("struct_extract_at("+lambda+", 2)", from.inside[1], to.ValueField())
			return fmt.Sprintf("map_from_entries(list_transform(map_entries(%s), lambda %s: {'key': %s, 'value': %s}))", value, lambda, key, held), err
		}
	case ice.TimestampTzType:
		if from.kind == storedValue { // such as Hive's INT96, which a cast would read in the session's zone
			return "timezone('UTC', CAST(" + value + " AS TIMESTAMP))", nil
		}
	case ice.TimestampType:
		if from.kind == storedInstant {
			return "make_timestamp(epoch_us(" + value + "))", nil
		}
	case ice.StringType:
		if from.kind == storedBytes {
			return "decode(" + value + ")", nil
		}
	}
	if isNested || from.kind >= storedStruct {
		return "", fmt.Errorf("its column %s is not stored as a %s", field.Name, field.Type.Type())
	}
	return value, nil
}

func (p projection) convertStruct(value string, from stored, to *ice.StructType) (string, error) {
	if from.bare {
		value = "{'only': " + value + "}"
	}
	var entries []string
	for _, field := range to.Fields() {
		held, err := p.among(from.inside, field, func(i int) string { return fmt.Sprintf("struct_extract_at(%s, %d)", value, i+1) })
		if err != nil {
			return "", err
		}
		entries = append(entries, duck.Text(field.Name)+": "+held)
	}
	return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN {%s} END", value, strings.Join(entries, ", ")), nil
}

// absent gives a field that the file lacks: its partition's value, as in a table that was Hive's, or else its initial default.
func (p projection) absent(field ice.NestedField) (string, error) {
	for _, part := range p.spec.FieldsBySourceID(field.ID) {
		if _, isIdentity := part.Transform.(ice.IdentityTransform); isIdentity {
			return partitionValue(field.Type, p.File.Partition()[part.FieldID]), nil
		}
	}
	switch value := field.InitialDefault.(type) {
	case nil:
		return "NULL", nil
	case bool:
		return fmt.Sprint(value), nil
	case string:
		if field.Type.Equals(ice.PrimitiveTypes.Binary) {
			return "unhex(" + duck.Text(value) + ")", nil
		}
		return duck.Text(value), nil
	case float64:
		if !field.Type.Equals(ice.PrimitiveTypes.Int64) && !field.Type.Equals(ice.PrimitiveTypes.Int32) {
			return duck.Text(fmt.Sprint(value)), nil
		} else if math.Abs(value) < 1<<53 { // iceberg-go has rounded any other
			return fmt.Sprint(int64(value)), nil
		}
	}
	return "", fmt.Errorf("the default value of the column %s is not supported", field.Name)
}

func partitionValue(t ice.Type, value any) string {
	if n, isInteger := asInteger(value); isInteger {
		switch t.(type) {
		case ice.DateType:
			return fmt.Sprintf("DATE '1970-01-01' + (%d)", n)
		case ice.TimeType, ice.TimestampType:
			return fmt.Sprintf("make_timestamp(%d)", n)
		case ice.TimestampTzType:
			return fmt.Sprintf("make_timestamptz(%d)", n)
		}
	}
	switch value := value.(type) {
	case nil:
		return "NULL"
	case []byte:
		return "unhex('" + hex.EncodeToString(value) + "')"
	case float32:
		return duck.Text(fmt.Sprint(float64(value)))
	}
	return duck.Text(fmt.Sprint(value))
}
