package tracker

import (
	"fmt"
	"slices"

	ice "github.com/apache/iceberg-go"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// valueCut is for grain: value, where each slice is one value of a column.
type valueCut struct {
	key    *sqlgen.Key
	field  ice.NestedField
	slices []sqlgen.Slice
	// values has each slice's, as a condition holds it. One that the column cannot hold is nil, and has no rows.
	values  []any
	byValue map[any]int
}

func newValueCut(key *sqlgen.Key, field ice.NestedField, all []sqlgen.Slice) valueCut {
	c := valueCut{key: key, field: field, slices: all, byValue: map[any]int{}}
	for index, slice := range all {
		value := snapshot.ParseValue(field.Type, job.ValueOf(slice))
		c.values = append(c.values, value)
		if value != nil {
			c.byValue[value] = index
		}
	}
	return c
}

func (c valueCut) filter() prune.Condition {
	var values []any
	for value := range c.byValue {
		values = append(values, value)
	}
	return prune.OneOf(c.field.Name, values)
}

func (c valueCut) reachOf(file *snapshot.Entry) reach {
	span := file.Span(c.field)
	if only := span.Only(); only != nil {
		if index, isSelected := c.byValue[only]; isSelected {
			return whollyIn(index)
		}
		return whollyOutside
	}
	var possible []int
	for index, value := range c.values {
		if value != nil && span.MayHave(value) {
			possible = append(possible, index)
		}
	}
	if len(possible) == 0 {
		return whollyOutside
	}
	return reach{first: possible[0], last: possible[len(possible)-1]}
}

func (c valueCut) indexSQL(first, last int) string {
	var indexes []int
	for index := first; index <= last; index++ {
		if c.values[index] != nil {
			indexes = append(indexes, index)
		}
	}
	slices.SortFunc(indexes, func(a, b int) int {
		order, _ := prune.Compare(c.values[a], c.values[b])
		return order
	})
	return c.bisect(indexes)
}

// bisect takes slices in the order of their values, and halves them. So the work for each row is logarithmic in their
// number, where the key's own expression would compare the row with every value.
func (c valueCut) bisect(indexes []int) string {
	switch len(indexes) {
	case 0:
		return "CAST(NULL AS INTEGER)"
	case 1:
		return indexByKey(c.key, c.slices, indexes[0], indexes[0])
	}
	half := len(indexes) / 2
	sqlType, _ := columns.SQLType(c.field.Type) // every type that has such values is supported
	middle := duck.Text(job.ValueOf(c.slices[indexes[half]]))
	return fmt.Sprintf("CASE WHEN %s < CAST(%s AS %s) THEN %s ELSE %s END",
		duck.Name(c.field.Name), middle, sqlType, c.bisect(indexes[:half]), c.bisect(indexes[half:]))
}

func (c valueCut) partitionOf(index int, field ice.PartitionField) ice.Literal {
	return snapshot.PartitionOf(field.Transform, c.field.Type, c.values[index])
}
