package sparksql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
)

// fitting makes a query's rows into a table's.
type fitting struct {
	values     []string          // for each of the table's columns, an expression of the query's
	generated  map[string]string // by a left-out column's name, an expression of the table's other columns
	identities []string          // the left-out columns that only the write can fill; their values are NULL
}

// isLeftOut reports whether the table fills this column for a query that returns those.
func (t *Table) isLeftOut(column Field, returned []Field) bool {
	canFill := t.definitions[column.Name] != definition{} || t.takesNulls
	return canFill && !hasField(returned, column.Name)
}

// columnsToGive lists the table's columns that the query must give.
func (t *Table) columnsToGive(returned []Field) []Field {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(column Field) bool { return t.isLeftOut(column, returned) })
}

// fitQuery matches the query's columns with the table's, and fills those that it may leave out.
// DEFAULT and generated values are computed with the rows, so that checks see them and a generated column can be the key.
func (t *Table) fitQuery(returned []Field) (fitting, error) {
	if err := t.checkIdentities(returned); err != nil {
		return fitting{}, err
	}
	given, err := fitFields("", "", returned, t.columnsToGive(returned))
	if err != nil {
		return fitting{}, err
	}
	fitted := fitting{generated: map[string]string{}}
	for _, column := range t.Columns {
		defined := t.definitions[column.Name]
		value := column.Type.null()
		switch {
		case !t.isLeftOut(column, returned):
			value = t.asStored(column, given[0])
			given = given[1:]
		case defined.IsIdentity:
			fitted.identities = append(fitted.identities, column.Name)
		case defined.Generated != "":
			fitted.generated[column.Name] = t.asStored(column, castDefinition(defined.Generated, column.Type))
		case defined.Default != "":
			value = t.asStored(column, castDefinition(defined.Default, column.Type))
		}
		fitted.values = append(fitted.values, value)
	}
	return fitted, nil
}

// asStored takes a value of a column's type. The result compares as the column does, and fails if it would be read back as NULL.
func (t *Table) asStored(column Field, value string) string {
	return t.comparedAsStored(column, t.keptAsPartition(column, value))
}

// checkIdentities refuses a query that gives values to an identity column that takes none.
func (t *Table) checkIdentities(returned []Field) error {
	for _, column := range t.Columns {
		if t.definitions[column.Name].RejectsValues && hasField(returned, column.Name) {
			return &sqlgen.InputError{
				Cause:  "the query returns the column " + column.Name + ", which is GENERATED ALWAYS AS IDENTITY and takes no values",
				Remedy: "Leave it out, and the table numbers the new rows.",
			}
		}
	}
	return nil
}

// castDefinition casts an expression from the table's definition, which may end in a comment.
func castDefinition(expression string, to Type) string {
	if strings.Contains(expression, "--") {
		expression += "\n"
	}
	if to.Kind == "" {
		return "(" + expression + ")"
	}
	return fmt.Sprintf("CAST(%s AS %s)", expression, to)
}

// query selects the table's columns from a query, in order and under numbered names.
func (f fitting) query(columns []Field, query string) string {
	given := selectNumbered(f.values, query)
	if len(f.generated) == 0 {
		return given
	}
	list := NumberedNames(len(columns))
	for i, column := range columns {
		value, isGenerated := f.generated[column.Name]
		if !isGenerated {
			value = quoteName(column.Name)
		}
		list[i] = value + " AS " + list[i]
	}
	return fmt.Sprintf("SELECT %s FROM (%s) AS lakefill_given(%s)", strings.Join(list, ", "), given, quoteNames(Names(columns)))
}
