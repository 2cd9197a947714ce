// Package job is lakefill's model of a backfill. It reads no clock, file or network.
//
// [Parse] reads a job file into a [Job]. From that come its calendar ([Job.Slices]), the map from slices to
// partition values ([Job.Key]), and its query ([Job.Query]), which can be bound to a slice and judged.
//
// Package sqlgen has an alias for each of these types, so their methods are a part of its API.
package job

import (
	"time"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Job is a parsed job file: one query, and the table whose slices it computes.
// Get one from [Parse].
type Job struct {
	Path       string
	Table      []string // the parts of the qualified name, unquoted
	Partition  []string
	Grain      Grain
	Timezone   *time.Location
	Columns    []string
	Audit      []string
	Connection string
	Batch      int
	Checks     Checks
	RowChecks  RowChecks
	Late       time.Duration
	Retention  time.Duration // 0 if the source keeps everything
	Lookback   time.Duration // how long before its start a slice reads
	Reads      [][]string    // tables that the query reads without naming them, as through a view

	source    string         // the whole file, decoded
	bodyStart int            // the offset past the header
	keyLines  map[string]int // the line of each key that the header has
	format    string         // the header's partition_format
	fill      Fill
	valid     validity
	vars      map[string]string
	bindings  map[string]binding
	script    *scriptJob // nil unless the file does its own write
	program   *Program   // nil unless the file names one
	scope     Scope
	weekStart time.Weekday
	// literalStrings means that no text inside the query's strings is a template.
	literalStrings bool
	// hasGivenGrain means that the header or an option names the grain, so that a script's write does not decide it.
	hasGivenGrain bool
}

// Source is the whole job file as UTF-8 text.
func (j *Job) Source() string { return j.source }

// PartitionFormat is the header's partition_format, or "".
func (j *Job) PartitionFormat() string { return j.format }

// WeekStartOf gives the day on which the slices of a weekly job start.
func WeekStartOf(j *Job) time.Weekday { return j.weekStart }

// TableName is the table's qualified name, for display.
func (j *Job) TableName() string { return TableName(j.Table).String() }

// Declares reports whether the header has this key.
func (j *Job) Declares(key string) bool { return j.keyLines[key] > 0 }

// KeyError reports a mistake in a header key, on that key's line.
func (j *Job) KeyError(key, cause, remedy string) error {
	return &InputError{Path: j.Path, Line: j.keyLines[key], Cause: cause, Remedy: remedy}
}

// errorAt reports a mistake at an offset into the file.
func (j *Job) errorAt(offset int, cause, remedy string) error {
	line, _ := token.Position(j.source, offset)
	return &InputError{Path: j.Path, Line: line, Cause: cause, Remedy: remedy}
}
