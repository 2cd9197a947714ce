package sparksql

import (
	"context"
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Design describes the table that --create will make: the query's columns, partitioned by the slice.
func Design(job *sqlgen.Job, returned []Field, provider string) (*Table, error) {
	for _, column := range returned {
		if !isStorable(column.Type) {
			return nil, &sqlgen.InputError{Cause: fmt.Sprintf("column %s has no type that a new table can hold", column.Name), Remedy: "Cast it, or create the table yourself."}
		}
	}
	s, err := NewSlicer(nil, job, returned)
	if err != nil {
		return nil, err
	}
	t := &Table{SQL: token.Spark.QuoteName(job.Table...), FullName: job.Table, Provider: provider, Columns: returned}
	for _, key := range s.Columns {
		kind := KeyType(key.Type)
		isTimestamp := kind == sqlgen.InstantColumn || kind == sqlgen.WallClockColumn
		switch {
		case provider == "iceberg" && (isTimestamp || kind == sqlgen.DateColumn && job.Grain == sqlgen.Month):
			t.Partitions = append(t.Partitions, PartitionField{Column: key.Name, Transform: string(job.Grain) + "s"})
		case !isTimestamp: // or each microsecond would have a folder
			t.Partitions = append(t.Partitions, PartitionField{Column: key.Name})
		}
	}
	return t, nil
}

// Create makes a table that Design described, and its schema if that is missing too.
func (t *Table) Create(ctx context.Context, session Session, name []string) error {
	var statements, partitions []string
	if len(name) > 1 {
		statements = append(statements, "CREATE SCHEMA IF NOT EXISTS "+token.Spark.QuoteName(name[:len(name)-1]...))
	}
	for _, field := range t.Partitions {
		spelled := token.Spark.QuoteName(field.Column)
		if field.Transform != "" {
			spelled = field.Transform + "(" + spelled + ")"
		}
		partitions = append(partitions, spelled)
	}
	create := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s) USING %s", t.SQL, Declare(t.Columns), t.Provider)
	if len(partitions) > 0 {
		create += " PARTITIONED BY (" + strings.Join(partitions, ", ") + ")"
	}
	for _, statement := range append(statements, create) {
		if _, err := session.Rows(ctx, statement); err != nil {
			return fmt.Errorf("creating %s: %w", strings.Join(name, "."), err)
		}
	}
	return nil
}
