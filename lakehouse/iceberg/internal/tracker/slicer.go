// Package tracker knows which of a table's data files hold each slice of a run, and notices when another writer changes one.
// A slice is known by its index among the run's, and has only the rows that are in the job's scope.
package tracker

import (
	"fmt"
	"time"

	ice "github.com/apache/iceberg-go"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/layout"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Outside is the index of the rows that belong to no slice of the run, or are not in its scope.
const Outside = -1

// Slicer tells which slices a data file's rows belong to.
type Slicer struct {
	Key       *sqlgen.Key
	KeyFields []ice.NestedField
	Slices    []sqlgen.Slice // aligned to the key, oldest first; there may be gaps between them

	schema  *ice.Schema
	byStart map[string]int
	cut     cut
	scope   scope
	filter  prune.Condition
}

// cut is how one kind of key divides a table into a run's slices. It knows nothing of the scope.
type cut interface {
	// filter lets a scan skip files that hold nothing of the slices.
	filter() prune.Condition
	reachOf(file *snapshot.Entry) reach
	// indexSQL is an expression for the index of a row's slice if that is one of first to last, and otherwise NULL.
	indexSQL(first, last int) string
	// partitionOf gives the value that a field of a partition spec has for every row of a slice, or nil if there may be several.
	partitionOf(index int, field ice.PartitionField) ice.Literal
}

// indexByKey is a cut's indexSQL as its key spells it.
func indexByKey(key *sqlgen.Key, all []sqlgen.Slice, first, last int) string {
	return fmt.Sprintf("(%d + %s)", first, key.Index(token.DuckDB, all[first:last+1]...))
}

// NewSlicer fits a job's slices to a table's columns.
func NewSlicer(j *sqlgen.Job, schema *ice.Schema, slices []sqlgen.Slice) (*Slicer, error) {
	key, fields, err := layout.FindKey(j, schema)
	if err != nil {
		return nil, err
	}
	s := &Slicer{
		Key:       key,
		KeyFields: fields,
		Slices:    key.Align(slices),
		schema:    schema,
		byStart:   map[string]int{},
		scope:     fitScope(job.ScopeOfKey(key), schema),
	}
	for index, slice := range s.Slices {
		start, _ := slice.Bounds()
		s.byStart[start] = index
	}

	wholeKey := job.Unscoped(key)
	switch {
	case j.Grain == sqlgen.Value:
		s.cut = newValueCut(wholeKey, fields[0], s.Slices)
	case key.Values(s.Slices[0]) != nil:
		s.cut = newSpelledCut(wholeKey, fields, s.Slices)
	default:
		s.cut = timeCut{key: wholeKey, field: fields[0], slices: s.Slices}
	}
	s.filter = prune.AllOf(s.ScopeFilter(), s.cut.filter())
	return s, nil
}

// IndexOf gives the index of one of the run's slices.
func (s *Slicer) IndexOf(slice sqlgen.Slice) int {
	start, _ := slice.Bounds()
	return s.byStart[start]
}

// IndexSQL is an expression for the index of a row's slice, given that it can only be one of first to last, or Outside.
func (s *Slicer) IndexSQL(first, last int) string {
	index := s.cut.indexSQL(first, last)
	if len(s.scope) > 0 {
		index = fmt.Sprintf("CASE WHEN %s THEN %s END", job.InScope(s.Key, token.DuckDB), index)
	}
	return fmt.Sprintf("coalesce(%s, %d)", index, Outside)
}

// GroupSQL is like IndexSQL, but tells rows outside the scope apart by their slices too. Their numbers are below Outside.
func (s *Slicer) GroupSQL(first, last int) string {
	if len(s.scope) == 0 {
		return s.IndexSQL(first, last)
	}
	const grouped = "coalesce(CASE WHEN %[1]s THEN %[2]s ELSE %[3]d - 1 - %[2]s END, %[3]d)"
	return fmt.Sprintf(grouped, job.InScope(s.Key, token.DuckDB), s.cut.indexSQL(first, last), Outside)
}

// Filter lets a scan skip files that hold nothing of the slices, or nothing of the scope.
func (s *Slicer) Filter() prune.Condition { return s.filter }

// ScopeFilter lets a scan skip files that hold nothing of the scope.
func (s *Slicer) ScopeFilter() prune.Condition { return s.scope.filter() }

// reach is the slices that a file may hold rows of, by its metadata.
type reach struct {
	first, last int
	// isWhole means that every row is certainly in the first slice, which may be Outside.
	isWhole bool
}

var whollyOutside = whollyIn(Outside)

func whollyIn(index int) reach { return reach{first: index, last: index, isWhole: true} }

func (s *Slicer) reachOf(file *snapshot.Entry) reach {
	if !s.scope.mayHoldRowsOf(file) {
		return whollyOutside
	}
	within := s.cut.reachOf(file)
	if within != whollyOutside && !s.scope.holdsAllOf(file) {
		within.isWhole = false
	}
	return within
}

// OnlyPartitionOf gives, by field id, the partition that holds every row of a slice, if its bounds and the scope show that
// there is just one.
func (s *Slicer) OnlyPartitionOf(slice sqlgen.Slice, spec ice.PartitionSpec) (values map[int]any, isOne bool) {
	values = map[int]any{}
	for _, field := range spec.Fields() {
		if _, isVoid := field.Transform.(ice.VoidTransform); isVoid {
			continue
		}
		partition := s.scope.partitionOf(field)
		if field.SourceID() == s.KeyFields[0].ID {
			partition = s.cut.partitionOf(s.IndexOf(slice), field)
		}
		if partition == nil {
			return nil, false
		}
		values[field.FieldID] = partition.Any()
	}
	return values, true
}

// OnlyKeyOf gives, as text, the values of the key that all of a file's rows have, if its metadata tells.
func (s *Slicer) OnlyKeyOf(file *snapshot.Entry) (values []string, isKnown bool) {
	return onlyValuesOf(file, s.KeyFields)
}

func onlyValuesOf(file *snapshot.Entry, fields []ice.NestedField) (values []string, isKnown bool) {
	for _, field := range fields {
		switch value := file.Span(field).Only().(type) {
		case string:
			values = append(values, value)
		case int64:
			values = append(values, spellNumber(value, field.Type))
		default:
			return nil, false
		}
	}
	return values, true
}

func spellNumber(number int64, t ice.Type) string {
	if t.Equals(ice.PrimitiveTypes.Date) {
		return time.UnixMicro(number).UTC().Format(time.DateOnly)
	}
	return fmt.Sprint(number)
}
