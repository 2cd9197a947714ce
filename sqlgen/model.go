package sqlgen

import (
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// The job file.
type (
	// Job is a parsed job file: one query, and the table whose slices it computes. Get one from [ParseJob].
	// Its fields and methods are those of [job.Job].
	Job = job.Job
	// JobOptions holds what the command line adds to a job file. See [job.Options].
	JobOptions = job.Options
	// Outline is what a job file says of itself, whether or not it is complete enough to run. See [job.Outline].
	Outline = job.Outline
	// Checks are the conditions on its count that a slice must meet to be published. See [job.Checks].
	Checks = job.Checks
	// RowChecks are the checks that look at a slice's values. Its fields and methods are those of [job.RowChecks].
	RowChecks = job.RowChecks
	// Total bounds the change in a column's sum. See [job.Total].
	Total = job.Total
	// SQLCheck is one of the job's checks under sql. See [job.SQLCheck].
	SQLCheck = job.SQLCheck
	// TableName is the parts of a table's qualified name. Its methods, which compare names, are those of [job.TableName].
	TableName = job.TableName
	// InputError is a mistake in what the user supplied. Its fields and methods are those of [job.InputError].
	InputError = job.InputError
)

// MaxJobBytes is the size of the largest job file.
const MaxJobBytes = job.MaxBytes

// ParseJob reads a job file. The path is used in messages and to find the files that the query
// names. Every error is an [*InputError].
func ParseJob(path string, data []byte, options JobOptions) (*Job, error) {
	return job.Parse(path, data, options)
}

// ParseOutline reads the header of decoded text, if it has one, and nothing else.
func ParseOutline(path, source string) (Outline, error) { return job.ParseOutline(path, source) }

// ParseTableName splits a name at its dots. A part may stand in backticks or double quotes.
func ParseTableName(text string) (TableName, error) { return job.ParseTableName(text) }

// ParseTableOption parses the name that a command was given in the place of a job's. It gives nil for "".
// Its error is an [*InputError].
func ParseTableOption(text string) (TableName, error) { return job.ParseTableOption(text) }

// Suggest words the remedy for an unknown name: the nearest known one, or else all of them.
func Suggest(name string, known []string) string { return job.Suggest(name, known) }

// The calendar.
type (
	// Grain is the length of a slice. See [job.Grain].
	Grain = job.Grain
	// Slice is one period of a table, or one value of its partition column. Get slices from [job.Job.Slices].
	// Its fields and methods are those of [job.Slice].
	Slice = job.Slice
	// Range is one or more slices, oldest first. Its methods are those of [job.Range].
	Range = job.Range
)

// The grains, as the job file spells them.
const (
	Hour    = job.Hour
	Day     = job.Day
	Week    = job.Week
	Month   = job.Month
	Quarter = job.Quarter
	Year    = job.Year
	Value   = job.Value
)

// MaxSlices is the most slices that one range may hold.
const MaxSlices = job.MaxSlices

// Neighbours cuts slices, given oldest first, into groups of at most this many that have no gap.
func Neighbours(all []Slice, most int) [][]Slice { return job.Neighbours(all, most) }

// The table's key.
type (
	// Key maps slices to the values of a table's partition columns. Get one from [job.Job.Key].
	// Its methods are those of [job.Key].
	Key = job.Key
	// ColumnType is what slicing needs to know of a partition column's type. See [job.ColumnType].
	ColumnType = job.ColumnType
)

// The types that a partition column can have.
const (
	UnknownColumn   = job.UnknownColumn   // there is no connection to ask
	DateColumn      = job.DateColumn      // DATE
	WallClockColumn = job.WallClockColumn // a timestamp without a zone
	InstantColumn   = job.InstantColumn   // a timestamp with a zone
	TextColumn      = job.TextColumn
	IntegerColumn   = job.IntegerColumn
)

// The query.
type (
	// Query is a job's query, checked for one dialect and ready to bind. Get one from [job.Job.Query].
	// Its methods are those of [job.Query].
	Query = job.Query
	// Pin is a column that the query seems to hold to a few values. Its fields and methods are those of [job.Pin].
	Pin = job.Pin
	// Doubt is something in a query that looks wrong, and may be right. See [job.Doubt].
	Doubt = job.Doubt
	// Surroundings is what [job.Query.Doubts] may know besides the query. See [job.Surroundings].
	Surroundings = job.Surroundings
)

// IsSliceMarker reports whether the token takes its value from the slice.
func IsSliceMarker(t token.Token) bool { return job.IsSliceMarker(t) }
