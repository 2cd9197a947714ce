package job

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ColumnType is what slicing needs to know of a partition column's type.
type ColumnType int

// The types that a partition column can have.
const (
	UnknownColumn   ColumnType = iota // there is no connection to ask
	DateColumn                        // DATE
	WallClockColumn                   // a timestamp without a zone
	InstantColumn                     // a timestamp with a zone
	TextColumn
	IntegerColumn
)

func (t ColumnType) isDateOrTimestamp() bool {
	return t == DateColumn || t == WallClockColumn || t == InstantColumn
}

// Key maps slices to the values of a table's partition columns. A single date or timestamp column
// is compared with a range. Any other key is spelled out, value by value.
type Key struct {
	job       *Job
	types     []ColumnType
	spellings []spelling // for each column; nil for a range
	finest    Grain      // the finest unit that the spellings tell apart

	scope Scope
	// The rest is set by [FitScope].
	kinds       map[string]valueKind // of the scope's columns
	valueColumn Column               // for grain: value
	valueKind   valueKind
}

// Key fits the job's partition to the types of its columns. With no types it gives a key whose
// conditions are right for every type that the header allows.
func (j *Job) Key(types ...ColumnType) (*Key, error) {
	if len(types) == 0 {
		types = make([]ColumnType, len(j.Partition))
	}
	k := &Key{job: j, types: types, scope: j.scope}
	if j.Grain == Value {
		return k, nil
	}
	patterns, err := k.patterns()
	if err != nil {
		return nil, err
	}
	if patterns == nil {
		return k, nil
	}
	for column, pattern := range patterns {
		if err := k.addSpelling(column, pattern); err != nil {
			return nil, err
		}
	}
	k.finest, err = finestUnit(k.spellings, j)
	if err != nil {
		cause := fmt.Sprintf("%v (its format is %s)", err, strings.Join(patterns, "/"))
		return nil, k.formatError(cause, "Change grain, partition or partition_format so that they agree.")
	}
	return k, nil
}

// Columns names the key's columns, in the job's order.
func (k *Key) Columns() []string { return k.job.Partition }

// isRange reports whether the key is one column that is compared with a slice's bounds.
func (k *Key) isRange() bool { return k.spellings == nil && k.job.Grain != Value }

// formatError reports a mistake on the line of partition_format or, without that key, of partition.
func (k *Key) formatError(cause, remedy string) error {
	if k.job.format != "" {
		return k.job.KeyError("partition_format", cause, remedy)
	}
	return k.job.KeyError("partition", cause, remedy)
}

// patterns gives each column's date pattern, or nil if the key is a range.
func (k *Key) patterns() ([]string, error) {
	j := k.job
	switch {
	case len(j.Partition) > 1:
		return k.patternsOfSeveralColumns()
	case k.types[0].isDateOrTimestamp():
		return nil, k.checkRangeColumn()
	case j.format != "":
		return []string{j.format}, nil
	case k.types[0] == UnknownColumn:
		return nil, nil
	}
	return []string{isoDateFormat}, nil
}

func (k *Key) patternsOfSeveralColumns() ([]string, error) {
	j := k.job
	patterns := strings.Split(j.format, "/")
	if j.format == "" {
		patterns = patternsByName(j.Partition)
	}
	if len(patterns) != len(j.Partition) {
		return nil, k.formatError(
			"cannot tell which part of the date each of "+strings.Join(j.Partition, ", ")+" holds",
			"Name only the date's columns in partition, and give one format each, as in partition_format: yyyy/MM/dd.",
		)
	}
	return patterns, nil
}

// checkRangeColumn refuses a job that does not suit its one column, which is a date or a timestamp.
func (k *Key) checkRangeColumn() error {
	j := k.job
	column := j.Partition[0]
	if k.types[0] == DateColumn && j.Grain == Hour {
		return j.KeyError("partition", column+" is a date, so hourly slices would overwrite one another",
			"Use grain: day, or partition by a timestamp.")
	}
	if j.format != "" && j.format != isoDateFormat {
		return k.formatError(column+" is a date or timestamp, and partition_format is for strings and integers", "Remove partition_format.")
	}
	return nil
}

// addSpelling reads a column's pattern, and checks that the column's type can hold what it spells.
func (k *Key) addSpelling(column int, pattern string) error {
	pieces, err := parseSpelling(pattern)
	if err != nil {
		return k.job.KeyError("partition_format", "partition_format: "+err.Error(), formatRemedy)
	}
	k.spellings = append(k.spellings, pieces)

	name := k.job.Partition[column]
	kind := k.types[column]
	isPlainDate := kind == DateColumn && pattern == isoDateFormat
	switch {
	case kind == IntegerColumn && !isInteger(pieces.sample()):
		return k.formatError(name+" is an integer, and cannot hold "+pieces.sample(),
			"Say how it spells a date, as in partition_format: "+cmp.Or(integerFormats[k.job.Grain], "yyyyMMdd")+".")
	case kind.isDateOrTimestamp() && !isPlainDate:
		return k.formatError(name+" is a date or timestamp, and cannot hold "+pieces.sample(), "Name that column alone in partition.")
	}
	return nil
}

var integerFormats = map[Grain]string{Quarter: "yyyyMM", Year: "yyyy"}

func isInteger(text string) bool {
	_, err := strconv.ParseUint(text, 10, 63)
	return err == nil
}

// Align joins the two passes of a repeated hour when the key has no zone. Both would be stored
// under the same value, and the second would erase the first. It tells a value its column's type.
func (k *Key) Align(all []Slice) []Slice {
	if k.job.Grain == Value {
		return k.withValueKind(all)
	}
	if k.job.Grain != Hour || k.mayHaveZone() {
		return all
	}
	var aligned []Slice
	for _, s := range all {
		s.Start, _ = instantsAt(s.wallStart, k.job.Timezone)
		s.End, _ = instantsAt(s.wallEnd, k.job.Timezone)
		s.wallKeyed = true
		last := len(aligned) - 1
		if last >= 0 && aligned[last].wallStart.Equal(s.wallStart) {
			aligned[last] = s
		} else {
			aligned = append(aligned, s)
		}
	}
	return aligned
}

func (k *Key) withValueKind(all []Slice) []Slice {
	typed := slices.Clone(all)
	for i := range typed {
		typed[i].valueKind = k.valueKind
	}
	return typed
}

func (k *Key) mayHaveZone() bool { return k.isRange() && k.types[0] != WallClockColumn }

// Values lists the partition values of slices, given oldest first, as text, or nil if the key is a range.
// Each element holds a list for each column, and stands for every combination of them.
func (k *Key) Values(batch ...Slice) [][][]string {
	if k.isRange() {
		return nil
	}
	if k.job.Grain == Value {
		return [][][]string{{valuesOf(batch)}}
	}
	var groups [][][]string
	for _, neighbours := range Neighbours(batch, len(batch)) {
		groups = append(groups, k.valuesOfRange(span(neighbours))...)
	}
	return groups
}

func (k *Key) valuesOfRange(whole Slice) [][][]string {
	var groups [][][]string
	lastColumn := len(k.spellings) - 1
	for wall := whole.wallStart; wall.Before(whole.wallEnd); wall = k.finest.next(wall) {
		group := k.valuesAt(wall)
		// Times that differ only in the last column share a group, as the days of one month do.
		latest := len(groups) - 1
		if latest >= 0 && slices.EqualFunc(groups[latest][:lastColumn], group[:lastColumn], slices.Equal) {
			groups[latest][lastColumn] = append(groups[latest][lastColumn], group[lastColumn]...)
		} else {
			groups = append(groups, group)
		}
	}
	return groups
}

func valuesOf(some []Slice) []string {
	values := make([]string, len(some))
	for i, s := range some {
		values[i] = s.value
	}
	return values
}

// valuesAt gives, for each column, the values under which it may store a wall time.
func (k *Key) valuesAt(wall time.Time) [][]string {
	values := make([][]string, len(k.spellings))
	for column, pieces := range k.spellings {
		text := pieces.format(wall)
		switch {
		case k.types[column] == IntegerColumn:
			number, _ := strconv.Atoi(text)
			values[column] = []string{strconv.Itoa(number)}
		case k.job.format == "" && len(text) == 1:
			// With no format given, a string month may be stored as 3 or as 03.
			values[column] = []string{text, "0" + text}
		default:
			values[column] = []string{text}
		}
	}
	return values
}
