package sparksql

import (
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Fit gives an expression for each of the table's columns, from the query's column of that name. It
// fails on any value that the column would not hold exactly. Errors are a [*sqlgen.InputError].
func Fit(query, table []Field) ([]string, error) { return fitFields("", "", query, table) }

// FittedQuery selects what Fit gave from a query. Its columns are numbered, which keeps odd names
// out of a staging table. The query starts on line 1, for its errors.
func FittedQuery(fitted []string, query string) string {
	list := Numbered(len(fitted))
	for i, name := range list {
		list[i] = fitted[i] + " AS " + name
	}
	return fmt.Sprintf("SELECT %s FROM (%s\n)", strings.Join(list, ", "), query)
}

func fitFields(path, owner string, from, to []Field) ([]string, error) {
	order, err := engine.MatchColumns(path, Names(from), Names(to))
	if err != nil {
		return nil, err
	}
	fitted := make([]string, len(to))
	for i, field := range to {
		given := from[order[i]]
		if fitted[i], err = fit(path+field.Name, owner+token.Spark.QuoteName(given.Name), given.Type, field.Type); err != nil {
			return nil, err
		}
	}
	return fitted, nil
}

func fit(path, value string, from, to Type) (string, error) {
	element := fmt.Sprint("lakefill_", len(path)) // unlike that of any lambda around it
	switch {
	case from.String() == to.String() || from.Kind == "" || to.Kind == "":
		return value, nil
	case from.Kind == "VOID":
		return fmt.Sprintf("CAST(NULL AS %s)", to), nil
	case from.Kind == "STRUCT" && to.Kind == "STRUCT":
		fields, err := fitFields(path+".", value+".", from.Fields, to.Fields)
		for i := range fields {
			fields[i] = token.Spark.QuoteText(to.Fields[i].Name) + ", " + fields[i]
		}
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN named_struct(%s) END", value, strings.Join(fields, ", ")), err
	case from.Kind == "ARRAY" && to.Kind == "ARRAY":
		fitted, err := fit(path+".element", element, *from.Element, *to.Element)
		return fmt.Sprintf("transform(%s, %s -> %s)", value, element, fitted), err
	case from.Kind == "MAP" && to.Kind == "MAP":
		keys, err := fit(path+".key", element, *from.Key, *to.Key)
		if err != nil {
			return "", err
		}
		values, err := fit(path+".value", element, *from.Element, *to.Element)
		return fmt.Sprintf("transform_values(transform_keys(%[1]s, (%[2]s, lakefill_unused) -> %[3]s), (lakefill_unused, %[2]s) -> %[4]s)", value, element, keys, values), err
	case !convertible(from, to):
		return "", &sqlgen.InputError{Cause: fmt.Sprintf("column %s is %s, and the query gives %s", path, to, from), Remedy: "Convert it in the query."}
	}
	lossy := token.Spark.QuoteText(fmt.Sprintf("a cast would be lossy: column %s is %s, which cannot exactly hold ", path, to))
	return fmt.Sprintf("CASE WHEN try_cast(try_cast(%[1]s AS %[3]s) AS %[2]s) <=> %[1]s THEN CAST(%[1]s AS %[3]s) ELSE raise_error(concat(%[4]s, CAST(%[1]s AS STRING))) END",
		value, from, to, lossy), nil
}

var families = map[string]string{
	"TINYINT": "number", "SMALLINT": "number", "INT": "number", "BIGINT": "number", "FLOAT": "number", "DOUBLE": "number", "DECIMAL": "number",
	"DATE": "time", "TIMESTAMP_LTZ": "time", "TIMESTAMP_NTZ": "time", "BOOLEAN": "boolean", "BINARY": "binary", "STRING": "string",
}

// convertible leaves out casts that would change a value's meaning, such as a number to a timestamp.
func convertible(from, to Type) bool {
	a, b := families[from.Kind], families[to.Kind]
	return a != "" && b != "" && (a == b || a == "string" || b == "string")
}

// IsSimple reports whether a type is a number, time, string or the like.
func IsSimple(t Type) bool { return families[t.Kind] != "" }

// KeyType says how a column can be sliced: UnknownColumn if it cannot.
func KeyType(t Type) sqlgen.ColumnType {
	return map[string]sqlgen.ColumnType{
		"DATE": sqlgen.DateColumn, "TIMESTAMP_NTZ": sqlgen.WallClockColumn, "TIMESTAMP_LTZ": sqlgen.InstantColumn, "STRING": sqlgen.TextColumn,
		"TINYINT": sqlgen.IntegerColumn, "SMALLINT": sqlgen.IntegerColumn, "INT": sqlgen.IntegerColumn, "BIGINT": sqlgen.IntegerColumn,
	}[t.Kind]
}
