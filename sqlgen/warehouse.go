package sqlgen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// warehouse is a target whose scripts stage a step's rows, check them, and then replace the old ones.
type warehouse struct {
	dialect    token.Dialect
	fold       func(name string) string    // gives a bare name the case that the engine would
	raise      func(message string) string // an aggregate that fails with the message
	usual      string                      // the default strategy
	strategies map[string]strategy
}

// strategy is one way to replace rows.
type strategy struct {
	notice    []string
	atOnce    bool // the whole range is one step
	loadTimes bool // it needs an audit column
	write     func(s *warehouseScript, batches [][]Slice) []string
}

var warehouses = map[Target]warehouse{Postgres: postgres, Redshift: redshift, Snowflake: snowflake, BigQuery: bigQuery}

// warehouseScript holds what all steps of a script share.
type warehouseScript struct {
	warehouse
	job        *Job // with its names folded
	query      *Query
	key        *Key
	allowEmpty func(Slice) bool
}

func (w warehouse) generate(job *Job, all []Slice, options Options) (*Script, error) {
	chosen, known := w.strategies[cmp.Or(options.Strategy, w.usual)]
	switch {
	case !known:
		return nil, &InputError{Cause: fmt.Sprintf("%s has no strategy %q", options.Target, options.Strategy), Remedy: Suggest(options.Strategy, sortedNames(w.strategies))}
	case cmp.Or(options.Format, SQL) != SQL:
		return nil, &InputError{Cause: fmt.Sprintf("the format %s runs on Spark, and the target is %s", options.Format, options.Target), Remedy: "Use --format sql or json."}
	case chosen.loadTimes && len(job.Audit) == 0:
		return nil, job.KeyError("audit", "the strategy load-time tells loads apart by a column that holds their time", "Select the clock into one, and list it first under audit.")
	}
	folded := *job
	folded.Table, folded.Partition, folded.Columns, folded.Audit = w.folded(job.Table), w.folded(job.Partition), w.folded(job.Columns), w.folded(job.Audit)
	s := &warehouseScript{warehouse: w, job: &folded, allowEmpty: options.AllowEmpty}
	var err error
	if s.query, err = job.Query(w.dialect); err != nil {
		return nil, err
	}
	if s.key, err = folded.Key(); err != nil {
		return nil, err
	}
	script := &Script{Notice: slices.Clone(chosen.notice), Positional: len(job.Columns) == 0}
	if script.Positional {
		script.Notice = append(script.Notice, positionalNotice)
	}
	batches := job.Batches(s.key.Align(all))
	perStep := 1
	if chosen.atOnce {
		perStep = max(len(batches), 1)
	}
	for some := range slices.Chunk(batches, perStep) {
		script.Steps = append(script.Steps, Step{Slices: slices.Concat(some...), Statements: chosen.write(s, some)})
	}
	return script, nil
}

func (w warehouse) folded(names []string) (folded []string) {
	for _, name := range names {
		folded = append(folded, w.fold(name))
	}
	return folded
}

// table names the job's table, or one beside it with a suffix.
func (s *warehouseScript) table(suffix string) string {
	last := len(s.job.Table) - 1
	return s.dialect.QuoteName(append(slices.Clone(s.job.Table[:last]), s.job.Table[last]+s.fold(suffix))...)
}

// bareTable is the same without its schema, as RENAME TO takes it.
func (s *warehouseScript) bareTable(suffix string) string {
	return s.dialect.QuoteName(s.job.Table[len(s.job.Table)-1] + s.fold(suffix))
}

func (s *warehouseScript) zone() string { return s.dialect.QuoteText(s.job.Timezone.String()) }

func (s *warehouseScript) where(batch []Slice) string { return s.key.Predicate(s.dialect, batch...) }

func (s *warehouseScript) rows(batch []Slice) string {
	return "AS SELECT * FROM (\n" + s.query.Bind(batch...) + "\n) AS lakefill_query"
}

func (s *warehouseScript) columns() string { return quoteNames(s.dialect, s.job.Columns) }

func (s *warehouseScript) insert(into string) string {
	if len(s.job.Columns) == 0 {
		return "INSERT INTO " + into + " SELECT * FROM " + rowsName
	}
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s", into, s.columns(), rowsName)
}

// failing is a query that gives no row, unless its condition holds; then it fails. Its message ends with a count.
func (s *warehouseScript) failing(batch []Slice, cause, from, having string) string {
	return fmt.Sprintf("SELECT %s AS lakefill_guard\nFROM %s HAVING %s", s.raise(fmt.Sprintf("lakefill: %s: %s: ", Step{Slices: batch}, cause)), from, having)
}

// guards is a query that fails on a stray row, or on a slice with no rows.
func (s *warehouseScript) guards(batch []Slice) string {
	inSlice := s.where(batch)
	if s.job.Grain == Hour && s.key.spellings == nil {
		// A date passes for its midnight hour, and has no colon in its text.
		text := "VARCHAR"
		if s.dialect == token.BigQuery {
			text = "STRING"
		}
		inSlice += fmt.Sprintf(" AND CAST(%s AS %s) LIKE '%%:%%'", s.dialect.QuoteName(s.job.Partition[0]), text)
	}
	guards := s.failing(batch, "the query returned rows outside the slice", rowsName+" WHERE CASE WHEN "+inSlice+" THEN 0 ELSE 1 END = 1", "count(*) > 0")
	guarded := guardedIn(batch, s.allowEmpty)
	if len(guarded) == 0 {
		return guards
	}
	from, isEmpty := rowsName, "count(*) = 0"
	if len(batch) > 1 {
		from = fmt.Sprintf("(SELECT %s AS lakefill_slice FROM %s) AS lakefill_slices WHERE lakefill_slice IN (%s)", s.key.Index(s.dialect, batch...), rowsName, strings.Join(guarded, ", "))
		isEmpty = fmt.Sprint("count(DISTINCT lakefill_slice) < ", len(guarded))
	}
	return guards + "\nUNION ALL\n" + s.failing(batch, "the query returned no rows for a slice (empty-slice); rows in all", from, isEmpty)
}

// raiseByCast depends on the rows, since a constant would fail as the query is planned.
func raiseByCast(message string) string {
	return "CAST('" + message + "' || CAST(count(*) AS VARCHAR) AS INTEGER)"
}
