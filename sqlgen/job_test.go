package sqlgen_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	_ "time/tzdata"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

type fataler interface {
	Helper()
	Fatal(args ...any)
}

// jobText puts the extra keys on line 4 onwards.
func jobText(partition, keys, query string) []byte {
	return []byte("/* lakefill\ntable: db.t\npartition: " + partition + "\n" + keys + "\n*/\n" + query)
}

func parse(t fataler, partition, keys string) *sqlgen.Job {
	t.Helper()
	job, err := sqlgen.ParseJob("job.sql", jobText(partition, keys, "SELECT :start"), sqlgen.JobOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func cut(t fataler, job *sqlgen.Job, from, to string) []sqlgen.Slice {
	t.Helper()
	all, err := job.Slices(from, to)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func wantInputError(t *testing.T, err error, want string) {
	t.Helper()
	if bad, ok := errors.AsType[*sqlgen.InputError](err); !ok || bad.Remedy == "" || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with a remedy that says %q", err, want)
	}
}

func TestBadJobsNameTheLineAndTheRemedy(t *testing.T) {
	const ok = "SELECT :day AS d"
	for _, c := range []struct{ partition, keys, query, want string }{
		{"d", "timzone: UTC", ok, "job.sql:4: unknown key \"timzone\"\n  Did you mean \"timezone\"?"},
		{"d", "timezone: Mars/Olympus", ok, "job.sql:4: timezone: unknown time zone"},
		{"d", "timezone: Local", ok, "job.sql:4: timezone: the machine's own zone"},
		{"d", "grain: fortnight", ok, "job.sql:4: grain"},
		{"d", "table: other", ok, "job.sql:4: table is already set on line 2"},
		{"d", "batch: 0", ok, "job.sql:4: batch"},
		{"d", "checks:\n  max_shrink: 0.5", ok, "job.sql:5: max_shrink"},
		{"d", "checks: {unique: {id: 1}}", ok, "job.sql:4: unique: expected a column"},
		{"d", "checks:\n  totals: {amount: 5}", ok, "job.sql:5: totals: amount: \"5\" is not a percentage"},
		{"d", "checks:\n  totals: [amount]", ok, "job.sql:5: totals: expected columns with percentages"},
		{"d", "checks:\n  sql:\n    - a: b", ok, "job.sql:5: sql: expected SQL text"},
		{"d", "late: soon", ok, "job.sql:4: late"},
		{"d", "valid: {from: 2026-02-30}", ok, "job.sql:4: valid"},
		{"d", "audit: [d]", ok, "cannot be an audit column"},
		{"d", "columns: [a, b]", ok, "leaves out the partition column d"},
		{"d", "columns: [a", ok, "the header is not YAML"},
		{"d", "partition_format: YYYY-MM-DD", ok, "job.sql:4: partition_format"},
		{"d", "partition_format: yyyyMd", ok, "spells different dates alike"},
		{"d", "partition_format: yyyyMM", ok, "has no day"},
		{"[month, day]", "", ok, "has no year"},
		{"[dt, country]", "", ok, "job.sql:3: cannot tell which part"},
		{"d", "", "SELECT 1,\n:stant", "job.sql:7: unknown marker :stant\n  Did you mean \":start\"?"},
		{"d", "", "SELECT {{ run_id }}", "job.sql:6: unknown marker"},
		{"d", "", "SELECT ${day}", "job.sql:6: unknown marker"},
		{"d", "", ok + ";\nDROP TABLE t", "job.sql:7: a second statement"},
		{"d", "", "WITH a AS (SELECT 1)\nINSERT INTO t SELECT :day", "job.sql:7: this INSERT only adds rows"},
		{"d", "", "SELECT :day) UNION (SELECT 1", "closes nothing"},
		{"d", "", "SELECT 1,\n'open", "job.sql:7: a quote or comment"},
		{"d", "", "-- nothing", "has no query"},
		{"d", "", "SELECT 'caf\xe9'", "job.sql:6: byte 0xE9 is not UTF-8"},
		{"d", "batch: 7", ok, "job.sql:6: :day is one day"},
		{"d", "", strings.Repeat(" ", sqlgen.MaxJobBytes), "over 4 MiB"},
	} {
		job, err := sqlgen.ParseJob("job.sql", jobText(c.partition, c.keys, c.query), sqlgen.JobOptions{})
		if err == nil {
			_, err = job.Query(token.Spark)
		}
		wantInputError(t, err, c.want)
	}
}

func TestHeaderAsPeopleTypeIt(t *testing.T) {
	for _, text := range []string{
		"-- owner: finance\n\n/* LAKEFILL\nTable: \"`my db`.t\"\nPARTITION: d\nGrain: Month\nTimezone: europe/berlin\n*/ SELECT :day",
		"\uFEFF/*lakefill\r\n\ttable: '\"my db\".t'\r\n\r\n\tpartition: [d]\r\n\tgrain: month # why\r\n\ttimezone: Europe/Berlin */\r\nSELECT :day",
		"/* licence */\n/*\nlakefill\ntable: my db.t\npartition: d\ngrain: month\ntimezone: Europe/Berlin\n*/\nSELECT :day",
	} {
		job, err := sqlgen.ParseJob("job.sql", []byte(text), sqlgen.JobOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(job.Table, []string{"my db", "t"}) || job.Partition[0] != "d" || job.Grain != sqlgen.Month || job.Timezone.String() != "Europe/Berlin" {
			t.Errorf("%q gave %+v", text, job)
		}
	}
}

func TestFlagsStandInForTheHeader(t *testing.T) {
	_, err := sqlgen.ParseJob("job.sql", []byte("SELECT :day"), sqlgen.JobOptions{Partition: "d"})
	wantInputError(t, err, "--table")

	job, err := sqlgen.ParseJob("job.sql", []byte("SELECT :day"), sqlgen.JobOptions{Table: "a.b", Partition: "year, month, day"})
	if err != nil || job.TableName() != "a.b" || len(job.Partition) != 3 {
		t.Errorf("got %+v, %v", job, err)
	}
}
