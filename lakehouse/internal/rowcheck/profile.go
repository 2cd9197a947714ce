package rowcheck

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
)

// Profile sums up some rows.
type Profile struct {
	Rows     int64
	Checksum uint64     // the same for the same rows in any order, on one engine
	Nulls    []int64    // for each column
	Totals   []*big.Rat // for each column; nil where there is none, or it is not finite
}

func emptyProfile(columns int) Profile {
	return Profile{Nulls: make([]int64, columns), Totals: make([]*big.Rat, columns)}
}

// Same reports whether two profiles are of the same rows.
func (p Profile) Same(other Profile) bool {
	return p.Rows == other.Rows && p.Checksum == other.Checksum
}

// Add takes in more rows.
func (p *Profile) Add(more Profile) {
	p.Rows += more.Rows
	p.Checksum += more.Checksum
	if len(p.Nulls) == 0 {
		p.Nulls = make([]int64, len(more.Nulls))
		p.Totals = make([]*big.Rat, len(more.Totals))
	}
	for i := range more.Totals {
		p.Nulls[i] += more.Nulls[i]
		p.Totals[i] = addTotals(p.Totals[i], more.Totals[i])
	}
}

func addTotals(a, b *big.Rat) *big.Rat {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return new(big.Rat).Add(a, b)
}

// Profiler reads profiles of a table's slices.
type Profiler struct {
	Runner  Runner
	Key     *sqlgen.Key // whose columns get no totals
	Columns []Column
	Ignored []string // the columns that are left out of checksums, and get no totals
	RowKey  []string // the columns that identify a row, which get no totals either
	// Quick allows checksums that mean nothing to another process.
	Quick bool
	// OnlyCounts still reads every value, but leaves all of a slice's profile except Rows without meaning.
	OnlyCounts bool
}

// comparedColumns names those that go into checksums.
func (p Profiler) comparedColumns() []string {
	var names []string
	for _, column := range p.Columns {
		if !hasName(p.Ignored, column.Name) {
			names = append(names, column.Name)
		}
	}
	return names
}

func (p Profiler) comparedPositions() []int {
	var positions []int
	for position, column := range p.Columns {
		if !hasName(p.Ignored, column.Name) {
			positions = append(positions, position)
		}
	}
	return positions
}

// hash is a whole number for a row's values in these columns, which are spelled as the table does.
func (p Profiler) hash(names []string) string {
	d := p.Runner.Dialect()
	if !p.Quick || d.QuickHash == nil {
		return d.RowHash(d.quote(names))
	}
	isOther := func(column Column) bool { return !slices.Contains(names, column.Name) }
	return d.QuickHash(slices.DeleteFunc(slices.Clone(p.Columns), isOther))
}

// summedColumns are those whose NULLs are counted, and whose values are added up if they are numbers.
func (p Profiler) summedColumns() []Column {
	if p.OnlyCounts {
		return nil
	}
	return p.Columns
}

// Slices profiles each of these neighbouring slices in a query's rows.
func (p Profiler) Slices(ctx context.Context, query string, batch []sqlgen.Slice) ([]Profile, error) {
	rows, err := p.Runner.Rows(ctx, p.profileQuery(query, batch))
	if err != nil {
		return nil, err
	}
	profiles := make([]Profile, len(batch))
	for i := range profiles {
		profiles[i] = emptyProfile(len(p.summedColumns()))
	}
	for _, row := range rows {
		// Rows outside the batch are dropped here. A filter would be pushed into the scan, and compute each row's slice twice.
		if row[0] != nil {
			profiles[countAt(row, 0)] = p.parseProfile(row[1:])
		}
	}
	return profiles, nil
}

// Result profiles a query's rows for one slice, and counts those that are outside it.
func (p Profiler) Result(ctx context.Context, query string, slice sqlgen.Slice) (profile Profile, strays int64, err error) {
	rows, err := p.Runner.Rows(ctx, p.profileQuery(query, []sqlgen.Slice{slice}))
	profile = emptyProfile(len(p.summedColumns()))
	for _, row := range rows {
		if row[0] == nil {
			strays = countAt(row, 1)
		} else {
			profile = p.parseProfile(row[1:])
		}
	}
	return profile, strays, err
}

// profileQuery gives a row for each slice: its position, its count and checksum, and then each column's count and total.
func (p Profiler) profileQuery(query string, batch []sqlgen.Slice) string {
	d := p.Runner.Dialect()
	checksum := "sum(" + p.hash(p.comparedColumns()) + ")"
	if p.OnlyCounts && d.Touch != nil {
		checksum = d.Touch(d.quote(p.comparedColumns()))
	}
	list := append([]string{"lakefill_slice", "count(*)", checksum}, p.columnAggregates()...)
	numbered := fmt.Sprintf("SELECT %s AS lakefill_slice, * FROM (%s\n) AS lakefill_a", p.Key.Index(d.Dialect, batch...), query)
	return fmt.Sprintf("SELECT %s FROM (%s) AS lakefill_b GROUP BY lakefill_slice", d.selectAsText(list), numbered)
}

// columnAggregates gives each column's count and total.
func (p Profiler) columnAggregates() []string {
	d := p.Runner.Dialect()
	unsummed := slices.Concat(p.Key.Columns(), p.RowKey, p.Ignored)
	var list []string
	for _, column := range p.summedColumns() {
		total := "NULL"
		if column.Kind != Other && !hasName(unsummed, column.Name) {
			total = d.sum(column)
		}
		list = append(list, "count("+d.QuoteName(column.Name)+")", total)
	}
	return list
}

// parseProfile reads a row of profileQuery, from its count on.
func (p Profiler) parseProfile(row Row) Profile {
	profile := emptyProfile(len(p.summedColumns()))
	profile.Rows = countAt(row, 0)
	profile.Checksum = checksumAt(row, 1)
	for i := range p.summedColumns() {
		countAndTotal := row[2+2*i:]
		profile.Nulls[i] = profile.Rows - countAt(countAndTotal, 0)
		profile.Totals[i], _ = new(big.Rat).SetString(countAndTotal.Text(1))
	}
	return profile
}

func (d Dialect) selectAsText(expressions []string) string {
	list := make([]string, len(expressions))
	for i, expression := range expressions {
		list[i] = fmt.Sprintf("%s AS lakefill_c%d", d.AsText(expression), i)
	}
	return strings.Join(list, ", ")
}

func countAt(row Row, column int) int64 {
	count, _ := strconv.ParseInt(row.Text(column), 10, 64)
	return count
}

// checksumAt keeps a sum's low 64 bits, so that those of slices add up to that of their range.
func checksumAt(row Row, column int) uint64 {
	sum, isNumber := new(big.Int).SetString(row.Text(column), 10)
	if !isNumber {
		return 0
	}
	return sum.And(sum, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
}
