package lakehouse

import (
	"context"
	"maps"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// mostCalendarSlices is two years of days, or a month of hours.
const mostCalendarSlices = 744

// Calendar says which run built each of a table's slices, from the first that a run wrote to the last.
// Of a longer time it has the latest 744 slices.
type Calendar struct {
	Grain  sqlgen.Grain
	Slices []BuiltSlice // oldest first
}

// BuiltSlice is one slice of a [Calendar].
type BuiltSlice struct {
	Name, Start string
	Rows        *int64 // that it has now; nil if the connection cannot count them
	Run         *Run   // the last that wrote it, or nil
}

// CalendarOf cuts a table as its latest run did, and counts its rows. It gives nil if no run has written the table.
func CalendarOf(ctx context.Context, conn *Connection, stateDir, table string) (*Calendar, error) {
	name, err := sqlgen.ParseTableOption(table)
	if err != nil {
		return nil, err
	}
	records, err := openLedger(ctx, conn, stateDir)
	if err != nil {
		return nil, err
	}
	writers, slicing, err := records.LastWriters(ctx, name)
	if err != nil || len(writers) == 0 {
		return nil, err
	}
	cutter, err := job.WithoutQuery(name, slicing)
	if err != nil {
		return nil, err
	}
	all, err := slicesAcross(cutter, writers)
	if err != nil {
		return nil, err
	}
	opened, err := engine.DriverOf(conn).Open(ctx, engine.Request{Job: cutter, Producer: engine.Restore{}, Slices: all, Restart: true})
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return calendarOf(cutter.Grain, opened.Describe(), writers), nil
}

// slicesAcross gives those from the first that was written to the last, or else the values that were.
func slicesAcross(cutter *sqlgen.Job, writers map[string]*engine.RunRecord) ([]sqlgen.Slice, error) {
	starts := slices.SortedFunc(maps.Keys(writers), ledger.CompareStarts)
	starts = starts[max(0, len(starts)-mostCalendarSlices):]
	selection := job.Selection{From: starts[0], To: starts[len(starts)-1]}
	if cutter.Grain == sqlgen.Value {
		selection = job.Selection{Values: starts}
	}
	all, err := job.Select(cutter, selection)
	return all[max(0, len(all)-mostCalendarSlices):], err
}

func calendarOf(grain sqlgen.Grain, table engine.Description, writers map[string]*engine.RunRecord) *Calendar {
	calendar := &Calendar{Grain: grain}
	runs := map[*engine.RunRecord]*Run{nil: nil}
	for i, slice := range table.Slices {
		writer := writers[ledger.StartOf(slice)]
		if _, isKnown := runs[writer]; !isKnown {
			runs[writer] = new(runOf(*writer))
		}
		built := BuiltSlice{Name: slice.String(), Start: ledger.StartOf(slice), Run: runs[writer]}
		if !table.CannotRead {
			built.Rows = new(table.RowsBefore[i])
		}
		calendar.Slices = append(calendar.Slices, built)
	}
	return calendar
}
