package lake

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/table"
)

// NameOf spells a table's name for display.
func NameOf(tbl *table.Table) string { return strings.Join(tbl.Identifier(), ".") }

// Identifiers lists every table that the user may see.
func (c *Catalog) Identifiers(ctx context.Context) ([]table.Identifier, error) {
	ids, err := c.list(ctx, func(table.Identifier) bool { return true })
	return ids, c.explain(err)
}

// Names lists every table, for display.
func (c *Catalog) Names(ctx context.Context) (names []string, err error) {
	ids, err := c.Identifiers(ctx)
	for _, id := range ids {
		names = append(names, strings.Join(id, "."))
	}
	return names, err
}

// Reach checks that the catalog answers, and accepts the credentials.
func (c *Catalog) Reach(ctx context.Context) error {
	_, err := c.list(ctx, func(table.Identifier) bool { return false })
	return c.explain(err)
}

// inAnyCase returns nil if no table has the name in any letter case.
func (c *Catalog) inAnyCase(ctx context.Context, id table.Identifier) (table.Identifier, error) {
	ids, err := c.list(ctx, func(namespace table.Identifier) bool {
		return len(namespace) < len(id) && slices.EqualFunc(namespace, id[:len(namespace)], strings.EqualFold)
	})
	if i := slices.IndexFunc(ids, func(known table.Identifier) bool {
		return strings.EqualFold(strings.Join(known, "."), strings.Join(id, "."))
	}); i >= 0 {
		return ids[i], nil
	} else if err != nil && c.forbidden != nil && c.forbidden(err) {
		return nil, nil
	}
	return nil, err
}

// list gives the tables of the namespaces that are wanted, and of any others that cost no more.
func (c *Catalog) list(ctx context.Context, wanted func(namespace table.Identifier) bool) (ids []table.Identifier, err error) {
	err = c.use(ctx, false, func(ctx context.Context, s *session) (err error) {
		if s.db != nil {
			ids, err = s.listRows(ctx)
		} else {
			ids, err = c.listUnder(ctx, s, nil, wanted)
		}
		return err
	})
	slices.SortFunc(ids, slices.Compare)
	return ids, err
}

func (c *Catalog) listUnder(ctx context.Context, s *session, parent table.Identifier, wanted func(table.Identifier) bool) (ids []table.Identifier, err error) {
	if parent != nil {
		for id, err := range s.ListTables(ctx, parent) {
			if err != nil {
				return nil, err
			}
			ids = append(ids, id)
		}
		if s.CatalogType() == catalog.Glue { // which has one level
			return ids, nil
		}
	}
	children, err := s.ListNamespaces(ctx, parent)
	if err != nil && parent != nil && c.refused(err) { // so have some REST catalogs
		return ids, nil
	}
	for _, child := range children {
		if len(child) <= len(parent) || !wanted(child) {
			continue
		}
		more, err := c.listUnder(ctx, s, child, wanted)
		if err != nil && !isMissing(err) && !c.forbidden(err) {
			return nil, err
		}
		ids = append(ids, more...)
	}
	return ids, err
}
