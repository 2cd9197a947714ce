package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// dbtAdapter is what sets one of dbt's adapters apart. The zero value suits most.
type dbtAdapter struct {
	// mergesByKey means that dbt merges a batch into the table, and so needs a unique key. Only Postgres's does.
	mergesByKey bool
	// needsBareDates means that the engine does not read a text with a time as a date.
	needsBareDates bool
	// raisesErrors means that a guard fails with raise_error, and not by a cast.
	raisesErrors bool
}

var dbtAdapters = map[token.Dialect]dbtAdapter{
	token.Spark:    {raisesErrors: true},
	token.Postgres: {mergesByKey: true},
	token.BigQuery: {needsBareDates: true},
}

// The bounds of a batch that stands for any. They are dates that no query holds, so Jinja can take their place.
var (
	anyBatchStart = time.Date(7654, 3, 21, 1, 0, 0, 0, time.UTC)
	anyBatchEnd   = time.Date(8765, 4, 22, 2, 0, 0, 0, time.UTC)
)

// The bounds of the batch that is being built, as dbt's writes spell them.
const (
	dbtBatchStart = "{{ batch_start }}+00:00"
	dbtBatchEnd   = "{{ batch_end }}+00:00"
)

// dbtModel is a job on its way to becoming a model.
type dbtModel struct {
	job     *job.Job
	query   *job.Query
	dialect token.Dialect
	adapter dbtAdapter
	name    string
	table   string // without its schema, which dbt's profile gives
}

// modelData is what dbt.tmpl is filled from.
type modelData struct {
	Job      *job.Job
	Column   string
	Begin    string
	Lookback int64
	Alias    string   // the table's name, or "" if that is the model's
	Key      []string // unique in the whole table
	NullKey  string   // holds for a row with a NULL in that key, or is "" if the key is the batch's column alone
	Invalid  string   // a Jinja condition that holds for a batch outside the job's valid dates, or ""
	Query    string
	Raises   bool
	InBatch  string
	IsTime   string
	IsStray  string
	Writes   []dbtWrite
}

// dbtWrite is how an adapter's write picks the rows of a batch, where the session's zone can make those others than the model's.
type dbtWrite struct {
	Adapter   string
	Condition string
}

// dbtWrites spells each such write's condition, from the column, the batch's start and its end.
var dbtWrites = []struct{ adapter, format string }{
	{"databricks", "CAST(%[1]s AS TIMESTAMP) >= '%[2]s' AND CAST(%[1]s AS TIMESTAMP) < '%[3]s'"},
	{"redshift", "%[1]s >= TIMESTAMP '%[2]s' AND %[1]s < TIMESTAMP '%[3]s'"},
	{"snowflake", "%[1]s >= to_timestamp_tz('%[2]s') AND %[1]s < to_timestamp_tz('%[3]s')"},
}

// DBT writes the job as a dbt microbatch model, with tests for its checks. Every error is a [*job.InputError].
func DBT(j *job.Job, schedule Schedule, dialect token.Dialect) (*Project, error) {
	scheduled, err := schedule.period(j)
	if err != nil {
		return nil, err
	}
	m := &dbtModel{job: j, dialect: dialect, adapter: dbtAdapters[dialect], table: job.TableName(j.Table).Bare()}
	if err := m.checkJob(schedule); err != nil {
		return nil, err
	}
	if m.name, err = schedule.name(m.table); err != nil {
		return nil, err
	}
	if m.query, err = j.Query(dialect); err != nil {
		return nil, err
	}
	if err := job.CheckStandsAlone(m.query, "a generated dbt model"); err != nil {
		return nil, err
	}
	checks, err := j.SQLChecks(dialect)
	if err != nil {
		return nil, err
	}
	model := File{Path: "models/" + m.name + ".sql", Text: fill("dbt", m.data(scheduled)) + "\n"}
	return &Project{
		Files:     append([]File{model}, m.tests(checks)...),
		Notice:    m.notice(scheduled),
		Unchecked: m.unchecked(checks),
		Pins:      slices.DeleteFunc(replace.PinsOnTable(j, m.query), func(pin job.Pin) bool { return !pin.Filters }),
	}, nil
}

var dbtBatchSizes = []job.Grain{job.Hour, job.Day, job.Month, job.Year}

// checkJob refuses a job that dbt would run wrongly.
func (m *dbtModel) checkJob(schedule Schedule) error {
	const remedy = "Schedule lakefill itself, with --format airflow."
	j := m.job
	switch {
	case job.IsFill(j):
		return j.KeyError("fill", "dbt replaces each batch whole, and a fill gives only some of its columns", remedy)
	case len(job.ScopeOf(j)) > 0:
		return j.KeyError("where", "dbt replaces each batch whole, so it would erase the rows outside the scope", remedy)
	case !slices.Contains(dbtBatchSizes, j.Grain):
		return j.KeyError("grain", fmt.Sprintf("a batch of dbt's is an hour, a day, a month or a year, and not a %s", j.Grain), remedy)
	case j.Timezone.String() != "UTC" && j.Timezone.String() != "Etc/UTC":
		return j.KeyError("timezone", fmt.Sprintf("dbt cuts batches in UTC, and this job's slices are cut in %s", j.Timezone), remedy)
	case len(j.Partition) > 1 || j.PartitionFormat() != "":
		const cause = "dbt's event_time is one date or timestamp column, and this job's partition spells its dates"
		return j.KeyError("partition", cause, remedy)
	case !identifier.MatchString(j.Partition[0]):
		return j.KeyError("partition", fmt.Sprintf("dbt does not quote event_time, and %q needs quotes", j.Partition[0]), remedy)
	case m.adapter.mergesByKey && len(j.RowChecks.Unique) == 0:
		return j.KeyError("checks", "on Postgres dbt merges each batch by a key, and the job names none",
			"Add checks: {unique: [COLUMNS]}. Or: "+remedy)
	case schedule.ReadsTarget:
		return &job.InputError{
			Path:   j.Path,
			Cause:  "the query reads its own table, and dbt goes on to later batches after one has failed",
			Remedy: remedy,
		}
	}
	return nil
}

func (m *dbtModel) data(scheduled period) modelData {
	j := m.job
	begin, _ := scheduled.first.Wall()
	data := modelData{
		Job:    j,
		Column: j.Partition[0],
		Begin:  begin.Format(time.DateTime),
		// dbt counts back from the batch that is under way, and the oldest must be redone once after it closes.
		Lookback: int64(scheduled.window) + countUp(j.Late, shortestSlice(j.Grain)),
		Invalid:  m.invalidBatch(),
		Query:    asJinja(m.queryWithPlaceholders()),
		Raises:   m.adapter.raisesErrors,
		InBatch:  m.inBatch(),
		IsTime:   m.isTime(),
		IsStray:  replace.StrayGuard{Belongs: m.inBatch() + "\n    AND " + m.isTime()}.FailsToBelong(),
		Writes:   m.writes(),
	}
	if m.name != m.table {
		data.Alias = m.table
	}
	if len(j.RowChecks.Unique) > 0 {
		data.Key = m.columns(m.tableKey(j.RowChecks.Unique[0]))
		data.NullKey = asJinja(m.hasNullIn(j.RowChecks.Unique[0]))
	}
	return data
}

// hasNullIn holds for a row with a NULL in one of these columns. It leaves out the batch's column, which has its own guard.
func (m *dbtModel) hasNullIn(key []string) string {
	var conditions []string
	for i, column := range m.columns(key) {
		if !sqltext.HasName(m.job.Partition, key[i]) {
			conditions = append(conditions, column+" IS NULL")
		}
	}
	return strings.Join(conditions, " OR ")
}

func (m *dbtModel) writes() []dbtWrite {
	var writes []dbtWrite
	for _, write := range dbtWrites {
		condition := fmt.Sprintf(write.format, m.job.Partition[0], dbtBatchStart, dbtBatchEnd)
		writes = append(writes, dbtWrite{Adapter: write.adapter, Condition: condition})
	}
	return writes
}

// shortestSlice is the least time that a slice takes in UTC.
func shortestSlice(grain job.Grain) time.Duration {
	switch grain {
	case job.Hour:
		return time.Hour
	case job.Month:
		return 28 * 24 * time.Hour
	case job.Year:
		return 365 * 24 * time.Hour
	default:
		return 24 * time.Hour
	}
}

func (m *dbtModel) notice(scheduled period) []string {
	notice := []string{
		"The model holds a copy of the query. " +
			"dbt builds " + m.table + " in its profile's schema, from the sources as the query names them.",
		"dbt also writes the batch that is under way. " +
			"It has no guard against an empty or shrunken batch and no undo, and its tests run after the write.",
	}
	if m.adapter.mergesByKey {
		notice = append(notice,
			"On Postgres dbt merges by the unique key, so rows that the query no longer returns stay in the table.",
			"That needs Postgres 15 or later. A NULL in the key fails the batch.",
		)
	}
	if m.job.Retention > 0 {
		notice = append(notice, "dbt does not know retention: it will replace a batch whose source rows are gone.")
	}
	switch {
	case hasGaps(scheduled.slices):
		for _, neighbours := range job.Neighbours(scheduled.slices, len(scheduled.slices)) {
			notice = append(notice, m.backfillAdvice(neighbours[0], neighbours[len(neighbours)-1]))
		}
	case scheduled.ends:
		notice = append(notice, m.backfillAdvice(scheduled.first, scheduled.last))
	}
	return notice
}

func (m *dbtModel) backfillAdvice(first, last job.Slice) string {
	const layout = "2006-01-02T15:04:05"
	start, _ := first.Wall()
	_, end := last.Wall()
	return fmt.Sprintf("To backfill: dbt build --select %s --event-time-start %s --event-time-end %s",
		m.name, start.Format(layout), end.Format(layout))
}

// inBatch holds for a row of the batch. It spells the bounds as dbt's own write does, but for those in dbtWrites. It so fails
// for a column of text, or one that the session's zone moves, where that write would replace the wrong rows.
func (m *dbtModel) inBatch() string {
	start, end := dbtBatchStart, dbtBatchEnd
	if m.adapter.needsBareDates && m.job.Grain != job.Hour {
		start, end = "{{ batch_start_day }}", "{{ batch_end_day }}"
	}
	return fmt.Sprintf("%[1]s >= '%[2]s' AND %[1]s < '%[3]s'", m.job.Partition[0], start, end)
}

// isTime holds for a date or a timestamp, and under an hourly grain for a timestamp alone. Other values can pass for the
// batch's: as text, every 2025MMDD lies between 2025-12-31 and 2026-01-01, and a date passes for its midnight hour.
func (m *dbtModel) isTime() string {
	text := fmt.Sprintf("CAST(%s AS {{ dbt.type_string() }})", m.job.Partition[0])
	if m.job.Grain == job.Hour {
		return text + " LIKE '____-__-__ __:%'"
	}
	// The last comparison fails for the next day's text, which is less than the batch's end.
	return fmt.Sprintf("%[1]s LIKE '____-__-__%%' AND substr(%[1]s, 1, 10) < '{{ batch_end_day }}'", text)
}

func (m *dbtModel) invalidBatch() string {
	from, until := m.job.Valid()
	var outside []string
	if !from.IsZero() {
		outside = append(outside, fmt.Sprintf(`batch_start < "%s"`, from.Format(time.DateTime)))
	}
	if !until.IsZero() {
		outside = append(outside, fmt.Sprintf(`batch_end > "%s"`, until.Format(time.DateTime)))
	}
	return strings.Join(outside, " or ")
}

func (m *dbtModel) anyBatch() job.Slice { return job.Between(anyBatchStart, anyBatchEnd, m.job.Grain) }

// queryWithPlaceholders binds the query to the model's Jinja variables.
func (m *dbtModel) queryWithPlaceholders() string {
	withoutBounds := strings.NewReplacer(
		anyBatchStart.Format(time.DateTime), placeholder("batch_start"),
		anyBatchStart.Format(time.DateOnly), placeholder("batch_start_day"),
		anyBatchEnd.Format(time.DateTime), placeholder("batch_end"),
		anyBatchEnd.Format(time.DateOnly), placeholder("batch_end_day"),
	)
	return job.BindWith(m.query, func(marker job.SliceMarker) string { return withoutBounds.Replace(marker.Literal(m.anyBatch())) })
}

// tableKey widens a key that is unique within a slice to one that is unique in the table.
func (m *dbtModel) tableKey(key []string) []string {
	if sqltext.HasName(key, m.job.Partition[0]) {
		return key
	}
	return slices.Concat(m.job.Partition, key)
}

// columns spells names as the query does, so that the engine folds their case in the same way.
func (m *dbtModel) columns(names []string) []string {
	tokens := token.Scan(m.query.Bind(m.anyBatch()), m.dialect)
	spelled := make([]string, len(names))
	for i, name := range names {
		quotedAt := slices.IndexFunc(tokens, func(t token.Token) bool {
			return t.Kind == token.QuotedName && strings.EqualFold(t.Value(), name)
		})
		switch {
		case quotedAt >= 0:
			spelled[i] = tokens[quotedAt].Text
		case identifier.MatchString(name):
			spelled[i] = name
		default:
			spelled[i] = m.dialect.QuoteName(name)
		}
	}
	return spelled
}
