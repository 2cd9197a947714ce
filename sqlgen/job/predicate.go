package job

import (
	"fmt"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Predicate is the condition that holds for exactly the rows of these slices, given oldest first, that are in the job's scope.
// On Spark it compares bare columns with constants, which is all that Delta and Iceberg can replace by.
func (k *Key) Predicate(dialect token.Dialect, batch ...Slice) string {
	if len(k.scope) == 0 {
		return k.inSlices(dialect, batch)
	}
	return k.inSlices(dialect, batch) + " AND " + InScope(k, dialect)
}

// inSlices is the condition on the partition columns alone.
func (k *Key) inSlices(dialect token.Dialect, batch []Slice) string {
	if k.job.Grain == Value {
		return hasAnyValue(dialect, k.job.Partition[0], k.valueKind, valuesOf(batch))
	}
	var alternatives []string
	for _, neighbours := range Neighbours(batch, len(batch)) {
		alternatives = append(alternatives, k.inRange(dialect, neighbours))
	}
	return sqltext.AnyOf(alternatives)
}

func (k *Key) inRange(dialect token.Dialect, batch []Slice) string {
	if k.isRange() {
		whole := span(batch)
		column := dialect.QuoteName(k.job.Partition[0])
		if k.job.Grain == Hour && k.types[0] == UnknownColumn && dialect.Traits().KeepsTimesApart {
			return hoursOfEitherType(dialect, column, whole)
		}
		return fmt.Sprintf("%s >= %s AND %s < %s",
			column, k.rangeBound(dialect, whole.Start, whole.wallStart),
			column, k.rangeBound(dialect, whole.End, whole.wallEnd))
	}
	var alternatives []string
	for _, group := range k.Values(batch...) {
		conditions := make([]string, len(group))
		for i, values := range group {
			conditions[i] = k.oneOf(dialect, i, values)
		}
		alternatives = append(alternatives, strings.Join(conditions, " AND "))
	}
	return sqltext.AnyOf(alternatives)
}

// hoursOfEitherType holds for a span of hours in a column that may or may not have a zone. The cast makes either an instant.
// It may keep the engine from pruning partitions, so the bare column is held to the days around the span as well.
// Those reach a day further to each side, and so hold it whatever zone the engine reads them in.
func hoursOfEitherType(dialect token.Dialect, column string, hours Slice) string {
	instant := "CAST(" + column + " AS TIMESTAMP)"
	firstDay := hours.wallStart.AddDate(0, 0, -1).Format(time.DateOnly)
	endDay := hours.wallEnd.AddDate(0, 0, 2).Format(time.DateOnly)
	return column + " >= '" + firstDay + "' AND " + column + " < '" + endDay + "' AND " +
		instant + " >= " + dialect.InstantLiteral(hours.Start) + " AND " + instant + " < " + dialect.InstantLiteral(hours.End)
}

// Index is an expression for the position in batch of a row's slice, or NULL for a row outside them all.
func (k *Key) Index(dialect token.Dialect, batch ...Slice) string {
	position := k.daysFromFirst(dialect, batch)
	if position == "" {
		position = k.bisect(dialect, batch, 0)
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s END", k.Predicate(dialect, batch...), position)
}

// daysFromFirst is an expression for the position of a row among days with no gap between them, or "" for other slices.
// It is for DuckDB, where nested cases would cost more than to write the rows.
func (k *Key) daysFromFirst(dialect token.Dialect, batch []Slice) string {
	hasDates := k.types[0] == DateColumn || k.types[0] == WallClockColumn
	if dialect != token.DuckDB || k.job.Grain != Day || !k.isRange() || !hasDates || len(batch) == 1 {
		return ""
	}
	for position, slice := range batch {
		if !slice.wallStart.Equal(batch[0].wallStart.AddDate(0, 0, position)) {
			return ""
		}
	}
	column := dialect.QuoteName(k.job.Partition[0])
	return fmt.Sprintf("CAST(date_diff('day', %s, %s) AS INTEGER)", dateLiteral(batch[0].wallStart), column)
}

// bisect is an expression for the position of a row that is in one of these slices, the first of which has this position.
// It halves them, so that the work for each row is logarithmic in their number.
func (k *Key) bisect(dialect token.Dialect, batch []Slice, first int) string {
	if len(batch) == 1 {
		return fmt.Sprint(first)
	}
	half := len(batch) / 2
	inEarlierHalf := k.inSlices(dialect, batch[:half])
	if k.isRange() { // the row is in no gap, so one range will do
		inEarlierHalf = k.inRange(dialect, batch[:half])
	}
	earlier := k.bisect(dialect, batch[:half], first)
	later := k.bisect(dialect, batch[half:], first+half)
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", inEarlierHalf, earlier, later)
}

// rangeBound spells one end of a range in the way that suits the column's type.
func (k *Key) rangeBound(dialect token.Dialect, instant, wall time.Time) string {
	kind := k.types[0]
	switch {
	case kind == DateColumn:
		return dateLiteral(wall)
	case kind == WallClockColumn:
		return dialect.WallClockLiteral(wall)
	case kind == InstantColumn || k.job.Grain == Hour:
		return dialect.InstantLiteral(instant)
	}
	// The engine gives a string the column's own type, whether date, timestamp or string.
	// A typed literal would cast a string column, and a cast cannot be replaced by.
	return "'" + wall.Format(time.DateOnly) + "'"
}

// oneOf holds if a column has one of these values.
func (k *Key) oneOf(dialect token.Dialect, column int, values []string) string {
	name := dialect.QuoteName(k.job.Partition[column])
	literals := make([]string, len(values))
	for i, value := range values {
		switch k.types[column] {
		case IntegerColumn:
			literals[i] = value
		case DateColumn:
			literals[i] = "DATE '" + value + "'"
		default:
			literals[i] = dialect.QuoteText(value)
		}
	}
	if len(values) > 1 && k.types[column] != UnknownColumn {
		return name + " IN (" + strings.Join(literals, ", ") + ")"
	}
	// Spark casts an integer column to match strings in a list, but casts the string in an equality.
	equalities := make([]string, len(literals))
	for i, literal := range literals {
		equalities[i] = name + " = " + literal
	}
	return sqltext.AnyOf(equalities)
}

func dateLiteral(wall time.Time) string { return wall.Format("DATE '2006-01-02'") }
