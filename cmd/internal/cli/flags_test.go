package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse"
)

func parseBackfillFlags(t *testing.T, line string) (*backfiller, error) {
	t.Helper()
	b := &backfiller{}
	b.program = &program{stateDir: "s3://bucket/state"}
	b.command = &cobra.Command{Use: "run"}
	b.addFlags()
	return b, b.command.ParseFlags(strings.Fields(line))
}

func TestFlagsBecomeOptions(t *testing.T) {
	b, err := parseBackfillFlags(t, `--from 2025-03 --to 2025-04 --allow shrink,no-undo --allow empty-slice=2025-03
		--concurrency 2 --newest-first --keep-going --no-staging --restart --create --add-columns --only-missing
		--atomic --keep 2w --lease-ttl 90s --strategy table-swap --memory-limit 512MiB --no-wait
		--twice --sample --price $5/TB --max-cost 0.75 --only-during 22:00-06:00 --rate 0.5 --retries 3 --timeout 1D`)
	require.NoError(t, err)
	assert.Equal(t, lakehouse.Options{
		From: "2025-03", To: "2025-04", Allow: []string{"shrink", "no-undo", "empty-slice=2025-03"},
		Concurrency: 2, NewestFirst: true, KeepGoing: true, NoStaging: true,
		Restart: true, Create: true, AddColumns: true, OnlyMissing: true,
		Atomic: true, Keep: 2 * week, LeaseTTL: 90 * time.Second, Strategy: "table-swap", MemoryLimit: 512 << 20, NoWait: true,
		Twice: true, Sample: true, Price: lakehouse.Price{PerTB: 5, Currency: "$"}, MaxCost: 0.75,
		OnlyDuring: "22:00-06:00", Rate: 0.5, Retries: 3, Timeout: day,
	}, b.options)
}

func TestAKeepOfZeroIsNotTheDefault(t *testing.T) {
	for _, text := range []string{"0", "0s", "0d"} {
		b, err := parseBackfillFlags(t, "--keep "+text)
		require.NoError(t, err)
		assert.Equal(t, lakehouse.KeepNothing, b.options.Keep)
	}
}

func TestAStoredCommandRepeatsOnlyWhatShapesTheRun(t *testing.T) {
	b, err := parseBackfillFlags(t, "--to 2025-04 --from 2025-03 --var a=$1 --var b=2 --keep 2w --atomic --create=false -y -q --restart")
	require.NoError(t, err)
	subject := commandSubject{word: "/my jobs", impliedFlags: map[string][]string{"to": {"2025-04"}, "keep": {"1d"}}}
	assert.Equal(t, `lakefill run "/my jobs" --atomic --from 2025-03 --keep 2w --var 'a=$1' --var b=2 --state s3://bucket/state`,
		b.commandLine(subject, nil))
}

func TestBadUsageAndInputExitWith2AndWriteNothing(t *testing.T) {
	s := newScene(t)
	s.write("empty/notes.txt", "")
	const run = "run --yes " + oneJob
	for line, want := range map[string]string{
		"run jobs/orders.sql --from 2025-03-01":                           "--from needs --to",
		run + " --from 2025-03-02":                                        "given twice",
		run + " --concurrency 0":                                          "a concurrency of 0 is out of range",
		run + " --keep 7":                                                 "with its unit",
		run + " --timeout -1s":                                            "with its unit",
		run + " --memory-limit 1,5GB":                                     "at least 100MB",
		run + " --max-cost 0":                                             "above 0",
		run + " --format mermaid":                                         "use one of text, json, markdown",
		run + " --var region":                                             "--var needs a name and a value",
		"run --yes absent.sql" + threeDays:                                "absent.sql: no such file",
		"run --yes empty" + threeDays:                                     "holds no job",
		"run --yes --partition day " + pipeline:                           "--partition is for one job",
		"run --yes --table a..b " + pipeline:                              "--table: a name is empty",
		"status --check-lock":                                             "needs a table",
		"status --from 2025-03-01":                                        "go with it",
		"status --check-lock --table t --to 2025-03":                      "is not a date",
		"status 20250401-091500-k3tq7a":                                   "no run",
		"cancel 20250401-091500-k3tq7a":                                   "no run",
		"gen " + oneJob:                                                   `"target" not set`,
		"gen --target spark --format bundle " + oneJob:                    "a bundle is for Databricks",
		"gen --format airflow --newest-first " + oneJob:                   "oldest first",
		"status --check-lock --table t --from 2025-03-02 --to 2025-03-01": "reversed",
	} {
		output := s.lakefill(2, line)
		assert.Contains(t, output.stderr, want, line)
		assert.Empty(t, output.stdout, line)
	}
	assert.Equal(t, "1 1 1", s.orders())
}

func TestAVariableSetsAFlagButNeverConsents(t *testing.T) {
	s := newScene(t)
	s.env = map[string]string{"LAKEFILL_FROM": "2025-03-02", "LAKEFILL_TO": "2025-03-03", "LAKEFILL_YES": "true", "LAKEFILL_DOWNSTREAM": "1", "LAKEFILL_STAGE": "1"}
	assert.Contains(t, s.lakefill(2, "run jobs/orders.sql").stderr, "Pass --yes")

	id := s.backfill("jobs/orders.sql --from 2025-03-01 --to 2025-03-02")
	assert.Equal(t, "2 2 1", s.orders())
	assert.Equal(t, "10 10 10", s.values("embedded", "shop.totals"))

	s.lakefill(0, "undo --yes "+id)
	assert.Equal(t, "1 1 1", s.orders(), "the variables must not narrow an undo")
}
