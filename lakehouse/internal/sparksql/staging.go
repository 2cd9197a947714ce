package sparksql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// StagingPrefix starts the name of every staging table.
const StagingPrefix = "lakefill_staging_"

var stagingFormats = []string{"delta", "iceberg", "parquet"}

// Staging says where and how a connection stages rows.
type Staging struct {
	Schema Schema // nil for that of the job's table
	Format string
	// AlwaysTables means that the connection names a format, and so asks for no checkpoints.
	AlwaysTables bool
}

// ParseStaging checks a connection's keys staging and staging_format, either of which may be "".
func ParseStaging(schema, format, defaultFormat string) (Staging, error) {
	staging := Staging{
		Schema:       Schema(parseQualifiedName(schema)),
		Format:       strings.ToLower(cmp.Or(format, defaultFormat)),
		AlwaysTables: format != "",
	}
	if !slices.Contains(stagingFormats, staging.Format) {
		return Staging{}, &sqlgen.InputError{
			Cause:  fmt.Sprintf("unknown staging_format %q", format),
			Remedy: sqlgen.Suggest(format, stagingFormats),
		}
	}
	if schema != "" && staging.Schema == nil {
		return Staging{}, &sqlgen.InputError{
			Cause:  "staging is not the name of a schema",
			Remedy: "Write it as schema or catalog.schema, with backticks around a part that needs them.",
		}
	}
	return staging, nil
}

// SchemaFor gives the schema for a table's staging tables.
func (s Staging) SchemaFor(table sqlgen.TableName) Schema {
	isNamedByPath := strings.Contains(table.Bare(), "/") // and so has no schema
	if s.Schema != nil || isNamedByPath {
		return s.Schema
	}
	return schemaOf(table)
}

// CanReplace reports whether a staging table can be given other columns and rows in one commit.
func (s Staging) CanReplace() bool { return s.Format != "parquet" }

// IsInNamedCatalog reports whether a table's staging tables are known to be outside the Hive metastore, as in Unity Catalog.
func (s Staging) IsInNamedCatalog(table *Table) bool {
	var catalog string
	switch {
	case len(s.Schema) > 1:
		catalog = s.Schema[0]
	case s.Schema == nil && len(table.FullName) > 2:
		catalog = table.FullName[0]
	}
	return !slices.Contains([]string{"", "hive_metastore", "spark_catalog"}, strings.ToLower(catalog))
}

// Schema is the parts of a schema's qualified name. It is empty for the session's current schema.
type Schema []string

func schemaOf(table sqlgen.TableName) Schema { return Schema(table[:len(table)-1]) }

// QuoteTable spells the name of a table in the schema.
func (s Schema) QuoteTable(bare string) string {
	return append(sqlgen.TableName(slices.Clone(s)), bare).Quoted(token.Spark)
}

// ListTables gives the quoted names of the schema's tables that start with a prefix.
func (s Schema) ListTables(ctx context.Context, session Session, prefix string) ([]string, error) {
	names, err := s.listBareNames(ctx, session, prefix)
	for i, bare := range names {
		names[i] = s.QuoteTable(bare)
	}
	return names, err
}

func (s Schema) listBareNames(ctx context.Context, session Session, prefix string) ([]string, error) {
	statement := "SHOW TABLES"
	if len(s) > 0 {
		statement += " IN " + token.Spark.QuoteName(s...)
	}
	rows, err := session.Rows(ctx, statement+" LIKE '"+prefix+"*'")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, row := range rows {
		if bare := row.Text(1); strings.HasPrefix(bare, prefix) {
			names = append(names, bare)
		}
	}
	return names, nil
}
