package sqlgen_test

import (
	"testing"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

func compile(t *testing.T, keys, sql string, dialect token.Dialect, vars map[string]string) (*sqlgen.Job, *sqlgen.Query) {
	t.Helper()
	job, err := sqlgen.ParseJob("job.sql", jobText("d", keys, sql), sqlgen.JobOptions{Vars: vars})
	if err != nil {
		t.Fatal(err)
	}
	query, err := job.Query(dialect)
	if err != nil {
		t.Fatal(err)
	}
	return job, query
}

func TestBind(t *testing.T) {
	const hourly = "timezone: America/New_York\ngrain: hour"
	vars := map[string]string{"who": `O'B\${x}`, "rate": "-1.5", "zip": "01234"}
	for _, c := range []struct {
		keys, slice string
		dialect     token.Dialect
		sql, want   string
	}{
		{"", "2026-03-08", token.Spark, "SELECT :start, :END, :d, {{ds}}, '{{ ds }} 06:00'; -- end", "SELECT DATE '2026-03-08', DATE '2026-03-09', DATE '2026-03-08', DATE '2026-03-08', '2026-03-08 06:00'"},
		{"", "2026-03-08", token.Spark, "SELECT ':day', raw:day, x::date /* :day */, DATE :day", "SELECT ':day', raw:day, x::date /* :day */, DATE '2026-03-08'"},
		{"", "2026-03-08", token.DuckDB, "SELECT l[:n], [:day]", "SELECT l[:n], [DATE '2026-03-08']"},
		{"timezone: America/New_York", "2026-03-08", token.Spark, "SELECT :start_ts, :end_ts", "SELECT TIMESTAMP '2026-03-08 00:00:00-05:00', TIMESTAMP '2026-03-09 00:00:00-04:00'"},
		{hourly, "2026-03-08T01", token.DuckDB, "SELECT :start, :end", "SELECT TIMESTAMP '2026-03-08 01:00:00', TIMESTAMP '2026-03-08 03:00:00'"},
		{hourly, "2026-11-01T01:00-04:00", token.DuckDB, "SELECT :start, :end", "SELECT TIMESTAMPTZ '2026-11-01 01:00:00-04:00', TIMESTAMPTZ '2026-11-01 01:00:00-05:00'"},
		{"", "2026-03-08", token.DuckDB, "SELECT :who, 1-:rate, :zip", `SELECT 'O''B\${x}', 1-(-1.5), '01234'`},
		{"", "2026-03-08", token.Spark, "SELECT :who, '${x}'", `SELECT concat('O', chr(39), 'B', chr(92), '$', chr(123), 'x}'), '$' '{x}'`},
	} {
		job, query := compile(t, c.keys, c.sql, c.dialect, vars)
		if got := query.Bind(cut(t, job, c.slice, c.slice)...); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.sql, got, c.want)
		}
	}
}

func TestFingerprintFollowsTheCodeAlone(t *testing.T) {
	fingerprint := func(keys, sql, region string) string {
		_, query := compile(t, keys, sql, token.DuckDB, map[string]string{"region": region})
		return query.Fingerprint()
	}
	const sql = "SELECT :day, :region"
	base := fingerprint("", sql, "EU")
	if fingerprint("checks: {min_rows: 5}", "SELECT\r\n  :day, -- why\r\n  :region;", "EU") != base {
		t.Error("layout, a comment or a check changed the fingerprint")
	}
	for what, other := range map[string]string{
		"query":    fingerprint("", sql+", 1", "EU"),
		"variable": fingerprint("", sql, "US"),
		"zone":     fingerprint("timezone: Asia/Tokyo", sql, "EU"),
		"grain":    fingerprint("grain: month", sql, "EU"),
	} {
		if other == base {
			t.Errorf("another %s left the fingerprint as it was", what)
		}
	}
}

func TestPredicate(t *testing.T) {
	integer, text := sqlgen.IntegerColumn, sqlgen.TextColumn
	for _, c := range []struct {
		partition, keys string
		types           []sqlgen.ColumnType
		from, to, want  string
	}{
		{"d", "", nil, "2026-03-01", "2026-03-01", "`d` >= '2026-03-01' AND `d` < '2026-03-02'"},
		{"d", "timezone: Asia/Tokyo", []sqlgen.ColumnType{sqlgen.InstantColumn}, "2026-03-01", "2026-03-01", "`d` >= TIMESTAMP '2026-03-01 00:00:00+09:00' AND `d` < TIMESTAMP '2026-03-02 00:00:00+09:00'"},
		{"d", "partition_format: yyyyMMdd", []sqlgen.ColumnType{integer}, "2026-02-28", "2026-03-01", "`d` IN (20260228, 20260301)"},
		{"d", "partition_format: dd/MM/yyyy", nil, "2026-03-01", "2026-03-01", "`d` = '01/03/2026'"},
		{"[year, month, day]", "", []sqlgen.ColumnType{integer, integer, integer}, "2026-02-28", "2026-03-02", "(`year` = 2026 AND `month` = 2 AND `day` = 28 OR `year` = 2026 AND `month` = 3 AND `day` IN (1, 2))"},
		{"[year, month]", "grain: month", nil, "2026-03", "2026-03", "`year` = '2026' AND (`month` = '3' OR `month` = '03')"},
		{"[a, b]", "grain: hour\npartition_format: yyyy-MM-dd/HH", []sqlgen.ColumnType{sqlgen.DateColumn, text}, "2026-03-01T05", "2026-03-01T05", "`a` = DATE '2026-03-01' AND `b` = '05'"},
	} {
		job := parse(t, c.partition, c.keys)
		key, err := job.Key(c.types...)
		if err != nil {
			t.Fatal(err)
		}
		if got := key.Predicate(token.Spark, cut(t, job, c.from, c.to)...); got != c.want {
			t.Errorf("%s %q\n got %s\nwant %s", c.partition, c.keys, got, c.want)
		}
	}
}

func TestKeysThatWouldLoseRowsAreRefused(t *testing.T) {
	for _, c := range []struct {
		keys string
		kind sqlgen.ColumnType
		want string
	}{
		{"grain: hour", sqlgen.DateColumn, "hourly slices would overwrite one another"},
		{"grain: hour", sqlgen.TextColumn, "has no hour"},
		{"", sqlgen.IntegerColumn, "partition_format: yyyyMMdd"},
		{"partition_format: yyyyMMdd", sqlgen.DateColumn, "Remove partition_format"},
	} {
		_, err := parse(t, "d", c.keys).Key(c.kind)
		wantInputError(t, err, c.want)
	}
}
