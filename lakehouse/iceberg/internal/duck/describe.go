package duck

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// Column is a column of a query's result.
type Column struct {
	Name string
	Type duckdb.TypeInfo // untyped NULLs count as text
	// Value is an expression for the column that has exactly that type.
	Value string
	// TypeName is how DuckDB spells the type of Value. It is "" inside a struct.
	TypeName string
}

// IsUntyped reports whether the column, or a part of it, is a bare NULL.
func (c Column) IsUntyped() bool { return c.Value != Name(c.Name) }

// Followed by a space, the word is the name of a struct's field.
var nullType = regexp.MustCompile(`"NULL"($|[^ ])`)

// Describe checks a query without running it.
func (s *Session) Describe(ctx context.Context, query string) (columns []Column, err error) {
	// PIVOT is several statements inside, and only a description of it can be prepared.
	declared, err := s.declared(ctx, query)
	if err != nil {
		return nil, err
	}
	var nulls []string
	for _, d := range declared {
		column := Column{Name: d.name, Value: Name(d.name), TypeName: nullType.ReplaceAllString(d.typeName, "VARCHAR$1")}
		if column.TypeName != d.typeName {
			column.Value = "CAST(" + column.Value + " AS " + column.TypeName + ")"
		}
		columns, nulls = append(columns, column), append(nulls, "CAST(NULL AS "+column.TypeName+")")
	}
	err = s.withDriver(ctx, func(conn *duckdb.Conn) error {
		prepared, err := conn.PrepareContext(ctx, "SELECT "+strings.Join(nulls, ", "))
		if err != nil {
			return err
		}
		defer prepared.Close()
		for i := range columns {
			if columns[i].Type, err = prepared.(*duckdb.Stmt).ColumnTypeInfo(i); err != nil {
				return fmt.Errorf("column %s: %w", columns[i].Name, err)
			}
		}
		return nil
	})
	return columns, explain(ctx, err)
}

func (s *Session) withDriver(ctx context.Context, use func(*duckdb.Conn) error) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error { return use(raw.(*duckdb.Conn)) })
}

// declaration is a column as DESCRIBE gives it.
type declaration struct{ name, typeName string }

func (d declaration) null() string { return "CAST(NULL AS " + d.typeName + ") AS " + Name(d.name) }

func (s *Session) declared(ctx context.Context, query string) (all []declaration, err error) {
	var d declaration
	var ignored any
	err = s.Rows(ctx, "DESCRIBE "+query, []any{&d.name, &d.typeName, &ignored, &ignored, &ignored, &ignored}, func() error {
		all = append(all, d)
		return nil
	})
	return all, err
}
