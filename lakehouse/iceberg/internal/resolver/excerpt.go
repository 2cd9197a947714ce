package resolver

import (
	"context"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// excerpt is a table of the session with those rows of a source that are inside some windows.
type excerpt struct {
	table   string
	windows []window // none for all rows
}

// serves reports whether there is an excerpt, and it has every row that may meet a condition.
func (e *excerpt) serves(needed prune.Condition) bool {
	return e != nil && !slices.ContainsFunc(e.windows, func(w window) bool { return !w.Covers(needed) })
}

// excerptOf copies rows of a source into the session, where they spill to disk if need be.
// It gives nil unless that is worthwhile. NeededOf picks the source's condition from a binding's needs.
func (s *Sources) excerptOf(ctx context.Context, of *source, run *clustering, neededOf func(needs) prune.Condition) (*excerpt, error) {
	found, err := s.survey(ctx, of, run.Repetition)
	if err != nil || found == nil {
		return nil, err
	}
	all, key, cost := found.columns, found.key, found.scanCost
	needed, err := run.needs()
	if err != nil {
		return nil, err
	}

	copied := &excerpt{table: s.session.UniqueName()}
	rows := of.relation
	rowCount := cost.rows
	if windows := needed.windowsOn(all, key, neededOf); len(windows) > 0 {
		inWindows := of.relation + " WHERE " + spellWindows(windows)
		var windowCount float64
		if err := s.session.Row(ctx, "SELECT count(*) FROM "+inWindows, &windowCount); err != nil {
			return nil, err
		}
		// Wider windows save too little to pay for probing each query.
		if windowCount <= cost.rows/2 {
			copied.windows = windows
			rows = inWindows
			rowCount = windowCount
		}
	}

	if !cost.isWorthCopying(rowCount, shareOfColumnsRead(run.first(), all)) {
		return nil, nil
	}
	// Files that are not worth sorting are in the key's order already. They gain from a copy as they are, because a query
	// decompresses a whole row group for its own part.
	if of.isLoaded || cost.isWorthSorting(rowCount) {
		rows += " ORDER BY " + duck.Name(key.Name)
	}
	return copied, s.session.Exec(ctx, "CREATE TABLE "+copied.table+" AS FROM "+rows)
}

// surveyed is how the bindings read a source as it is.
type surveyed struct {
	scanCost
	columns []duck.Column
	key     duck.Column // that they filter on
}

// survey gives nil for a source that the bindings do not filter by their slices, or read little of.
func (s *Sources) survey(ctx context.Context, of *source, run Repetition) (*surveyed, error) {
	all, err := s.session.Describe(ctx, "FROM "+of.relation)
	if err != nil {
		return nil, err
	}
	key, hasKey := filteredColumn(all, run)
	if !hasKey {
		return nil, nil
	}
	cost, err := s.costOf(ctx, of, key.Name, run)
	if err != nil || cost.isSmall() {
		return nil, err
	}
	return &surveyed{scanCost: cost, columns: all, key: key}, nil
}

var dateTypes = []duckdb.Type{duckdb.TYPE_DATE, duckdb.TYPE_TIMESTAMP, duckdb.TYPE_TIMESTAMP_TZ, duckdb.TYPE_TIMESTAMP_NS}

// filteredColumn guesses the column that the query filters a source on for each slice. That is one of dates, unless the
// slices are values.
func filteredColumn(all []duck.Column, run Repetition) (duck.Column, bool) {
	for _, name := range namesNearChanges(run.first(), run.last()) {
		for _, column := range all {
			maySlice := run.IsByValue || slices.Contains(dateTypes, column.Type.InternalType())
			if strings.EqualFold(column.Name, name) && maySlice {
				return column, true
			}
		}
	}
	return duck.Column{}, false
}

// namesNearChanges lists the names that come shortly before each value in which two bindings differ, nearest first.
func namesNearChanges(first, last string) []string {
	const mostTokensBefore = 10
	inFirst := token.Scan(first, token.DuckDB)
	inLast := token.Scan(last, token.DuckDB)
	var names []string
	for i := range min(len(inFirst), len(inLast)) {
		if inFirst[i].Text == inLast[i].Text {
			continue
		}
		for _, t := range slices.Backward(inFirst[max(0, i-mostTokensBefore):i]) {
			if t.IsName() {
				names = append(names, t.Value())
			}
		}
	}
	return names
}
