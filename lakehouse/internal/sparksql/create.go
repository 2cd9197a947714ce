package sparksql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Design describes a table that is to be created: it has the query's columns, and is partitioned by the slice.
func Design(job *sqlgen.Job, returned []Field, provider string) (*Table, error) {
	for _, column := range returned {
		if !column.Type.isStorable() {
			return nil, &sqlgen.InputError{
				Cause:  fmt.Sprintf("column %s has no type that a new table can hold", column.Name),
				Remedy: "Cast it, or create the table yourself.",
			}
		}
	}
	t := TableNamed(job.Table)
	t.Provider = provider
	t.Columns = slices.Clone(returned)
	key, keyColumns, err := t.FindKey(job)
	if err != nil {
		return nil, err
	}
	for _, column := range keyColumns {
		if field, isUseful := t.partitionFor(column, job.Grain); isUseful {
			t.Partitions = append(t.Partitions, field)
		}
	}
	if t.IsFiles() { // which takes only a scope that is made of whole partitions
		for _, name := range jobmodel.ScopeOfKey(key).Columns() {
			t.Partitions = append(t.Partitions, PartitionField{Column: name})
		}
	}
	for i, column := range t.Columns {
		if t.IsPartitionedBy(column.Name) {
			t.Columns[i].Type.Collation = "" // which a partition column cannot have
		}
	}
	return t, nil
}

// transformOfGrain names, for each period, the longest of Iceberg's partitions that it is made of.
var transformOfGrain = map[sqlgen.Grain]string{
	sqlgen.Hour:    "hours",
	sqlgen.Day:     "days",
	sqlgen.Week:    "days",
	sqlgen.Month:   "months",
	sqlgen.Quarter: "months",
	sqlgen.Year:    "years",
}

// partitionFor says how a new table is partitioned by a column of its key, if it is.
func (t *Table) partitionFor(column Field, grain sqlgen.Grain) (field PartitionField, isUseful bool) {
	kind := column.Type.KeyType()
	transform := transformOfGrain[grain]
	isTimestamp := kind == sqlgen.InstantColumn || kind == sqlgen.WallClockColumn
	groupsDates := kind == sqlgen.DateColumn && transform != "days"
	if t.Provider == Iceberg && (isTimestamp || groupsDates) {
		return PartitionField{Column: column.Name, Transform: transform}, true
	}
	return PartitionField{Column: column.Name}, !isTimestamp // or each microsecond would have a folder
}

// missingSchema matches Spark's error, Unity Catalog's and Iceberg's.
var missingSchema = regexp.MustCompile(`SCHEMA_NOT_FOUND|SCHEMA_DOES_NOT_EXIST|NoSuch(Namespace|Database|Object)Exception|` +
	`(?i:(namespace|schema|database)\b.* (does not exist|not found))`)

// Create makes a table that Design described under this name, and its schema if that turns out to be missing.
// Unity Catalog asks for the right to create schemas even of CREATE SCHEMA IF NOT EXISTS, and few users have that.
func (t *Table) Create(ctx context.Context, session Session, name sqlgen.TableName) error {
	_, err := session.Rows(ctx, t.createStatement())
	if schema := schemaOf(name); len(schema) > 0 && Mentions(err, missingSchema) {
		if _, err := session.Rows(ctx, "CREATE SCHEMA IF NOT EXISTS "+token.Spark.QuoteName(schema...)); err != nil {
			return fmt.Errorf("creating the schema of %s: %w\n  Check its name, or have it created, and run again", name, err)
		}
		_, err = session.Rows(ctx, t.createStatement())
	}
	if err != nil {
		return fmt.Errorf("creating %s: %w", name, err)
	}
	return nil
}

func (t *Table) createStatement() string {
	statement := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s) USING %s", t.SQL, define(t.Columns), t.Provider)
	if len(t.Partitions) == 0 {
		return statement
	}
	var fields []string
	for _, field := range t.Partitions {
		spelled := quoteName(field.Column)
		if field.Transform != "" {
			spelled = field.Transform + "(" + spelled + ")"
		}
		fields = append(fields, spelled)
	}
	return statement + " PARTITIONED BY (" + strings.Join(fields, ", ") + ")"
}
