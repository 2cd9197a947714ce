package sqlgen_test

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// The golden test generates every job of testdata/jobs for every target and format. Some outputs are kept whole in
// testdata/golden, and index.txt there has a digest of each.

var (
	update = flag.Bool("update", false, "rewrite testdata/golden")
	dump   = flag.String("dump", "", "write every output into this `folder`, to compare two commits with diff -r")
)

const goldenFolder = "testdata/golden"

// goldenCase is a job with a range, and the options that are the same for all its outputs.
type goldenCase struct {
	name     string
	job      string // the file in testdata/jobs; the default is the case's name
	from, to string
	list     *jobmodel.Selection // in the place of the range
	vars     map[string]string
	allows   map[string][]string // for each hazard, the slices for which it is allowed
	// mayBeEmpty allows empty slices through the option AllowEmpty.
	mayBeEmpty bool
	// schedule has only the fields that the range does not give.
	schedule    sqlgen.Schedule
	endless     bool // the schedule has no last slice
	concurrency int
	kept        []string // patterns for the outputs that are kept whole
}

var (
	batchedVars = map[string]string{"country": "US", "shop": "12"}
	firstBatch  = []string{"2025-03-01", "2025-03-02", "2025-03-03"}
)

var goldenCases = []goldenCase{
	{name: "daily", from: "2025-03-01", to: "2025-03-01", endless: true, concurrency: 4, kept: []string{"*"}},
	{name: "daily-over-new-year", job: "daily", from: "2024-12-31", to: "2025-01-01", schedule: sqlgen.Schedule{ReadsTarget: true}},
	{
		name: "batched", from: "2025-03-01", to: "2025-03-04", vars: batchedVars, schedule: sqlgen.Schedule{Name: "us_orders"},
		kept: []string{
			"delta.sql", "databricks.pipeline-flow.py", "postgres.sql", "redshift-load-time.sql", "snowflake-table-swap.sql",
			"dbt-postgres.txtar",
		},
	},
	{
		name: "batched-partly-allowed", job: "batched", from: "2025-03-01", to: "2025-03-04", vars: batchedVars,
		allows: map[string][]string{"empty-slice": {"2025-03-01", "2025-03-04"}, "shrink": {"2025-03-02"}, "lost-values": {"2025-03-02"}},
		kept:   []string{"spark.sql", "bigquery.sql"},
	},
	{
		name: "batched-all-allowed", job: "batched", from: "2025-03-01", to: "2025-03-03", vars: batchedVars,
		allows: map[string][]string{"empty-slice": firstBatch, "lost-values": firstBatch},
	},
	{
		name: "pinned", from: "2025-03-01", to: "2025-03-01", endless: true,
		vars: map[string]string{"site": "shop", "shard": "3", "tiers": "{1,2}"},
		kept: []string{"iceberg.sql", "postgres.sql", "databricks.pipeline.py"},
	},
	{
		// The clocks go back in this range, so it has the hour 02 twice.
		name: "hourly", from: "2025-10-26T02", to: "2025-10-26T02",
		kept: []string{"spark.sql", "postgres.sql", "airflow.txtar"},
	},
	{name: "hourly-utc", from: "2025-03-01T22", to: "2025-03-02T00", endless: true, kept: []string{"dbt-bigquery.txtar"}},
	{name: "monthly", from: "2024-12", to: "2025-01", endless: true, kept: []string{"redshift.sql"}},
	{name: "year-month-day", from: "2025-02-28", to: "2025-03-01", kept: []string{"spark.sql", "snowflake.sql"}},
	{name: "day-and-hour", from: "2025-11-02T01", to: "2025-11-02T02", kept: []string{"spark-3.5.sql", "postgres.sql"}},
	{name: "compact-date", from: "2025-03-01", to: "2025-03-02", kept: []string{"delta.pyspark.py"}},
	{name: "iso-date", from: "2025-03-01", to: "2025-03-02"},
	{name: "iso-date-may-be-empty", job: "iso-date", from: "2025-03-01", to: "2025-03-01", mayBeEmpty: true},
	{name: "years", from: "2022-12", to: "2025-10"},
	{name: "day-first", from: "2025-02", to: "2025-02"},
	{
		name: "odd-names", from: "2025-03-01", to: "2025-03-01", vars: map[string]string{"note": `it's C:\${x}`, "offset": "-1.5"},
		kept: []string{"databricks.databricks-notebook.py", "postgres.sql"},
	},
	{
		name: "odd-checks", from: "2025-03-01", to: "2025-03-01", schedule: sqlgen.Schedule{Name: "things"},
		kept: []string{"dbt-duckdb.txtar"},
	},
	{
		name: "scoped", list: &jobmodel.Selection{Dates: []string{"2025-03-09", "2025-03-01"}},
		kept: []string{"spark.sql", "iceberg.sql", "snowflake-table-swap.sql", "airflow.txtar"},
	},
	{
		name: "by-value", list: &jobmodel.Selection{Values: []string{"7", "it's ${x}"}},
		kept: []string{"bigquery.sql", "databricks.databricks-notebook.py"},
	},
	{name: "weekly", from: "2024-12-22", to: "2025-01-04", schedule: sqlgen.Schedule{Rolling: true}, kept: []string{"airflow.txtar"}},
}

// goldenVariants are the targets, with each version of Spark and each strategy that changes their statements.
var goldenVariants = map[string]sqlgen.Options{
	"spark":                {Target: sqlgen.Spark, SparkVersion: "4.0"},
	"spark-3.5":            {Target: sqlgen.Spark, SparkVersion: "3.5"},
	"delta":                {Target: sqlgen.Delta},
	"delta-3.5":            {Target: sqlgen.Delta, SparkVersion: "3.5"},
	"iceberg":              {Target: sqlgen.Iceberg},
	"iceberg-3.5":          {Target: sqlgen.Iceberg, SparkVersion: "3.5"},
	"databricks":           {Target: sqlgen.Databricks},
	"postgres":             {Target: sqlgen.Postgres},
	"redshift":             {Target: sqlgen.Redshift},
	"redshift-load-time":   {Target: sqlgen.Redshift, Strategy: "load-time"},
	"redshift-view-swap":   {Target: sqlgen.Redshift, Strategy: "view-swap"},
	"snowflake":            {Target: sqlgen.Snowflake},
	"snowflake-table-swap": {Target: sqlgen.Snowflake, Strategy: "table-swap"},
	"bigquery":             {Target: sqlgen.BigQuery},
	"bigquery-table-swap":  {Target: sqlgen.BigQuery, Strategy: "table-swap"},
}

var goldenSuffixes = map[sqlgen.Format]string{
	sqlgen.SQL:                ".sql",
	sqlgen.PySpark:            ".pyspark.py",
	sqlgen.Notebook:           ".ipynb",
	sqlgen.DatabricksNotebook: ".databricks-notebook.py",
	sqlgen.Pipeline:           ".pipeline.py",
	sqlgen.PipelineFlow:       ".pipeline-flow.py",
}

var dbtDialects = map[string]token.Dialect{
	"spark":     token.Spark,
	"duckdb":    token.DuckDB,
	"postgres":  token.Postgres,
	"redshift":  token.Redshift,
	"snowflake": token.Snowflake,
	"bigquery":  token.BigQuery,
}

func TestGolden(t *testing.T) {
	all := map[string]string{}
	kept := map[string]string{}
	var index strings.Builder
	for _, c := range goldenCases {
		outputs := c.outputs(t)
		for _, name := range slices.Sorted(maps.Keys(outputs)) {
			out, file := outputs[name], c.name+"/"+name
			fmt.Fprintln(&index, file, out.summary())
			if out.refused {
				continue
			}
			all[file] = out.text
			if c.keeps(name) {
				kept[file] = out.text
			}
		}
	}
	kept["index.txt"] = index.String()

	if *dump != "" {
		writeTexts(t, *dump, all)
	}
	if *update {
		require.NoError(t, os.RemoveAll(goldenFolder))
		writeTexts(t, goldenFolder, kept)
	}
	for _, file := range slices.Sorted(maps.Keys(kept)) {
		want, err := os.ReadFile(filepath.Join(goldenFolder, file))
		require.NoError(t, err)
		assertSameText(t, file, string(want), kept[file])
	}
}

func TestEveryTargetAndFormatHasAGoldenFile(t *testing.T) {
	for _, target := range sqlgen.Targets() {
		assert.FileExists(t, filepath.Join(goldenFolder, "daily", target+".sql"))
	}
	for _, format := range sqlgen.Formats() {
		suffix, found := goldenSuffixes[sqlgen.Format(format)]
		require.True(t, found, "goldenSuffixes lacks the format %s", format)
		files, err := filepath.Glob(filepath.Join(goldenFolder, "*", "*"+suffix))
		require.NoError(t, err)
		assert.NotEmpty(t, files, format)
	}
}

// assertSameText shows only the first line that differs, since testify would print both texts whole.
func assertSameText(t *testing.T, file, want, got string) {
	t.Helper()
	if want == got {
		return
	}
	wantLines := append(strings.Split(want, "\n"), "(the end)")
	gotLines := append(strings.Split(got, "\n"), "(the end)")
	line := 0
	for wantLines[line] == gotLines[line] {
		line++
	}
	t.Errorf("%s/%s:%d differs. If the change is meant, run go test ./sqlgen -run Golden -update\nwant: %s\n got: %s",
		goldenFolder, file, line+1, wantLines[line], gotLines[line])
}

func writeTexts(t *testing.T, folder string, texts map[string]string) {
	t.Helper()
	for name, text := range texts {
		file := filepath.Join(folder, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(t, os.WriteFile(file, []byte(text), 0o644))
	}
}

// goldenOutput is what one generator made of a case.
type goldenOutput struct {
	refused    bool // the wording of the refusal is not kept
	text       string
	positional bool
	unchecked  []string
	pins       []sqlgen.Pin
}

// summary is the output's line in the index: the digest of its text, and what the generator reports beside the text.
func (o goldenOutput) summary() string {
	if o.refused {
		return "refused"
	}
	digest := sha256.Sum256([]byte(o.text))
	words := []string{fmt.Sprintf("%x", digest[:8])}
	if o.positional {
		words = append(words, "positional")
	}
	if len(o.unchecked) > 0 {
		words = append(words, fmt.Sprintf("unchecked=%q", o.unchecked))
	}
	for _, pin := range o.pins {
		words = append(words, fmt.Sprintf("pin=%s:%d", pin.Column, pin.Line))
	}
	return strings.Join(words, " ")
}

func (c goldenCase) keeps(output string) bool {
	return slices.ContainsFunc(c.kept, func(pattern string) bool {
		matches, _ := path.Match(pattern, output)
		return matches
	})
}

// outputs runs every generator on the case. The keys are file names.
func (c goldenCase) outputs(t *testing.T) map[string]goldenOutput {
	job := c.parse(t)
	all, err := jobmodel.Select(job, *cmp.Or(c.list, &jobmodel.Selection{From: c.from, To: c.to}))
	require.NoError(t, err, c.name)

	outputs := map[string]goldenOutput{}
	for variant, options := range goldenVariants {
		options.Allows = func(hazard string, s sqlgen.Slice) bool { return slices.Contains(c.allows[hazard], s.String()) }
		options.AllowEmpty = func(sqlgen.Slice) bool { return c.mayBeEmpty }
		for _, format := range formatsOf(options.Target) {
			options.Format = format
			script, err := sqlgen.Generate(job, all, options)
			outputs[variant+goldenSuffixes[format]] = scriptOutput(t, script, err)
		}
	}

	schedule := c.schedule
	schedule.From = c.from
	schedule.List = c.list
	if !c.endless {
		schedule.To = c.to
	}
	for name, dialect := range dbtDialects {
		project, err := sqlgen.DBT(job, sqlgen.DBTOptions{Schedule: schedule, Dialect: dialect})
		outputs["dbt-"+name+".txtar"] = projectOutput(t, project, err)
	}
	project, err := sqlgen.Airflow(job, sqlgen.AirflowOptions{
		Schedule: schedule, Folder: "/opt/jobs", Flags: []string{"--connection=prod"}, Concurrency: c.concurrency,
	})
	outputs["airflow.txtar"] = projectOutput(t, project, err)
	return outputs
}

func (c goldenCase) parse(t *testing.T) *sqlgen.Job {
	file := c.name + ".sql"
	if c.job != "" {
		file = c.job + ".sql"
	}
	source, err := os.ReadFile(filepath.Join("testdata", "jobs", file))
	require.NoError(t, err)
	job, err := sqlgen.ParseJob(file, source, sqlgen.JobOptions{Vars: c.vars})
	require.NoError(t, err)
	return job
}

func formatsOf(target sqlgen.Target) []sqlgen.Format {
	onSpark := []sqlgen.Format{sqlgen.SQL, sqlgen.PySpark, sqlgen.Notebook, sqlgen.DatabricksNotebook}
	switch {
	case target == sqlgen.Databricks:
		return append(onSpark, sqlgen.Pipeline, sqlgen.PipelineFlow)
	case target.Dialect() == token.Spark:
		return onSpark
	}
	return []sqlgen.Format{sqlgen.SQL}
}

func scriptOutput(t *testing.T, script *sqlgen.Script, err error) goldenOutput {
	if err != nil {
		return refusedOutput(t, err)
	}
	return goldenOutput{text: script.Text(), positional: script.Positional, unchecked: script.Unchecked, pins: script.Pins}
}

// projectOutput packs a project's files into one txtar archive, whose comment is the project's notice.
func projectOutput(t *testing.T, project *sqlgen.Project, err error) goldenOutput {
	if err != nil {
		return refusedOutput(t, err)
	}
	archive := &txtar.Archive{Comment: []byte(strings.Join(project.Notice, "\n"))}
	for _, file := range project.Files {
		archive.Files = append(archive.Files, txtar.File{Name: file.Path, Data: []byte(file.Text)})
	}
	return goldenOutput{text: string(txtar.Format(archive)), unchecked: project.Unchecked, pins: project.Pins}
}

func refusedOutput(t *testing.T, err error) goldenOutput {
	var inputError *sqlgen.InputError
	require.ErrorAs(t, err, &inputError)
	return goldenOutput{refused: true}
}
