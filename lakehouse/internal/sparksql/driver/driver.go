package driver

import (
	"context"
	"maps"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Driver is one connection to Spark.
type Driver struct {
	transport Transport
	settings  map[string]string
	staging   sparksql.Staging
}

var _ engine.Driver = (*Driver)(nil)

// New gives a driver whose sessions all have these settings.
func New(transport Transport, settings map[string]string, staging sparksql.Staging) *Driver {
	return &Driver{transport: transport, settings: maps.Clone(settings), staging: staging}
}

// Dialect is Spark's.
func (*Driver) Dialect() token.Dialect { return token.Spark }

// Capabilities include a stopper, because Spark goes on with a statement after its client has died.
func (d *Driver) Capabilities() engine.Capabilities {
	return engine.Capabilities{Stopper: d, Sandboxer: d, Shelver: d, ReadsShelves: true}
}

// Close closes the transport.
func (d *Driver) Close() error { return d.transport.Close() }

// Open gives the request's table a session of its own.
func (d *Driver) Open(ctx context.Context, request engine.Request) (engine.Table, error) {
	session, err := d.newSession(ctx, request.Job.Timezone)
	if err != nil {
		return nil, err
	}
	if err := prepareForScript(ctx, session, request); err != nil {
		session.Close()
		return nil, err
	}
	t := d.newTable(session, request)
	opened, err := sqlengine.Open(ctx, request, t.checks, t)
	if err != nil {
		session.Close()
		return nil, err
	}
	return opened, nil
}

// Query runs one statement that only reads.
func (d *Driver) Query(ctx context.Context, statement string, out engine.RowWriter) error {
	session, err := d.newSession(ctx, time.UTC)
	if err != nil {
		return err
	}
	defer session.Close()
	return sparksql.Query(ctx, session, statement, out)
}

const timeZoneSetting = "spark.sql.session.timeZone"

// fixedSettings beat the user's own.
var fixedSettings = map[string]string{
	// ${x} is only text.
	"spark.sql.variable.substitute": "false",
	// Delta refuses to read a version that is older than the table's retention, though its files
	// are kept for that long after the commit that removes them. An undo on an idle table needs that version.
	"spark.databricks.delta.vacuum.enforceTimeTravelWithinDeletedFileRetentionDuration": "false",
	// Delta prunes generated partitions by their expression in this session's zone, which hides rows that were written in another.
	"spark.databricks.delta.generatedColumn.partitionFilterOptimization.enabled": "false",
}

// newSession starts one whose dates end where they do in this zone.
func (d *Driver) newSession(ctx context.Context, zone *time.Location) (Session, error) {
	settings := map[string]string{}
	maps.Copy(settings, d.settings)
	maps.Copy(settings, fixedSettings)
	settings[timeZoneSetting] = zone.String()
	return d.transport.NewSession(ctx, settings)
}
