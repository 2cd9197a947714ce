package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStatusPutsWhatNeedsAttentionFirst(t *testing.T) {
	s := newScene(t)
	s.lake("embedded").Exec("DELETE FROM raw.orders WHERE day = '2025-03-03'")
	failed := *s.lakefill(1, "run --yes --format json jobs/orders.sql --dates 2025-03-03 --downstream").json().Run
	for range 12 {
		s.backfill("jobs/orders.sql --dates 2025-03-01")
	}
	attention, latest, _ := strings.Cut(s.lakefill(0, "status").stdout, "Latest:")
	assert.Regexp(t, failed+` +failed +a pipeline of 2 jobs`, attention)
	assert.Regexp(t, failed+`_2 +pending +embedded +shop.totals`, attention)
	assert.Contains(t, attention, "Resume "+failed+": lakefill run")
	assert.Contains(t, latest, "and 2 earlier")
	assert.Equal(t, 1, strings.Count(latest, "Repeat"))
}

func TestARunThatALaterOneMadeUpForNeedsNoAttention(t *testing.T) {
	s := newScene(t)
	s.lake("embedded").Exec("DELETE FROM raw.orders WHERE day = '2025-03-03'")
	s.lakefill(1, "run --yes "+oneJob)
	s.backfill("jobs/orders.sql --dates 2025-03-02")
	assert.Contains(t, s.lakefill(0, "status").stdout, "Needs attention")
	s.backfill("jobs/orders.sql --dates 2025-03-03 --allow empty-slice")
	assert.NotContains(t, s.lakefill(0, "status").stdout, "Needs attention")
}

func TestATablesCalendarShowsWhichRunBuiltEachSlice(t *testing.T) {
	s := newScene(t)
	s.lake("embedded").Exec("INSERT INTO raw.orders VALUES ('2025-03-05', 2)")
	first := s.backfill("jobs/orders.sql --dates 2025-03-01,2025-03-05")
	second := s.backfill("jobs/orders.sql --dates 2025-03-02")
	text := s.lakefill(0, "status --table shop.orders").stdout
	assert.Contains(t, text, "\n2025-03  B  A  +  .  B\n")
	assert.Regexp(t, `\nA +`+second+` +[0-9a-f]{16} .*\nB +`+first, text)
}

func TestLastStandsForTheLatestRun(t *testing.T) {
	forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
		assert.Contains(t, s.lakefill(2, "undo last --yes").stderr, "there is no run yet")
		s.backfill("jobs/orders.sql --dates 2025-03-01")
		id := s.backfill(subject)
		assert.Equal(t, id, *s.lakefill(0, "status last --format json").json().Run)
		assert.Contains(t, s.lakefill(0, "diff last").stdout, id)
		assert.Contains(t, s.lakefill(0, "undo last --yes --format json").json().Command, "undo "+id)
		assert.Equal(t, "2 1 1", s.orders())
	})
}

func TestAMissingOrASpareArgumentIsNamed(t *testing.T) {
	s := newScene(t)
	assert.Contains(t, s.lakefill(2, "run").stderr, "run needs a job's file or a folder of jobs")
	assert.Contains(t, s.lakefill(2, "undo").stderr, "undo needs a run's id")
	assert.Contains(t, s.lakefill(2, "query SELECT 1").stderr, `was given "1" too`)
}

func TestTheHelpOfRunHasEachFlagOnceUnderAHeading(t *testing.T) {
	help := newScene(t).lakefill(0, "run --help").stdout
	_, output, _ := strings.Cut(help, "\nOutput:\n")
	output, _, _ = strings.Cut(output, "\n\n")
	assert.Len(t, strings.Split(output, "\n"), len([]string{"format", "help", "quiet", "yes"}), "a flag has no group of its own")
	assert.Equal(t, 1, strings.Count(help, "      --keep-going "))
}
