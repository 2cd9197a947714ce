package iceberg

import (
	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/layout"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// This file has what a query must know of grain: value.

// withTypedValues gives the slices of grain: value their column's type, so that the query is described as it will be run.
// It leaves any other slices as they are, and those of a table that is nil because it is missing.
func withTypedValues(j *sqlgen.Job, tbl *table.Table, all []sqlgen.Slice) ([]sqlgen.Slice, error) {
	if tbl == nil || j.Grain != sqlgen.Value {
		return all, nil
	}
	key, _, err := layout.FindKey(j, tbl.Schema())
	if err != nil {
		return nil, err
	}
	return key.Align(all), job.CheckValues(key, all)
}

// valueTypeMayVary reports whether :value may have another type in each slice, as the literals 7, 1.5 and 12.25 have.
func valueTypeMayVary(j *sqlgen.Job, schema *ice.Schema) bool {
	if j.Grain != sqlgen.Value {
		return false
	}
	column, isThere := schema.FindFieldByNameCaseInsensitive(j.Partition[0])
	return !isThere || !column.Type.Equals(ice.PrimitiveTypes.String)
}

// dateColumnsOf names the key's columns if they hold a time. That of grain: value holds what any other column does.
func dateColumnsOf(j *sqlgen.Job) []string {
	if j.Grain == sqlgen.Value {
		return nil
	}
	return j.Partition
}
