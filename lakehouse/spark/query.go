package spark

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/spark/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/spark/internal/connect"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

func (d *driver) Query(ctx context.Context, sql string, out engine.RowWriter) error {
	session, err := d.session(ctx, time.UTC)
	if err != nil {
		return err
	}
	defer session.Close()
	describes := token.Statements(token.Scan(sql, token.Spark))[0][0].Is("DESCRIBE", "DESC")
	if !describes {
		sql = subquery(sql)
	}
	fields, err := session.Columns(ctx, sql)
	if err != nil {
		return inFile(err, "query", 1)
	}
	heading, names, texts := make([]engine.Column, len(fields)), numbered(len(fields)), make([]string, len(fields))
	for i, field := range fields {
		heading[i] = engine.Column{Name: field.Name, IsJSON: columns.IsNumber(field.Type) || field.Type.Kind == "BOOLEAN"}
		texts[i] = "CAST(" + names[i] + " AS STRING)"
		if field.Type.Element != nil || field.Type.Kind == "STRUCT" {
			texts[i], heading[i].IsJSON = "to_json("+names[i]+", map('ignoreNullFields', 'false'))", true
		}
	}
	if !describes {
		sql = fmt.Sprintf("SELECT %s FROM (%s) AS lakefill_rows(%s)", strings.Join(texts, ", "), sql, quoteNames(names))
	}
	lazy := engine.HeadingWithRows{Out: out, Heading: heading}
	if err := session.Each(ctx, sql, func(row connect.Row) error { return lazy.Row(row) }); err != nil {
		return inFile(err, "query", 1)
	}
	return lazy.Start()
}

// inFile places a mistake in the user's file, whose query starts at firstLine.
func inFile(err error, path string, firstLine int) error {
	if bad, ok := errors.AsType[*sqlgen.InputError](err); ok && bad.Path == "" {
		return &sqlgen.InputError{Path: path, Line: firstLine, Cause: bad.Cause, Remedy: bad.Remedy}
	}
	if cause, ok := errors.AsType[*connect.Error](err); ok && !errors.Is(err, connect.ErrLost) {
		return &sqlgen.InputError{Path: path, Line: firstLine + max(cause.Line, 1) - 1, Cause: cause.Message, Remedy: "Correct the query. On this connection it is Spark's SQL."}
	}
	return err
}
