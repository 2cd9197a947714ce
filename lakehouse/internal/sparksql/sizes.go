package sparksql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// BytesRead asks Spark's planner what a query reads for a batch. It does not know of some sources, such as a Hive table.
func (r *TableReader) BytesRead(ctx context.Context, query *sqlgen.Query, batch []sqlgen.Slice) (bytes int64, basis string) {
	rows, err := r.session.Rows(ctx, "EXPLAIN COST "+Subquery(r.bind(query, batch)))
	if err != nil || len(rows) == 0 {
		return engine.Uncounted, ""
	}
	return bytesScanned(rows[0].Text(0)), "Spark's statistics for the sources of"
}

var scanStatistics = regexp.MustCompile(`(?m)^[ :+|-]*(?:Relation|RelationV2|HiveTableRelation)\b.*Statistics\(sizeInBytes=([\d.]+ \w+)`)

// bytesScanned adds up a plan's scans, or gives Uncounted.
func bytesScanned(plan string) int64 {
	optimized, _, isPlan := strings.Cut(plan, "== Physical Plan ==")
	if !isPlan || !strings.Contains(optimized, "Statistics(") {
		return engine.Uncounted
	}
	var total int64
	for _, match := range scanStatistics.FindAllStringSubmatch(optimized, -1) {
		size, err := humanize.ParseBytes(match[1])
		// For a source that it knows nothing of, Spark says 8 EiB.
		if err != nil || size >= humanize.EiByte {
			return engine.Uncounted
		}
		total += int64(size)
	}
	return total
}

// StoredBytes gives the size of each slice, or nil if Spark will not tell.
func (r *TableReader) StoredBytes(ctx context.Context, some []sqlgen.Slice) []int64 {
	if !r.Exists {
		return make([]int64, len(some))
	}
	var all []int64
	for together := range slices.Chunk(some, slicesPerQuery) {
		rows, err := r.session.Rows(ctx, "SELECT slice, CAST(sum(share) AS BIGINT) FROM ("+r.sharesOfFiles(together)+") GROUP BY slice")
		if err != nil {
			return nil
		}
		sizes := make([]int64, len(together))
		for _, row := range rows {
			sizes[IntegerOf(row.Text(0))] = IntegerOf(row.Text(1))
		}
		all = append(all, sizes...)
	}
	return all
}

// sharesOfFiles is a query that divides each file's size among the slices that have rows in it.
func (r *TableReader) sharesOfFiles(some []sqlgen.Slice) string {
	rowsByFile := func(twoFileColumns string) string {
		return fmt.Sprintf("SELECT %s AS slice, %s, count(*) AS n FROM %s WHERE %s GROUP BY 1, 2, 3",
			r.slicer.Index(some...), twoFileColumns, r.Table.SQL, r.slicer.Predicate(some...))
	}
	if r.Table.Provider == Iceberg {
		return fmt.Sprintf("SELECT slice, file_size_in_bytes * (n / record_count) AS share FROM (%s) JOIN %s ON path = file_path",
			rowsByFile("_file AS path, _spec_id AS spec"), IcebergMetadataTable(r.Table.FullName, "data_files"))
	}
	return fmt.Sprintf("SELECT slice, size * n / sum(n) OVER (PARTITION BY path) AS share FROM (%s)",
		rowsByFile("_metadata.file_path AS path, _metadata.file_size AS size"))
}
