package iceberg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

func (d *driver) Query(ctx context.Context, sql string, out engine.RowWriter) (err error) {
	session, err := duck.Open(ctx, time.UTC)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(d.inputError(ctx, err, "query", 1), session.Close()) }()
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	sources := duck.NewSources(session, dir, d.catalog.Objects, d.tableFinder(session))
	if _, err := sources.Share(ctx, sql, sql); err != nil {
		return err
	}
	if sql, err = sources.Resolve(ctx, sql); err != nil {
		return err
	}
	// As a subquery, it cannot be anything but a read.
	sql = "FROM (" + sql + ")"
	described, err := session.Describe(ctx, sql)
	if err != nil {
		return err
	}

	columns, texts := make([]engine.Column, len(described)), make([]string, len(described))
	values, into := make([]*string, len(described)), make([]any, len(described))
	for i, column := range described {
		columns[i].Name, into[i] = column.Name, &values[i]
		texts[i], columns[i].IsJSON = asText(column)
	}
	lazy := engine.HeadingWithRows{Out: out, Heading: columns}
	if err := session.Rows(ctx, "SELECT "+strings.Join(texts, ", ")+" "+sql, into, func() error { return lazy.Row(values) }); err != nil {
		return err
	}
	return lazy.Start()
}

func asText(column duck.Column) (expression string, isJSON bool) {
	name := duck.Name(column.Name)
	switch column.Type.InternalType() {
	case duckdb.TYPE_LIST, duckdb.TYPE_ARRAY, duckdb.TYPE_MAP, duckdb.TYPE_STRUCT:
		name, isJSON = "to_json("+name+")", true
	case duckdb.TYPE_BOOLEAN, duckdb.TYPE_FLOAT, duckdb.TYPE_DOUBLE, duckdb.TYPE_DECIMAL,
		duckdb.TYPE_TINYINT, duckdb.TYPE_SMALLINT, duckdb.TYPE_INTEGER, duckdb.TYPE_BIGINT, duckdb.TYPE_HUGEINT,
		duckdb.TYPE_UTINYINT, duckdb.TYPE_USMALLINT, duckdb.TYPE_UINTEGER, duckdb.TYPE_UBIGINT, duckdb.TYPE_UHUGEINT:
		isJSON = true
	}
	return "CAST(" + name + " AS VARCHAR)", isJSON
}

var unknownTable = regexp.MustCompile(`^Catalog Error: Table with name "?([^"\s]+)"? does not exist`)

// inputError places an error of DuckDB's in the user's file, whose query starts at firstLine.
func (d *driver) inputError(ctx context.Context, err error, path string, firstLine int) error {
	cause, ok := errors.AsType[*duck.Error](err)
	if !ok {
		return err
	}
	placed := &sqlgen.InputError{Path: path, Line: firstLine + max(cause.Line, 1) - 1, Cause: cause.Message, Remedy: cause.Remedy}
	if match := unknownTable.FindStringSubmatch(cause.Message); match != nil {
		placed.Cause = fmt.Sprintf("no table %s in %s", match[1], d.location)
		placed.Remedy = d.suggestTable(ctx, match[1])
	} else if placed.Remedy == "" {
		placed.Remedy = "Correct the query. On this connection it is DuckDB's SQL."
	}
	return placed
}

// suggestTable neither waits for a large catalog's list, nor prints it.
func (d *driver) suggestTable(ctx context.Context, name string) string {
	const mostNamed = 30
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	names, err := d.catalog.Names(ctx)
	if len(names) == 0 && err == nil {
		return "It has no tables. Check --lake or the connection."
	}
	if suggestion := sqlgen.Suggest(name, names); suggestion != "" && strings.Count(suggestion, ", ") < mostNamed {
		return suggestion
	}
	return "Check its name and its namespace."
}
