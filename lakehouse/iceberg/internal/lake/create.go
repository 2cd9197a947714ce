package lake

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/table"
)

// unplaced stands for the location of a table until its catalog has chosen one.
const unplaced = "unplaced://table"

// LocationFor is where a new table will be, if that is known before it is created.
func (c *Catalog) LocationFor(name []string) string {
	if c.warehouse == "" {
		return unplaced
	}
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

// Create makes a table and its namespace. It is no error if another process, or a request whose reply was lost, has just made them.
func (c *Catalog) Create(ctx context.Context, name []string, schema *iceberg.Schema, spec iceberg.PartitionSpec) error {
	options := []catalog.CreateTableOpt{catalog.WithPartitionSpec(&spec)}
	if location := c.LocationFor(name); location != unplaced {
		if err := os.MkdirAll(filepath.Join(LocalPath(location), "metadata"), 0o755); err != nil {
			return err
		}
		options = append(options, catalog.WithLocation(location))
	}
	if !c.InProcess() { // after any error, iceberg-go would delete the metadata that the new table may point to
		ctx = context.WithValue(ctx, keepFiles{}, true)
	}
	for try := 0; ; try++ {
		err := c.use(ctx, true, func(ctx context.Context, s *session) error { return s.create(ctx, Qualify(name), schema, options) })
		switch {
		case err == nil || errors.Is(err, catalog.ErrTableAlreadyExists):
			return nil
		case strings.Contains(err.Error(), "no default path"):
			return errors.New("the catalog has no place for a new table\n  Set its warehouse, such as s3://BUCKET/PATH")
		case c.isRefusal(err):
			return c.explain(err)
		}
		if made, _ := c.load(ctx, Qualify(name)); made != nil {
			return nil
		} else if try == defaultChecks || !pause(ctx, time.Second<<try) {
			return c.explain(err)
		}
	}
}

func (s *session) create(ctx context.Context, id table.Identifier, schema *iceberg.Schema, options []catalog.CreateTableOpt) error {
	namespace := catalog.NamespaceFromIdent(id)
	first := len(namespace)
	if s.CatalogType() == catalog.REST { // where each level must exist
		first = 1
	}
	for levels := first; levels <= len(namespace); levels++ {
		// A user who may make tables may not be allowed to try making their namespace.
		if exists, err := s.CheckNamespaceExists(ctx, namespace[:levels]); exists || err != nil {
			continue
		}
		if err := s.CreateNamespace(ctx, namespace[:levels], nil); err != nil && !errors.Is(err, catalog.ErrNamespaceAlreadyExists) {
			return err
		}
	}
	created, err := s.CreateTable(ctx, id, schema, options...)
	if err != nil {
		return err
	}
	return s.unescapePointer(ctx, created.MetadataLocation())
}
