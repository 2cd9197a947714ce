package tracker

import (
	"strings"

	ice "github.com/apache/iceberg-go"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/sqlgen"
)

// spelledCut is for a key whose strings or integers spell a time, in one column or in several.
type spelledCut struct {
	key    *sqlgen.Key
	fields []ice.NestedField
	slices []sqlgen.Slice
	// byValues finds a slice by its key's values, each followed by valueEnd.
	byValues map[string]int
}

const valueEnd = "\x00"

func newSpelledCut(key *sqlgen.Key, fields []ice.NestedField, slices []sqlgen.Slice) spelledCut {
	c := spelledCut{key: key, fields: fields, slices: slices, byValues: map[string]int{}}
	for index, slice := range slices {
		for _, choices := range key.Values(slice) {
			c.addCombinations("", choices, index)
		}
	}
	return c
}

// addCombinations gives a slice every key that follows the prefix with one of the choices for each remaining column.
func (c spelledCut) addCombinations(prefix string, choices [][]string, index int) {
	if len(choices) == 0 {
		c.byValues[prefix] = index
		return
	}
	for _, value := range choices[0] {
		c.addCombinations(prefix+value+valueEnd, choices[1:], index)
	}
}

// filter keeps all files, since spellings need not sort as their times do.
func (spelledCut) filter() prune.Condition { return prune.Condition{} }

func (c spelledCut) reachOf(file *snapshot.Entry) reach {
	values, isKnown := onlyValuesOf(file, c.fields)
	if !isKnown {
		return reach{first: 0, last: len(c.slices) - 1}
	}
	index, isSelected := c.byValues[strings.Join(values, valueEnd)+valueEnd]
	if !isSelected {
		return whollyOutside
	}
	return whollyIn(index)
}

func (c spelledCut) indexSQL(first, last int) string { return indexByKey(c.key, c.slices, first, last) }

func (spelledCut) partitionOf(int, ice.PartitionField) ice.Literal { return nil }
