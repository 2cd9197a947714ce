package resolver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/sqlgen/token"
)

const (
	// scansPerSort is how many filtered scans of a source cost about as much as sorting it.
	scansPerSort = 16
	// scansPerLoad is how many cost about as much as loading it unsorted.
	scansPerLoad = 4
	// rowsPerOpen is how many rows can be scanned in the time that it takes to open a file.
	rowsPerOpen = 10_000
	// fewestRowsToSort is the size below which a loaded source is one or two row groups, and its order does not matter.
	fewestRowsToSort = 250_000
	// mostBytesToLoad bounds a copy, so that it cannot fill the temporary folder.
	mostBytesToLoad = 4 << 30
)

// scanCost is what it takes to read a source as it is.
type scanCost struct {
	rows     float64
	bytes    float64 // uncompressed; 0 for a loaded source
	rowsRead float64 // by all the bindings together
}

// costOf estimates the cost of a source that the bindings filter on a column.
func (s *Sources) costOf(ctx context.Context, of *source, column string, run Repetition) (scanCost, error) {
	var cost scanCost
	if of.isLoaded {
		// Its order is not known, so every binding counts as reading all of it.
		err := s.session.Row(ctx, "SELECT count(*) FROM "+of.relation, &cost.rows)
		if cost.rows >= fewestRowsToSort {
			cost.rowsRead = cost.rows * float64(run.Queries)
		}
		return cost, err
	}

	// A row group is read by some share of the bindings, and each binding opens every file.
	const fromFooters = `
		SELECT greatest(sum(row_group_num_rows), 1)::DOUBLE, coalesce(any_value(bytes), 0)::DOUBLE,
			%[3]d * (coalesce(sum(row_group_num_rows * %[2]s), 0) + count(DISTINCT file_name) * %[4]d)
		FROM (
			SELECT *, sum(total_uncompressed_size) OVER () AS bytes,
				epoch(TRY_CAST(stats_min_value AS TIMESTAMPTZ)) AS low, epoch(TRY_CAST(stats_max_value AS TIMESTAMPTZ)) AS high
			FROM parquet_metadata(%[1]s)
		) WHERE path_in_schema = %[5]s`
	query := fmt.Sprintf(fromFooters, of.parquetFiles, shareOfBindings(run), run.Queries, rowsPerOpen, duck.Text(column))
	err := s.session.Row(ctx, query, &cost.rows, &cost.bytes, &cost.rowsRead)
	return cost, err
}

// shareOfBindings spells which share of them reads a row group: as many as its dates overlap.
// One that has several values counts as read for every value.
func shareOfBindings(run Repetition) string {
	if run.IsByValue {
		return fmt.Sprintf("CASE WHEN stats_min_value = stats_max_value THEN 1 / %d ELSE 1 END", run.Queries)
	}
	return fmt.Sprintf("greatest(0, least(high, %[2]d) - greatest(low, %[1]d)) / (%[2]d - (%[1]d))", run.From.Unix(), run.Until.Unix())
}

// isSmall reports whether so little is read that no copy could pay.
func (c scanCost) isSmall() bool { return c.rowsRead <= scansPerLoad*fewestRowsToSort }

// scansOf says how many scans of a copy with this many rows would read as much as the bindings do without one.
func (c scanCost) scansOf(copiedRows float64) float64 {
	return c.rowsRead / max(copiedRows, fewestRowsToSort)
}

func (c scanCost) isWorthSorting(copiedRows float64) bool {
	return c.scansOf(copiedRows) > scansPerSort
}

// isWorthCopying also takes the share of the columns that the query reads, since a copy loads them all.
func (c scanCost) isWorthCopying(copiedRows, shareOfColumns float64) bool {
	if c.bytes*copiedRows/c.rows > mostBytesToLoad {
		return false
	}
	return c.isWorthSorting(copiedRows) || c.scansOf(copiedRows) > scansPerLoad/shareOfColumns
}

// shareOfColumnsRead estimates which share of a source's columns a query reads.
func shareOfColumnsRead(query string, all []duck.Column) float64 {
	tokens := token.Scan(query, token.DuckDB)
	for i := 1; i < len(tokens); i++ {
		if tokens[i].Is("*") && tokens[i-1].Is("SELECT", ",", ".") {
			return 1
		}
	}
	named := 0
	for _, column := range all {
		namesColumn := func(t token.Token) bool { return t.IsName() && strings.EqualFold(t.Value(), column.Name) }
		if slices.ContainsFunc(tokens, namesColumn) {
			named++
		}
	}
	return float64(max(named, 1)) / float64(len(all))
}
