package duck

import (
	"context"
	"database/sql/driver"

	"github.com/duckdb/duckdb-go/v2"
)

// Function makes a Go function from text to text callable in SQL, and returns its name. NULL gives NULL.
func (s *Session) Function(ctx context.Context, apply func(string) (string, error)) (string, error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	name := s.uniqueName()
	return name, duckdb.RegisterScalarUDF(conn, name, textFunction(apply))
}

type textFunction func(string) (string, error)

func (textFunction) Config() duckdb.ScalarFuncConfig {
	text, _ := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR)
	return duckdb.ScalarFuncConfig{InputTypeInfos: []duckdb.TypeInfo{text}, ResultTypeInfo: text}
}

func (f textFunction) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: func(values []driver.Value) (any, error) { return f(values[0].(string)) }}
}
