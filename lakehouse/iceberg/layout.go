package iceberg

import (
	"fmt"
	"regexp"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/sqlgen"
)

// layout is the shape that new files must have.
type layout struct {
	schema     *ice.Schema
	spec       ice.PartitionSpec
	properties ice.Properties
	dataDir    string // an Iceberg location
}

func layoutOf(job *sqlgen.Job, tbl *table.Table) (layout, error) {
	l := layout{schema: tbl.Schema(), spec: tbl.Spec(), properties: tbl.Properties(), dataDir: dataDirOf(tbl)}
	if version := tbl.Metadata().Version(); version > 2 {
		return l, job.KeyError("table", fmt.Sprintf("%s has format version %d, and lakefill writes versions 1 and 2", job.TableName(), version), "Backfill this table through Spark.")
	}
	return l, nil
}

// A partition field is named in a manifest, and so by Avro's rules.
var notAvro = regexp.MustCompile(`^\d|\W`)

// newLayout designs a table for the query, partitioned by the slice.
func newLayout(job *sqlgen.Job, returned []duck.Column, location string) (layout, error) {
	schema, err := columns.SchemaOf(returned)
	if err != nil {
		return layout{}, &duck.Error{Message: err.Error(), Remedy: "Cast it to a number, string, date, timestamp, struct, list or map."}
	}
	_, keys, err := findKey(job, schema)
	if err != nil {
		return layout{}, err
	}
	options := []ice.PartitionOption{ice.WithSpecID(0)}
	for i, field := range keys {
		name, transform := notAvro.ReplaceAllString(field.Name, "_"), ice.Transform(ice.IdentityTransform{})
		kind := columns.KeyType(field.Type)
		isTimestamp := kind == sqlgen.WallClockColumn || kind == sqlgen.InstantColumn
		isCut := isTimestamp || kind == sqlgen.DateColumn && job.Grain == sqlgen.Month
		if isCut {
			transform, _ = ice.ParseTransform(string(job.Grain))
		}
		if name != field.Name {
			name += fmt.Sprint("_", field.ID)
		}
		for taken := isCut || name != field.Name; taken; _, taken = schema.FindFieldByNameCaseInsensitive(name) {
			name += "_" + string(job.Grain)
		}
		options = append(options, ice.AddPartitionFieldBySourceID(field.ID, name, transform, schema, new(ice.PartitionDataIDStart+i)))
	}
	spec, err := ice.NewPartitionSpecOpts(options...)
	return layout{schema: schema, spec: spec, dataDir: location + "/data"}, err
}
