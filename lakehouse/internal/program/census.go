package program

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// cell is the unit in which a change is noticed and taken back. It is one of the watched slices, within the scope.
// Any other row is in the cell of its partition value, on its side of the scope.
type cell struct {
	slice      int // its position among the watched ones, or outside
	key        string
	isOffScope bool
}

const outside = -1

func cellOfSlice(position int) cell { return cell{slice: position} }

// tally sums up some rows, or the difference between two sets of them.
type tally struct {
	rows     int64
	checksum uint64
}

func (t tally) plus(more tally) tally { return tally{t.rows + more.rows, t.checksum + more.checksum} }

func (t tally) minus(less tally) tally { return tally{t.rows - less.rows, t.checksum - less.checksum} }

func (t tally) isZero() bool { return t == tally{} }

// census holds the rows of each cell, by their origin.
type census map[cell]map[string]tally

// cellChange is what a write did to one cell. A cell that was written again with the same rows has no difference.
type cellChange struct {
	difference    tally
	adds, removes bool
}

// change holds the cells that a write touched.
type change map[cell]cellChange

func changeBetween(before, after census) change {
	found := change{}
	for at, origins := range before {
		for origin, old := range origins {
			found.note(at, old, after[at][origin])
		}
	}
	for at, origins := range after {
		for origin, present := range origins {
			if _, wasThere := before[at][origin]; !wasThere {
				found.note(at, tally{}, present)
			}
		}
	}
	return found
}

// note takes the rows that one origin had in a cell, and those that it has.
func (c change) note(at cell, old, present tally) {
	if old == present {
		return
	}
	c.add(at, cellChange{
		difference: present.minus(old),
		adds:       present.rows >= old.rows,
		removes:    present.rows <= old.rows,
	})
}

func (c change) add(at cell, more cellChange) {
	sum := c[at]
	c[at] = cellChange{
		difference: sum.difference.plus(more.difference),
		adds:       sum.adds || more.adds,
		removes:    sum.removes || more.removes,
	}
}

func (c change) addAll(later change) {
	for at, more := range later {
		c.add(at, more)
	}
}

// inSlices sums up the change to the watched slices.
func (c change) inSlices() cellChange {
	sum := change{}
	for at, part := range c {
		if at.slice != outside {
			sum.add(cell{}, part)
		}
	}
	return sum[cell{}]
}

// changedOutside lists the other cells whose rows differ.
func (c change) changedOutside() []cell {
	return slices.DeleteFunc(sortedCells(c), func(at cell) bool { return at.slice != outside || c[at].difference.isZero() })
}

func sortedCells[V any](cells map[cell]V) []cell {
	return slices.SortedFunc(maps.Keys(cells), func(a, b cell) int {
		return cmp.Or(cmp.Compare(a.slice, b.slice), strings.Compare(a.String(), b.String()))
	})
}

// String names a cell that is outside the slices.
func (c cell) String() string {
	if c.isOffScope {
		return c.key + " outside the scope"
	}
	return c.key
}

// grid cuts a table into cells.
type grid struct {
	table   *Table
	watched []sqlgen.Slice // oldest first
}

func (g grid) dialect() rowcheck.Dialect { return g.table.Reader().Dialect() }

// slicesPerTerm keeps an expression small.
const slicesPerTerm = 128

// positionSQL is an expression for the position of a row's slice, or NULL.
func (g grid) positionSQL() string {
	key := g.table.Reader().Key()
	var terms []string
	first := 0
	for _, neighbours := range sqlgen.Neighbours(g.watched, slicesPerTerm) {
		terms = append(terms, fmt.Sprintf("%d + %s", first, key.Index(g.dialect().Dialect, neighbours...)))
		first += len(neighbours)
	}
	return "coalesce(" + strings.Join(terms, ", ") + ", NULL)"
}

// keySQL is an expression for a row's partition value as text. It is never NULL, and a timestamp stands for its day or hour.
func (g grid) keySQL() string {
	timestampLength := len("2025-03-01")
	if g.table.job.Grain == sqlgen.Hour {
		timestampLength = len("2025-03-01 05")
	}
	var texts []string
	for _, name := range g.table.job.Partition {
		column := g.table.column(name)
		text := g.dialect().AsText(g.dialect().QuoteName(column.Name))
		if strings.Contains(strings.ToLower(column.Type), "timestamp") {
			text = fmt.Sprintf("substr(%s, 1, %d)", text, timestampLength)
		}
		texts = append(texts, "coalesce("+text+", 'NULL')")
	}
	return "(" + strings.Join(texts, " || '/' || ") + ")"
}

// column finds one that the engine has matched with the job's name for it.
func (t *Table) column(name string) rowcheck.Column {
	found := rowcheck.Column{Name: name}
	for _, column := range t.description.Columns {
		if column.Name == name {
			return column
		}
		if strings.EqualFold(column.Name, name) {
			found = column
		}
	}
	return found
}

// offScopeSQL is an expression that is 1 for a row outside the scope, and otherwise 0.
func (g grid) offScopeSQL() string {
	inScope := job.InScope(g.table.Reader().Key(), g.dialect().Dialect)
	if inScope == "" {
		return "0"
	}
	return "CASE WHEN " + inScope + " THEN 0 ELSE 1 END"
}

// conditionOf holds for exactly the rows of these cells, which are given in order.
func (g grid) conditionOf(cells []cell) string {
	var chosen []sqlgen.Slice
	keysBySide := map[int][]string{}
	for _, at := range cells {
		switch {
		case at.slice != outside:
			chosen = append(chosen, g.watched[at.slice])
		case at.isOffScope:
			keysBySide[1] = append(keysBySide[1], g.dialect().QuoteText(at.key))
		default:
			keysBySide[0] = append(keysBySide[0], g.dialect().QuoteText(at.key))
		}
	}

	var alternatives []string
	for _, neighbours := range sqlgen.Neighbours(chosen, slicesPerTerm) {
		alternatives = append(alternatives, g.table.Reader().Key().Predicate(g.dialect().Dialect, neighbours...))
	}
	for _, side := range slices.Sorted(maps.Keys(keysBySide)) {
		alternatives = append(alternatives, fmt.Sprintf("%s IN (%s) AND %s = %d AND %s IS NULL",
			g.keySQL(), strings.Join(keysBySide[side], ", "), g.offScopeSQL(), side, g.positionSQL()))
	}
	return "((" + strings.Join(alternatives, ") OR (") + "))"
}

// changeBetween compares two versions.
func (g grid) changeBetween(ctx context.Context, before, after engine.Version) (change, error) {
	if before == after {
		return change{}, nil
	}
	old, present, err := g.table.description.Timeline.Changes(ctx, before, after)
	if err != nil {
		return nil, err
	}
	counted, err := g.count(ctx, engine.OriginColumn, old, present)
	if err != nil {
		return nil, err
	}
	return changeBetween(counted[0], counted[1]), nil
}

// countPresent reads all of a table that has no versions. It keeps the origins only of the slices, since every row may have its own.
func (g grid) countPresent(ctx context.Context) (census, error) {
	rows, err := g.table.description.WholeTable(ctx)
	if err != nil {
		return nil, err
	}
	counted, err := g.count(ctx, "CASE WHEN "+g.positionSQL()+" IS NOT NULL THEN "+engine.OriginColumn+" END", rows)
	if err != nil {
		return nil, err
	}
	return counted[0], nil
}

// The columns of a counting query.
const (
	queryColumn = iota
	sliceColumn
	keyColumn
	scopeColumn
	originColumn
	rowsColumn
	checksumColumn
)

// count takes a census of each query's rows, with one statement.
func (g grid) count(ctx context.Context, origin string, queries ...string) ([]census, error) {
	var counting []string
	var counted []census
	for i, query := range queries {
		counting = append(counting, g.countingQuery(i, origin, query))
		counted = append(counted, census{})
	}
	rows, err := g.table.Reader().Rows(ctx, strings.Join(counting, "\nUNION ALL "))
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		counted[integerAt(row, queryColumn)].add(row)
	}
	return counted, nil
}

func (g grid) countingQuery(number int, origin, query string) string {
	d := g.dialect()
	var columns []string
	for _, name := range g.table.columnNames() {
		columns = append(columns, d.QuoteName(name))
	}
	placed := fmt.Sprintf("SELECT %s AS lakefill_slice, %s AS lakefill_key, %s AS lakefill_scope, %s AS lakefill_from, %s "+
		"FROM (%s\n) AS lakefill_a", g.positionSQL(), g.keySQL(), g.offScopeSQL(), origin, strings.Join(columns, ", "), query)

	groups := []string{"lakefill_slice", "lakefill_key", "lakefill_scope", "lakefill_from"}
	list := slices.Concat([]string{strconv.Itoa(number)}, groups, []string{"count(*)", d.Checksum(columns)})
	for i, value := range list {
		list[i] = fmt.Sprintf("%s AS lakefill_c%d", d.AsText(value), i)
	}
	return fmt.Sprintf("SELECT %s FROM (%s) AS lakefill_b GROUP BY %s", strings.Join(list, ", "), placed, strings.Join(groups, ", "))
}

// add takes a row of a counting query.
func (c census) add(row rowcheck.Row) {
	at := cell{slice: outside, key: row.Text(keyColumn), isOffScope: integerAt(row, scopeColumn) == 1}
	if row[sliceColumn] != nil {
		at = cellOfSlice(int(integerAt(row, sliceColumn)))
	}
	if c[at] == nil {
		c[at] = map[string]tally{}
	}
	origin := row.Text(originColumn)
	c[at][origin] = c[at][origin].plus(tally{rows: integerAt(row, rowsColumn), checksum: lowBitsOf(row.Text(checksumColumn))})
}

func integerAt(row rowcheck.Row, column int) int64 {
	number, _ := strconv.ParseInt(row.Text(column), 10, 64) // the query gives only whole numbers
	return number
}

// lowBitsOf keeps a sum's low 64 bits, so that checksums can be added and subtracted.
func lowBitsOf(number string) uint64 {
	sum, isNumber := new(big.Int).SetString(number, 10)
	if !isNumber {
		return 0
	}
	return sum.And(sum, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
}
