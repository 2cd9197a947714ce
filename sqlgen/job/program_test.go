package job_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

func parseProgram(keys string, vars map[string]string) (*job.Job, error) {
	return job.Parse("job.yaml", []byte("table: sales.orders\npartition: day\n"+keys), job.Options{Vars: vars})
}

func TestAProgramsArgumentsStayAsTheyAreWritten(t *testing.T) {
	j, err := parseProgram(`command: [run, 007, 1.10, 2025-03-01, null, "", "a	b", "${HOME} $x {% y %}",
  '{"day": {"from": "{{ ds }}"}}', "{{ macros.ds_add(ds, 1) }}", "{{ params.note }}/${note}"]`, map[string]string{"note": "{{ ds }} 'x'"})
	require.NoError(t, err)
	slices, err := j.Slices("2025-03-31", "2025-03-31")
	require.NoError(t, err)

	arguments, err := job.ProgramOf(j).Arguments(slices[0])
	require.NoError(t, err)
	require.Equal(t, []string{
		"run", "007", "1.10", "2025-03-01", "null", "", "a\tb", "${HOME} $x {% y %}",
		`{"day": {"from": "2025-03-31"}}`, "2025-04-01", "{{ ds }} 'x'/{{ ds }} 'x'",
	}, arguments)
}

func TestAScheduledJobGetsTheSlicesValueAndKeepsTheWorkspacesOwnTemplates(t *testing.T) {
	j, err := parseProgram("grain: value\ndatabricks_job: {id: 12, parameters: {tenant: '{{ value }}', run: '{{job.run_id}}'}}", nil)
	require.NoError(t, err)
	slices, err := job.Select(j, job.Selection{Values: []string{"O'Neil, Inc."}})
	require.NoError(t, err)

	parameters, err := job.ProgramOf(j).Parameters(slices[0])
	require.NoError(t, err)
	require.Equal(t, map[string]string{"tenant": "O'Neil, Inc.", "run": "{{job.run_id}}"}, parameters)
}

func TestAMistakeInAProgramsJobIsPlaced(t *testing.T) {
	for keys, want := range map[string]string{
		"command: python orders.py":               "job.yaml:3: command: expected a list",
		"command: [run]\n---\ntable: other":       "job.yaml:5: a second YAML document",
		"command: []":                             "job.yaml:3: command: expected a list",
		"command:\n- run\n- {{ ds }}":             "job.yaml:5: command: YAML reads this value as a list or a map",
		"comand: [run]":                           `Did you mean "command"?`,
		"grain: day":                              "neither command nor databricks_job",
		"command: [run]\ndatabricks_job: {id: 1}": "job.yaml:4: the job has both",
		"command: [run]\nbatch: 7":                "job.yaml:4: a program is started for one slice",
		"databricks_job: {id: daily}":             `"daily" is not a job's id`,
		"databricks_job: {parameters: {a: b}}":    "expected an id",
		"databricks_job: 12":                      "expected an id and parameters",
	} {
		_, err := parseProgram(keys, nil)
		assert.ErrorContains(t, err, want, keys)
	}

	j, err := parseProgram("command: [run, '{{ params.region }}']\nchecks: {sql: amount > 0}", nil)
	require.NoError(t, err)
	_, err = job.ProgramOf(j).Arguments(job.Slice{})
	require.ErrorContains(t, err, "job.yaml:3: command: nothing fills {{ params.region }}")
	_, err = j.Query(token.Spark)
	require.ErrorContains(t, err, "does its own write")
	_, err = j.SQLChecks(token.Spark)
	require.NoError(t, err)
}

func TestOtherYAMLIsNoJob(t *testing.T) {
	for source, isJob := range map[string]bool{
		"table: t\ncommand: [run]":                   true,
		"table: t\ncommand: [run":                    true,
		`{"partition": "day", "databricks_job": {}}`: true,
		"default: prod\nconnections: {}":             false,
		"table: t\npartition: day":                   false,
		"services:\n  db:\n    command: [run]":       false,
		"command: [run]":                             false,
		"- not\n- a map":                             false,
		"":                                           false,
	} {
		outline, _ := job.ParseOutline("a.yml", source)
		assert.Equal(t, isJob, outline.HasHeader, source)
		assert.Equal(t, len(source), outline.QueryStart, source)
	}
}

func TestAProgramsFingerprintCoversWhatItIsStartedWith(t *testing.T) {
	fingerprint := func(keys string, vars map[string]string) string {
		j, err := parseProgram(keys, vars)
		require.NoError(t, err)
		return job.ProgramOf(j).Fingerprint()
	}
	const command = "command: [run, '{{ ds }}', '{{ params.region }}']"
	first := fingerprint(command, map[string]string{"region": "EU"})
	assert.Equal(t, first, fingerprint("# a note\nchecks: {min_rows: 5}\n"+command, map[string]string{"region": "EU", "unused": "1"}))
	assert.NotEqual(t, first, fingerprint(command, map[string]string{"region": "US"}))
	assert.NotEqual(t, first, fingerprint(command+"\ngrain: week", map[string]string{"region": "EU"}))
}

func TestAProgramTellsOfVariablesThatItDoesNotTake(t *testing.T) {
	j, err := parseProgram("command: [run, '{{ params.region }}', '${zone}']", map[string]string{"region": "EU", "zone": "1", "regoin": "US"})
	require.NoError(t, err)
	require.Equal(t, []string{"regoin"}, job.ProgramOf(j).UnusedVars())
}
