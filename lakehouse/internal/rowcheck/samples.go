package rowcheck

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
)

// MostSamples is how many a comparison can be counted on to have, if that many rows differ.
const MostSamples = 10

// mostSampleText is how many characters of a value a sample holds.
const mostSampleText = 200

// Sample is a row before and after, by the names of its columns. Before is nil for a row that is added, and After for one that is removed.
type Sample struct {
	Before, After map[string]*string
}

// Samples reads up to this many differing rows of each slice, whose comparisons [Profiler.Compare] has given for the same queries.
func (p Profiler) Samples(
	ctx context.Context, oldRows, newRows string, batch []sqlgen.Slice, compared []Comparison, most int,
) ([][]Sample, error) {
	chosen := make([][]string, len(batch))
	for i, comparison := range compared {
		chosen[i] = comparison.chooseExamples(most)
	}
	samples := make([][]Sample, len(batch))
	keys := slices.Concat(chosen...)
	if len(keys) == 0 {
		return samples, nil
	}
	rows, err := p.Runner.Rows(ctx, p.samplesQuery(oldRows, newRows, batch, keys))
	if err != nil {
		return nil, err
	}
	for i := range batch {
		for _, key := range chosen[i] {
			// A query that gives other rows each time may no longer have this one.
			if sample := p.sampleOf(rows, i, key); sample.Before != nil || sample.After != nil {
				samples[i] = append(samples[i], sample)
			}
		}
	}
	return samples, nil
}

// chooseExamples takes from each kind of difference in turn.
func (c Comparison) chooseExamples(most int) []string {
	var chosen []string
	for turn := range exampleBuckets {
		for _, ofKind := range c.examples {
			if turn < len(ofKind) && len(chosen) < most {
				chosen = append(chosen, ofKind[turn])
			}
		}
	}
	return chosen
}

// samplesQuery gives one old and one new row of each of these keys, among those that the other side lacks.
// A row of its result has the slice, the key, whether the row is new, and its values.
func (p Profiler) samplesQuery(oldRows, newRows string, batch []sqlgen.Slice, keys []string) string {
	d := p.Runner.Dialect()
	var values, names []string
	for i, column := range d.quote(p.comparedColumns()) {
		names = append(names, fmt.Sprint("lakefill_v", i))
		values = append(values, fmt.Sprintf("min(substr(%s, 1, %d)) AS %s", d.AsText(column), mostSampleText, names[i]))
	}
	const isNew = "CASE WHEN sum(lakefill_side) > 0 THEN 1 ELSE 0 END"
	differing := fmt.Sprintf("SELECT lakefill_slice, lakefill_key, lakefill_row, %s AS lakefill_new, %s FROM %s WHERE %s IN ('%s') "+
		"GROUP BY lakefill_slice, lakefill_key, lakefill_row HAVING sum(lakefill_side) <> 0",
		isNew, strings.Join(values, ", "), p.bothSides(oldRows, newRows, batch), d.AsText("lakefill_key"), strings.Join(keys, "', '"))
	// A key may have any number of rows.
	const rank = "row_number() OVER (PARTITION BY lakefill_slice, lakefill_key, lakefill_new ORDER BY lakefill_row)"
	list := append([]string{"lakefill_slice", "lakefill_key", "lakefill_new"}, names...)
	return fmt.Sprintf("SELECT %s FROM (SELECT %s AS lakefill_rank, * FROM (%s) AS lakefill_rows) AS lakefill_ranked "+
		"WHERE lakefill_rank = 1",
		d.selectAsText(list), rank, differing)
}

func (p Profiler) sampleOf(rows []Row, position int, key string) Sample {
	var sample Sample
	for _, row := range rows {
		if row.Text(0) != fmt.Sprint(position) || row.Text(1) != key {
			continue
		}
		values := map[string]*string{}
		for i, name := range p.comparedColumns() {
			values[name] = row[3+i]
		}
		if isNew := row.Text(2) == "1"; isNew {
			sample.After = values
		} else {
			sample.Before = values
		}
	}
	return sample
}
