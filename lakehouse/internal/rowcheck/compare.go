package rowcheck

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
)

// Comparison is how a slice's new rows differ from its old ones. Repeats of a row count.
type Comparison struct {
	Added, Removed int64
	// Changed counts the rows that keep their key and get other values. They are neither added nor removed.
	Changed int64
	// Copies counts the removed rows of which the new ones keep at least one copy.
	Copies int64
	// Columns has an entry for each of the profiler's. That of an ignored column is zero.
	Columns []ColumnComparison

	// examples holds the hashes of a few keys of each kind of difference.
	examples [kindsOfDifference][]string
}

// ColumnComparison is how one column differs.
type ColumnComparison struct {
	Changed int64 // of the rows that keep their key
	Differs bool  // its values, taken apart from their rows, are others
}

// The kinds of difference, in the order in which samples show them.
const (
	changedRow = iota
	removedRow
	addedRow
	kindsOfDifference
)

// exampleBuckets is into how many groups a slice's differences are hashed. Each group gives one example of each kind,
// which needs neither a sort nor a window over all of them.
const exampleBuckets = 16

// Compare sets two queries' rows against one another, for each of these neighbouring slices.
// The engine groups the rows by their hashes, and sends back only counts.
func (p Profiler) Compare(ctx context.Context, oldRows, newRows string, batch []sqlgen.Slice) ([]Comparison, error) {
	rows, err := p.Runner.Rows(ctx, p.comparisonQuery(oldRows, newRows, batch))
	if err != nil {
		return nil, err
	}
	comparisons := make([]Comparison, len(batch))
	balances := make([][]uint64, len(batch))
	for i := range batch {
		comparisons[i].Columns = make([]ColumnComparison, len(p.Columns))
		balances[i] = make([]uint64, len(p.Columns))
	}
	for _, row := range rows {
		if row[0] != nil {
			position := countAt(row, 0)
			p.addBucket(&comparisons[position], balances[position], row[1:])
		}
	}
	for i := range batch {
		for column, balance := range balances[i] {
			comparisons[i].Columns[column].Differs = balance != 0
		}
	}
	return comparisons, nil
}

// bothSides has a row for each old and new row: its slice, its side as -1 or 1, the hashes of its key and of itself, and its columns.
func (p Profiler) bothSides(oldRows, newRows string, batch []sqlgen.Slice) string {
	d := p.Runner.Dialect()
	compared := d.quote(p.comparedColumns())
	keyHash := d.RowHash(compared)
	if len(p.RowKey) > 0 {
		keyHash = d.RowHash(d.quote(p.RowKey))
	}
	side := func(sign, query string) string {
		return fmt.Sprintf("SELECT %s AS lakefill_slice, %s AS lakefill_side, %s AS lakefill_key, %s AS lakefill_row, %s "+
			"FROM (%s\n) AS lakefill_a",
			p.Key.Index(d.Dialect, batch...), sign, keyHash, d.RowHash(compared), strings.Join(compared, ", "), query)
	}
	return "(" + side("-1", oldRows) + "\nUNION ALL " + side("1", newRows) + ") AS lakefill_sides"
}

// comparisonQuery groups three times: by the whole row, so that equal rows cancel out; by the key, so that what is left
// pairs up; and by a bucket of the slice.
func (p Profiler) comparisonQuery(oldRows, newRows string, batch []sqlgen.Slice) string {
	d := p.Runner.Dialect()
	ofRow := []string{"sum(lakefill_side) AS lakefill_gain", "max(lakefill_side) AS lakefill_kept"}
	ofKey := []string{
		"sum(CASE WHEN lakefill_gain > 0 THEN lakefill_gain ELSE 0 END) AS lakefill_new",
		"sum(CASE WHEN lakefill_gain < 0 THEN -lakefill_gain ELSE 0 END) AS lakefill_old",
		"sum(CASE WHEN lakefill_gain < 0 AND lakefill_kept > 0 THEN -lakefill_gain ELSE 0 END) AS lakefill_copies",
	}
	const paired = "CASE WHEN lakefill_new < lakefill_old THEN lakefill_new ELSE lakefill_old END"
	ofBucket := []string{
		"lakefill_slice", "sum(lakefill_new)", "sum(lakefill_old)", "sum(" + paired + ")", "sum(lakefill_copies)",
		"min(CASE WHEN lakefill_new > 0 AND lakefill_old > 0 THEN lakefill_key END)",
		"min(CASE WHEN lakefill_new = 0 THEN lakefill_key END)",
		"min(CASE WHEN lakefill_old = 0 THEN lakefill_key END)",
	}
	for i, column := range d.quote(p.comparedColumns()) {
		// A column's balance is 0 if both sides have the same values in it. The remainder keeps the sums from overflowing.
		ofRow = append(ofRow, fmt.Sprintf("min(CAST(%s %% 2147483647 AS BIGINT)) AS lakefill_v%d", d.RowHash([]string{column}), i))
		ofKey = append(ofKey, fmt.Sprintf("sum(lakefill_gain * lakefill_v%d) AS lakefill_b%[1]d", i))
		ofKey = append(ofKey, fmt.Sprintf("min(lakefill_v%d) <> max(lakefill_v%[1]d) AS lakefill_d%[1]d", i))
		ofBucket = append(ofBucket, fmt.Sprintf("sum(CASE WHEN lakefill_d%d THEN %s ELSE 0 END)", i, paired))
		ofBucket = append(ofBucket, fmt.Sprintf("sum(lakefill_b%d)", i))
	}
	byRow := fmt.Sprintf("SELECT lakefill_slice, lakefill_key, %s FROM %s GROUP BY lakefill_slice, lakefill_key, lakefill_row",
		strings.Join(ofRow, ", "), p.bothSides(oldRows, newRows, batch))
	byKey := fmt.Sprintf("SELECT lakefill_slice, lakefill_key, %s FROM (%s) AS lakefill_rows WHERE lakefill_gain <> 0 "+
		"GROUP BY lakefill_slice, lakefill_key", strings.Join(ofKey, ", "), byRow)
	return fmt.Sprintf("SELECT %s FROM (%s) AS lakefill_keys GROUP BY lakefill_slice, abs(lakefill_key %% %d)",
		d.selectAsText(ofBucket), byKey, exampleBuckets)
}

// addBucket takes a row of comparisonQuery, from its counts on.
func (p Profiler) addBucket(c *Comparison, balances []uint64, row Row) {
	paired := countAt(row, 2)
	c.Added += countAt(row, 0) - paired
	c.Removed += countAt(row, 1) - paired
	c.Changed += paired
	c.Copies += countAt(row, 3)

	examples := row[4 : 4+kindsOfDifference]
	for kind, hash := range examples {
		if hash != nil {
			c.examples[kind] = append(c.examples[kind], *hash)
			slices.Sort(c.examples[kind]) // buckets come in any order
		}
	}
	ofColumns := row[4+kindsOfDifference:]
	for i, column := range p.Columns {
		if hasName(p.Ignored, column.Name) {
			continue
		}
		c.Columns[i].Changed += countAt(ofColumns, 0)
		balances[i] += checksumAt(ofColumns, 1)
		ofColumns = ofColumns[2:]
	}
}

// Add takes in the comparison of another slice.
func (c *Comparison) Add(more Comparison) {
	c.Added += more.Added
	c.Removed += more.Removed
	c.Changed += more.Changed
	c.Copies += more.Copies
	if c.Columns == nil {
		c.Columns = make([]ColumnComparison, len(more.Columns))
	}
	for i, column := range more.Columns {
		c.Columns[i].Changed += column.Changed
		c.Columns[i].Differs = c.Columns[i].Differs || column.Differs
	}
}
