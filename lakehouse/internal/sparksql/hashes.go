package sparksql

import (
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// CheckDialect is how checks and diffs are spelled in Spark's SQL.
func CheckDialect() rowcheck.Dialect {
	return rowcheck.Dialect{
		Dialect:      token.Spark,
		Text:         "STRING",
		RowsAsJSON:   "concat_ws(chr(9), collect_list(" + asJSON("lakefill_row.*") + "))",
		RowHash:      func(columns []string) string { return rowHash(strings.Join(columns, ", ")) },
		Once:         once,
		SumsOverflow: true,
	}
}

// once adds a condition that always holds, and that Spark counts as not deterministic. Spark then shares one shuffle of
// the query's rows among its uses, where it would otherwise copy the query into each.
func once(name, query string) string {
	return name + " AS (SELECT * FROM (" + query + ") AS lakefill_once WHERE spark_partition_id() >= 0)"
}

// asJSON spells a list of columns as one text that keeps NULLs and microseconds.
func asJSON(list string) string {
	const options = "map('ignoreNullFields', 'false', " +
		"'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSSXXX', " +
		"'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"
	return "to_json(struct(" + list + "), " + options + ")"
}

// SummableHash hashes an expression to a number that can be added up over many rows with no overflow.
func SummableHash(expression string) string {
	return "CAST(xxhash64(" + expression + ") AS DECIMAL(38))"
}

// rowHash is of JSON, because Spark cannot hash a map, and in its own text NULL and "null" are alike.
func rowHash(list string) string { return SummableHash(asJSON(list)) }

// RowHash hashes a row of the columns that the table had when it was opened.
func (t *Table) RowHash() string { return rowHash(t.ListToHash(Names(t.OriginalColumns()))) }

// ListToHash lists some of the table's columns for a row's hash. A shape goes in as its bytes, since JSON may have no form for it.
func (t *Table) ListToHash(names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = quoteName(name)
		if column, _ := findField(t.Columns, name); column.Type.IsSpatial {
			list[i] = "st_asbinary(" + list[i] + ") AS " + list[i]
		}
	}
	return strings.Join(list, ", ")
}

// UnpaddedRowHash hashes a list of columns so that it is the same before a write and after it.
// Spaces at the end of a text do not count, because a CHAR column pads its values.
func UnpaddedRowHash(list string) string {
	return SummableHash(`regexp_replace(` + asJSON(list) + `, ' +"', '"')`)
}
