package databricks

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// describeTimeline says how a program's writes to the table are seen. Their undo is one statement on the warehouse.
func (f *warehouseFormat) describeTimeline(description *engine.Description) {
	if f.base.version == "" {
		description.WholeTable = f.WholeTableWithoutOrigins
		return
	}
	exec := func(ctx context.Context, statement string) error {
		_, err := f.driver.warehouse.Rows(ctx, statement)
		return err
	}
	description.Timeline = sparksql.DeltaTimeline{Versions: sparksql.Versions{Reader: f.TableReader, Exec: exec}}
}
