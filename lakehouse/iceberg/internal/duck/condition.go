package duck

// Condition is true of every row that a query needs of a table, and perhaps of others too.
// The zero value is true of all.
type Condition struct {
	Op    Op
	Parts []Condition // of All or Any
	// Columns names the one column that is compared. With AsDate it names those that spell the date that is
	// compared: one of text, or a year, a month and a day.
	Columns []string
	AsDate  bool
	Value   any // a string or an int64, which for a date or a timestamp counts microseconds
}

// Op is the kind of a condition. No comparison is true of NULL.
type Op int

// The kinds of condition.
const (
	All Op = iota
	Any
	Less
	AtMost
	AtLeast
	Greater
)

// MicrosPerDay is the scale of dates in a condition.
const MicrosPerDay = 24 * 3600 * 1_000_000
