package spark

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/pipeline"
	"github.com/lakefill/lakefill/lakehouse/spark/internal/connect"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// result is the rows of one run of the query.
type result struct {
	slices      []sqlgen.Slice
	relation    string // reads them under the table's column names
	table       string // where they are staged; "" if they are not
	unpublished int
}

// part is one slice of a result.
type part struct {
	result *result
	tally  tally
}

type stagedSlice = pipeline.Staged[part]

// Stage computes a batch into a staging table, and checks it there. Without staging it only checks the query's rows.
func (t *target) Stage(ctx context.Context, batch []engine.Task) ([]stagedSlice, error) {
	r := &result{slices: engine.SlicesOf(batch), unpublished: len(batch)}
	// Numbered columns keep odd names out of the metastore. The query starts on line 1, for its errors.
	list := numbered(len(t.fitted))
	for i, name := range list {
		list[i] = t.fitted[i] + " AS " + name
	}
	query := fmt.Sprintf("SELECT %s FROM (%s\n)", strings.Join(list, ", "), t.Query.Bind(r.slices...))
	r.relation = "(" + query + ")"
	if !t.NoStaging {
		var err error
		if r.table, err = t.staging.create(ctx, query); err != nil {
			return nil, t.explain(err)
		}
		r.relation = r.table
	}
	r.relation += " AS lakefill_rows(" + quoteNames(connect.Names(t.table.columns)) + ")"

	tallies, stray, err := t.slicer.tallyResult(ctx, r.relation, r.slices)
	if err != nil {
		return nil, t.explain(err)
	} else if stray != "" {
		return nil, engine.StrayRow(stray)
	}
	staged := make([]stagedSlice, len(batch))
	for i, task := range batch {
		staged[i] = stagedSlice{Task: task, Rows: tallies[i].rows, Result: part{r, tallies[i]}}
	}
	return staged, nil
}

var lossyCast = regexp.MustCompile(`a cast would be lossy: `)

func (t *target) explain(err error) error {
	cause, fromSpark := errors.AsType[*connect.Error](err)
	switch {
	case !fromSpark || errors.Is(err, connect.ErrLost):
		return err
	case connect.Mentions(err, lossyCast):
		return errors.New(cause.Message + "\n  Cast, round or fill it in the query")
	case cause.Line > 0:
		return fmt.Errorf("%s:%d: %w", t.Job.Path, t.Query.Line()+cause.Line-1, err)
	}
	return err
}

// writeOf gathers staged slices, given oldest first, into one write.
func (t *target) writeOf(staged []stagedSlice, stamp engine.Stamp) write {
	w := write{staged: !t.NoStaging, stamp: stamp.Encode()}
	var results []*result
	chosen := map[*result][]sqlgen.Slice{}
	for _, s := range staged {
		r := s.Result.result
		w.slices, w.tallies, chosen[r] = append(w.slices, s.Task.Slice), append(w.tallies, s.Result.tally), append(chosen[r], s.Task.Slice)
		if !slices.Contains(results, r) {
			results = append(results, r)
		}
	}
	queries := make([]string, len(results))
	for i, r := range results {
		queries[i] = "SELECT " + t.guardedColumns(r) + " FROM " + r.relation
		if len(chosen[r]) < len(r.slices) {
			queries[i] += " WHERE " + t.slicer.predicate(chosen[r])
		}
	}
	w.rows = strings.Join(queries, "\nUNION ALL ")
	return w
}

// guardedColumns checks rows for strays again if they are computed again. The guard is in the
// projection, because Spark would push a filter below the query's joins.
func (t *target) guardedColumns(r *result) string {
	if r.table != "" {
		return "*"
	}
	list := connect.Names(t.table.columns)
	for i, name := range list {
		if list[i] = token.Spark.QuoteName(name); name == t.slicer.columns[0].Name {
			list[i] = fmt.Sprintf("CASE WHEN %s THEN %s ELSE raise_error(concat('on its second run, the query returned a stray row: ', %s)) END AS %[2]s",
				t.slicer.predicate(r.slices), list[i], t.slicer.keyText())
		}
	}
	return strings.Join(list, ", ")
}
