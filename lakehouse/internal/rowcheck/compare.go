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
}

// ColumnComparison is how one column differs.
type ColumnComparison struct {
	Changed int64 // of the rows that keep their key
	Differs bool  // its values, taken apart from their rows, are others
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

// Compared is all that [Profiler.Compare] learns of one slice.
type Compared struct {
	Before, After Profile
	Comparison    Comparison
	Samples       []Sample
}

// Compare sets old rows against new, for each of these neighbouring slices, with up to this many samples of each.
// The new rows are one query for all of the slices, or one for each. It also counts those that are outside their query's slices.
//
// It is one statement that runs each query once, so all of its answer is about one result, even of a query that never gives the same.
func (p Profiler) Compare(
	ctx context.Context, oldRows string, newRows []string, batch []sqlgen.Slice, samples int,
) (all []Compared, strays int64, err error) {
	statement := comparing{Profiler: p, d: p.Runner.Dialect(), batch: batch, samples: samples}
	rows, err := p.Runner.Rows(ctx, statement.sql(oldRows, newRows))
	if err != nil {
		return nil, 0, err
	}
	answers := make([]answer, len(batch))
	for _, row := range rows {
		part := row.Text(0)
		isInSlice := row[1] != nil
		values := row[2:]
		switch {
		case isInSlice:
			answers[countAt(row, 1)].take(part, values)
		case part == profilePart && values.Text(0) == newSide:
			strays = countAt(values, 1)
		}
	}
	for _, ofSlice := range answers {
		all = append(all, statement.read(ofSlice))
	}
	return all, strays, nil
}

// The parts of the statement's result. Each row starts with its part and the position of its slice.
const (
	profilePart = "profile"
	countsPart  = "counts"
	samplePart  = "sample"
)

// The sides are numbers, whose sum over the copies of a row is how many the slice gains.
const (
	oldSide = "-1"
	newSide = "1"
)

// comparing spells the statement of [Profiler.Compare], and reads its result.
type comparing struct {
	Profiler
	d       Dialect
	batch   []sqlgen.Slice
	samples int
}

// part is one branch of the statement.
type part struct {
	name   string
	values []string
	from   string // the rest of its SELECT
}

func (c comparing) sql(oldRows string, newRows []string) string {
	steps := []string{
		c.d.once("lakefill_sides", c.bothSides(oldRows, newRows)),
		c.d.once("lakefill_profiles", c.profilesOfSides()),
	}
	if len(c.RowKey) > 0 {
		steps = append(steps, c.d.once("lakefill_keys", c.differingKeys()))
	}
	parts := []part{c.profiles(), c.counts()}
	if c.samples > 0 {
		steps = append(steps, c.d.once("lakefill_differences", c.differences()))
		parts = append(parts, c.sampleRows())
	} else {
		steps = append(steps, "lakefill_differences AS ("+c.differences()+")")
	}

	width := 0
	for _, part := range parts {
		width = max(width, len(part.values))
	}
	var branches []string
	for _, part := range parts {
		padding := slices.Repeat([]string{"NULL"}, width-len(part.values))
		list := slices.Concat([]string{c.d.QuoteText(part.name), "lakefill_slice"}, part.values, padding)
		branches = append(branches, "SELECT "+c.d.selectAsText(list)+" FROM "+part.from)
	}
	return "WITH " + strings.Join(steps, ",\n") + "\n" + strings.Join(branches, "\nUNION ALL ")
}

// hashOfColumn names the hash of a column's value, by the column's position among all.
func hashOfColumn(position int) string { return fmt.Sprint("lakefill_h", position) }

// bothSides has a row for each old and new row: its slice, its side, its columns, and the hashes of itself, its key and each value.
func (c comparing) bothSides(oldRows string, newRows []string) string {
	list := []string{
		c.hash(c.comparedColumns()) + " AS lakefill_row",
		c.hash(c.pairingColumns()) + " AS lakefill_key",
	}
	for _, position := range c.comparedPositions() {
		list = append(list, c.hash([]string{c.Columns[position].Name})+" AS "+hashOfColumn(position))
	}
	side := func(sign, slice, query string) string {
		return fmt.Sprintf("SELECT %s AS lakefill_side, %s AS lakefill_slice, * FROM (%s\n) AS lakefill_a", sign, slice, query)
	}
	amongAll := c.Key.Index(c.d.Dialect, c.batch...)
	sides := []string{side(oldSide, amongAll, oldRows)}
	for position, query := range newRows {
		slice := amongAll
		if len(newRows) > 1 {
			slice = fmt.Sprintf("(%s) + %d", c.Key.Index(c.d.Dialect, c.batch[position]), position)
		}
		sides = append(sides, side(newSide, slice, query))
	}
	return fmt.Sprintf("SELECT %s, * FROM (%s) AS lakefill_b", strings.Join(list, ", "), strings.Join(sides, "\nUNION ALL "))
}

// pairingColumns are the key's. Without one, the first column that is not the partition's is only used to choose the samples,
// so that the rows which are shown as removed and as added are likely to be about the same things.
func (c comparing) pairingColumns() []string {
	if len(c.RowKey) > 0 {
		return c.RowKey
	}
	compared := c.comparedColumns()
	first := slices.IndexFunc(compared, func(name string) bool { return !hasName(c.Key.Columns(), name) })
	return []string{compared[max(first, 0)]}
}

// profileValues are a side's count and checksum, the rest of its profile, and then the sum of each compared column's hashes.
func (c comparing) profileValues() []string {
	values := append([]string{"count(*)", "sum(lakefill_row)"}, c.columnAggregates()...)
	for _, position := range c.comparedPositions() {
		values = append(values, "sum("+hashOfColumn(position)+")")
	}
	return values
}

// profilesOfSides has a row for each side of each slice.
func (c comparing) profilesOfSides() string {
	return "SELECT lakefill_slice, lakefill_side, " + c.d.selectAsText(c.profileValues()) +
		" FROM lakefill_sides GROUP BY lakefill_slice, lakefill_side"
}

func (c comparing) profiles() part {
	values := []string{"lakefill_side"}
	for i := range c.profileValues() {
		values = append(values, fmt.Sprint("lakefill_profiles.lakefill_c", i))
	}
	return part{name: profilePart, values: values, from: "lakefill_profiles"}
}

func (c comparing) counts() part {
	const paired = "CASE WHEN lakefill_new < lakefill_old THEN lakefill_new ELSE lakefill_old END"
	values := []string{"sum(lakefill_new)", "sum(lakefill_old)", "sum(" + paired + ")", "sum(lakefill_copies)"}
	for _, position := range c.changeablePositions() {
		values = append(values, fmt.Sprintf("sum(CASE WHEN %s THEN %s ELSE 0 END)", changeOfColumn(position), paired))
	}
	return part{name: countsPart, values: values, from: "lakefill_differences GROUP BY lakefill_slice"}
}

// answer is one slice's rows of the result, without their part and slice. A side with no rows has none, nor has a slice with no difference.
type answer struct {
	before, after Row
	counts        Row
	samples       []Row
}

func (a *answer) take(part string, values Row) {
	switch {
	case part == countsPart:
		a.counts = values
	case part == samplePart:
		a.samples = append(a.samples, values)
	case values.Text(0) == oldSide:
		a.before = values[1:]
	default:
		a.after = values[1:]
	}
}

func (c comparing) read(a answer) Compared {
	before, oldHashes := c.readSide(a.before)
	after, newHashes := c.readSide(a.after)
	comparison := Comparison{Columns: make([]ColumnComparison, len(c.Columns))}
	for position := range c.Columns {
		comparison.Columns[position].Differs = oldHashes[position] != newHashes[position]
	}
	if a.counts != nil {
		comparison.Changed = countAt(a.counts, 2)
		comparison.Added = countAt(a.counts, 0) - comparison.Changed
		comparison.Removed = countAt(a.counts, 1) - comparison.Changed
		comparison.Copies = countAt(a.counts, 3)
		for i, position := range c.changeablePositions() {
			comparison.Columns[position].Changed = countAt(a.counts, 4+i)
		}
	}
	return Compared{Before: before, After: after, Comparison: comparison, Samples: c.readSamples(a.samples)}
}

// readSide gives a side's profile, and the sum of each column's hashes.
func (c comparing) readSide(row Row) (Profile, []uint64) {
	hashes := make([]uint64, len(c.Columns))
	if row == nil {
		return emptyProfile(len(c.Columns)), hashes
	}
	afterProfile := row[2+2*len(c.Columns):]
	for i, position := range c.comparedPositions() {
		hashes[position] = checksumAt(afterProfile, i)
	}
	return c.parseProfile(row), hashes
}
