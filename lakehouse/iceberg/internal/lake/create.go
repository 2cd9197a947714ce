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

	"github.com/lakefill/lakefill/sqlgen"
)

// unplaced stands for the location of a table until its catalog has chosen one.
const unplaced = "unplaced://table"

// LocationFor gives the location of a new table, or a placeholder if that is not known before the table is created.
func (c *Catalog) LocationFor(name sqlgen.TableName) string {
	if c.warehouse == "" {
		return unplaced
	}
	name = qualified(name)
	path := filepath.Join(c.warehouse, folderName(namespaceOf(name)), folderName(name.Bare()))
	return "file://" + filepath.ToSlash(path)
}

// folderName makes a name safe in a path, a URL and a pattern.
func folderName(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(`/\%?#:*"<>|[]`, r) {
			return '_'
		}
		return r
	}, strings.TrimLeft(name, "."))
}

// Create makes a table and its namespace.
// It is no error if another process, or a request whose reply was lost, has just made them.
func (c *Catalog) Create(ctx context.Context, name sqlgen.TableName, schema *iceberg.Schema, spec iceberg.PartitionSpec) error {
	options := []catalog.CreateTableOpt{catalog.WithPartitionSpec(&spec)}
	if location := c.LocationFor(name); location != unplaced {
		if err := os.MkdirAll(filepath.Join(LocalPath(location), "metadata"), 0o755); err != nil {
			return err
		}
		options = append(options, catalog.WithLocation(location))
	}
	if !c.InProcess() {
		// After any error iceberg-go deletes the new metadata, to which the table may point if only the reply was lost.
		ctx = withoutDeletes(ctx)
	}

	id := qualified(name)
	create := func(ctx context.Context, s *session) error { return s.create(ctx, id, schema, options) }
	wait := defaultWaitMillis * time.Millisecond
	for retry := 0; ; retry++ {
		err := c.callCreating(ctx, create)
		switch {
		case err == nil || errors.Is(err, catalog.ErrTableAlreadyExists):
			return nil
		case strings.Contains(err.Error(), "no default path"):
			return errors.New("the catalog has no place for a new table\n  Set its warehouse, such as s3://BUCKET/PATH")
		case errors.Is(err, catalog.ErrNoSuchTable): // which iceberg-go makes of any "not found"
			return errors.New("it has no such place for a table\n  Check the connection's warehouse, and the namespace in the table's name")
		case c.changedNothing(err):
			return c.withRemedy(err)
		}
		if created, _ := c.loadExact(ctx, id); created != nil {
			return nil
		}
		if retry == defaultRetries || !sleep(ctx, wait) {
			return c.withRemedy(err)
		}
		wait *= 2
	}
}

func (s *session) create(ctx context.Context, id table.Identifier, schema *iceberg.Schema, options []catalog.CreateTableOpt) error {
	namespace := catalog.NamespaceFromIdent(id)
	if s.CatalogType() == catalog.REST { // where each level above it must exist too
		for levels := 1; levels < len(namespace); levels++ {
			if err := s.ensureNamespace(ctx, namespace[:levels]); err != nil {
				return err
			}
		}
	}
	if err := s.ensureNamespace(ctx, namespace); err != nil {
		return err
	}
	created, err := s.CreateTable(ctx, id, schema, options...)
	if err != nil {
		return err
	}
	return s.unescapePointer(ctx, created.MetadataLocation())
}

// ensureNamespace creates a namespace only if it is known to be missing.
// A user who may make tables may not be allowed even to try making their namespace.
func (s *session) ensureNamespace(ctx context.Context, namespace table.Identifier) error {
	exists, checkErr := s.CheckNamespaceExists(ctx, namespace)
	isMissing := checkErr == nil && !exists
	if !isMissing {
		return nil
	}
	err := s.CreateNamespace(ctx, namespace, nil)
	if errors.Is(err, catalog.ErrNamespaceAlreadyExists) {
		return nil
	}
	return err
}
