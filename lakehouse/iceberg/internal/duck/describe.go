package duck

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// Declaration is a column as DESCRIBE gives it.
type Declaration struct {
	Name     string
	TypeName string
}

// nullType matches the type of a bare NULL. Followed by a space, the same word is the name of a struct's field.
var nullType = regexp.MustCompile(`"NULL"($|[^ ])`)

// IsUntyped reports whether the column, or a part of it, is a bare NULL.
func (d Declaration) IsUntyped() bool { return nullType.MatchString(d.TypeName) }

// Null spells a NULL of the column's type, under the column's name.
func (d Declaration) Null() string { return "CAST(NULL AS " + d.TypeName + ") AS " + Name(d.Name) }

// TypeIn gives the type of the column that has a name in any letter case, or "" if there is none.
func TypeIn(columns []Declaration, name string) string {
	for _, column := range columns {
		if strings.EqualFold(column.Name, name) {
			return column.TypeName
		}
	}
	return ""
}

// Declarations lists a query's columns without running it.
func (s *Session) Declarations(ctx context.Context, query string) ([]Declaration, error) {
	var all []Declaration
	var column Declaration
	var ignored any
	into := []any{&column.Name, &column.TypeName, &ignored, &ignored, &ignored, &ignored}
	err := s.Rows(ctx, "DESCRIBE "+query, into, func() error {
		all = append(all, column)
		return nil
	})
	return all, err
}

// SyntaxTree gives a query's syntax tree as JSON, without the parts that the query does not use.
func (s *Session) SyntaxTree(ctx context.Context, query string) (string, error) {
	var tree string
	serialized := "json_serialize_sql(" + Text(query) + ", skip_null := true, skip_empty := true)"
	err := s.Row(ctx, "SELECT CAST("+serialized+" AS VARCHAR)", &tree)
	return tree, err
}

// Column is a column of a query's result, with its type in detail.
type Column struct {
	Name string
	Type duckdb.TypeInfo // a bare NULL counts as text
	// Value is an expression for the column that has exactly that type.
	Value string
	// TypeName is how DuckDB spells the type of Value. It is "" for a struct's field.
	TypeName string
}

// IsUntyped reports whether the column, or a part of it, is a bare NULL.
func (c Column) IsUntyped() bool { return c.Value != Name(c.Name) }

// Describe checks a query without running it, and gives its columns.
func (s *Session) Describe(ctx context.Context, query string) ([]Column, error) {
	// The query itself is not prepared, because a PIVOT is several statements inside and only its description can be.
	declarations, err := s.Declarations(ctx, query)
	if err != nil {
		return nil, err
	}
	var columns []Column
	for _, declared := range declarations {
		column := Column{Name: declared.Name, Value: Name(declared.Name), TypeName: declared.TypeName}
		if declared.IsUntyped() {
			column.TypeName = nullType.ReplaceAllString(declared.TypeName, "VARCHAR$1")
			column.Value = "CAST(" + column.Value + " AS " + column.TypeName + ")"
		}
		columns = append(columns, column)
	}
	err = s.fillTypes(ctx, columns)
	return columns, explain(ctx, err)
}

// fillTypes sets each column's Type from its TypeName, by preparing a row of NULLs that have those types.
func (s *Session) fillTypes(ctx context.Context, columns []Column) error {
	nulls := make([]string, len(columns))
	for i, column := range columns {
		nulls[i] = "CAST(NULL AS " + column.TypeName + ")"
	}
	conn, err := s.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(driverConn any) error {
		prepared, err := driverConn.(*duckdb.Conn).PrepareContext(ctx, "SELECT "+strings.Join(nulls, ", "))
		if err != nil {
			return err
		}
		defer prepared.Close()
		for i := range columns {
			columns[i].Type, err = prepared.(*duckdb.Stmt).ColumnTypeInfo(i)
			if err != nil {
				return fmt.Errorf("column %s: %w", columns[i].Name, err)
			}
		}
		return nil
	})
}
