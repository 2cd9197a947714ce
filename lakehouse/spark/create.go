package spark

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/spark/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/spark/internal/connect"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// design describes the table that --create will make: the query's columns, partitioned by the slice.
func (t *target) design(ctx context.Context, returned []connect.Field) (*table, error) {
	for _, column := range returned {
		if column.Type.Kind == "" || strings.Contains(column.Type.String(), "VOID") {
			return nil, t.inJob(&sqlgen.InputError{Cause: fmt.Sprintf("column %s has no type that a new table can hold", column.Name), Remedy: "Cast it, or create the table yourself."})
		}
	}
	s, err := t.findKey(returned)
	if err != nil {
		return nil, err
	}
	tbl := &table{session: t.session, sql: token.Spark.QuoteName(t.Job.Table...), columns: returned}
	if tbl.fullName, tbl.provider, err = t.catalogOfTarget(ctx); err != nil {
		return nil, err
	}
	for _, key := range s.columns {
		kind := columns.KeyType(key.Type)
		isTimestamp := kind == sqlgen.InstantColumn || kind == sqlgen.WallClockColumn
		switch {
		case tbl.provider == "iceberg" && (isTimestamp || kind == sqlgen.DateColumn && t.Job.Grain == sqlgen.Month):
			tbl.partitions = append(tbl.partitions, partitionField{column: key.Name, transform: string(t.Job.Grain) + "s"})
		case !isTimestamp: // or each microsecond would have a folder
			tbl.partitions = append(tbl.partitions, partitionField{column: key.Name})
		}
	}
	if tbl.provider == "parquet" && len(tbl.partitions) > 0 {
		// Spark puts a file table's partition columns last.
		data := slices.DeleteFunc(slices.Clone(returned), func(f connect.Field) bool { return slices.Contains(connect.Names(s.columns), f.Name) })
		tbl.columns = slices.Concat(data, s.columns)
	}
	return tbl, nil
}

// catalogOfTarget gives the table's name with its catalog, and the format that the catalog is made for.
func (t *target) catalogOfTarget(ctx context.Context) (fullName []string, provider string, err error) {
	fullName = t.Job.Table
	class, err := t.session.Setting(ctx, "spark.sql.catalog."+fullName[0])
	if err == nil && (class == "" || len(fullName) == 1) {
		var rows []connect.Row
		if rows, err = t.session.Rows(ctx, "SELECT current_catalog()"); err == nil {
			fullName = append([]string{rows[0].Text(0)}, fullName...)
			class, err = t.session.Setting(ctx, "spark.sql.catalog."+fullName[0])
		}
	}
	for _, provider := range []string{"iceberg", "delta"} {
		if strings.Contains(class, provider) {
			return fullName, provider, err
		}
	}
	return fullName, "parquet", err
}

func (t *target) create(ctx context.Context) (err error) {
	var statements, partitions []string
	if schema := t.Job.Table[:len(t.Job.Table)-1]; len(schema) > 0 {
		statements = append(statements, "CREATE SCHEMA IF NOT EXISTS "+token.Spark.QuoteName(schema...))
	}
	for _, field := range t.table.partitions {
		spelled := token.Spark.QuoteName(field.column)
		if field.transform != "" {
			spelled = field.transform + "(" + spelled + ")"
		}
		partitions = append(partitions, spelled)
	}
	create := fmt.Sprintf("CREATE TABLE %s (%s) USING %s", t.table.sql, connect.Declare(t.table.columns), t.table.provider)
	if len(partitions) > 0 {
		create += " PARTITIONED BY (" + strings.Join(partitions, ", ") + ")"
	}
	for _, statement := range append(statements, create) {
		if err := t.session.Exec(ctx, statement); err != nil {
			return fmt.Errorf("creating %s: %w", t.Job.TableName(), err)
		}
	}
	// The catalog may have changed a type, so the table is opened afresh.
	t.Create, t.description = false, engine.Description{}
	return t.open(ctx)
}
