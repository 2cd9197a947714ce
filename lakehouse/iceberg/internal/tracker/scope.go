package tracker

import (
	"slices"

	ice "github.com/apache/iceberg-go"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// scope is a job's, in the form in which it is held against files' metadata. With no columns it holds every row.
type scope []scopeColumn

type scopeColumn struct {
	field  ice.NestedField
	values []any // as a condition holds them, and without any that the column cannot hold
}

// fitScope takes a scope that spells its columns as the schema does.
func fitScope(fitted job.Scope, schema *ice.Schema) scope {
	var s scope
	for _, field := range schema.Fields() {
		texts, isInScope := fitted[field.Name]
		if !isInScope {
			continue
		}
		column := scopeColumn{field: field}
		for _, text := range texts {
			if value := snapshot.ParseValue(field.Type, text); value != nil {
				column.values = append(column.values, value)
			}
		}
		s = append(s, column)
	}
	return s
}

func (s scope) filter() prune.Condition {
	var parts []prune.Condition
	for _, column := range s {
		parts = append(parts, prune.OneOf(column.field.Name, column.values))
	}
	return prune.AllOf(parts...)
}

// mayHoldRowsOf is false only if the file's metadata shows that none of its rows is in the scope.
func (s scope) mayHoldRowsOf(file *snapshot.Entry) bool {
	for _, column := range s {
		if !slices.ContainsFunc(column.values, file.Span(column.field).MayHave) {
			return false
		}
	}
	return true
}

// holdsAllOf is true only if the file's metadata shows that all of its rows are in the scope.
func (s scope) holdsAllOf(file *snapshot.Entry) bool {
	for _, column := range s {
		if !slices.Contains(column.values, file.Span(column.field).Only()) {
			return false
		}
	}
	return true
}

// partitionOf gives the value that a field of a partition spec has for every row of the scope, or nil if there may be several.
func (s scope) partitionOf(field ice.PartitionField) ice.Literal {
	for _, column := range s {
		if column.field.ID == field.SourceID() && len(column.values) == 1 {
			return snapshot.PartitionOf(field.Transform, column.field.Type, column.values[0])
		}
	}
	return nil
}
