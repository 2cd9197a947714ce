package sparksql

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
)

// slicesPerQuery keeps a statement's text, and the code that Spark makes of it, small.
const slicesPerQuery = 128

// Counter counts the table's rows, or rows that have its key, slice by slice.
func (r *TableReader) Counter() sqlengine.Counter {
	return sqlengine.Counter{Session: r.session, Slicer: r.slicer, SlicesPerQuery: slicesPerQuery}
}

// CountRows counts the rows that these slices hold in a relation, such as the table at a version.
func (r *TableReader) CountRows(ctx context.Context, relation string, some []sqlgen.Slice) ([]int64, error) {
	counts, err := r.Counter().CountStored(ctx, relation, some)
	if err != nil {
		return nil, err
	}
	return sqlengine.RowsIn(counts), nil
}

// ChecksumsAt counts and hashes the rows that these slices had at a version of a Delta or Iceberg table.
// It goes by rows and not by files: a compaction, or a write to a neighbour, rewrites those too.
func (r *TableReader) ChecksumsAt(ctx context.Context, version engine.Version, some []sqlgen.Slice) ([]sqlengine.Count, error) {
	return r.checksumsAt(ctx, r.past, version, some)
}

func (r *TableReader) checksumsAt(
	ctx context.Context, versions *pastVersions, version engine.Version, some []sqlgen.Slice,
) ([]sqlengine.Count, error) {
	if version == engine.NoRows {
		return make([]sqlengine.Count, len(some)), nil
	}
	relation := r.Table.SQL
	if version != engine.Now {
		past, err := versions.at(ctx, version)
		if err != nil {
			return nil, err
		}
		relation = past.relation
	}
	counter := r.Counter()
	counter.Measures = []sqlengine.Measure{{Value: r.Table.presentRowHash()}}
	return counter.CountStored(ctx, relation, some)
}

// ChangedBetween tells which slices have other rows in one version than in another.
func (r *TableReader) ChangedBetween(ctx context.Context, earlier, later engine.Version, some []sqlgen.Slice) ([]bool, error) {
	then, err := r.ChecksumsAt(ctx, earlier, some)
	if err != nil {
		return nil, err
	}
	afterwards, err := r.ChecksumsAt(ctx, later, some)
	if err != nil {
		return nil, err
	}
	return Differences(then, afterwards), nil
}

// ChangedSince tells which slices now hold other rows than in the version at which the run began.
func (r *TableReader) ChangedSince(ctx context.Context, base engine.Version, some []sqlgen.Slice) ([]bool, error) {
	// Another writer may have changed the columns, so what was worked out of that version may no longer hold.
	afresh := newPastVersions(r.session, r.Table)
	then, err := r.checksumsAt(ctx, afresh, base, some)
	if err != nil {
		return nil, fmt.Errorf("reading the table as it was when the run began: %w", err)
	}
	now, err := r.ChecksumsAt(ctx, engine.Now, some)
	if err != nil {
		return nil, err
	}
	return Differences(then, now), nil
}

// Differences tells which slices two results of one counter disagree on.
func Differences(then, now []sqlengine.Count) []bool {
	differs := make([]bool, len(now))
	for i := range now {
		differs[i] = !slices.Equal(sortedGroups(then[i]), sortedGroups(now[i]))
	}
	return differs
}

// sortedGroups spells a count's groups, which Spark gives in any order, so that they can be compared.
func sortedGroups(count sqlengine.Count) []string {
	var groups []string
	for _, group := range count.Groups {
		text, _ := json.Marshal(group) // texts and numbers cannot fail
		groups = append(groups, string(text))
	}
	slices.Sort(groups)
	return groups
}
