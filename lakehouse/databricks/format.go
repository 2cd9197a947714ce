package databricks

import (
	"context"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/compute"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

// warehouseFormat reads a table through a SQL warehouse, and describes how the connection's compute would write it.
type warehouseFormat struct {
	*sparksql.TableReader
	driver  *driver
	request engine.Request

	// These are known once it has been described.
	base  base
	shape string
}

var _ sqlengine.ReadableFormat = (*warehouseFormat)(nil)

func newWarehouseFormat(d *driver, request engine.Request) *warehouseFormat {
	job := request.Job
	design := func(_ context.Context, returned []sparksql.Field) (*sparksql.Table, error) {
		if d.usesPipeline() {
			cause := fmt.Sprintf("no table %s on %s", job.TableName(), d.location)
			return nil, job.KeyError("table", cause, "Check its name. A pipeline creates its own.")
		}
		return sparksql.Design(job, returned, sparksql.Delta)
	}
	reader := sparksql.NewDatabricksReader(d.warehouse, request, d.location, design)
	return &warehouseFormat{TableReader: reader, driver: d, request: request}
}

// Describe reads the version before the rows, so that a write between the two counts as another writer's.
func (f *warehouseFormat) Describe(ctx context.Context) (engine.Description, error) {
	description, err := f.TableReader.Describe(ctx)
	if err != nil {
		return description, err
	}
	assessment := assessment{
		job:     f.request.Job,
		table:   f.Table,
		keys:    sparksql.Names(f.KeyColumns),
		compute: f.driver.compute,
		atomic:  f.request.Atomic,
	}
	if err := assessment.addTo(&description); err != nil || !f.Exists {
		return description, err
	}

	if f.Table.Provider == sparksql.Delta {
		f.base, err = readBase(ctx, f.driver.warehouse, f.Table, &description)
		if err != nil {
			return description, err
		}
	}
	f.describeTimeline(&description)
	description.Hazards = append(description.Hazards, f.Table.Policies.Hazards()...)
	f.shape, err = readShape(ctx, f.driver.warehouse, f.Table)
	if err != nil || f.shape == "" {
		return description, err
	}
	description.RowsBefore, err = f.CountRows(ctx, f.Table.SQL, description.Slices)
	return description, err
}

func readShape(ctx context.Context, warehouse sparksql.Session, table *sparksql.Table) (string, error) {
	rows, err := warehouse.Rows(ctx, script.ShapeQuery(table.SQL))
	if err != nil || len(rows) == 0 {
		return "", err
	}
	return rows[0].Text(0), nil
}

// assessment decides whether and how some compute can replace a table's slices.
type assessment struct {
	job     *sqlgen.Job
	table   *sparksql.Table
	keys    []string // the key's columns, as the table spells them
	compute compute.Compute
	atomic  bool
}

// addTo sets the strategy, hazards and refusals. It fails for a format that is never written here.
func (a assessment) addTo(d *engine.Description) error {
	kind := a.table.Details["Type"]
	switch {
	case a.compute.Kind == compute.Pipeline:
		a.table.RefuseNewColumns(d, "a pipeline owns this table, and takes its columns from its flow")
	case kind == "STREAMING_TABLE" || kind == "MATERIALIZED_VIEW":
		d.Refuse("a pipeline owns this table, and its next update could undo a write",
			"Give it a REPLACE WHERE flow, and use a connection with its pipeline_id.")
	case a.table.Provider == sparksql.Delta:
		a.table.AssessDelta(d)
		// Databricks allows no concurrent writes to a table with an identity column.
		// It clusters a managed Iceberg table by the columns that it shows as partitions.
		d.Conflicts = a.table.HasIdentity() || a.table.IsManagedIceberg || !a.isPartitionedByKey()
	case a.table.IsFiles():
		a.addFilesTo(d)
	default:
		return a.table.Unsupported(a.job, "Name a Delta table or a managed Iceberg table, or use a spark connection.")
	}
	return nil
}

func (a assessment) isPartitionedByKey() bool {
	for _, name := range a.keys {
		if !a.table.IsPartitionedBy(name) {
			return false
		}
	}
	return true
}

func (a assessment) addFilesTo(d *engine.Description) {
	if !a.compute.TakesSettings() {
		d.Refuse(fmt.Sprintf("this %s table needs dynamic overwrite mode, and %s refuses that setting", a.table.Provider, a.compute.Kind),
			"Use cluster_id or job_cluster, or convert the table to Delta.")
		return
	}
	a.table.AssessFiles(a.keys, a.atomic, d)
	if len(d.Refusals) == 0 && len(a.table.Partitions) > len(a.keys)+columnsWithOneValue(d.Scope) {
		d.Refuse("this table has partition columns beside the slice's, and a dynamic overwrite would leave their stale values",
			"Use a spark connection, which clears them, or give the scope one value of each.")
	}
}

func columnsWithOneValue(scope jobmodel.Scope) int {
	count := 0
	for _, values := range scope {
		if len(values) == 1 {
			count++
		}
	}
	return count
}
