package sparksql

import (
	"context"
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Query runs a user's read-only statement through stream, with Spark spelling each value.
func Query(ctx context.Context, session Session, stream func(context.Context, string, func(Row) error) error, sql string, out engine.RowWriter) error {
	describes := token.Statements(token.Scan(sql, token.Spark))[0][0].Is("DESCRIBE", "DESC") // which cannot be a subquery
	if !describes {
		sql = Subquery(sql)
	}
	fields, err := session.Columns(ctx, sql)
	if err != nil {
		return InFile(err, "query", 1)
	}
	lazy := engine.HeadingWithRows{Out: out, Heading: make([]engine.Column, len(fields))}
	names, texts := Numbered(len(fields)), make([]string, len(fields))
	for i, field := range fields {
		texts[i], lazy.Heading[i].IsJSON = asText(names[i], field.Type)
		lazy.Heading[i].Name = field.Name
	}
	each := func(row Row) error { return lazy.Row(row) }
	if !describes {
		sql = fmt.Sprintf("SELECT %s FROM (%s) AS lakefill_rows(%s)", strings.Join(texts, ", "), sql, QuoteNames(names))
		each = func(row Row) error { return lazy.Row(unmarked(row)) }
	}
	if err := stream(ctx, sql, each); err != nil {
		return InFile(err, "query", 1)
	}
	return lazy.Start()
}

// asText puts a mark before each value, because Databricks' client reads NULL as the empty string.
func asText(name string, t Type) (expression string, isJSON bool) {
	if t.Element != nil || t.Kind == "STRUCT" {
		return "concat('=', to_json(" + name + ", map('ignoreNullFields', 'false')))", true
	}
	return "concat('=', CAST(" + name + " AS STRING))", families[t.Kind] == "number" || t.Kind == "BOOLEAN"
}

func unmarked(row Row) Row {
	for i, value := range row {
		if value != nil {
			row[i] = new(strings.TrimPrefix(*value, "="))
		}
	}
	return row
}
