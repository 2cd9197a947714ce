// Package facts is what front ends learn from source code, and all that rules may look at.
// Offsets are bytes into the file's decoded text.
package facts

// File is everything known of one source file, each list in the order of the source.
type File struct {
	Overwrites []Overwrite
	Settings   []Setting
	Clocks     []ClockRead
	Job        *Job // nil unless the file is a lakefill job
	Unreadable []Unreadable
}

// Job describes a file that is a lakefill job.
type Job struct {
	Offset    int
	UsesSlice bool
}

// PartitionSpec is how a write names the partitions that it replaces.
type PartitionSpec int

// The forms of a PARTITION clause.
const (
	NoSpec      PartitionSpec = iota
	StaticSpec                // every column has a value
	DynamicSpec               // some column takes its value from the rows
)

// Table is what the file itself says of a table. The zero value means that nothing is known.
type Table struct {
	Format        string // lower case, as in USING
	Unpartitioned bool
	Partitions    int    // how many partition fields it has, if known
	Mode          string // the overwrite mode in its OPTIONS, in lower case
}

// Overwrite is a write that removes rows without a predicate saying which.
type Overwrite struct {
	Offset int
	Name   string
	Table  Table
	Spec   PartitionSpec
	Mode   string // the overwrite mode pinned on the write, in lower case
	Dated  bool   // the query selects some dates only
	Whole  bool   // the syntax always replaces the whole table
}

// Setting is a session setting given a value, or reset to its default with an empty one.
type Setting struct {
	Offset     int
	Key, Value string // an empty key stands for all of them
}

// ClockUse is what a clock value does to the rows that are written.
type ClockUse int

// The uses of a clock value.
const (
	ChoosesRows ClockUse = iota
	FillsColumn
	FillsAuditColumn
	FillsUnnamedColumn // a bare timestamp whose column the file does not name
)

// ClockRead is a read of the clock whose value reaches a write.
type ClockRead struct {
	Offset int
	Text   string
	Use    ClockUse
	Column string // if known
}

// Unreadable is a part of the file that could not be understood.
type Unreadable struct {
	Offset  int
	Message string
	Fatal   bool // lakefill itself would refuse the file
}
