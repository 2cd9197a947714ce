// Package iceberg is the native engine: embedded DuckDB computes each slice, and iceberg-go commits it.
package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// EmbeddedName is the name of a connection made by [OpenLake].
const EmbeddedName = "embedded"

const defaultCatalog = "default"

// OpenLake opens the embedded lake in a folder. Its catalog is catalog.db, and both it and any
// missing table are created by the first write.
func OpenLake(dir string) (*lakehouse.Connection, error) {
	dir, err := plainFolder(dir)
	if err != nil {
		return nil, err
	}
	d := &driver{catalog: lake.New(defaultCatalog, filepath.Join(dir, "catalog.db"), dir), location: dir, creates: true}
	return engine.NewConnection(EmbeddedName, dir, d), nil
}

// Open opens a catalog by its PyIceberg properties: type (sql), uri (sqlite:///PATH), warehouse and
// name. Relative paths start at baseDir.
func Open(name string, properties map[string]string, baseDir string) (*lakehouse.Connection, error) {
	known := []string{"name", "type", "uri", "warehouse"}
	database, isSQLite := strings.CutPrefix(properties["uri"], "sqlite:///")
	if !isSQLite || !strings.EqualFold(cmp.Or(properties["type"], "sql"), "sql") || !lake.IsLocal(properties["warehouse"]) {
		return nil, &sqlgen.InputError{
			Cause:  "this version of lakefill opens only a SQL catalog in SQLite, with tables on the local disk",
			Remedy: `Write catalog: {type: sql, uri: "sqlite:///lake/catalog.db"}.`,
		}
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if !slices.Contains(known, key) {
			return nil, &sqlgen.InputError{Cause: fmt.Sprintf("unknown catalog property %q", key), Remedy: sqlgen.Suggest(key, known)}
		}
	}
	from := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(baseDir, path)
	}
	database, err := filepath.Abs(from(database))
	if err != nil {
		return nil, err
	}
	warehouse, err := plainFolder(from(cmp.Or(lake.LocalPath(properties["warehouse"]), filepath.Dir(database))))
	if err != nil {
		return nil, err
	}
	d := &driver{catalog: lake.New(cmp.Or(properties["name"], defaultCatalog), database, warehouse), location: database}
	return engine.NewConnection(name, database, d), nil
}

func plainFolder(dir string) (string, error) {
	if strings.Contains(dir, "://") {
		return "", &sqlgen.InputError{Cause: "the lake must be a folder on the local disk, not a URL", Remedy: "Pass a folder, such as ./lake."}
	}
	dir, err := filepath.Abs(dir)
	if err == nil && strings.ContainsAny(dir, "%?#") {
		err = &sqlgen.InputError{Cause: fmt.Sprintf("the lake's path %s holds %%, ? or #, which Iceberg's readers take for parts of a URL", dir), Remedy: "Choose another folder."}
	}
	return dir, err
}

type driver struct {
	catalog  *lake.Catalog
	location string
	creates  bool // without being asked
}

func (*driver) Dialect() token.Dialect { return token.DuckDB }

func (d *driver) Close() error { return d.catalog.Close() }

func (d *driver) History(ctx context.Context, name []string) (engine.History, error) {
	history := engine.History{Kept: true}
	tbl, err := d.catalog.Load(ctx, name)
	if tbl == nil {
		return history, err
	}
	for _, snapshot := range slices.Backward(lineage(tbl)) {
		if text := stampOf(snapshot); text != "" {
			stamp, err := engine.DecodeStamp(text, time.UnixMilli(snapshot.TimestampMs))
			if err != nil {
				return history, err
			}
			history.Stamps = append(history.Stamps, stamp)
		}
	}
	return history, nil
}

// lineage lists the current snapshot and its ancestors, newest first.
func lineage(tbl *table.Table) []table.Snapshot {
	current := tbl.CurrentSnapshot()
	if current == nil {
		return nil
	}
	return table.AncestorsOf(current.SnapshotID, tbl.SnapshotByID)
}

func stampOf(snapshot table.Snapshot) string {
	if snapshot.Summary == nil {
		return ""
	}
	return snapshot.Summary.Properties[engine.StampProperty]
}
