package sqlgen_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

const inSlice = " d >= :start AND d < :end"

func queryError(t *testing.T, keys, sql string) error {
	t.Helper()
	job, err := sqlgen.ParseJob("job.sql", jobText("d", keys, sql), sqlgen.JobOptions{Vars: map[string]string{"c": "US"}})
	require.NoError(t, err)
	_, err = job.Query(token.DuckDB)
	return err
}

func doubtsOf(t *testing.T, keys, sql string, around sqlgen.Surroundings) string {
	t.Helper()
	job, query := compile(t, keys, sql, token.DuckDB, nil)
	around.Slices = cut(t, job, "2025-11-01", "2025-11-30")
	var names []string
	for _, doubt := range query.Doubts(around) {
		names = append(names, doubt.Name)
	}
	return strings.Join(names, " ")
}

func TestPins(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT * FROM s WHERE" + inSlice + " AND country = 'US'":               "country filter: X = 'US'",
		"SELECT * FROM s WHERE 'US' = s.country":                                "country filter: 'US' = X",
		"SELECT * FROM s JOIN c ON s.id = c.id AND upper(c.country) = :c":       "country filter var: upper(X) = 'US'",
		"SELECT * FROM s WHERE country IN ('US',\n'CA') OR country LIKE 'D%'":   "country filter: (X IN ('US', 'CA') OR X LIKE 'D%')",
		"SELECT * FROM s WHERE list_contains(string_split(:c, ','), country)":   "country filter var: list_contains(string_split('US', ','), X)",
		"SELECT code AS country FROM s WHERE code = :c":                         "code filter var: X = 'US'; country filter var: X = 'US'",
		"SELECT :c AS country, count(*) n FROM s WHERE f(a, b) = :c":            "country filter var: X = 'US'",
		"SELECT :c label, 'v2' AS version FROM s":                               "label: X = 'US'; version: X = 'v2'",
		"SELECT * FROM s WHERE country <> 'US' AND n > 5 AND NOT kind = 'x'":    "",
		"SELECT sum(CASE WHEN country = 'US' THEN n END) AS us FROM s":          "",
		"SELECT count(*) FILTER (WHERE country = 'US') AS us FROM s GROUP BY 1": "",
		"SELECT * FROM s WHERE d = '2025-03-01' AND stamp = '{{ ds }}'":         "",
		"SELECT * FROM read_csv('f.csv', delim = ';')":                          "",
	} {
		_, query := compile(t, "", sql, token.DuckDB, map[string]string{"c": "US"})
		var got []string
		for _, pin := range query.Pins() {
			how := map[bool]string{true: " filter"}[pin.Filters] + map[bool]string{true: " var"}[pin.ByVar]
			got = append(got, fmt.Sprintf("%s%s: %s", pin.Column, how, pin.Written("X")))
		}
		assert.Equal(t, want, strings.Join(got, "; "), sql)
	}
}

func TestAQuotedTemplateIsRefusedWhereItWouldMatchNothing(t *testing.T) {
	for _, sql := range []string{
		"SELECT :day, '{{ run_id }}'",
		"SELECT :day, 'from {{ds}} to {{ macros.random() }}'",
		"SELECT :day, '{{ ds | ds_nodash }}'",
		"SELECT :day, '{{ params.country }}'",
		"SELECT :day FROM s WHERE stamp = '${day}'",
		"SELECT :day FROM s WHERE replace('${hivevar:dt}', '-', '') <= stamp",
		"SELECT :day FROM s WHERE stamp BETWEEN '2025' AND '{{ until }}'",
		"SELECT :day FROM s WHERE country IN ('DE', '${other}')",
		"SELECT :day FROM s WHERE stamp LIKE '${month}%'",
		"SELECT :day FROM s WHERE stamp = ':day'",
		"SELECT :day, CAST('${day}' AS DATE)",
		"SELECT :day, DATE '{{ day }}'",
		"SELECT :day, ('${month}' || '-01')::date",
	} {
		wantInputError(t, queryError(t, "", sql), "job.sql:6: nothing fills")
		assert.NoError(t, queryError(t, "templates: off", sql), sql)
	}
	for sql, want := range map[string]string{
		"SELECT :day, 'Dear {{ name }}' AS letter":                       "unfilled-template",
		"SELECT :day FROM s WHERE regexp_replace(a, 'x', '${n}') = b":    "unfilled-template",
		"SELECT :day FROM s WHERE stamp = '{run_date}'":                  "unfilled-template",
		"SELECT :day FROM s WHERE stamp = '{{ ds }}'":                    "",
		`SELECT :day FROM s WHERE m = '{{a,b},{c,d}}' AND j = '{"a":1}'`: "",
	} {
		assert.Equal(t, want, doubtsOf(t, "", sql, sqlgen.Surroundings{}), sql)
	}
}

func TestTemplatesOffLeavesEveryStringAsItIs(t *testing.T) {
	job, query := compile(t, "templates: off", "SELECT :day, '{{ ds }}'", token.DuckDB, nil)
	assert.Equal(t, "SELECT DATE '2025-03-01', '{{ ds }}'", query.Bind(cut(t, job, "2025-03-01", "2025-03-01")...))
}

func TestABatchRefusesABoundThatStandsForOneSlice(t *testing.T) {
	for _, sql := range []string{
		"SELECT :start AS d, count(*) FROM s WHERE ts >= :start AND ts < :end",
		"SELECT CAST(:end - 1 AS DATE), n FROM s",
		"SELECT * FROM (SELECT strftime(:start_ts, '%Y%m%d') d, n FROM s)",
		"(SELECT d, n FROM s WHERE" + inSlice + ") UNION ALL (SELECT :start, 0)",
		"SELECT d, n FROM s WHERE d = :start",
	} {
		wantInputError(t, queryError(t, "batch: 3", sql), "is used as a value, and with batch: 3")
		assert.NoError(t, queryError(t, "", sql), sql)
	}
	for sql, want := range map[string]string{
		"SELECT d, date_diff('day', signup, :start) AS age FROM s WHERE" + inSlice:        "batch-value",
		"WITH b AS (SELECT :start AS s) SELECT b.s AS x, n FROM b, src":                   "batch-value",
		"WITH b AS (SELECT :start AS s, :end AS e) SELECT d FROM src, b WHERE d >= s":     "",
		"SELECT unnest(range(:start, :end, INTERVAL 1 DAY)) AS d":                         "",
		"SELECT d, count(*) FILTER (WHERE ts >= :start) FROM range(:start, :end) AS r(d)": "",
	} {
		assert.Equal(t, want, doubtsOf(t, "batch: 3", sql, sqlgen.Surroundings{}), sql)
	}
}

func TestDoubts(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT d, n * 100 FROM db.t WHERE" + inSlice:                                 "reads-own-slice",
		"SELECT :day, sum(n) FROM lake.DB.T WHERE d <= :day":                          "reads-own-slice",
		"SELECT :day, sum(n) FROM t WHERE d >= :start - 6 AND d < :end":               "reads-own-slice",
		"SELECT :day, n + 1 FROM db.t WHERE d = :day - 1":                             "",
		"SELECT :day, n + 1 FROM db.t WHERE d + INTERVAL 1 DAY = :day":                "",
		"SELECT :day, sum(n) FROM db.t WHERE d < :start":                              "",
		"WITH p AS (FROM db.t) SELECT :day, n FROM p WHERE d = date_sub(:day, 1)":     "",
		"WITH t AS (FROM db.source) SELECT * FROM t WHERE" + inSlice:                  "",
		"SELECT * FROM raw.t WHERE" + inSlice:                                         "",
		"SELECT :day, count(*) FROM s WHERE created_at = :day":                        "timestamp-as-date",
		"SELECT :day, count(*) FROM s WHERE ts BETWEEN :start AND :end - 1":           "timestamp-as-date",
		"SELECT :day, count(*) FROM s WHERE ts::date = :day":                          "",
		"SELECT :day, count(*) FROM s WHERE ts <= :end - INTERVAL 1 SECOND":           "",
		"SELECT :day, count(*) FROM s WHERE day BETWEEN :start AND :end":              "inclusive-end",
		"SELECT :day, count(*) FROM s WHERE valid_from <= :end AND valid_to > :start": "",
	} {
		assert.Equal(t, want, doubtsOf(t, "", sql, sqlgen.Surroundings{}), sql)
	}
}

func TestAJobThatFilesUpstreamRowsUnderAnotherDateIsDoubted(t *testing.T) {
	upstream, err := sqlgen.ParseJob("daily.sql", nil, sqlgen.JobOptions{Table: "db.daily", Partition: "day"})
	require.NoError(t, err)
	for filter, want := range map[string]string{
		"date_trunc('week', day) >= :start AND date_trunc('week', day) < :end": "other-date",
		"day - (dayofweek(day) - 1) = :day":                                    "other-date",
		"day >= :start AND day < :start + INTERVAL 7 DAY":                      "other-date",
		"day >= :start AND day < :start + INTERVAL '1 month'":                  "other-date",
		"day = :day + 1":    "other-date",
		"shipped_on = :day": "other-date",
		"day >= :start AND day < :end AND shipped_on >= :start": "",
		"day >= :day AND day < :day + INTERVAL 1 DAY":           "",
		"day > :day - 7 AND date_trunc('day', day) <= :day":     "",
	} {
		around := sqlgen.Surroundings{Upstream: []*sqlgen.Job{upstream}}
		assert.Equal(t, want, doubtsOf(t, "", "SELECT :day, sum(n) FROM db.daily WHERE "+filter, around), filter)
	}
}

func TestARepeatedHourIsBoundedByInstantsAndNamedByTheClock(t *testing.T) {
	const sql = "SELECT :start AS d FROM s WHERE ts >= :start AND ts < :end AND h = :start"
	job, query := compile(t, "grain: hour\ntimezone: America/New_York", sql, token.Postgres, nil)
	key, err := job.Key(sqlgen.WallClockColumn)
	require.NoError(t, err)
	hours := key.Align(cut(t, job, "2025-11-02T00", "2025-11-02T01"))
	assert.Contains(t, query.Bind(hours[0]), "ts < TIMESTAMPTZ '2025-11-02 01:00:00-04:00'")
	assert.Equal(t, "SELECT TIMESTAMP '2025-11-02 01:00:00' AS d FROM s WHERE ts >= TIMESTAMPTZ '2025-11-02 01:00:00-04:00' "+
		"AND ts < TIMESTAMP '2025-11-02 02:00:00' AND h = TIMESTAMP '2025-11-02 01:00:00'", query.Bind(hours[1]))
	assert.Equal(t, "repeated-hour", query.Doubts(sqlgen.Surroundings{Slices: hours})[0].Name)
}

func TestUnusedVars(t *testing.T) {
	vars := map[string]string{"used": "1", "checked": "2", "contry": "3"}
	_, query := compile(t, `checks: {sql: ["n > :checked"]}`, "SELECT :day, :used", token.DuckDB, vars)
	assert.Equal(t, []string{"contry"}, query.UnusedVars())
}

func TestAnyRunOfTokensIsJudgedWithoutAPanic(t *testing.T) {
	words := strings.Fields(`( ) ( ) [ ] , . * = <> < <= > - + :: -> SELECT FROM WHERE ON JOIN AS AND NOT IN IS DISTINCT BETWEEN LIKE
		CASE END UNION WITH BY INTERVAL DAY CAST DATE list_contains d t db ts :start :end :day :n 1 'x' '${y}'`)
	random := rand.New(rand.NewPCG(15, 0))
	judged := 0
	for range 30_000 {
		sql := []string{"SELECT", "FROM", "WITH"}[random.IntN(3)]
		for range random.IntN(12) {
			sql += " " + words[random.IntN(len(words))]
		}
		keys := []string{"", "batch: 2"}[random.IntN(2)]
		job, err := sqlgen.ParseJob("job.sql", jobText("d", keys, sql), sqlgen.JobOptions{Vars: map[string]string{"n": "1.5"}})
		require.NoError(t, err)
		require.NotPanics(t, func() {
			if query, err := job.Query(token.DuckDB); err == nil {
				days := cut(t, job, "2025-03-01", "2025-03-01")
				query.Pins()
				query.Bind(days...)
				query.Doubts(sqlgen.Surroundings{Slices: days, Upstream: []*sqlgen.Job{job}})
				judged++
			}
		}, sql)
	}
	assert.Greater(t, judged, 5000)
}
