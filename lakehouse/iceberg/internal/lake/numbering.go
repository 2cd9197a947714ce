package lake

import "github.com/apache/iceberg-go"

// Numbered gives a new table's fields the ids that its catalog will, since files are written before it is created.
// iceberg-go numbers them in the order of the text, and a REST server as Java does: a struct's fields before what is inside them.
func (c *Catalog) Numbered(schema *iceberg.Schema) *iceberg.Schema {
	if !c.numbersAsJava {
		return schema
	}
	var ids numbering
	return iceberg.NewSchema(schema.ID, ids.ofFields(schema.Fields())...)
}

type numbering struct{ last int }

func (n *numbering) ofFields(fields []iceberg.NestedField) []iceberg.NestedField {
	numbered := make([]iceberg.NestedField, len(fields))
	for i, field := range fields {
		n.last++
		field.ID = n.last
		numbered[i] = field
	}
	for i, field := range fields {
		numbered[i].Type = n.ofType(field.Type)
	}
	return numbered
}

func (n *numbering) ofType(t iceberg.Type) iceberg.Type {
	nested, isNested := t.(iceberg.NestedType)
	if !isNested {
		return t
	}
	inner := n.ofFields(nested.Fields())
	switch t.(type) {
	case *iceberg.ListType:
		return &iceberg.ListType{ElementID: inner[0].ID, Element: inner[0].Type, ElementRequired: inner[0].Required}
	case *iceberg.MapType:
		return &iceberg.MapType{KeyID: inner[0].ID, KeyType: inner[0].Type, ValueID: inner[1].ID, ValueType: inner[1].Type, ValueRequired: inner[1].Required}
	}
	return &iceberg.StructType{FieldList: inner}
}
