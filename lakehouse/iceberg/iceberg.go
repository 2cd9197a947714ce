// Package iceberg is the native engine: embedded DuckDB computes each slice, and iceberg-go commits it.
package iceberg

import (
	"context"
	"path/filepath"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/history"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/publisher"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// EmbeddedName is the name of a connection made by [OpenLake].
const EmbeddedName = "embedded"

// OpenLake opens the embedded lake in a folder. Its catalog is catalog.db, and both it and any
// missing table are created by the first write.
func OpenLake(dir string) (*lakehouse.Connection, error) {
	dir, err := lake.PlainFolder(dir)
	if err != nil {
		return nil, err
	}
	catalog := lake.New(lake.DefaultName, filepath.Join(dir, "catalog.db"), dir)
	return engine.NewConnection(EmbeddedName, dir, &driver{catalog: catalog, location: dir, createsUnasked: true}), nil
}

// Open opens a REST, Glue or SQL catalog by its PyIceberg properties, such as type, uri, warehouse and s3.endpoint.
// A nested key is joined with dots, and name is a SQL catalog's own. Relative paths start at baseDir.
func Open(name string, properties map[string]string, baseDir string) (*lakehouse.Connection, error) {
	catalog, err := lake.Open(properties, baseDir)
	if err != nil {
		return nil, err
	}
	return engine.NewConnection(name, catalog.Location, &driver{catalog: catalog, location: catalog.Location}), nil
}

// driver is a connection to one catalog.
type driver struct {
	catalog  *lake.Catalog
	location string
	// createsUnasked means that a run creates a missing table even if its request does not say so.
	createsUnasked bool
}

var _ engine.Driver = (*driver)(nil)

func (*driver) Dialect() token.Dialect { return token.DuckDB }

func (d *driver) Capabilities() engine.Capabilities {
	return engine.Capabilities{Fencer: d, Expirer: d, Doctor: d, Examiner: d, Sandboxer: d.catalog, Shelver: d, ReadsShelves: true}
}

func (d *driver) Close() error { return d.catalog.Close() }

func (d *driver) Fence(ctx context.Context, name sqlgen.TableName, tokens []string) error {
	return publisher.Fence(ctx, d.catalog, name, tokens)
}

func (d *driver) History(ctx context.Context, name sqlgen.TableName) (engine.History, error) {
	tbl, err := d.catalog.Load(ctx, name)
	found := engine.History{Kept: true}
	if !d.catalog.ServiceOf(tbl).ShowsHistory() {
		found = engine.History{Hidden: errNessieHidesHistory}
	}
	if tbl != nil {
		found.Stamps, err = history.Stamps(tbl)
	}
	return found, err
}
