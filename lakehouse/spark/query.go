package spark

import (
	"context"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

func (d *driver) Query(ctx context.Context, sql string, out engine.RowWriter) error {
	session, err := d.session(ctx, time.UTC)
	if err != nil {
		return err
	}
	defer session.Close()
	return sparksql.Query(ctx, session, session.Each, sql, out)
}
