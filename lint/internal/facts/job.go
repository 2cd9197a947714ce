package facts

import (
	"time"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Job describes a file that is a lakefill job. Its query is the file's one write.
type Job struct {
	Offset    int  // of the query's first token
	UsesSlice bool // the query has a slice marker
	HasHeader bool // if so, Audit lists all its audit columns
	Audit     []string
	IsByValue bool     // its slices are values, and its marker is :value
	Scoped    []string // the columns by which its header limits the rows that it replaces, in lower case
	Key       string   // of its table, if that is known
	Latest    []Latest
	Lookback  Lookback
	Dialect   token.Dialect // the one in which its query was recognised
}

// Latest is a read of the greatest value that a table holds in a column.
type Latest struct {
	Offset int
	Column string
	Source Source
}

// Lookback is how far before its slice a job's query reads, beside what its header declares.
type Lookback struct {
	Offset int           // of the slice marker that reaches furthest back
	Reach  time.Duration // 0 if the query reads nothing before its slice

	IsDeclared bool
	Declared   time.Duration
}

// The reaches that are not a measured length of time.
const (
	UnknownReach = time.Duration(1)           // the query does not spell out the length
	AllHistory   = 200 * 365 * 24 * time.Hour // the query has no lower bound
)
