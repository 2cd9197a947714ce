package sparksql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
)

// Field is a column, or a field of a struct.
type Field struct {
	Name string
	Type Type
	// Declared is its type with CHAR and VARCHAR, where the session gives that apart.
	Declared string
}

// Type is a Spark data type.
type Type struct {
	// Kind is the SQL name without parameters, or "" for a type that is only passed through.
	Kind             string
	Precision, Scale int
	Length           int     // of a STRING that is declared as VARCHAR; otherwise 0
	IsPadded         bool    // a STRING is declared as CHAR
	Width            int     // of such a CHAR
	Collation        string  // of a STRING; "" for the binary one
	IsSpatial        bool    // a type that is passed through is GEOMETRY or GEOGRAPHY
	Fields           []Field // of a STRUCT
	Key, Element     *Type   // of a MAP; an ARRAY has only Element
}

// String spells the type in SQL, without collations.
func (t Type) String() string { return t.spell(Type.String) }

// withCollations spells the type for a new column.
func (t Type) withCollations() string {
	if t.Collation != "" {
		return t.Kind + " COLLATE " + t.Collation
	}
	return t.spell(Type.withCollations)
}

// spell takes the way to spell the type's members.
func (t Type) spell(member func(Type) string) string {
	switch t.Kind {
	case "DECIMAL":
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case "ARRAY":
		return fmt.Sprintf("ARRAY<%s>", member(*t.Element))
	case "MAP":
		return fmt.Sprintf("MAP<%s, %s>", t.Key, member(*t.Element)) // a table's map keys take no collation
	case "STRUCT":
		return "STRUCT<" + listFields(t.Fields, member) + ">"
	}
	return t.Kind
}

// family groups the simple types whose values mean the same kind of thing.
type family int

const (
	notSimple family = iota
	numbers
	times
	booleans
	binaries
	texts
)

func (t Type) family() family {
	switch t.Kind {
	case "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL":
		return numbers
	case "DATE", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ":
		return times
	case "BOOLEAN":
		return booleans
	case "BINARY":
		return binaries
	case "STRING":
		return texts
	}
	return notSimple
}

func (t Type) isSimple() bool { return t.family() != notSimple }

// isStorable is false for the type of a bare NULL, and for one that lakefill cannot spell.
func (t Type) isStorable() bool { return t.Kind != "" && !strings.Contains(t.String(), "VOID") }

// KeyType says how a column of this type can be sliced: UnknownColumn if it cannot.
func (t Type) KeyType() sqlgen.ColumnType {
	switch t.Kind {
	case "DATE":
		return sqlgen.DateColumn
	case "TIMESTAMP_NTZ":
		return sqlgen.WallClockColumn
	case "TIMESTAMP_LTZ":
		return sqlgen.InstantColumn
	case "STRING":
		return sqlgen.TextColumn
	case "TINYINT", "SMALLINT", "INT", "BIGINT":
		return sqlgen.IntegerColumn
	}
	return sqlgen.UnknownColumn
}

// takeLengths copies CHAR and VARCHAR from the type as it was declared, since a query shows both as STRING.
func (t *Type) takeLengths(declared Type) {
	if t.String() != declared.String() {
		return
	}
	t.Length = declared.Length
	t.IsPadded = declared.IsPadded
	t.Width = declared.Width
	for i := range t.Fields {
		t.Fields[i].Type.takeLengths(declared.Fields[i].Type)
	}
	if t.Key != nil {
		t.Key.takeLengths(*declared.Key)
	}
	if t.Element != nil {
		t.Element.takeLengths(*declared.Element)
	}
}

// hasLength reports whether the type is a VARCHAR, or holds one.
func (t *Type) hasLength() bool {
	if t == nil {
		return false
	}
	inField := slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.hasLength() })
	return t.Length > 0 || inField || t.Key.hasLength() || t.Element.hasLength()
}

// null is an expression for a NULL of the type.
func (t Type) null() string {
	if t.Kind == "" {
		return "NULL"
	}
	return fmt.Sprintf("CAST(NULL AS %s)", t)
}

// define lists new columns with their types, as CREATE TABLE does.
func define(fields []Field) string { return listFields(fields, Type.withCollations) }

func listFields(fields []Field, spell func(Type) string) string {
	listed := make([]string, len(fields))
	for i, field := range fields {
		listed[i] = quoteName(field.Name) + " " + spell(field.Type)
	}
	return strings.Join(listed, ", ")
}

// SameFields reports whether two lists have the same names and types, in the same order.
func SameFields(a, b []Field) bool { return listFields(a, Type.String) == listFields(b, Type.String) }

// Names lists the fields' names.
func Names(fields []Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// findField goes by a name in any letter case.
func findField(fields []Field, name string) (Field, bool) {
	for _, field := range fields {
		if strings.EqualFold(field.Name, name) {
			return field, true
		}
	}
	return Field{}, false
}

func hasField(fields []Field, name string) bool {
	_, found := findField(fields, name)
	return found
}

func isText(field Field) bool { return field.Type.Kind == "STRING" }

// columnsToCheck describes fields for checks and diffs.
func columnsToCheck(fields []Field) []rowcheck.Column {
	columns := make([]rowcheck.Column, len(fields))
	for i, field := range fields {
		columns[i] = rowcheck.Column{Name: field.Name, Type: field.Type.String()}
		switch {
		case field.Type.KeyType() == sqlgen.IntegerColumn:
			columns[i].Kind = rowcheck.Integer
		case field.Type.family() == numbers:
			columns[i].Kind = rowcheck.Fraction
		}
	}
	return columns
}
