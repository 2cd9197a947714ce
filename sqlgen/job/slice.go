package job

import (
	"fmt"
	"time"
)

// Slice is one period of a table, or one value of its partition column. Get slices from [Job.Slices] or [Select].
type Slice struct {
	// Start and End are instants in the job's time zone. End is excluded. Those of a value only order it among its selection's.
	Start, End time.Time

	grain              Grain
	wallStart, wallEnd time.Time
	wallKeyed          bool // the table cannot tell the two passes of a repeated hour apart
	value              string
	valueKind          valueKind
}

// ValueOf gives the value of a slice of grain: value, and "" for any other.
func ValueOf(s Slice) string { return s.value }

// Wall gives the bounds as a clock in the job's zone shows them, labelled UTC. They are what a
// date, or a timestamp without a zone, is compared with.
func (s Slice) Wall() (start, end time.Time) { return s.wallStart, s.wallEnd }

// Bounds spells the start and end: RFC 3339 instants for hours, and dates for longer periods. A value is both of its own.
func (s Slice) Bounds() (start, end string) {
	switch s.grain {
	case Hour:
		return s.Start.Format(time.RFC3339), s.End.Format(time.RFC3339)
	case Value:
		return s.value, s.value
	}
	return s.wallStart.Format(time.DateOnly), s.wallEnd.Format(time.DateOnly)
}

// String names the slice in a form that --from, --to and --allow accept.
func (s Slice) String() string {
	switch s.grain {
	case Hour:
		return s.Start.Format("2006-01-02T15:04Z07:00")
	case Month:
		return s.wallStart.Format(monthLayout)
	case Quarter:
		return fmt.Sprintf("%04d-Q%d", s.wallStart.Year(), (s.wallStart.Month()+2)/3)
	case Year:
		return s.wallStart.Format("2006")
	case Value:
		return s.value
	default:
		return s.wallStart.Format(time.DateOnly)
	}
}

// span joins neighbouring slices into one.
func span(neighbours []Slice) Slice {
	last := neighbours[len(neighbours)-1]
	joined := neighbours[0]
	joined.End = last.End
	joined.wallEnd = last.wallEnd
	return joined
}
