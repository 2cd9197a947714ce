package databricks

import (
	"context"
	"path"
	"sync"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/api"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/compute"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/remote"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/watch"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// driver is one connection to a workspace.
type driver struct {
	client      *api.Client
	location    string
	warehouse   sparksql.Session // nil if tables cannot be read
	warehouseID string
	compute     compute.Compute
	staging     sparksql.Staging

	// warehouseOfRecords has no default catalog or schema, because a short name in a record is from a connection that had none.
	warehouseOfRecords sparksql.Session

	zones     zones
	seenToEnd seenToEnd

	mutex       sync.Mutex
	stateFolder string // "" until the user's default is known
}

var _ engine.Driver = (*driver)(nil)

// newDriver checks the parts of a configuration that need no workspace.
func newDriver(config Config) (*driver, error) {
	d := &driver{}
	if config.State != "" {
		if !path.IsAbs(config.State) {
			return nil, &sqlgen.InputError{
				Cause:  "state is not a full path in the workspace",
				Remedy: "Write it as /Workspace/Shared/lakefill.",
			}
		}
		d.stateFolder = path.Clean(config.State)
	}
	var err error
	d.compute, err = compute.Choose(compute.Choices{
		WarehouseID: config.WarehouseID,
		ClusterID:   config.ClusterID,
		Serverless:  config.Serverless,
		JobCluster:  config.JobCluster,
		PipelineID:  config.PipelineID,
	})
	if err != nil {
		return nil, err
	}
	d.compute.Settings, err = settingsOf(config, d.compute.Kind)
	if err != nil {
		return nil, err
	}
	d.staging, err = sparksql.ParseStaging(config.Staging, config.StagingFormat, sparksql.Delta)
	if err != nil {
		return nil, err
	}
	if len(d.staging.Schema) == 1 && config.Catalog != "" {
		d.staging.Schema = sparksql.Schema{config.Catalog, d.staging.Schema[0]}
	}
	return d, nil
}

func (*driver) Dialect() token.Dialect { return token.Spark }

func (d *driver) Capabilities() engine.Capabilities {
	return engine.Capabilities{
		Remote:       d,
		Doctor:       d,
		Sandboxer:    d,
		Namer:        d,
		Scheduler:    remote.Scheduler{Client: d.client},
		Shelver:      d,
		ReadsShelves: true,
	}
}

func (*driver) Close() error { return nil }

// usesPipeline reports whether runs are updates of a declarative pipeline.
func (d *driver) usesPipeline() bool { return d.compute.Kind == compute.Pipeline }

var errNoWarehouse = &sqlgen.InputError{
	Cause:  "this connection has no SQL warehouse, and only that can read a table's details or run a query",
	Remedy: "Add warehouse_id. The tasks will still run where they do now.",
}

func (d *driver) Query(ctx context.Context, statement string, out engine.RowWriter) error {
	if d.warehouse == nil {
		return errNoWarehouse
	}
	return sparksql.Query(ctx, d.warehouse, statement, out)
}

// userIfKnown gives "" for a token that may run jobs, and may not ask whose it is.
func (d *driver) userIfKnown(ctx context.Context) (string, error) {
	user, err := d.client.User(ctx)
	if api.IsRejection(err) {
		return "", nil
	}
	return user, err
}

// store finds the state folder. By default only the user can write to it, and so to the statements that run in their name.
func (d *driver) store(ctx context.Context) (store.Store, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.stateFolder == "" {
		user, err := d.client.User(ctx)
		if err != nil {
			return store.Store{}, err
		}
		d.stateFolder = path.Join("/Workspace/Users", user, ".lakefill")
	}
	return store.Store{Files: d.client, Root: d.stateFolder}, nil
}

func (d *driver) newWatcher(state store.Store, stem store.Stem, attempt *store.Attempt) *watch.Watcher {
	return watch.New(state, stem, attempt, remote.RunOf(d.client, attempt), d.warehouseOfRecords)
}

// loadWatcher returns nil if there is no such attempt.
func (d *driver) loadWatcher(ctx context.Context, state store.Store, stem store.Stem) (*watch.Watcher, error) {
	attempt, err := state.AttemptToFollow(ctx, stem)
	if attempt == nil {
		return nil, err
	}
	return d.newWatcher(state, stem, attempt), nil
}
