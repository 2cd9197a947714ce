package fill

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Joiner joins a fill's values to the rows of one table.
type Joiner struct {
	replace.Fill
	// Slicing cuts the table into slices.
	Slicing *sqlgen.Key
	// Table names all of the table's columns, in order, with those that the run adds.
	Table []string
}

// NewJoiner takes the result of [Match].
func NewJoiner(matched job.Fill, dialect token.Dialect, slicing *sqlgen.Key, table []string) Joiner {
	return Joiner{Fill: replace.Fill{Fill: matched, Dialect: dialect}, Slicing: slicing, Table: table}
}

// Sides takes queries for a batch's old rows and for its values.
func (j Joiner) Sides(batch []sqlgen.Slice, old, values string) replace.FillSides {
	if j.TellsScope(job.ScopeOfKey(j.Slicing)) {
		values = job.FilterToScope(j.Slicing, j.Dialect, values)
	}
	return replace.FillSides{Old: old, Index: j.Slicing.Index(j.Dialect, batch...), Values: values}
}

// Whole is a query for the keys that a batch's whole slices have in the table of this quoted name.
// It is "" unless the values may have keys from outside the scope.
func (j Joiner) Whole(table string, batch []sqlgen.Slice) string {
	if j.TellsScope(job.ScopeOfKey(j.Slicing)) {
		return ""
	}
	return j.WholeKeys(table, job.Unscoped(j.Slicing).Predicate(j.Dialect, batch...))
}

// Rows is a query for the batch's new rows. It is right only for sides that have passed [Joiner.Check].
func (j Joiner) Rows(sides replace.FillSides) string { return j.Joined(sides, j.Table) }

// Runner runs queries that only read.
type Runner interface {
	Rows(ctx context.Context, query string) ([]rowcheck.Row, error)
}

// Check fails for a key whose values cannot be used. Otherwise it counts each slice's rows that get no value.
// It asks for [Joiner.Whole] only if the scope lacks a key, since that reads rows outside the scope.
func (j Joiner) Check(
	ctx context.Context, runner Runner, batch []sqlgen.Slice, sides replace.FillSides, whole func() (string, error),
) (unfilled []int64, err error) {
	rows, err := runner.Rows(ctx, j.countQuery(sides)+"\nUNION ALL "+j.faultQuery(sides))
	if err != nil {
		return nil, err
	}
	fault := faultIn(rows)
	if strings.HasPrefix(fault, replace.LackedKey) && !j.TellsScope(job.ScopeOfKey(j.Slicing)) {
		sides.Whole, err = whole()
		if err != nil {
			return nil, err
		}
		ofWhole, err := runner.Rows(ctx, j.faultQuery(sides))
		if err != nil {
			return nil, err
		}
		fault = faultIn(ofWhole)
	}
	if fault != "" {
		return nil, KeyFault(fault)
	}
	return countsIn(rows, len(batch))
}

// faultQuery has the columns of a counting query.
func (j Joiner) faultQuery(sides replace.FillSides) string {
	noText := j.Dialect.CastToText("NULL")
	return fmt.Sprintf("SELECT %[1]s AS lakefill_slice, %[1]s AS lakefill_unfilled, min(lakefill_fault) FROM %[2]s",
		noText, j.Faults(sides))
}

func faultIn(rows []rowcheck.Row) string {
	for _, row := range rows {
		if row[faultColumn] != nil {
			return row.Text(faultColumn)
		}
	}
	return ""
}

// Count only counts each slice's rows that get no value.
func (j Joiner) Count(ctx context.Context, runner Runner, batch []sqlgen.Slice, sides replace.FillSides) ([]int64, error) {
	rows, err := runner.Rows(ctx, j.countQuery(sides))
	if err != nil {
		return nil, err
	}
	return countsIn(rows, len(batch))
}

// The columns of a counting query.
const (
	sliceColumn = iota
	unfilledColumn
	faultColumn
)

func (j Joiner) countQuery(sides replace.FillSides) string {
	asText := j.Dialect.CastToText
	return fmt.Sprintf("SELECT %s AS lakefill_slice, %s AS lakefill_unfilled, %s AS lakefill_fault FROM (%s) AS lakefill_counts",
		asText("lakefill_slice"), asText("lakefill_unfilled"), asText("NULL"), j.Unfilled(sides))
}

func countsIn(rows []rowcheck.Row, slicesInBatch int) ([]int64, error) {
	counts := make([]int64, slicesInBatch)
	for _, row := range rows {
		if row[sliceColumn] == nil {
			continue
		}
		position, err := strconv.Atoi(row.Text(sliceColumn))
		if err != nil {
			return nil, fmt.Errorf("counting the rows that get no value: %w", err)
		}
		counts[position], err = strconv.ParseInt(row.Text(unfilledColumn), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("counting the rows that get no value: %w", err)
		}
	}
	return counts, nil
}

// remedies go by the fault's opening words.
var remedies = map[string]string{
	replace.RepeatedKey: "Give each key once, or add the columns that tell its rows apart to key",
	replace.LackedKey:   "A fill adds no rows. Filter the query to the slice, or join it to the table",
	replace.SharedKey:   "Add the partition column to key, or remove batch",
}

// KeyFault is the failure for a text of [replace.Fill.Faults]. It is nil for any other text. Trying again would not help.
func KeyFault(text string) error {
	for opening, remedy := range remedies {
		if strings.HasPrefix(text, opening) {
			return pace.Final{Err: fmt.Errorf("%.400s\n  %s", text, remedy)}
		}
	}
	return nil
}
