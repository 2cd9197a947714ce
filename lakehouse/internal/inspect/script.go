package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// FitScript gives a script's job the order of its table's columns, and the spelling of its partition's values.
// It comes before the table is opened, since both decide the job's query. Any other job is returned as it is.
//
// If the table cannot be read, as when it is missing, it gives the job for a table of which nothing is known, with that error.
func FitScript(ctx context.Context, driver engine.Driver, script *sqlgen.Job) (*sqlgen.Job, error) {
	if !job.IsScript(script) {
		return script, nil
	}
	look := tableLook{driver: driver, job: script}
	fitted, err := look.fit(ctx)
	if err != nil {
		return job.FitScript(script, job.TableFacts{}), err
	}
	return fitted, nil
}

// tableLook asks about a script's table in plain queries.
type tableLook struct {
	driver engine.Driver
	job    *sqlgen.Job

	table string   // quoted
	keys  []string // the partition's columns, quoted
	facts job.TableFacts
}

// How much of a partition is read to learn its spelling.
const (
	sampledRows = 10_000
	mostValues  = 2000
)

func (l *tableLook) fit(ctx context.Context) (*sqlgen.Job, error) {
	if err := l.readColumns(ctx); err != nil {
		return nil, err
	}
	if err := l.readTypes(ctx); err != nil {
		return nil, err
	}
	if !job.NeedsValues(l.job, l.facts) || len(l.keys) < len(l.job.Partition) { // the engine reports a column that is missing
		return job.FitScript(l.job, l.facts), nil
	}
	// A few rows mostly tell. They may all be of a month such as 12, or of a sentinel, and then all are read.
	var fitted *sqlgen.Job
	for _, limit := range []string{fmt.Sprint(" LIMIT ", sampledRows), ""} {
		if err := l.readValues(ctx, limit); err != nil {
			return nil, err
		}
		fitted = job.FitScript(l.job, l.facts)
		if job.Unsettled(fitted) == nil || len(l.facts.Values) == 0 {
			break
		}
	}
	return fitted, nil
}

// readColumns takes the table's name as it is spelled or, failing that, in the letter case that the engine gives to a bare one.
func (l *tableLook) readColumns(ctx context.Context) error {
	dialect := l.driver.Dialect()
	spelled := sqlgen.TableName(l.job.Table).Quoted(dialect)
	var result textRows
	var err error
	for _, l.table = range slices.Compact([]string{spelled, dialect.FoldName(spelled)}) {
		if result, err = l.ask(ctx, "SELECT * FROM "+l.table+" LIMIT 0"); err == nil {
			break
		}
	}
	l.facts.Columns = result.names
	for _, key := range l.job.Partition {
		if at := slices.IndexFunc(result.names, func(name string) bool { return strings.EqualFold(name, key) }); at >= 0 {
			l.keys = append(l.keys, dialect.QuoteName(result.names[at]))
		}
	}
	return err
}

func (l *tableLook) readTypes(ctx context.Context) error {
	dialect := l.driver.Dialect()
	var list []string
	for i, name := range l.facts.Columns {
		list = append(list, fmt.Sprintf("%s AS type_%d", dialect.TypeOf(dialect.QuoteName("lakefill_table", name)), i))
	}
	oneRow := "(SELECT 1 AS one) AS lakefill_one LEFT JOIN (SELECT * FROM " + l.table + " LIMIT 0) AS lakefill_table ON true"
	result, err := l.ask(ctx, "SELECT "+strings.Join(list, ", ")+" FROM "+oneRow)
	if err == nil && len(result.rows) == 1 {
		l.facts.Types = result.rows[0]
	}
	return err
}

func (l *tableLook) readValues(ctx context.Context, limit string) error {
	var texts []string
	for _, key := range l.keys {
		texts = append(texts, l.driver.Dialect().CastToText(key)+" AS "+key)
	}
	keys := fmt.Sprintf("SELECT %s FROM %s WHERE %s IS NOT NULL%s", strings.Join(l.keys, ", "), l.table, l.keys[0], limit)
	distinct := fmt.Sprintf("SELECT DISTINCT %s FROM (%s) AS lakefill_keys LIMIT %d", strings.Join(texts, ", "), keys, mostValues)
	result, err := l.ask(ctx, distinct)
	l.facts.Values = result.rows
	slices.SortFunc(l.facts.Values, slices.Compare)
	return err
}

func (l *tableLook) ask(ctx context.Context, query string) (textRows, error) {
	var result textRows
	err := l.driver.Query(ctx, query, &result)
	return result, err
}

// textRows keeps a query's result. NULL is "".
type textRows struct {
	names []string
	rows  [][]string
}

func (r *textRows) Columns(columns []engine.Column) error {
	for _, column := range columns {
		r.names = append(r.names, column.Name)
	}
	return nil
}

func (r *textRows) Row(values []*string) error {
	row := make([]string, len(values))
	for i, value := range values {
		if value != nil {
			row[i] = *value
		}
	}
	r.rows = append(r.rows, row)
	return nil
}

// ScriptReach finds where lakefill's write would not do what a script's own does.
func (t Table) ScriptReach(ctx context.Context, query *sqlgen.Query, tasks []engine.Task) (Findings, error) {
	var found Findings
	table := t.Describe()
	if !job.IsScript(t.Job) || table.CannotRead {
		return found, nil
	}
	if table.ReadsItself && job.MissesDeletion(query) {
		found.warn("reads-deleted-rows", query.Line(), "the query reads %s through another name, and so sees the rows that the script's "+
			"DELETE would have removed first. Leave the slice out of that read.", t.Job.TableName())
	}
	reader := t.Reader()
	dialect := reader.Dialect().Dialect
	for batch := range slices.Chunk(slicesWithRows(tasks), slicesPerQuery) {
		isKept := job.NotAtStarts(reader.Key(), dialect, batch)
		if isKept == "" {
			break
		}
		stored, err := reader.Stored(ctx, engine.Now, batch)
		if err != nil {
			return found, err
		}
		column := reader.Key().Columns()[0]
		value := dialect.CastToText(dialect.QuoteName(column))
		rows, err := reader.Rows(ctx, fmt.Sprintf("SELECT %s FROM (%s) AS lakefill_stored WHERE %s LIMIT 1", value, stored, isKept))
		if err != nil {
			return found, fmt.Errorf("looking for rows that the script would keep: %w", err)
		}
		if len(rows) > 0 {
			cause := fmt.Sprintf("the script replaces only the rows at the start of each %s, "+
				"and lakefill would also delete those with %s = %s.",
				t.Job.Grain, column, rows[0].Text(0))
			found.refuse(cause, "Give the job the grain that the script is run for, or make its write cover the whole slice.")
			break
		}
	}
	return found, nil
}
