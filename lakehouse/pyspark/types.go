package pyspark

import (
	"encoding/json"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// dataType is a type in Spark's JSON: the name of a simple one, or an object.
type dataType sparksql.Type

// sqlNames gives SQL's names for those that the JSON spells otherwise.
var sqlNames = map[string]string{"byte": "tinyint", "short": "smallint", "integer": "int", "long": "bigint", "null": "void"}

func (d *dataType) UnmarshalJSON(data []byte) error {
	var name string
	if json.Unmarshal(data, &name) == nil {
		*d = dataType(simpleType(name))
		return nil
	}
	var nested struct {
		Type                            string
		Fields                          []structField
		ElementType, KeyType, ValueType *dataType
	}
	if err := json.Unmarshal(data, &nested); err != nil {
		return err
	}
	switch nested.Type {
	case "struct":
		d.Kind = "STRUCT"
		for _, field := range nested.Fields {
			converted := sparksql.Field{Name: field.Name, Type: sparksql.Type(field.Type), Declared: field.Metadata.Declared}
			d.Fields = append(d.Fields, converted)
		}
	case "array":
		d.Kind = "ARRAY"
		d.Element = (*sparksql.Type)(nested.ElementType)
	case "map":
		d.Kind = "MAP"
		d.Key = (*sparksql.Type)(nested.KeyType)
		d.Element = (*sparksql.Type)(nested.ValueType)
	}
	return nil // any other is only passed through
}

type structField struct {
	Name     string
	Type     dataType
	Metadata struct {
		Declared string `json:"__CHAR_VARCHAR_TYPE_STRING"`
	}
}

// simpleType gives what a spark connection does for the same type, which is no more than its kind and digits.
func simpleType(name string) sparksql.Type {
	if sqlName, differs := sqlNames[name]; differs {
		name = sqlName
	}
	parsed := sparksql.ParseType(strings.ReplaceAll(name, ", ", ","))
	return sparksql.Type{Kind: parsed.Kind, Precision: parsed.Precision, Scale: parsed.Scale}
}
