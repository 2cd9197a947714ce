package inspect

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

const uncheckedValue = "unchecked-value"

const (
	// mostKnownValues bounds the table's values among which the nearest is looked for.
	mostKnownValues = 100_000
	// mostDoubtedValues is how many slices of grain: value may be new before they are taken for a load, and not for typos.
	mostDoubtedValues = 20
	// quietTries is how many slices are computed before the user is told what is being looked for.
	quietTries = 3
)

// TypoSearch finds the values of a selection that no row has, in the table or in the query's result.
// A run for such a value would change nothing, and look like a fix.
type TypoSearch struct {
	Table
	Driver engine.Driver
	Limits *pace.Pace
	Notice func(text string)
}

// Run refuses each such value, and names the nearest that the table has.
func (s TypoSearch) Run(ctx context.Context, tasks []engine.Task) (Findings, error) {
	var found Findings
	choosesValues := len(s.Describe().Scope) > 0 || s.Job.Grain == sqlgen.Value
	if !choosesValues || len(tasks) == 0 {
		return found, nil
	}
	if s.Describe().CannotRead {
		found.warn(uncheckedValue, 0,
			"this connection cannot tell whether any row has the values that were asked for. Check their spelling.")
		return found, nil
	}
	err := s.searchScope(ctx, tasks, &found)
	if err == nil && len(found.Refusals) == 0 {
		err = s.searchValueSlices(ctx, tasks, &found)
	}
	if ctx.Err() != nil {
		return Findings{}, ctx.Err()
	}
	if err != nil { // the run will meet the same error, and report it for its slice
		found.warn(uncheckedValue, 0, "it is not known whether any row has the values that were asked for: %v", err)
	}
	return found, nil
}

func (s TypoSearch) searchScope(ctx context.Context, tasks []engine.Task, found *Findings) error {
	scope := s.Describe().Scope
	filled := slicesWithRows(tasks)
	for _, column := range scope.Columns() {
		if len(scope[column]) == 1 && len(filled) > 0 {
			continue // every row that was counted has that value
		}
		search := valueSearch{TypoSearch: s, column: column, missing: slices.Clone(scope[column])}
		if err := search.inSlices(ctx, filled); err != nil {
			return err
		}
		search.inWholeTable(ctx)
		if err := search.inResult(ctx, engine.SlicesOf(tasks)); err != nil {
			return err
		}
		search.refuseMissing(ctx, found)
	}
	return nil
}

// searchValueSlices is for grain: value. Under a scope a value may well have no rows.
func (s TypoSearch) searchValueSlices(ctx context.Context, tasks []engine.Task, found *Findings) error {
	table := s.Describe()
	unfilled := slices.DeleteFunc(slices.Clone(tasks), func(task engine.Task) bool { return task.RowsBefore > 0 })
	if s.Job.Grain != sqlgen.Value || len(table.Scope) > 0 || len(unfilled) > mostDoubtedValues {
		return nil
	}
	search := valueSearch{TypoSearch: s, column: s.Reader().Key().Columns()[0]}
	for _, task := range unfilled {
		search.missing = append(search.missing, job.ValueOf(task.Slice))
	}
	if err := search.inResult(ctx, engine.SlicesOf(unfilled)); err != nil {
		return err
	}
	search.refuseMissing(ctx, found)
	return nil
}

// valueSearch looks for one column's values, in the cheapest place first.
type valueSearch struct {
	TypoSearch
	column  string
	missing []string
}

func (s *valueSearch) inSlices(ctx context.Context, filled []sqlgen.Slice) error {
	for batch := range slices.Chunk(filled, slicesPerQuery) {
		if len(s.missing) == 0 {
			break
		}
		stored, err := s.Reader().Stored(ctx, s.Describe().Version, batch)
		if err != nil {
			return err
		}
		if err := s.inRowsOf(ctx, stored); err != nil {
			return err
		}
	}
	return nil
}

// inWholeTable finds a value that is right, and has no rows in these slices. If the table cannot be asked, the result decides.
func (s *valueSearch) inWholeTable(ctx context.Context) {
	if len(s.missing) == 0 || !s.Describe().Exists {
		return
	}
	s.strikeOut(s.askTable(ctx, s.countsIn(s.quotedTable())))
}

// inResult computes slices until every value has been seen. It starts with the newest, where a new tenant is likeliest.
func (s *valueSearch) inResult(ctx context.Context, some []sqlgen.Slice) error {
	tries := 0
	for _, slice := range slices.Backward(some) {
		if len(s.missing) == 0 {
			break
		}
		if tries == quietTries {
			s.Notice(fmt.Sprintf("No row of %s has %s, so the query is tried on each slice.",
				s.Job.TableName(), job.Scope{s.column: s.missing}))
		}
		tries++
		err := s.Limits.Bounded(ctx, 1, func(ctx context.Context) error {
			computed, err := s.Reader().Computed(ctx, slice)
			if err != nil {
				return err
			}
			return s.inRowsOf(ctx, computed)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *valueSearch) inRowsOf(ctx context.Context, query string) error {
	rows, err := s.Reader().Rows(ctx, s.countsIn("("+query+"\n) AS lakefill_a"))
	s.strikeOut(rows)
	return err
}

// countsIn is a query that counts a relation's rows with each missing value.
// The engine compares them, since a column's own equality may be wider than that of texts.
func (s *valueSearch) countsIn(relation string) string {
	dialect := s.Reader().Dialect()
	var seen []string
	for _, value := range s.missing {
		isValue := job.HasValues(s.Reader().Key(), dialect.Dialect, s.column, value)
		seen = append(seen, dialect.AsText("count(CASE WHEN "+isValue+" THEN 1 END)"))
	}
	isAny := job.HasValues(s.Reader().Key(), dialect.Dialect, s.column, s.missing...)
	return "SELECT " + strings.Join(seen, ", ") + " FROM " + relation + " WHERE " + isAny
}

// strikeOut takes the result of countsIn.
func (s *valueSearch) strikeOut(counts []rowcheck.Row) {
	if len(counts) == 0 {
		return
	}
	var stillMissing []string
	for i, value := range s.missing {
		if counts[0].Text(i) == "0" {
			stillMissing = append(stillMissing, value)
		}
	}
	s.missing = stillMissing
}

func (s *valueSearch) refuseMissing(ctx context.Context, found *Findings) {
	if len(s.missing) == 0 {
		return
	}
	known := s.valuesOfTable(ctx)
	for _, value := range s.missing {
		cause := fmt.Sprintf("no row of %s or of the query's result has %s, which is probably a typo.",
			s.Job.TableName(), job.Scope{s.column: {value}})
		remedy := "Check its spelling and letter case."
		if len(known) > 0 {
			remedy = "The nearest value in the table is " + strconv.Quote(job.Nearest(value, known)) + "."
		}
		found.refuse(cause, remedy)
	}
}

func (s *valueSearch) valuesOfTable(ctx context.Context) []string {
	if !s.Describe().Exists {
		return nil
	}
	dialect := s.Reader().Dialect()
	column := dialect.QuoteName(s.column)
	query := fmt.Sprintf("SELECT DISTINCT %s AS lakefill_value FROM %s WHERE %s IS NOT NULL ORDER BY 1 LIMIT %d",
		dialect.AsText(column), s.quotedTable(), column, mostKnownValues)
	var values []string
	for _, row := range s.askTable(ctx, query) {
		values = append(values, row.Text(0))
	}
	return values
}

func (s *valueSearch) quotedTable() string {
	return sqlgen.TableName(s.Job.Table).Quoted(s.Driver.Dialect())
}

// askTable goes past the reader, which sees only the selection. It gives no rows if the query fails.
func (s *valueSearch) askTable(ctx context.Context, query string) []rowcheck.Row {
	var result keptRows
	if err := s.Driver.Query(ctx, query, &result); err != nil {
		return nil
	}
	return result
}

type keptRows []rowcheck.Row

func (*keptRows) Columns([]engine.Column) error { return nil }

func (k *keptRows) Row(values []*string) error {
	row := make(rowcheck.Row, len(values))
	for i, value := range values {
		if value != nil {
			row[i] = new(*value) // the engine may use its own again
		}
	}
	*k = append(*k, row)
	return nil
}
