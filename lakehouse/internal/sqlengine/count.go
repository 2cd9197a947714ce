package sqlengine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// Counter counts and measures rows, slice by slice. Slices are given oldest first.
type Counter struct {
	Session Session
	Slicer  replace.Slicer
	// SlicesPerQuery keeps a statement's text, and the code that an engine makes of it, small.
	SlicesPerQuery int
	// Measures are taken beside the count.
	Measures []Measure
	// GroupBy holds expressions by which each slice is broken down further, such as its partitions' values.
	GroupBy []string
}

// Measure is something to learn of some rows, such as their checksum.
type Measure struct {
	// Value is an expression of one row.
	Value string
	// Aggregate sums the values up. It stands for them with %[1]s. The default is their sum.
	Aggregate string
}

// Count is what one slice holds.
type Count struct {
	Rows int64
	// Groups is empty for a slice with no rows. Without GroupBy, any other has one.
	Groups []Group
}

// Group is the rows of a slice that have the same values of GroupBy.
type Group struct {
	Values   rowcheck.Row
	Rows     int64
	Measures rowcheck.Row // as text, in the order of the counter's
}

// CountStored reads only these slices of a table, or of a subquery with its alias. There may be gaps between them.
func (c Counter) CountStored(ctx context.Context, relation string, some []sqlgen.Slice) ([]Count, error) {
	var all []Count
	for together := range slices.Chunk(some, c.SlicesPerQuery) {
		const noStrays = "NULL"
		from := relation + " WHERE " + c.Slicer.Predicate(together...)
		counts, _, err := c.count(ctx, from, together, noStrays)
		if err != nil {
			return nil, err
		}
		all = append(all, counts...)
	}
	return all, nil
}

// CountResult reads all of a batch's new rows. If one is outside the batch, stray is its key as text.
func (c Counter) CountResult(ctx context.Context, relation string, batch []sqlgen.Slice) (counts []Count, stray string, err error) {
	return c.count(ctx, relation, batch, c.Slicer.StrayGuard(batch...).Report(c.Slicer.KeyText()))
}

// The columns of a counting query. The measures follow them, and then the values of GroupBy.
const (
	sliceColumn = iota
	rowsColumn
	strayColumn
	firstMeasureColumn
)

func (c Counter) count(ctx context.Context, from string, some []sqlgen.Slice, strayKey string) ([]Count, string, error) {
	rows, err := c.Session.Rows(ctx, c.query(from, some, strayKey))
	if err != nil {
		return nil, "", err
	}
	counts := make([]Count, len(some))
	stray := ""
	for _, row := range rows {
		if row[sliceColumn] == nil {
			stray = row.Text(strayColumn)
			continue
		}
		position, group, err := c.groupIn(row)
		if err != nil {
			return nil, "", err
		}
		counts[position].Rows += group.Rows
		counts[position].Groups = append(counts[position].Groups, group)
	}
	return counts, stray, nil
}

// query computes each row's values in a subquery, because Spark takes no file's name inside an aggregate.
func (c Counter) query(from string, some []sqlgen.Slice, strayKey string) string {
	asText := c.Slicer.Dialect.CastToText
	ofRow := []string{c.Slicer.Index(some...) + " AS lakefill_slice", strayKey + " AS lakefill_stray"}
	ofGroup := []string{"lakefill_slice", "count(*)", asText("min(lakefill_stray)")}
	groupBy := []string{"lakefill_slice"}
	for i, measure := range c.Measures {
		name := fmt.Sprint("lakefill_measure", i)
		ofRow = append(ofRow, measure.Value+" AS "+name)
		ofGroup = append(ofGroup, asText(measure.over(name)))
	}
	for i, value := range c.GroupBy {
		name := fmt.Sprint("lakefill_group", i)
		ofRow = append(ofRow, value+" AS "+name)
		ofGroup = append(ofGroup, name)
		groupBy = append(groupBy, name)
	}
	return fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s) AS lakefill_counted GROUP BY %s",
		strings.Join(ofGroup, ", "), strings.Join(ofRow, ", "), from, strings.Join(groupBy, ", "))
}

func (m Measure) over(values string) string {
	if m.Aggregate == "" {
		return "sum(" + values + ")"
	}
	return fmt.Sprintf(m.Aggregate, values)
}

// groupIn reads a row of a counting query, and gives the position of its slice too.
func (c Counter) groupIn(row rowcheck.Row) (int, Group, error) {
	position, err := strconv.Atoi(row.Text(sliceColumn))
	if err != nil {
		return 0, Group{}, fmt.Errorf("reading a slice's count: %w", err)
	}
	rows, err := strconv.ParseInt(row.Text(rowsColumn), 10, 64)
	if err != nil {
		return 0, Group{}, fmt.Errorf("reading a slice's count: %w", err)
	}
	firstValueColumn := firstMeasureColumn + len(c.Measures)
	return position, Group{Rows: rows, Measures: row[firstMeasureColumn:firstValueColumn], Values: row[firstValueColumn:]}, nil
}

// RowsIn lists the counts' numbers of rows.
func RowsIn(counts []Count) []int64 {
	rows := make([]int64, len(counts))
	for i, count := range counts {
		rows[i] = count.Rows
	}
	return rows
}
