package spark

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/spark/internal/connect"
)

// table is a table as one session sees it.
type table struct {
	*sparksql.Table
	session *connect.Session
}

// inspect returns nil for a table that does not exist.
func inspect(ctx context.Context, session *connect.Session, name []string) (*table, error) {
	described, err := sparksql.Inspect(ctx, session, name)
	if described == nil {
		return nil, err
	}
	return &table{described, session}, nil
}

// refresh drops what the session has cached of the table, which would hide other writers.
func (t *table) refresh(ctx context.Context) error {
	return t.session.Exec(ctx, "REFRESH TABLE "+t.SQL)
}
