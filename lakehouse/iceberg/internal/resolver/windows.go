package resolver

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
)

// window is some values of a source's column.
type window struct {
	*prune.Window
	column duck.Column
}

// runNeeds is what the bindings of a run need.
type runNeeds struct {
	ofStretches [][]needs // of the bindings at the ends of each
	// unnarrowed is what the first binding would need without [Sources.Narrow].
	unnarrowed needs
}

// windowsOn bounds the rows that a run needs of a source: by the column that tells its slices apart, and by those of its scope.
func (r runNeeds) windowsOn(all []duck.Column, key duck.Column, neededOf func(needs) prune.Condition) []window {
	var windows []window
	for _, column := range all {
		var found *prune.Window
		if column.Name == key.Name {
			found = r.windowOfSlices(column.Name, neededOf)
		} else {
			found = r.windowOfScope(column.Name, neededOf)
		}
		if w := (window{Window: found, column: column}); found != nil && w.canBeSpelled() {
			windows = append(windows, w)
		}
	}
	return windows
}

// windowOfSlices leaves out the gaps between the stretches. The bindings inside a stretch are taken to need what lies
// between the needs of its ends.
func (r runNeeds) windowOfSlices(column string, neededOf func(needs) prune.Condition) *prune.Window {
	var ranges []prune.Range
	for _, ends := range r.ofStretches {
		var conditions []prune.Condition
		for _, end := range ends {
			conditions = append(conditions, neededOf(end))
		}
		around := prune.WindowAround(prune.AnyOf(conditions...), column)
		switch {
		case around == nil:
			return nil
		case len(ends) == 1:
			ranges = append(ranges, around.Ranges...)
		default:
			ranges = append(ranges, around.Hull())
		}
	}
	return prune.WindowOf(column, ranges)
}

// windowOfScope gives nil unless narrowing is what bounds the column. The query's own filter may differ for each slice.
func (r runNeeds) windowOfScope(column string, neededOf func(needs) prune.Condition) *prune.Window {
	narrowed := prune.WindowAround(neededOf(r.ofStretches[0][0]), column)
	if narrowed == nil || narrowed.Covers(neededOf(r.unnarrowed)) {
		return nil
	}
	return narrowed
}

func spellWindows(windows []window) string {
	conditions := make([]string, len(windows))
	for i, w := range windows {
		conditions[i] = w.spell()
	}
	return strings.Join(conditions, " AND ")
}

// spell gives the condition that the column is inside the window. Its outer bounds let a scan skip row groups.
func (w window) spell() string {
	inHull := w.spellRange(w.Hull())
	if len(w.Ranges) == 1 {
		return inHull
	}
	if values := w.listValues(); values != nil {
		return fmt.Sprintf("%s AND %s IN (%s)", inHull, duck.Name(w.Column), strings.Join(values, ", "))
	}
	return inHull + " AND " + w.spellByHalves(w.Ranges)
}

func (w window) spellRange(r prune.Range) string {
	return fmt.Sprintf("%s BETWEEN %s AND %s", duck.Name(w.Column), w.literal(r.Low), w.literal(r.High))
}

// spellByHalves keeps the work for each row logarithmic in the number of ranges.
func (w window) spellByHalves(ranges []prune.Range) string {
	if len(ranges) == 1 {
		return w.spellRange(ranges[0])
	}
	half := len(ranges) / 2
	return fmt.Sprintf("CASE WHEN %s < %s THEN %s ELSE %s END",
		duck.Name(w.Column), w.literal(ranges[half].Low), w.spellByHalves(ranges[:half]), w.spellByHalves(ranges[half:]))
}

// mostListed bounds the text of a list of days.
const mostListed = 5000

// listValues spells each of the window's values, or gives nil if they are too many. DuckDB tests a list faster than ranges.
func (w window) listValues() []string {
	var values []string
	for _, r := range w.Ranges {
		switch {
		case r.IsPoint():
			values = append(values, w.literal(r.Low))
		case w.column.Type.InternalType() == duckdb.TYPE_DATE:
			low, high := r.Low.(int64), r.High.(int64)
			if days := high/prune.MicrosPerDay - low/prune.MicrosPerDay; int64(len(values))+days > mostListed {
				return nil
			}
			for day := startOfDay(low); day <= high; day += prune.MicrosPerDay {
				values = append(values, w.literal(day))
			}
		default:
			return nil
		}
	}
	return values
}

func startOfDay(micros int64) int64 {
	return time.UnixMicro(micros).UTC().Truncate(24 * time.Hour).UnixMicro()
}

func (w window) canBeSpelled() bool {
	return !slices.ContainsFunc(w.Ranges, func(r prune.Range) bool { return w.literal(r.Low) == "" || w.literal(r.High) == "" })
}

// numberSpellings turns a condition's number into a value of each type that has such numbers.
var numberSpellings = map[duckdb.Type]string{
	duckdb.TYPE_INTEGER:      "%d",
	duckdb.TYPE_BIGINT:       "%d",
	duckdb.TYPE_DATE:         "CAST(make_timestamp(%d) AS DATE)",
	duckdb.TYPE_TIMESTAMP:    "make_timestamp(%d)",
	duckdb.TYPE_TIMESTAMP_TZ: "make_timestamptz(%d)",
}

// literal spells a value of the column, or gives "" if it cannot.
func (w window) literal(value any) string {
	columnType := w.column.Type.InternalType()
	switch value := value.(type) {
	case string:
		if columnType == duckdb.TYPE_VARCHAR {
			return duck.Text(value)
		}
	case int64:
		if spelling, isKnown := numberSpellings[columnType]; isKnown {
			return fmt.Sprintf(spelling, value)
		}
	}
	return ""
}
