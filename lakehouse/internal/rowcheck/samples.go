package rowcheck

import (
	"cmp"
	"fmt"
	"slices"
)

// MostSamples is how many a comparison gives for one slice, at most.
const MostSamples = 10

// mostSampleText is how many characters of a value a sample holds.
const mostSampleText = 200

// Sample is a row before and after, by the names of its columns. Before is nil for a row that is added, and After for one that is removed.
type Sample struct {
	Before, After map[string]*string
}

// sampleRows gives the old and the new row of the first few differences of each kind: changed, removed and added.
// Each has the difference's rank within its kind, the kind, the side, and the values.
func (c comparing) sampleRows() part {
	const kind = "CASE WHEN lakefill_new = 0 THEN 1 WHEN lakefill_old = 0 THEN 2 ELSE 0 END"
	const rank = "row_number() OVER (PARTITION BY lakefill_slice, lakefill_kind ORDER BY lakefill_key)"
	kinds := "SELECT lakefill_slice, lakefill_key, lakefill_old_row, lakefill_new_row, " +
		kind + " AS lakefill_kind FROM lakefill_differences"
	ranked := fmt.Sprintf("SELECT %s AS lakefill_rank, * FROM (%s) AS lakefill_kinds", rank, kinds)

	const chosenRow = "CASE WHEN lakefill_sign < 0 THEN lakefill_old_row ELSE lakefill_new_row END"
	signs := "SELECT " + oldSide + " AS lakefill_sign UNION ALL SELECT " + newSide
	chosen := fmt.Sprintf("SELECT lakefill_slice AS lakefill_of, lakefill_rank, lakefill_kind, lakefill_sign, %s AS lakefill_chosen "+
		"FROM (%s) AS lakefill_ranked CROSS JOIN (%s) AS lakefill_signs WHERE lakefill_rank <= %d", chosenRow, ranked, signs, c.samples)

	values := []string{"lakefill_rank", "lakefill_kind", "lakefill_sign"}
	for _, column := range c.d.quote(c.comparedColumns()) {
		// A row may have any number of copies. The condition always holds, and keeps DuckDB from spelling every row before the join.
		const value = "min(CASE WHEN lakefill_rank > 0 THEN substr(%s, 1, %d) END)"
		values = append(values, fmt.Sprintf(value, c.d.AsText(column), mostSampleText))
	}
	from := fmt.Sprintf("lakefill_sides JOIN (%s) AS lakefill_examples ON lakefill_row = lakefill_chosen AND lakefill_slice = lakefill_of "+
		"GROUP BY lakefill_slice, lakefill_rank, lakefill_kind, lakefill_sign", chosen)
	return part{name: samplePart, values: values, from: from}
}

// readSamples takes from each kind of difference in turn.
func (c comparing) readSamples(rows []Row) []Sample {
	byRankAndKind := func(a, b Row) int {
		return cmp.Or(cmp.Compare(countAt(a, 0), countAt(b, 0)), cmp.Compare(countAt(a, 1), countAt(b, 1)))
	}
	slices.SortFunc(rows, byRankAndKind)

	var samples []Sample
	for i, row := range rows {
		if i == 0 || byRankAndKind(rows[i-1], row) != 0 {
			samples = append(samples, Sample{})
		}
		values := map[string]*string{}
		for column, name := range c.comparedColumns() {
			values[name] = row[3+column]
		}
		sample := &samples[len(samples)-1]
		if row.Text(2) == newSide {
			sample.After = values
		} else {
			sample.Before = values
		}
	}
	return samples[:min(len(samples), c.samples)]
}
