package cli

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const runSaved = "run --yes --plan saved.plan"

func TestASavedPlanRunsWithItsOwnJobsFlagsAndConnection(t *testing.T) {
	forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
		s.write("lakefill.yaml", twoConnections)
		s.lakefill(0, "plan --out saved.plan --connection prod --retries 2 --concurrency 2 "+subject)
		require.NoError(t, os.RemoveAll("jobs"))
		s.env["LAKEFILL_ONLY_MISSING"] = "true"

		run := s.lakefill(0, runSaved+" --format json --retries 5").json()
		assert.Equal(t, "2 2 2", s.values("prod", "shop.orders"))
		assert.Regexp(t, `^lakefill run --plan=/\S+/saved.plan --retries 5 --connection prod --state \S+$`, run.Command)
	})
}

func TestWhatASavedPlanWritesCannotBeChanged(t *testing.T) {
	s := newScene(t)
	s.lakefill(0, "plan --out saved.plan "+oneJob)
	for _, flag := range []string{"--from 2025-03-02", "--to 2025-03-02", "--table a.b", "--partition v", "--var a=1", "--only-missing"} {
		assert.Contains(t, s.lakefill(2, runSaved+" "+flag).stderr, "is part of the saved plan")
	}
	assert.Contains(t, s.lakefill(2, runSaved+" jobs/totals.sql").stderr, "the saved plan names its job")

	s.edit("saved.plan", `"flags": {`, `"flags": {"yes": ["true"],`)
	assert.Contains(t, s.lakefill(2, "run --plan saved.plan").stderr, "its flag --yes cannot be used")
	assert.Equal(t, "1 1 1", s.orders())
}

func TestHazardsOnTheCommandLineAddToASavedPlans(t *testing.T) {
	s := newScene(t)
	s.lake("embedded").Exec("DELETE FROM raw.orders WHERE day > '2025-03-01'")
	s.lakefill(0, "plan --out saved.plan --allow empty-slice=2025-03-02 "+oneJob)
	s.lakefill(0, runSaved+" --allow empty-slice=2025-03-03")
	assert.Equal(t, "2", s.orders())
}

func TestASealedPlanAdmitsOnlyFlagsOfPaceAndOutput(t *testing.T) {
	forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
		s.lakefill(0, "plan --out saved.plan --sealed --keep 3d "+subject)
		for _, flag := range []string{"--allow shrink", "--keep 0", "--add-columns", "--no-staging", "--atomic", "--restart"} {
			assert.Contains(t, s.lakefill(2, runSaved+" "+flag).stderr, "saved.plan: the plan is sealed")
		}
		assert.Equal(t, "1 1 1", s.orders())

		s.env["LAKEFILL_ATOMIC"] = "true"
		run := s.lakefill(0, runSaved+" --format json --retries 5 --quiet").json()
		assert.NotContains(t, run.Command, "--atomic")
		assert.Equal(t, "2 2 2", s.orders())
	})
}

func TestASavedPlanIsShownAgain(t *testing.T) {
	forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
		first := s.lakefill(0, "plan --out saved.plan --sealed "+subject)
		assert.Equal(t, first.stdout, s.lakefill(0, "plan --plan saved.plan").stdout)

		s.edit("jobs/orders.sql", "day, v", "day, v + 1 AS v")
		assert.Contains(t, s.lakefill(1, "plan --plan saved.plan").stderr, "orders.sql has changed")
	})
}

func TestASavedPlanKeepsAListThatCameFromAFile(t *testing.T) {
	s := newScene(t)
	s.write("days.txt", "\uFEFF# what broke\r\n2025-03-03\r\n\r\n2025-03-01\r\n")
	s.lakefill(0, "plan jobs/orders.sql --out saved.plan --dates @days.txt")
	s.write("days.txt", "2025-03-01\n1 March\n")
	assert.Contains(t, s.lakefill(2, "plan jobs/orders.sql --dates @days.txt").stderr, `days.txt:2: "1 March" is not a date`)
	s.write("days.txt", "\n")
	assert.Contains(t, s.lakefill(2, "plan jobs/orders.sql --dates @days.txt").stderr, "days.txt:1: the list for --dates is empty")

	s.lakefill(0, runSaved)
	assert.Equal(t, "2 1 2", s.orders())
	saved, err := os.ReadFile("saved.plan")
	require.NoError(t, err)
	assert.Contains(t, string(saved), `"version": 3`)
}

func TestLastIsStoredAsItsDates(t *testing.T) {
	s := newScene(t)
	run := s.lakefill(0, "run jobs/orders.sql --last 2d --yes --format json").json()
	assert.Regexp(t, `--from \d{4}-\d\d-\d\d --to \d{4}-\d\d-\d\d `, run.Command)
	assert.NotContains(t, run.Command, "--last")
}

func TestValuesAreSpelledSoThatTheyAreReadBackWhole(t *testing.T) {
	values := []string{"@home", "a,b", `5" disk`, " padded ", "line\nbreak", "東京/大阪", "o'hara"}
	spelled := joinValues(values)
	assert.NotEqual(t, byte('@'), spelled[0])
	read, err := splitValues(spelled)
	require.NoError(t, err)
	assert.Equal(t, values, read)
}

func TestAStalePlanIsRefused(t *testing.T) {
	for want, change := range map[string]func(*scene) (flags string){
		"orders.sql has changed": func(s *scene) string {
			s.edit("jobs/orders.sql", "day, v", "day, v + 1 AS v")
			return ""
		},
		"is now shop.orders at memory://prod": func(s *scene) string {
			s.write("lakefill.yaml", twoConnections)
			return " --connection prod"
		},
		"the schema of the table or of a source has changed": func(s *scene) string {
			s.lake("embedded").Exec("ALTER TABLE raw.orders RENAME COLUMN v TO w")
			return ""
		},
	} {
		forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
			s.lakefill(0, "plan --out saved.plan "+subject)
			output := s.lakefill(1, runSaved+change(s))
			assert.Contains(t, output.stderr, want)
			assert.Contains(t, output.stderr, "Plan again")
			assert.Equal(t, "1 1 1", s.orders())
		})
	}
}
