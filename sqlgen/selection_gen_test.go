package sqlgen_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

var (
	awkwardValues = []string{"007", `o'b\`, "a,b/c */ 1..2", "${x} {{ y }} {z} <img> $$", "two\nlines;\r# COMMAND ----------", `"""`, "東京"}
	datesWithGap  = job.Selection{Dates: []string{"2025-03-05", "2025-03-01..2025-03-02"}}
)

func jobWith(t *testing.T, keys, query string, where ...string) *sqlgen.Job {
	t.Helper()
	parsed, err := sqlgen.ParseJob("job.sql", jobText("d", keys, query), sqlgen.JobOptions{Where: where})
	require.NoError(t, err)
	return parsed
}

func generateSelected(t *testing.T, j *sqlgen.Job, selection job.Selection, options sqlgen.Options) (*sqlgen.Script, error) {
	t.Helper()
	all, err := job.Select(j, selection)
	require.NoError(t, err)
	return sqlgen.Generate(j, all, options)
}

// awkwardScope holds the column t to every awkward value.
func awkwardScope() []string {
	var where []string
	for _, value := range awkwardValues {
		where = append(where, "t="+value)
	}
	return where
}

func TestAValueEndsNoCommentAndNoStatement(t *testing.T) {
	byValue := jobWith(t, "grain: value\ncolumns: [d, t]", "SELECT :value AS d, t FROM s", awkwardScope()...)
	for _, target := range sqlgen.Targets() {
		script, err := generateSelected(t, byValue, job.Selection{Values: awkwardValues}, sqlgen.Options{Target: sqlgen.Target(target)})
		require.NoError(t, err)
		statements := 0
		for _, step := range script.Steps {
			statements += len(step.Statements)
		}
		dialect := sqlgen.Target(target).Dialect()
		assert.Len(t, token.Statements(token.Scan(script.Text(), dialect)), statements, target)
		if dialect == token.Spark {
			assert.NotContains(t, script.Text(), "${", target)
		}
	}
}

func TestANotebooksLoopGivesTheStatementsOfASelection(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3")
	}
	for _, c := range []struct {
		job       *sqlgen.Job
		selection job.Selection
	}{
		{jobWith(t, "grain: value", "SELECT :value AS d"), job.Selection{Values: awkwardValues}},
		{jobWith(t, "columns: [d, t]", "SELECT :day AS d, t FROM s", awkwardScope()...), datesWithGap},
		{jobWith(t, "", "SELECT :day AS d, t FROM s", "t=2025-03-02"), job.Selection{From: "2025-03-01", To: "2025-03-03"}},
		{jobWith(t, "grain: week", "SELECT :start AS d"), job.Selection{From: "2024-12-30", To: "2025-01-06"}},
	} {
		script, err := generateSelected(t, c.job, c.selection, sqlgen.Options{Target: sqlgen.Iceberg, Format: sqlgen.DatabricksNotebook})
		require.NoError(t, err)
		cells := strings.Split(script.Text(), "\n# COMMAND ----------\n")
		require.Len(t, cells, 8)
		require.NotContains(t, cells[0], "<img>")

		const widgets = `
class dbutils:
    class widgets:
        values = {}
        text = dropdown = lambda name, default, *rest: dbutils.widgets.values.setdefault(name, default)
        get = values.get
`
		const printWrites = "import json; print(json.dumps([WRITE.format(**step) for step in chosen_steps()]))"
		python := exec.Command("python3", "-")
		python.Stdin = strings.NewReader(widgets + strings.Join(cells[:6], "\n") + printWrites)
		output, err := python.CombinedOutput()
		require.NoError(t, err, string(output))
		var got, want []string
		require.NoError(t, json.Unmarshal(output, &got))
		for _, step := range script.Steps {
			want = append(want, step.Statements[len(step.Statements)-1])
		}
		require.Equal(t, want, got)
	}
}

func TestAFormThatCannotKeepToASelectionIsRefused(t *testing.T) {
	scoped := jobWith(t, "batch: 2", "SELECT d, t FROM s WHERE d >= :start AND d < :end", "t=a")
	byValue := jobWith(t, "grain: value", "SELECT :value AS d")
	values := job.Selection{Values: []string{"__HIVE_DEFAULT_PARTITION__"}}
	for _, format := range []sqlgen.Format{sqlgen.Pipeline, sqlgen.PipelineFlow} {
		_, err := generateSelected(t, scoped, datesWithGap, sqlgen.Options{Target: sqlgen.Databricks, Format: format})
		wantInputError(t, err, "could erase other rows")
		_, err = generateSelected(t, byValue, values, sqlgen.Options{Target: sqlgen.Databricks, Format: format})
		wantInputError(t, err, "slices are values")
	}
	_, err := generateSelected(t, byValue, values, sqlgen.Options{Target: sqlgen.Spark})
	wantInputError(t, err, "NULL cannot be selected")
	for _, target := range []sqlgen.Target{sqlgen.Delta, sqlgen.Databricks} {
		_, err = generateSelected(t, byValue, job.Selection{Values: []string{"a${x}"}}, sqlgen.Options{Target: target})
		wantInputError(t, err, "takes for a variable")
	}

	model := func(j *sqlgen.Job, selection job.Selection) error {
		_, err := sqlgen.DBT(j, sqlgen.DBTOptions{Schedule: sqlgen.Schedule{List: &selection}})
		return err
	}
	wantInputError(t, model(scoped, datesWithGap), "erase the rows outside the scope")
	wantInputError(t, model(byValue, values), "not a value")
	wantInputError(t, model(jobWith(t, "grain: week", "SELECT :start AS d"), job.Selection{Dates: []string{"2025-03-03"}}), "not a week")
}

func TestAPipelineAndAModelLeaveTheGapsOut(t *testing.T) {
	daily := jobWith(t, "", "SELECT :day AS d")
	script, err := generateSelected(t, daily, datesWithGap, sqlgen.Options{Target: sqlgen.Databricks, Format: sqlgen.Pipeline})
	require.NoError(t, err)
	assert.Equal(t, 3, strings.Count(script.Text(), `{"name": "2025-03-0`))
	assert.NotContains(t, script.Text(), "timedelta")

	project, err := sqlgen.DBT(daily, sqlgen.DBTOptions{Schedule: sqlgen.Schedule{List: &datesWithGap}})
	require.NoError(t, err)
	assert.Regexp(t, `start 2025-03-01T\S+ --event-time-end 2025-03-03T.*\n.*start 2025-03-05T\S+ --event-time-end 2025-03-06T`,
		strings.Join(project.Notice, "\n"))
}

func TestAModelLooksBackOverTheLastSlices(t *testing.T) {
	week := sqlgen.Schedule{From: "2025-03-01", To: "2025-03-07", Rolling: true}
	project, err := sqlgen.DBT(jobWith(t, "late: 2d", "SELECT :day AS d"), sqlgen.DBTOptions{Schedule: week})
	require.NoError(t, err)
	assert.Contains(t, project.Files[0].Text, "lookback=9,")
}

func TestEachSelectionHasADAGOfItsOwn(t *testing.T) {
	files := map[string]bool{}
	daily := sqlgen.Schedule{From: "2025-03-01"}
	for _, where := range [][]string{nil, {"t=東"}, {"t=西"}} {
		for _, schedule := range []sqlgen.Schedule{daily, {List: &datesWithGap}} {
			project, err := sqlgen.Airflow(jobWith(t, "", "SELECT :day AS d", where...), sqlgen.AirflowOptions{Schedule: schedule})
			require.NoError(t, err)
			files[project.Files[0].Path] = true
		}
	}
	assert.Len(t, files, 6)
}

func TestAFilterOnTheScopesColumnGetsNoWarning(t *testing.T) {
	const query = "SELECT d, t, u FROM s WHERE d = :day AND t = 'a' AND u = 'b'"
	script, err := generateSelected(t, jobWith(t, "", query, "T=a"), datesWithGap, sqlgen.Options{Target: sqlgen.Snowflake})
	require.NoError(t, err)
	require.Len(t, script.Pins, 1)
	assert.Equal(t, "u", script.Pins[0].Column)
}
