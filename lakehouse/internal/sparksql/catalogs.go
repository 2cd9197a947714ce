package sparksql

import (
	"context"
	"slices"
	"strings"
)

// ListCatalogs gives those that Spark has loaded, and those that its settings name. It passes over what it may not ask.
func ListCatalogs(ctx context.Context, session Session) []string {
	var names []string
	loaded, _ := session.Rows(ctx, "SHOW CATALOGS")
	for _, row := range loaded {
		names = append(names, row.Text(0))
	}
	settings, _ := session.Rows(ctx, "SET")
	for _, row := range settings {
		if name, isOfCatalog := strings.CutPrefix(row.Text(0), "spark.sql.catalog."); isOfCatalog && !strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ListSchemas gives those at the top of a catalog, or none if it cannot be listed.
func ListSchemas(ctx context.Context, session Session, catalog string) []Schema {
	rows, _ := session.Rows(ctx, "SHOW NAMESPACES IN "+quoteName(catalog))
	var schemas []Schema
	for _, row := range rows {
		name := []string(parseQualifiedName(row.Text(0)))
		if name == nil {
			name = []string{row.Text(0)}
		}
		schemas = append(schemas, append(Schema{catalog}, name...))
	}
	return schemas
}
