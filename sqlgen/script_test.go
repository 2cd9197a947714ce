package sqlgen_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

func readScript(text string, options sqlgen.JobOptions, dialect token.Dialect) (*sqlgen.Job, *sqlgen.Query, error) {
	parsed, err := sqlgen.ParseJob("daily.hql", []byte(text), options)
	if err != nil {
		return nil, nil, err
	}
	query, err := parsed.Query(dialect)
	return parsed, query, err
}

// boundOn gives a job's query for the slice that holds 5 o'clock on 7 March 2025.
func boundOn(t *testing.T, parsed *sqlgen.Job, dialect token.Dialect) string {
	t.Helper()
	query, err := parsed.Query(dialect)
	require.NoError(t, err)
	all, err := parsed.SlicesAround("2025-03-07T05", "2025-03-07T05")
	require.NoError(t, err)
	return query.Bind(all[0])
}

func TestAScriptsWriteGivesItsSlicesAndScope(t *testing.T) {
	const insert = "; INSERT INTO s.t SELECT * FROM a"
	for text, want := range map[string]string{
		"INSERT OVERWRITE t PARTITION (src='${src}', year=${y}, month=${m}, day=${d}) SELECT 1": "t year,month,day day yyyy/M/d src = web",

		"INSERT OVERWRITE TABLE s.t PARTITION (dt='${dt}') SELECT 1":                                    "s.t dt day  ",
		"USE s; INSERT OVERWRITE t PARTITION (dt='${hivevar:dt}', region='eu') SELECT 1":                "s.t dt day  region = eu",
		"INSERT OVERWRITE t PARTITION (dt='${dt}', hr='${hr}', kind) SELECT 1":                          "t dt,hr hour yyyy-MM-dd/H ",
		"INSERT OVERWRITE t PARTITION (month='${month}') SELECT 1":                                      "t month month yyyy-MM ",
		"INSERT OVERWRITE t PARTITION (year=${year}) SELECT 1":                                          "t year year yyyy ",
		"INSERT OVERWRITE t PARTITION (p={{ ds_nodash }}) SELECT 1":                                     "t p day yyyyMMdd ",
		"INSERT OVERWRITE t PARTITION (p='{{ logical_date.strftime('%Y%m%d%H') }}') SELECT 1":           "t p hour yyyyMMddHH ",
		"INSERT OVERWRITE t PARTITION (dt, kind) SELECT 1, '{{ ds }}', 2":                               "t dt day  ",
		"WITH a AS (SELECT 1) INSERT INTO t REPLACE WHERE d = :day AND k IN (1, 2) SELECT * FROM a":     "t d day  k = 1 or 2",
		"DELETE FROM s.t WHERE d = make_date(${year}, ${month}, ${day})" + insert:                       "s.t d day  ",
		"DELETE FROM s.t WHERE h = make_timestamp(${year}, ${month}, ${day}, ${hour}, 0, 0)" + insert:   "s.t h hour  ",
		"SET d = to_date('${ym}-01', 'yyyy-MM-dd'); DELETE FROM s.t WHERE d = ${d}" + insert:            "s.t d month  ",
		"DELETE FROM s.t x WHERE x.ts::date = '{{ds}}'::date AND (1=1 AND x.k = '${src}')" + insert:     "s.t ts day  k = web",
		"DELETE FROM s.t WHERE ts >= '{{ data_interval_start }}' AND ts < '{{ next_ds }}'" + insert:     "s.t ts day  ",
		"DELETE FROM s.t WHERE ts BETWEEN '{{ ds }} 00:00:00' AND '{{ ds }} 23:59:59'" + insert:         "s.t ts day  ",
		"DELETE FROM s.t WHERE d >= '${d}' AND d < DATE '${d}' + INTERVAL '1 month'" + insert:           "s.t d month  ",
		`BEGIN; DELETE FROM "s"."t" WHERE d = to_date('${d}', 'YYYYMMDD')` + insert + `; COMMIT; -- \'`: "s.t d day  ",
	} {
		parsed, _, err := readScript(text, sqlgen.JobOptions{Vars: map[string]string{"src": "web"}}, token.Postgres)
		if assert.NoError(t, err, text) {
			got := []string{
				parsed.TableName(), strings.Join(parsed.Partition, ","), string(parsed.Grain), parsed.PartitionFormat(),
				job.ScopeOf(parsed).String(),
			}
			assert.Equal(t, want, strings.Join(got, " "), text)
		}
	}
}

func TestAScriptIsRefusedOnTheLineAtFault(t *testing.T) {
	const (
		write  = "INSERT OVERWRITE t PARTITION (dt='${dt}') SELECT 1"
		insert = ";\nINSERT INTO t SELECT * FROM a"
	)
	const disagree = "the script's delete and insert disagree"
	for text, want := range map[string]string{
		"TRUNCATE TABLE u;\n" + write:                             "1: TRUNCATE TABLE is not the script's one write",
		write + ";\nUPDATE u SET a = 1":                           "2: UPDATE is not",
		write + ";\nVACUUM t":                                     "2: VACUUM is not",
		"\nDROP TABLE IF EXISTS u;\n" + write:                     "2: DROP TABLE is not",
		"\nCREATE TABLE IF NOT EXISTS u (a INT);\n" + write:       "2: CREATE TABLE is not",
		"CREATE TABLE IF NOT EXISTS t AS SELECT 1;\n" + write:     "1: CREATE TABLE is not",
		"CREATE VIEW v AS SELECT 1;\n" + write:                    "1: CREATE VIEW is not",
		"SELECT refresh_all();\n" + write:                         "1: SELECT is not",
		"ALTER TABLE t DROP PARTITION (dt='${dt}');\n" + write:    "1: ALTER TABLE is not",
		"\nMERGE INTO t USING a ON true WHEN MATCHED THEN DELETE": "2: MERGE is not",
		write + ";\n" + write:                                     "2: this INSERT is a second write",
		"FROM a " + write + "\n" + write:                          "2: this INSERT is a second write",
		"WITH d AS (\nDELETE FROM u RETURNING *) " + write:        "2: this DELETE is a second write",
		"INSERT OVERWRITE DIRECTORY '/x' SELECT 1":                "1: this INSERT writes a directory",
		"INSERT INTO t PARTITION (dt='${dt}') SELECT 1":           "1: this INSERT only adds rows",
		"INSERT OVERWRITE t SELECT :day":                          "1: the script's write does not say which slice",
		"INSERT OVERWRITE t PARTITION (dt='2025-01-01') SELECT 1": "1: the script's write does not say which slice",

		"INSERT OVERWRITE t PARTITION (dt='{{ yesterday_ds }}') SELECT 1":       "1: the script's write is not for its own slice",
		"INSERT OVERWRITE t PARTITION (dt='{{ tomorrow_ds }}') SELECT 1":        "1: the script's write is not for its own slice",
		"INSERT OVERWRITE t PARTITION (year=${year}, month, day) SELECT 1":      "1: the write fixes year and not month, day",
		"DELETE FROM u WHERE d = :day" + insert:                                 "1: the DELETE and the INSERT disagree",
		"DELETE FROM t" + insert:                                                "1: this DELETE empties the whole table",
		"DELETE FROM t WHERE d >= :day" + insert:                                "1: " + disagree,
		"DELETE FROM t WHERE d BETWEEN :day - 6 AND :day" + insert:              "1: " + disagree,
		"DELETE FROM t WHERE d BETWEEN :start AND :end" + insert:                "1: " + disagree,
		"DELETE FROM t WHERE d = :day OR k = 1" + insert:                        "1: lakefill replaces whole slices",
		"DELETE FROM t WHERE d = :day AND k > 1" + insert:                       "1: k > 1 is neither the slice nor a scope",
		"DELETE FROM t WHERE d >= '${a}' AND d < '${b}'" + insert:               "1: nothing fills the variable a",
		"DELETE FROM t WHERE d = :day" + insert + " ON CONFLICT DO NOTHING":     "2: ON CONFLICT merges",
		"DELETE FROM t WHERE d = :day;\nINSERT INTO t SELECT :end AS d":         "2: " + disagree,
		"DELETE FROM t WHERE d = :day;\nINSERT INTO t PARTITION (k=1) SELECT 1": "2: " + disagree,

		"DELETE FROM t WHERE d = :day AND k = 'a';\nINSERT INTO t (d, k) SELECT d, x FROM a\nWHERE x = 'b'": "3: " + disagree,

		"INSERT OVERWRITE ${db}.t PARTITION (dt='${dt}') SELECT 1": "1: nothing fills ${db} in a name",
		write + ",\n'${a}', {{ params.b }}":                        "2: nothing fills the variables a and b",
		write + ",\n'{{ dag_run.conf['x'] }}'":                     "2: nothing fills {{ dag_run.conf['x'] }}",
		write + "\n/*+ COALESCE(${n}) */ FROM a":                   "2: nothing fills the variable n",
		"\n{% if x %}\n" + write + "{% endif %}":                   "2: nothing fills {% if x %}",
		write + "\n-- {% if params.x %}\n, 2 -- {% endif %}":       "2: nothing fills {% if params.x %}",
		"\nSET spark.wap.branch=audit;\n" + write:                  "2: SET spark.wap.branch would hold for lakefill's own write",
		"\nSET spark.sql.x=${dt};\n" + write:                       "2: SET spark.sql.x takes a value from the slice",
	} {
		_, _, err := readScript(text, sqlgen.JobOptions{}, token.Spark)
		assert.ErrorContains(t, err, "daily.hql:"+want, text)
	}
}

func TestAScriptBecomesOneSelectOnItsOwnLines(t *testing.T) {
	const text = `SET spark.sql.sources.partitionOverwriteMode=static;
SET spark.sql.ansi.enabled=false;
SET TIME ZONE 'Asia/Tokyo';
SET hivevar:least = 10 * ${n};
USE sales;
CREATE OR REPLACE TEMPORARY VIEW orders AS
  SELECT * FROM orders LATERAL VIEW explode(m) e AS k, v WHERE d = '${dt}';
FROM orders JOIN rates USING (k)
INSERT OVERWRITE TABLE daily PARTITION (dt='${dt}', region)
SELECT /*+ COALESCE(${n}) */ k, region WHERE v > ${least};
ANALYZE TABLE daily COMPUTE STATISTICS;`
	parsed, query, err := readScript(text, sqlgen.JobOptions{Vars: map[string]string{"n": "2"}}, token.Spark)
	require.NoError(t, err)
	fitted := job.FitScript(parsed, job.TableFacts{
		Columns: []string{"DT", "name", "region"},
		Types:   []string{"string"},
		Values:  [][]string{{"unknown"}, {"20240101"}},
	})

	assert.Equal(t, "WITH orders AS (SELECT * FROM `sales`.orders LATERAL VIEW explode(m) e AS k, v WHERE d = '20250307')\n"+
		", lakefill_script(`name`, `region`) AS (FROM orders JOIN `sales`.rates USING (k)\n\n"+
		" SELECT /*+ COALESCE(2) */ k, region WHERE v > 10 * 2) SELECT *, '20250307' AS `DT` FROM lakefill_script",
		boundOn(t, fitted, token.Spark))
	assert.Equal(t, 7, query.Line())
	assert.Equal(t, "Asia/Tokyo", parsed.Timezone.String())
	assert.Equal(t, []job.Setting{{Key: "spark.sql.ansi.enabled", Value: "false", Line: 2}}, job.SettingsOf(query))
	assert.Contains(t, job.DescribeScript(query),
		"not run: SET spark.sql.sources.partitionOverwriteMode (line 1), ANALYZE TABLE (line 11)")
	assert.Empty(t, query.UnusedVars())
}

func TestAQueryAfterTheDeleteDoesNotSeeTheDeletedRows(t *testing.T) {
	const text = `CREATE TEMP TABLE earlier AS SELECT id FROM s.t;
DELETE FROM s.t WHERE d = :day;
INSERT INTO s.t SELECT * FROM a WHERE id NOT IN (SELECT id FROM s.t)`
	parsed, _, err := readScript(text, sqlgen.JobOptions{}, token.Postgres)
	require.NoError(t, err)
	bound := boundOn(t, parsed, token.Postgres)
	assert.Contains(t, bound, "earlier AS (SELECT id FROM s.t)")
	assert.Contains(t, bound, "(SELECT id FROM (SELECT * FROM s.t WHERE (d = DATE '2025-03-07') IS NOT TRUE) AS t)")
}

func TestTheTablesValuesTellTheSpelling(t *testing.T) {
	const (
		whole = "INSERT OVERWRITE t PARTITION (dt='${dt}') SELECT 1"
		parts = "INSERT OVERWRITE t PARTITION (year='${year}', month='${month}') SELECT 1"
	)
	for _, c := range []struct{ text, types, values, want string }{
		{whole, "string", "2024-12-31", "day '2025-03-07'"},
		{whole, "int", "20241231", "day '20250307'"},
		{whole, "string", "2024-12", "month '2025-03'"},
		{whole, "varchar", "2024123109", "hour '2025030705'"},
		{whole, "date", "", "day '2025-03-07'"},
		{whole, "string", "", "ask"},
		{whole, "string", "latest", "ask"},
		{whole, "string", "01-02-2024", "ask"},
		{parts, "string string", "2024 04", "month '03'"},
		{parts, "string string", "2024 4", "month '3'"},
		{parts, "string string", "2024 12", "ask"},
		{parts, "int int", "", "month '3'"},
	} {
		parsed, _, err := readScript(c.text, sqlgen.JobOptions{}, token.Spark)
		require.NoError(t, err)
		table := job.TableFacts{Columns: append([]string{"a"}, parsed.Partition...), Types: strings.Fields("int " + c.types)}
		if c.values != "" {
			table.Values = [][]string{strings.Fields(c.values)}
		}
		fitted := job.FitScript(parsed, table)
		if c.want == "ask" {
			assert.ErrorContains(t, job.Unsettled(fitted), "--bind", c)
			continue
		}
		grain, value, _ := strings.Cut(c.want, " ")
		assert.NoError(t, job.Unsettled(fitted), c)
		assert.EqualValues(t, grain, fitted.Grain, c)
		assert.Contains(t, boundOn(t, fitted, token.Spark), value+" AS ", c)
	}
}

func TestTemplatesOfAQuery(t *testing.T) {
	options := sqlgen.JobOptions{
		Table: "t", Partition: "d",
		Vars: map[string]string{"n": "-3", "db": "sales", "none": "", "who": "o'b"},
		Bind: []string{"dt=yyyyMMdd", "until=end:yyyy-MM-dd", "before=previous:yyyyMMdd", "last=last:yyyy-MM-dd HH:mm:ss"},
	}
	for template, want := range map[string]string{
		"${dt}, '${hiveconf:dt}', :dt, t_${dt}, ${until}":         "20250307, '20250307', '20250307', t_20250307, '2025-03-08'",
		"${db}${none}.t, {{ params.db }}.t, '{{ var.value.db }}'": "sales.t, sales.t, 'sales'",
		"1-${n}, '%${who}%'":                                                    "1- -3, ('%' || 'o''b' || '%')",
		"{{ ds_nodash }}, '{{ ts }}', '{{ ts_nodash }}'":                        "20250307, '2025-03-07T00:00:00+00:00', '20250307T000000'",
		"'{{ data_interval_end }}', '{{ data_interval_start | ds }}'":           "'2025-03-08 00:00:00+00:00', '2025-03-07'",
		"'{{ prev_ds }}', '{{ next_ds_nodash }}', DATE {{ next_ds }}":           "'2025-03-06', '20250308', DATE '2025-03-08'",
		"'{{ macros.ds_add(ds, -7) }}', {{ macros.ds_add(ds, params.n) }}":      "'2025-02-28', DATE '2025-03-04'",
		`'{{ macros.ds_format(ds, '%Y-%m-%d', "%d/%m/%Y") }}'`:                  "'07/03/2025'",
		"'{{ (logical_date - macros.timedelta(days=7)).strftime('%Y%m') }}'":    "'202502'",
		"'{{ ds[:7] }}', '{{ execution_date.subtract(months=1) | ds_nodash }}'": "'2025-03', '20250207'",
		"'${before}', '${last}'":                                                "'20250306', '2025-03-07 23:59:59'",
		"'{{ params.missing | default('x') }}'":                                 "'x'",
	} {
		parsed, _, err := readScript("SELECT "+template, options, token.Postgres)
		if assert.NoError(t, err, template) {
			assert.Equal(t, "SELECT "+want, boundOn(t, parsed, token.Postgres))
		}
	}
}

func TestBindingDSToTheEndMovesAllOfAirflowsVariables(t *testing.T) {
	const text = "INSERT OVERWRITE t PARTITION (dt='{{ yesterday_ds }}') SELECT '{{ ds_nodash }}', '{{ ds }}'"
	parsed, _, err := readScript(text, sqlgen.JobOptions{Bind: []string{"ds=end:yyyy-MM-dd"}}, token.Spark)
	require.NoError(t, err)
	assert.Contains(t, boundOn(t, parsed, token.Spark), "SELECT '20250308', '2025-03-08') SELECT *, '2025-03-07' AS")
}

func TestTheFingerprintFollowsVariablesAndSettings(t *testing.T) {
	fingerprint := func(text, bind, value string) string {
		options := sqlgen.JobOptions{Table: "t", Partition: "d", Bind: []string{"b=" + bind}, Vars: map[string]string{"v": value}}
		_, query, err := readScript(text, options, token.Spark)
		require.NoError(t, err)
		return query.Fingerprint()
	}
	const write = "INSERT OVERWRITE t PARTITION (d=:day) "
	for _, text := range []string{"SELECT '${b}', ${v}", "SELECT :b, '{{ macros.ds_add(ds, params.v) }}'", write + "SELECT '${b}', ${v}"} {
		base := fingerprint(text, "yyyyMMdd", "1")
		assert.Equal(t, base, fingerprint("-- why\n"+text+";", "yyyyMMdd", "1"))
		assert.NotEqual(t, base, fingerprint(text, "end:yyyyMMdd", "1"))
		assert.NotEqual(t, base, fingerprint(text, "yyyyMMdd", "2"))
	}
	const set = "SET spark.sql.ansi.enabled=${v}; " + write + "SELECT 1"
	assert.NotEqual(t, fingerprint(set, "yyyy", "true"), fingerprint(set, "yyyy", "false"))
}

// Whatever a value is, it is refused or the statement keeps its words: nothing but constants and one name may be new.
func TestAValueIsNeverMoreSQL(t *testing.T) {
	pieces := []string{
		"'", `"`, "`", `\`, "$$", "$", "{", "}", "${x}", "{{ ds }}", ":day",
		";", "--", "/*", "*/", " OR ", ")", "(", "\n", "a", "1", "-",
	}
	places := []string{
		"'${v}'", "'a${v}b${v}'", `'\${v}'`, "${v}", "1-${v}", "a${v}", "`${v}`",
		"/*+ H(${v}) */ 1", "$$${v}$$", "E'${v}'", `"${v}"`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	accepted := 0
	for range 3000 {
		value := ""
		for range random.IntN(4) {
			value += pieces[random.IntN(len(pieces))]
		}
		place := places[random.IntN(len(places))]
		dialect := []token.Dialect{token.Spark, token.DuckDB, token.Snowflake}[random.IntN(3)]
		options := sqlgen.JobOptions{Table: "t", Partition: "d", Vars: map[string]string{"v": value}}
		parsed, _, err := readScript("SELECT "+place+" FROM kept", options, dialect)
		if err != nil {
			continue
		}
		accepted++
		bound := boundOn(t, parsed, dialect)
		statements := token.Statements(token.Scan(bound, dialect))
		require.Len(t, statements, 1, bound)
		require.Equal(t, "kept", statements[0][len(statements[0])-1].Text, bound)
		require.NotContains(t, bound, "2025", "the value %q was filled in its turn", value)
		for _, word := range statements[0] {
			require.False(t, word.Is("OR"), bound)
		}
	}
	assert.Greater(t, accepted, 1000)
}

func TestAnotherToolsFileIsToldTheRightWay(t *testing.T) {
	for path, c := range map[string]struct{ text, want string }{
		"build.py":    {"import pyspark", "docs/notebooks.md"},
		"Build.scala": {"object Build", "docs/programs.md"},
		"daily":       {"#!/bin/sh\nhive -f x.hql", "docs/programs.md"},
		"a.ipynb":     {"{}", "docs/notebooks.md"},
		"cells.sql":   {"-- Databricks notebook source\nSELECT 1\n-- COMMAND ----------\nSELECT 2", "databricks_job"},
		"model.sql":   {"SELECT * FROM {{ ref('orders') }}", "dbt, run"},
	} {
		_, err := sqlgen.ParseJob(path, []byte(c.text), sqlgen.JobOptions{})
		assert.ErrorContains(t, err, c.want, path)
	}
}

func TestAScriptThatBuildsOnTheSliceBeforeGetsNoWarning(t *testing.T) {
	for read, want := range map[string]int{"'{{ prev_ds }}'": 0, "'${before}'": 0, "'{{ ds }}'": 1} {
		text := "INSERT OVERWRITE s.t PARTITION (dt='{{ ds }}') SELECT n + 1 FROM s.t WHERE dt = " + read
		_, query, err := readScript(text, sqlgen.JobOptions{Bind: []string{"before=previous:yyyy-MM-dd"}}, token.Spark)
		require.NoError(t, err)
		assert.Len(t, query.Doubts(sqlgen.Surroundings{}), want, read)
	}
}

func TestAStringTakesItsColumnsTypeAsInAnInsert(t *testing.T) {
	const text = "INSERT OVERWRITE t PARTITION (day='{{ ds }}', hour='${hour}') SELECT '{{ ts }}' AS x, '07', '07'"
	parsed, _, err := readScript(text, sqlgen.JobOptions{Bind: []string{"hour=HH"}}, token.Postgres)
	require.NoError(t, err)
	fitted := job.FitScript(parsed, job.TableFacts{
		Columns: []string{"at", "n", "code", "day", "hour"},
		Types:   []string{"timestamp with time zone", "integer", "character", "date", "integer"},
	})
	bound := boundOn(t, fitted, token.Postgres)
	assert.Contains(t, bound, `CAST('2025-03-07T05:00:00+00:00' AS timestamp with time zone) AS x,  CAST('07' AS integer), '07')`)
	assert.Contains(t, bound, `'2025-03-07' AS "day", CAST('05' AS integer) AS "hour"`)
}

func TestAScriptWithWordsMissingGivesAnErrorOrAQuery(t *testing.T) {
	words := strings.Fields(`USE CATALOG c ; SET x = 1 ; SET TIME ZONE 'UTC' ;
		CREATE TABLE IF NOT EXISTS t ( a INT ) PARTITIONED BY ( d DATE ) ;
		CREATE TEMP VIEW v ( a ) AS SELECT a FROM s LATERAL VIEW explode ( m ) e AS k , w ;
		DROP VIEW IF EXISTS z ; CACHE TABLE z AS SELECT 1 ;
		DELETE FROM t AS x WHERE ( CAST ( d AS DATE ) BETWEEN DATE '${d}' AND date_add ( '${d}' , 0 ) ) AND k IN ( 1 , 2 ) ;
		WITH w AS ( SELECT * FROM t ) INSERT INTO t ( a , k , d ) SELECT '{{ ds [ : 7 ] }}' , k , d FROM w WHERE k = 1`)
	random := rand.New(rand.NewPCG(3, 4))
	for try := range 400 {
		from := random.IntN(len(words))
		until := min(from+try%6, len(words))
		text := strings.Join(words[:from], " ") + " " + strings.Join(words[until:], " ")
		_, _, err := readScript(text, sqlgen.JobOptions{}, token.Spark)
		var mistake *sqlgen.InputError
		if from == until {
			require.NoError(t, err)
		} else if err != nil {
			require.ErrorAs(t, err, &mistake, text)
		}
	}
}
