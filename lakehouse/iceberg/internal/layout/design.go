package layout

import (
	"fmt"
	"regexp"

	ice "github.com/apache/iceberg-go"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Design gives the layout of a new table that has a query's columns, and is partitioned by the job's slices.
func Design(job *sqlgen.Job, returned []duck.Column, catalog *lake.Catalog) (Layout, error) {
	schema, err := schemaOf(returned)
	if err != nil {
		return Layout{}, err
	}
	schema = catalog.Numbered(schema)
	_, keyFields, err := FindKey(job, schema)
	if err != nil {
		return Layout{}, err
	}
	options := []ice.PartitionOption{ice.WithSpecID(0)}
	for i, field := range keyFields {
		transform := transformFor(field, job.Grain)
		name := partitionName(field, transform, job.Grain, schema)
		id := ice.PartitionDataIDStart + i
		options = append(options, ice.AddPartitionFieldBySourceID(field.ID, name, transform, schema, &id))
	}
	spec, err := ice.NewPartitionSpecOpts(options...)
	return Layout{Schema: schema, Spec: spec, DataDir: catalog.LocationFor(job.Table) + "/data"}, err
}

func schemaOf(returned []duck.Column) (*ice.Schema, error) {
	schema, err := columns.SchemaOf(returned)
	if err != nil {
		return nil, &duck.Error{Message: err.Error(), Remedy: "Cast it to a number, string, date, timestamp, struct, list or map."}
	}
	return schema, nil
}

// periodTransforms has, for each grain of time, the longest of Iceberg's periods that its slices are made of.
var periodTransforms = map[sqlgen.Grain]ice.Transform{
	sqlgen.Hour:    ice.HourTransform{},
	sqlgen.Day:     ice.DayTransform{},
	sqlgen.Week:    ice.DayTransform{},
	sqlgen.Month:   ice.MonthTransform{},
	sqlgen.Quarter: ice.MonthTransform{},
	sqlgen.Year:    ice.YearTransform{},
}

// transformFor cuts a key that is finer than that period down to it. Any other key partitions by its own values.
func transformFor(key ice.NestedField, grain sqlgen.Grain) ice.Transform {
	period, isTime := periodTransforms[grain]
	kind := columns.KeyType(key.Type)
	isTimestamp := kind == sqlgen.WallClockColumn || kind == sqlgen.InstantColumn
	isDateInMonths := kind == sqlgen.DateColumn && job.CompareGrains(grain, sqlgen.Month) >= 0
	if isTime && (isTimestamp || isDateInMonths) {
		return period
	}
	return ice.IdentityTransform{}
}

var notAvro = regexp.MustCompile(`^\d|\W`)

// partitionName names a partition field. Manifests hold that name, so it follows Avro's rules.
// Only an identity field may have a column's name.
func partitionName(key ice.NestedField, transform ice.Transform, grain sqlgen.Grain, schema *ice.Schema) string {
	name := notAvro.ReplaceAllString(key.Name, "_")
	_, isIdentity := transform.(ice.IdentityTransform)
	if isIdentity && name == key.Name {
		return name
	}
	if name != key.Name {
		name += fmt.Sprint("_", key.ID)
	}
	suffix := transform.String()
	if isIdentity {
		suffix = string(grain)
	}
	for {
		name += "_" + suffix
		if _, isTaken := schema.FindFieldByNameCaseInsensitive(name); !isTaken {
			return name
		}
	}
}
