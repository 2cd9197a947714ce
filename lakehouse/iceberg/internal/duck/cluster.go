package duck

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/lakefill/lakefill/sqlgen/token"
)

const (
	// Sorting a source costs about as much as this many filtered scans of it.
	scansPerSort = 16
	// Opening a file costs about as much as scanning this many rows.
	rowsPerOpen = 10_000
	// Below this, a loaded source is one or two row groups, and its order does not matter.
	fewestRowsToSort = 250_000
	// A larger source stays in its files, so that its copy cannot fill the temporary folder.
	mostBytesToLoad = 4 << 30
)

// Cluster sorts by date the shared sources that every query would otherwise scan in full, so that
// each reads only its own part. First and last are two bindings of the query, which runs this many
// times over the range.
func (s *Sources) Cluster(ctx context.Context, first, last string, queries int, from, until time.Time) error {
	if queries <= scansPerSort {
		return nil
	}
	candidates := namesNearDates(first, last)
	for _, source := range s.shared {
		if !source.loaded && source.files == "" {
			continue
		}
		columns, err := s.session.Describe(ctx, "FROM "+source.relation)
		if err != nil {
			return err
		}
		column, found := dateColumn(columns, candidates)
		if !found {
			continue
		}
		test := fmt.Sprintf("SELECT count(*) >= %d FROM %s", fewestRowsToSort, source.relation)
		if !source.loaded {
			test = scatteredTest(source.files, column, queries, from, until)
		}
		var worthwhile bool
		if err := s.session.Row(ctx, test, &worthwhile); err != nil {
			return err
		}
		if worthwhile {
			if err := s.load(ctx, source, "ORDER BY "+Name(column)); err != nil {
				return err
			}
		}
	}
	return nil
}

// scatteredTest asks the Parquet footers how often the queries together would read each row.
func scatteredTest(files, column string, queries int, from, until time.Time) string {
	return fmt.Sprintf(`
		SELECT coalesce(any_value(bytes) <= %[5]d AND
			sum(row_group_num_rows * greatest(0, least(high, %[3]d) - greatest(low, %[2]d))) * %[4]d / (%[3]d - %[2]d)
				+ count(DISTINCT file_name) * %[4]d * %[7]d > %[6]d * greatest(sum(row_group_num_rows), %[8]d), false)
		FROM (
			SELECT *, sum(total_uncompressed_size) OVER () AS bytes,
				epoch(TRY_CAST(stats_min_value AS TIMESTAMPTZ)) AS low, epoch(TRY_CAST(stats_max_value AS TIMESTAMPTZ)) AS high
			FROM parquet_metadata(%[1]s)
		) WHERE path_in_schema = %[9]s`,
		files, from.Unix(), until.Unix(), queries, int64(mostBytesToLoad), scansPerSort, rowsPerOpen, fewestRowsToSort, Text(column))
}

// namesNearDates lists the names that come shortly before a value in which two bindings differ,
// nearest first. One of them is the column that the query filters on.
func namesNearDates(first, last string) []string {
	const reach = 10
	a, b := token.Scan(first, token.DuckDB), token.Scan(last, token.DuckDB)
	var names []string
	for i := range min(len(a), len(b)) {
		if a[i].Text == b[i].Text {
			continue
		}
		for _, t := range slices.Backward(a[max(0, i-reach):i]) {
			if t.IsName() {
				names = append(names, t.Value())
			}
		}
	}
	return names
}

func dateColumn(columns []Column, candidates []string) (string, bool) {
	dateTypes := []duckdb.Type{duckdb.TYPE_DATE, duckdb.TYPE_TIMESTAMP, duckdb.TYPE_TIMESTAMP_TZ, duckdb.TYPE_TIMESTAMP_NS}
	for _, candidate := range candidates {
		for _, column := range columns {
			if strings.EqualFold(column.Name, candidate) && slices.Contains(dateTypes, column.Type.InternalType()) {
				return column.Name, true
			}
		}
	}
	return "", false
}
