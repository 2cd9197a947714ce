// Package layout knows the shape that a table's new files must have: their columns, partitions, order and place.
// It takes that from a table, or designs it for one that is missing.
package layout

import (
	"fmt"
	"io"
	"slices"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/internal/columnfit"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

const newestFormatVersion = 3

// Layout is the shape that new files must have.
type Layout struct {
	Schema     *ice.Schema
	Spec       ice.PartitionSpec
	Order      table.SortOrder
	Properties ice.Properties
	DataDir    string // an Iceberg location

	added        []ice.NestedField // the columns that the run adds, without their ids
	schemaBefore *ice.Schema       // without those columns; nil if there are none
}

// Of takes the layout of the job's table.
func Of(job *sqlgen.Job, tbl *table.Table) (Layout, error) {
	if version := tbl.Metadata().Version(); version > newestFormatVersion {
		cause := fmt.Sprintf("%s has format version %d, and lakefill writes versions 1 to %d",
			job.TableName(), version, newestFormatVersion)
		return Layout{}, job.KeyError("table", cause, "Backfill this table through Spark.")
	}
	return Layout{
		Schema:     tbl.Schema(),
		Spec:       tbl.Spec(),
		Order:      tbl.SortOrder(),
		Properties: tbl.Properties(),
		DataDir:    DataDirOf(tbl),
	}, nil
}

// FindKey fits the job's partition and scope to a schema, and gives the key's fields too.
func FindKey(j *sqlgen.Job, schema *ice.Schema) (*sqlgen.Key, []ice.NestedField, error) {
	all := schema.Fields()
	typeOf := func(i int) (fmt.Stringer, sqlgen.ColumnType) {
		if j.Grain == sqlgen.Value { // whose types are tested with the scope's
			return all[i].Type, sqlgen.TextColumn
		}
		return all[i].Type, columns.KeyType(all[i].Type)
	}
	key, positions, err := columnfit.FindKey(j, columns.Names(all), typeOf)
	if err != nil {
		return nil, nil, err
	}
	var fields []ice.NestedField
	for _, i := range positions {
		fields = append(fields, all[i])
	}
	var typed []job.Column
	for _, field := range all {
		typed = append(typed, job.Column{Name: field.Name, Type: field.Type.String()})
	}
	key, err = job.FitScope(key, typed)
	return key, fields, err
}

// CheckWritable refuses, at the plan, a partition spec that would fail the commit.
// iceberg-go does not escape a name such as event.day, as Java does, and it gives all decimal fields one Avro name, and all UUIDs another.
func (l Layout) CheckWritable(job *sqlgen.Job) error {
	const manifestVersion = 2
	if _, err := ice.NewManifestWriter(manifestVersion, io.Discard, l.Spec, l.Schema, 0); err != nil {
		cause := fmt.Sprintf("a partition field of %s cannot be written: %v", job.TableName(), err)
		const remedy = "Each needs a plain name, and at most one may be a decimal, and one a UUID. Or backfill this table through Spark."
		return job.KeyError("table", cause, remedy)
	}
	return nil
}

// Columns lists the columns as checks and diffs know them. Those that the run adds come last.
func (l Layout) Columns() []rowcheck.Column {
	var all []rowcheck.Column
	for _, field := range l.Schema.Fields() {
		column := rowcheck.Column{Name: field.Name, Type: field.Type.String()}
		switch field.Type.(type) {
		case ice.Int32Type, ice.Int64Type:
			column.Kind = rowcheck.Integer
		case ice.Float32Type, ice.Float64Type, ice.DecimalType:
			column.Kind = rowcheck.Fraction
		}
		all = append(all, column)
	}
	return all
}

// AddedColumns lists the columns that the run adds.
func (l Layout) AddedColumns() []rowcheck.Column {
	all := l.Columns()
	return all[len(all)-len(l.added):]
}

// ArrangingColumns names the columns whose own values name partitions, and the others by which rows are partitioned or sorted.
// A field inside a struct is no column, and is left out.
func (l Layout) ArrangingColumns() (partitions, clustering []string) {
	var identityIDs, arrangingIDs []int
	for _, field := range l.Spec.Fields() {
		switch field.Transform.(type) {
		case ice.VoidTransform:
		case ice.IdentityTransform:
			identityIDs = append(identityIDs, field.SourceID())
		default:
			arrangingIDs = append(arrangingIDs, field.SourceID())
		}
	}
	for _, field := range l.Order.Fields() {
		arrangingIDs = append(arrangingIDs, field.SourceID())
	}
	for _, column := range l.Schema.Fields() {
		switch {
		case slices.Contains(identityIDs, column.ID):
			partitions = append(partitions, column.Name)
		case slices.Contains(arrangingIDs, column.ID):
			clustering = append(clustering, column.Name)
		}
	}
	return partitions, clustering
}
