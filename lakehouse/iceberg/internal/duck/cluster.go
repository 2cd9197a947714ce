package duck

import (
	"cmp"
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
	// Loading one as it is costs about this many.
	scansPerLoad = 4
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
	run := repetition{namesNearDates(first, last), queries, from, until}
	for _, source := range s.shared {
		if !source.loaded && source.files == "" {
			continue
		}
		column, err := s.sortColumn(ctx, source, run)
		if err == nil && column != "" {
			err = s.load(ctx, source, "ORDER BY "+Name(column))
		} else if err == nil && !source.loaded {
			err = s.loadIfReread(ctx, source, first, run)
		}
		if err != nil {
			return err
		}
	}
	return s.clusterTables(ctx, first, last, run)
}

// repetition is how a query will be run.
type repetition struct {
	candidates  []string // for the column that it filters on
	queries     int
	from, until time.Time
}

// clusterTables sorts those files of the lake's tables that both ends of the range read.
func (s *Sources) clusterTables(ctx context.Context, first, last string, run repetition) error {
	ctx, end := Scope(ctx)
	defer end()
	atFirst, errFirst := s.filesFor(ctx, first)
	atLast, errLast := s.filesFor(ctx, last)
	if err := cmp.Or(errFirst, errLast); err != nil {
		return err
	}
	for table, chosen := range atFirst {
		common, bytes := chosen.sizes, int64(0)
		for location, size := range common {
			if _, atBoth := atLast[table].sizes[location]; !atBoth {
				delete(common, location)
			} else {
				bytes += size
			}
		}
		if len(common) == 0 || bytes > mostBytesToLoad || table.sorted != "" {
			continue
		}
		scan, err := table.Scan(ctx, chosen.where, func(location string) bool { _, isCommon := common[location]; return isCommon })
		if err != nil {
			return err
		}
		source := &sharedSource{relation: "(" + scan.SQL + ")", files: scan.Files}
		column, err := s.sortColumn(ctx, source, run)
		if err == nil && column != "" {
			if err = s.load(ctx, source, "ORDER BY "+Name(column)); err == nil {
				table.sorted, table.sortedFiles = source.relation, common
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sortColumn gives "" unless sorting the source is worthwhile.
func (s *Sources) sortColumn(ctx context.Context, source *sharedSource, run repetition) (string, error) {
	columns, err := s.session.Describe(ctx, "FROM "+source.relation)
	column, found := dateColumn(columns, run.candidates)
	if !found {
		return "", err
	}
	test := fmt.Sprintf("SELECT count(*) >= %d FROM %s", fewestRowsToSort, source.relation)
	if !source.loaded {
		test = scatteredTest(source.files, column, run.queries, run.from, run.until, scansPerSort)
	}
	var worthwhile bool
	if err := s.session.Row(ctx, test, &worthwhile); !worthwhile {
		return "", err
	}
	return column, nil
}

// loadIfReread loads files that are in date order, but whose row groups each span many slices. A query
// decompresses the whole of a group for its own part.
func (s *Sources) loadIfReread(ctx context.Context, source *sharedSource, query string, run repetition) error {
	columns, err := s.session.Describe(ctx, "FROM "+source.relation)
	column, found := dateColumn(columns, run.candidates)
	if !found {
		return err
	}
	// A load takes every column, and the queries only those that they name.
	tokens, named := token.Scan(query, token.DuckDB), 0
	for _, c := range columns {
		if slices.ContainsFunc(tokens, func(t token.Token) bool { return t.IsName() && strings.EqualFold(t.Value(), c.Name) }) {
			named++
		}
	}
	for i := 1; i < len(tokens); i++ {
		if tokens[i].Is("*") && tokens[i-1].Is("SELECT", ",", ".") {
			named = len(columns)
		}
	}
	scans := scansPerLoad * float64(len(columns)) / float64(max(named, 1))
	var worthwhile bool
	if err := s.session.Row(ctx, scatteredTest(source.files, column, run.queries, run.from, run.until, scans), &worthwhile); !worthwhile {
		return err
	}
	return s.load(ctx, source, "")
}

// scatteredTest asks the Parquet footers whether the queries together would read each row more often than this.
func scatteredTest(files, column string, queries int, from, until time.Time, scans float64) string {
	return fmt.Sprintf(`
		SELECT coalesce(any_value(bytes) <= %[5]d AND
			sum(row_group_num_rows * greatest(0, least(high, %[3]d) - greatest(low, %[2]d))) * %[4]d / (%[3]d - %[2]d)
				+ count(DISTINCT file_name) * %[4]d * %[7]d > %[6]f * greatest(sum(row_group_num_rows), %[8]d), false)
		FROM (
			SELECT *, sum(total_uncompressed_size) OVER () AS bytes,
				epoch(TRY_CAST(stats_min_value AS TIMESTAMPTZ)) AS low, epoch(TRY_CAST(stats_max_value AS TIMESTAMPTZ)) AS high
			FROM parquet_metadata(%[1]s)
		) WHERE path_in_schema = %[9]s`,
		files, from.Unix(), until.Unix(), queries, int64(mostBytesToLoad), scans, rowsPerOpen, fewestRowsToSort, Text(column))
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
