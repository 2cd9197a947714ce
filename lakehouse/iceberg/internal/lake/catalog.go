// Package lake is an Iceberg SQL catalog in SQLite, with its tables on the local disk.
package lake

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	sqlcatalog "github.com/apache/iceberg-go/catalog/sql"
	"github.com/apache/iceberg-go/table"
	_ "modernc.org/sqlite" // the catalog's driver
)

const defaultNamespace = "default"

// Catalog opens its database on first use, and creates it only to create a table.
type Catalog struct {
	name, database, warehouse string

	mutex sync.Mutex
	db    *sql.DB
	sql   *sqlcatalog.Catalog
}

// New describes a catalog by its name, its database file and the folder for new tables, both absolute.
func New(name, database, warehouse string) *Catalog {
	useLocalFS()
	return &Catalog{name: name, database: database, warehouse: warehouse}
}

// Close closes the database if it was opened.
func (c *Catalog) Close() error {
	if c.db == nil {
		return nil
	}
	return errors.Join(c.sql.Close(), c.db.Close())
}

// open reports whether the database exists.
func (c *Catalog) open(create bool) (bool, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.db != nil {
		return true, nil
	}
	if _, err := os.Stat(c.database); errors.Is(err, fs.ErrNotExist) && !create {
		return false, nil
	}
	if err := os.MkdirAll(filepath.Dir(c.database), 0o755); err != nil {
		return false, err
	}
	// Writers take the lock up front: SQLite cannot wait for it halfway through a transaction.
	dsn := url.URL{Scheme: "file", Path: filepath.ToSlash(c.database), RawQuery: "_pragma=busy_timeout(60000)&_txlock=immediate"}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return false, err
	}
	if c.sql, err = sqlcatalog.NewCatalog(c.name, db, sqlcatalog.SQLite, iceberg.Properties{}); err != nil {
		return false, errors.Join(fmt.Errorf("opening the catalog %s: %w", c.database, err), db.Close())
	}
	c.db = db
	return true, nil
}

// Identifiers lists every table.
func (c *Catalog) Identifiers(ctx context.Context) (ids []table.Identifier, err error) {
	if exists, err := c.open(false); !exists {
		return nil, err
	}
	rows, err := c.db.QueryContext(ctx, "SELECT table_namespace, table_name FROM iceberg_tables WHERE catalog_name = ? ORDER BY 1, 2", c.name)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var namespace, name string
		if err := rows.Scan(&namespace, &name); err != nil {
			return nil, err
		}
		ids = append(ids, append(strings.Split(namespace, "."), name))
	}
	return ids, rows.Err()
}

// Names lists every table, for display.
func (c *Catalog) Names(ctx context.Context) (names []string, err error) {
	ids, err := c.Identifiers(ctx)
	for _, id := range ids {
		names = append(names, strings.Join(id, "."))
	}
	return names, err
}

// Qualify puts a bare table name in the default namespace.
func Qualify(name []string) table.Identifier {
	if len(name) == 1 {
		return table.Identifier{defaultNamespace, name[0]}
	}
	return name
}

// Load returns nil if there is no such table. Like SQL, it falls back to a name in another letter case.
func (c *Catalog) Load(ctx context.Context, name []string) (*table.Table, error) {
	if exists, err := c.open(false); !exists {
		return nil, err
	}
	id := Qualify(name)
	loaded, err := c.sql.LoadTable(ctx, id)
	if errors.Is(err, catalog.ErrNoSuchTable) || errors.Is(err, catalog.ErrNoSuchNamespace) {
		names, listErr := c.Names(ctx)
		i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, strings.Join(id, ".")) })
		if i < 0 {
			return nil, listErr
		}
		loaded, err = c.sql.LoadTable(ctx, strings.Split(names[i], "."))
	}
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", strings.Join(id, "."), err)
	}
	return table.New(loaded.Identifier(), loaded.Metadata(), loaded.MetadataLocation(), loaded.FS, plainPathCatalog{c}), nil
}

// LocationFor is where a new table will be.
func (c *Catalog) LocationFor(name []string) string {
	id := Qualify(name)
	folder := func(part string) string {
		return strings.Map(func(r rune) rune {
			if strings.ContainsRune(`/\%?#:*"<>|[]`, r) {
				return '_'
			}
			return r
		}, strings.TrimLeft(part, "."))
	}
	last := len(id) - 1
	return "file://" + filepath.ToSlash(filepath.Join(c.warehouse, folder(strings.Join(id[:last], ".")), folder(id[last])))
}

// Create makes a table and its namespace. It is no error if another process has just made them.
func (c *Catalog) Create(ctx context.Context, name []string, schema *iceberg.Schema, spec iceberg.PartitionSpec) error {
	if _, err := c.open(true); err != nil {
		return err
	}
	id, location := Qualify(name), c.LocationFor(name)
	err := c.sql.CreateNamespace(ctx, catalog.NamespaceFromIdent(id), nil)
	if err != nil && !errors.Is(err, catalog.ErrNamespaceAlreadyExists) {
		return err
	}
	if err := os.MkdirAll(filepath.Join(LocalPath(location), "metadata"), 0o755); err != nil {
		return err
	}
	created, err := c.sql.CreateTable(ctx, id, schema, catalog.WithLocation(location), catalog.WithPartitionSpec(&spec))
	if errors.Is(err, catalog.ErrTableAlreadyExists) {
		return nil
	} else if err != nil {
		return err
	}
	return c.unescapePointer(ctx, created.MetadataLocation())
}
