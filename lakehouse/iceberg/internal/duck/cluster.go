package duck

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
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
	// More than this stays in its files, so that a copy cannot fill the temporary folder.
	mostBytesToLoad = 4 << 30
)

// repetition is how a query will be run.
type repetition struct {
	first, last string // its bindings at the ends of the range
	queries     int
	from, until time.Time
}

// Cluster loads in date order what the range needs of the shared sources that every query would otherwise scan
// in full, so that each reads only its own part. First and last are two bindings of the query, which runs this
// many times over the range.
func (s *Sources) Cluster(ctx context.Context, first, last string, queries int, from, until time.Time) error {
	if queries <= scansPerSort {
		return nil
	}
	ctx, end := Scope(ctx)
	defer end()
	run := repetition{first, last, queries, from, until}
	atEnds := sync.OnceValues(func() ([2]needs, error) { return s.needsAtEnds(ctx, run) })
	for _, source := range s.shared {
		if !source.loaded && source.files == "" || source.part != nil {
			continue
		}
		part, err := s.excerptOf(ctx, source, run, func() (Condition, error) {
			needs, err := atEnds()
			return either(needs[0].others[source.relation], needs[1].others[source.relation]), err
		})
		if err == nil && part != nil {
			err = s.adopt(ctx, source, part)
		}
		if err != nil {
			return err
		}
	}
	return s.clusterTables(ctx, run)
}

func either(a, b Condition) Condition { return Condition{Op: Any, Parts: []Condition{a, b}} }

func (s *Sources) needsAtEnds(ctx context.Context, run repetition) (found [2]needs, err error) {
	if _, err := s.session.prober(ctx); err != nil {
		return found, err
	}
	for i, query := range []string{run.first, run.last} {
		if query, err = s.resolveFiles(ctx, query); err != nil {
			return found, err
		}
		found[i] = s.needsOf(ctx, query)
	}
	return found, nil
}

// adopt lets a copy of all rows take the source's place, so that no query need be probed for it.
func (s *Sources) adopt(ctx context.Context, source *sharedSource, part *excerpt) error {
	if part.window != nil {
		source.part = part
		return nil
	}
	old, wasLoaded := source.relation, source.loaded
	if source.relation, source.loaded = part.table, true; wasLoaded {
		return s.session.Exec(ctx, "DROP TABLE "+old)
	}
	return nil
}

// clusterTables loads those files of the lake's tables that both ends of the range read.
func (s *Sources) clusterTables(ctx context.Context, run repetition) error {
	atFirst, errFirst := s.filesFor(ctx, run.first)
	atLast, errLast := s.filesFor(ctx, run.last)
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
		if len(common) == 0 || bytes > mostBytesToLoad || table.part != nil {
			continue
		}
		scan, err := table.Scan(ctx, chosen.where, func(location string) bool { _, isCommon := common[location]; return isCommon })
		if err != nil {
			return err
		}
		source := &sharedSource{relation: "(" + scan.SQL + ")", files: scan.Files}
		table.partFiles = common
		if table.part, err = s.excerptOf(ctx, source, run, func() (Condition, error) { return either(chosen.where, atLast[table].where), nil }); err != nil {
			return err
		}
	}
	return nil
}

// excerptOf copies rows into the session, where they spill to disk if need be. It gives nil unless that is worthwhile.
func (s *Sources) excerptOf(ctx context.Context, source *sharedSource, run repetition, neededAtEnds func() (Condition, error)) (*excerpt, error) {
	columns, err := s.session.Describe(ctx, "FROM "+source.relation)
	column, found := dateColumn(columns, namesNearDates(run.first, run.last))
	if !found {
		return nil, err
	}
	cost, err := s.costOf(ctx, source, column.Name, run)
	if err != nil || cost.reads <= scansPerLoad*fewestRowsToSort {
		return nil, err
	}
	needed, err := neededAtEnds()
	if err != nil {
		return nil, err
	}
	part, kept := &excerpt{table: s.session.uniqueName(), window: windowAround(needed, column)}, cost.rows
	if part.window != nil {
		if err := s.session.Row(ctx, "SELECT count(*) FROM "+source.relation+part.window.where(), &kept); err != nil {
			return nil, err
		} else if kept > cost.rows/2 { // too little is saved to pay for probing each query
			part.window, kept = nil, cost.rows
		}
	}
	order := " ORDER BY " + Name(column.Name)
	switch scans := cost.reads / max(kept, fewestRowsToSort); {
	case cost.bytes*kept/cost.rows > mostBytesToLoad, scans <= scansPerLoad/shareNamed(run.first, columns) && scans <= scansPerSort:
		return nil, nil
	case scans <= scansPerSort && !source.loaded: // it is in date order, and a query decompresses a whole row group for its own part
		order = ""
	}
	return part, s.session.Exec(ctx, "CREATE TABLE "+part.table+" AS FROM "+source.relation+part.window.where()+order)
}

// scanCost is what a source takes as it is.
type scanCost struct {
	rows, bytes float64
	reads       float64 // the rows that all the queries together would scan
}

// costOf goes by the footers of Parquet files. The order of a loaded source is not known, so it counts as none.
func (s *Sources) costOf(ctx context.Context, source *sharedSource, column string, run repetition) (cost scanCost, err error) {
	if source.loaded {
		if err = s.session.Row(ctx, "SELECT count(*) FROM "+source.relation, &cost.rows); cost.rows >= fewestRowsToSort {
			cost.reads = cost.rows * float64(run.queries)
		}
		return cost, err
	}
	err = s.session.Row(ctx, fmt.Sprintf(`
		SELECT greatest(sum(row_group_num_rows), 1)::DOUBLE, coalesce(any_value(bytes), 0)::DOUBLE,
			%[4]d * (coalesce(sum(row_group_num_rows * greatest(0, least(high, %[3]d) - greatest(low, %[2]d))), 0) / (%[3]d - %[2]d) + count(DISTINCT file_name) * %[5]d)
		FROM (
			SELECT *, sum(total_uncompressed_size) OVER () AS bytes,
				epoch(TRY_CAST(stats_min_value AS TIMESTAMPTZ)) AS low, epoch(TRY_CAST(stats_max_value AS TIMESTAMPTZ)) AS high
			FROM parquet_metadata(%[1]s)
		) WHERE path_in_schema = %[6]s`,
		source.files, run.from.Unix(), run.until.Unix(), run.queries, rowsPerOpen, Text(column)), &cost.rows, &cost.bytes, &cost.reads)
	return cost, err
}

// shareNamed is the share of a source's columns that a query reads. A load takes them all.
func shareNamed(query string, columns []Column) float64 {
	tokens, named := token.Scan(query, token.DuckDB), 0
	for i := 1; i < len(tokens); i++ {
		if tokens[i].Is("*") && tokens[i-1].Is("SELECT", ",", ".") {
			return 1
		}
	}
	for _, c := range columns {
		if slices.ContainsFunc(tokens, func(t token.Token) bool { return t.IsName() && strings.EqualFold(t.Value(), c.Name) }) {
			named++
		}
	}
	return float64(max(named, 1)) / float64(len(columns))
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

func dateColumn(columns []Column, candidates []string) (Column, bool) {
	dateTypes := []duckdb.Type{duckdb.TYPE_DATE, duckdb.TYPE_TIMESTAMP, duckdb.TYPE_TIMESTAMP_TZ, duckdb.TYPE_TIMESTAMP_NS}
	for _, candidate := range candidates {
		for _, column := range columns {
			if strings.EqualFold(column.Name, candidate) && slices.Contains(dateTypes, column.Type.InternalType()) {
				return column, true
			}
		}
	}
	return Column{}, false
}
