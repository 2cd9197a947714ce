package python

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/cmd/internal/cli"
	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/sqlgen"
)

func prepared(t *testing.T, text, options string) (invocation, error) {
	t.Helper()
	asked := call{Command: "run", Text: &text}
	require.NoError(t, json.Unmarshal([]byte(options), &asked.Options))
	return asked.prepare(t.Context(), connect.Engines{}, nil)
}

func TestArgumentsBecomeFlags(t *testing.T) {
	for options, want := range map[string][]string{
		`{"first": "2025-03-01", "last": "2025-03-02"}`: {"--from=2025-03-01", "--to=2025-03-02"},
		`{"latest": "7d", "atomic": null}`:              {"--last=7d"},
		`{"keep_going": true, "restart": false}`:        {"--keep-going=true", "--restart=false"},
		`{"partition": ["year", "month"]}`:              {"--partition=year,month"},
		`{"values": ["@a", "b,\"c\"", 7]}`:              {`--values="@a","b,""c""","7"`},
		`{"allow": {"shrink": "2025-03-01"}}`:           {"--allow=shrink=2025-03-01"},
		`{"where": {"id": [12345678901234567890, 2]}}`:  {"--where=id=12345678901234567890", "--where=id=2"},
	} {
		got, err := prepared(t, "job.sql", options)
		require.NoError(t, err)
		assert.ElementsMatch(t, append(want, "run", "--format=json", "--yes=true", "--", "job.sql"), got.args)
	}
}

func TestArgumentsThatCouldWidenARunAreRefused(t *testing.T) {
	for options, want := range map[string]string{
		`{"where": {}}`:                "it is empty",
		`{"where": []}`:                "it is empty",
		`{"where": {"country": []}}`:   "the list for country is empty",
		`{"where": {"country": null}}`: "None",
		`{"wehre": {"country": "US"}}`: `Did you mean "where"`,
		`{"to": "2025-03-01"}`:         `Did you mean "last"`,
		`{"var": {"region": [1, 2]}}`:  "takes one value",
		`{"staging": "scratch"}`:       "is for a SparkSession",
	} {
		_, err := prepared(t, "job.sql", options)
		assert.ErrorContains(t, err, want, options)
	}
}

func TestKeysDoNotMakeAJobOfAnotherKindOfFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "build.py")
	require.NoError(t, os.WriteFile(path, []byte("import pyspark"), 0o644))

	_, err := prepared(t, path, `{"batch": 2}`)

	assert.ErrorContains(t, err, "a Python program")
}

func TestAFunctionGetsOnlyTheMarkersOfItsJob(t *testing.T) {
	for keys, want := range map[string]string{
		`"batch": 1`:       ":end_ts, 'day', :day)",
		`"batch": 2`:       ":end_ts)",
		`"grain": "value"`: "'code', '', 'value', :value)",
	} {
		asked := call{Command: "run", Function: &function{Name: "build"}}
		require.NoError(t, json.Unmarshal([]byte(`{"table": "t", "partition": "p", `+keys+`}`), &asked.Options))
		run, _, err := cli.New(connect.Engines{}).Find([]string{"run"})
		require.NoError(t, err)
		sorted, err := asked.sortOptions(run)
		require.NoError(t, err)

		caller, err := asked.readJob(sorted.keys)

		require.NoError(t, err)
		assert.Contains(t, string(caller.JobText), want)
	}
}

func TestKeysGoIntoTheHeaderAndKeepTheLines(t *testing.T) {
	const header = "-- note\n/* lakefill\ntable: sales.orders # ours\npartition: [day]\nbatch: 3\n*/\n"
	got, err := prepared(t, header+"SELECT :day AS day", `{"batch": 1, "audit": ["a*/b"], "timezone": "Europe/Berlin"}`)
	require.NoError(t, err)

	parsed, err := sqlgen.ParseJob(got.caller.JobPath, got.caller.JobText, sqlgen.JobOptions{})
	require.NoError(t, err)
	query, err := parsed.Query(sqlgen.Delta.Dialect())
	require.NoError(t, err)
	assert.Equal(t, []any{"sales.orders", 1, []string{"a*/b"}, "Europe/Berlin", 7},
		[]any{parsed.TableName(), parsed.Batch, parsed.Audit, parsed.Timezone.String(), query.Line()})
}
