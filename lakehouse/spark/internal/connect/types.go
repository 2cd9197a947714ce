package connect

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Field is a column, or a field of a struct.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"dataType"`
}

// Type is a Spark data type.
type Type struct {
	// Kind is the SQL name without parameters, or "" for a type that is only passed through.
	Kind             string
	Precision, Scale int
	Fields           []Field // of a STRUCT
	Key, Element     *Type   // of a MAP; an ARRAY has only Element
}

var kinds = map[string]string{
	"null": "VOID", "boolean": "BOOLEAN", "binary": "BINARY", "string": "STRING", "char": "STRING", "varChar": "STRING",
	"byte": "TINYINT", "short": "SMALLINT", "integer": "INT", "long": "BIGINT", "float": "FLOAT", "double": "DOUBLE", "decimal": "DECIMAL",
	"date": "DATE", "timestamp": "TIMESTAMP_LTZ", "timestampNtz": "TIMESTAMP_NTZ", "variant": "VARIANT",
	"struct": "STRUCT", "array": "ARRAY", "map": "MAP",
}

// UnmarshalJSON reads the protocol's DataType, whose one key is its kind.
func (t *Type) UnmarshalJSON(data []byte) error {
	var byKind map[string]struct {
		Precision, Scale                int
		Fields                          []Field
		ElementType, KeyType, ValueType *Type
	}
	err := json.Unmarshal(data, &byKind)
	for kind, details := range byKind {
		*t = Type{Kind: kinds[kind], Precision: details.Precision, Scale: details.Scale, Fields: details.Fields, Key: details.KeyType, Element: details.ElementType}
		if details.ValueType != nil {
			t.Element = details.ValueType
		}
	}
	return err
}

// String spells the type in SQL.
func (t Type) String() string {
	switch t.Kind {
	case "DECIMAL":
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case "ARRAY":
		return fmt.Sprintf("ARRAY<%s>", t.Element)
	case "MAP":
		return fmt.Sprintf("MAP<%s, %s>", t.Key, t.Element)
	case "STRUCT":
		return "STRUCT<" + Declare(t.Fields) + ">"
	}
	return t.Kind
}

// Declare lists fields with their types, as CREATE TABLE does.
func Declare(fields []Field) string {
	declared := make([]string, len(fields))
	for i, field := range fields {
		declared[i] = token.Spark.QuoteName(field.Name) + " " + field.Type.String()
	}
	return strings.Join(declared, ", ")
}

// Names lists the fields' names.
func Names(fields []Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}
