package cli

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse"
)

func TestARunIsFoundOnTheConnectionThatItUsed(t *testing.T) {
	forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
		s.write("lakefill.yaml", twoConnections+"default: cloud")
		id := s.backfill("--connection prod " + subject)
		assert.Contains(t, s.lakefill(0, "diff "+id).stdout, "3 of 3 slices changed")
		assert.Contains(t, s.lakefill(0, "clean --dry-run "+id).stdout, "to be removed")
		assert.Contains(t, s.lakefill(0, "undo --dry-run "+id).stdout, "Undoes:")
		assert.Equal(t, "2 2 2", s.values("prod", "shop.orders"))

		s.lakefill(0, "undo --yes "+id)
		assert.Equal(t, "1 1 1", s.values("prod", "shop.orders"))
		assert.Equal(t, "10 10 10", s.values("prod", "shop.totals"))
	})
}

func TestARunWithNoJournalIsFoundByItsCommits(t *testing.T) {
	forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
		id := s.backfill(subject)
		require.NoError(t, os.RemoveAll(lakehouse.DefaultStateDir))
		assert.Empty(t, s.lakefill(0, "status --format json").json().Runs)
		assert.Len(t, s.lakefill(0, "status --format json --table shop.orders").json().Runs, 1)

		s.lakefill(0, "undo --yes "+id)
		assert.Equal(t, "1 1 1", s.orders())
		assert.Equal(t, "10 10 10", s.values("embedded", "shop.totals"))
	})
}

func TestRunsAreListedByTableHoweverItIsSpelled(t *testing.T) {
	s := newScene(t)
	s.backfill(pipeline)
	for table, want := range map[string]int{"shop.orders": 1, "`Shop`.\"ORDERS\"": 1, "shop.other": 0} {
		assert.Len(t, s.lakefill(0, "status --format json --table "+table).json().Runs, want, table)
	}
}

func TestAConnectionThatNowLeadsElsewhereIsNotWrittenTo(t *testing.T) {
	s := newScene(t)
	s.write("lakefill.yaml", twoConnections+"default: prod")
	s.lake("prod").Exec("DELETE FROM raw.orders WHERE day = '2025-03-03'")
	id := *s.lakefill(1, "run --yes --format json "+oneJob).json().Run

	s.lakes["prod"] = s.lake("elsewhere")
	assert.Contains(t, s.lakefill(1, "undo --yes "+id).stderr, "the connection prod now leads to memory://elsewhere")
	assert.Contains(t, s.lakefill(0, "status "+id).stderr, "this is the journal alone")
	s.lakefill(1, "status --wait "+id)
}

func TestASubmittedRunIsFollowedAndCancelledFromAnyMachine(t *testing.T) {
	s := newScene(t)
	s.write("lakefill.yaml", twoConnections+"default: cloud")
	s.lake("cloud").BeforeStage = func(ctx context.Context, _, _ string) error {
		<-ctx.Done()
		return ctx.Err()
	}
	id := s.backfill("--no-wait " + oneJob)
	assert.Len(t, s.lakefill(0, "status --format json").json().Runs, 1, "the connection's record takes the journal's place")

	const elsewhere = " --format json --state elsewhere"
	const checkLock = "status --check-lock --table shop.orders" + elsewhere
	assert.Equal(t, "running", s.lakefill(0, "status "+id+elsewhere).json().Status)
	assert.True(t, s.lakefill(1, checkLock+" --from 2025-03-03").json().Locked)
	assert.True(t, s.lakefill(1, checkLock+" --to 2025-03-01").json().Locked)
	assert.False(t, s.lakefill(0, checkLock+" --from 2025-03-04").json().Locked)
	assert.False(t, s.lakefill(0, checkLock+" --to 2025-02-28").json().Locked)

	s.lakefill(0, "cancel "+id+elsewhere)
	assert.Equal(t, "interrupted", s.lakefill(1, "status --wait "+id+elsewhere).json().Status)
	s.lakefill(1, "status "+id)
	s.lakefill(0, checkLock+" --wait")
}

func TestStatusNeedsNoConnectionToBeChosen(t *testing.T) {
	s := newScene(t)
	s.write("lakefill.yaml", twoConnections)
	s.backfill("--connection prod " + oneJob)
	for _, line := range []string{"status", "status --table shop.orders", "status --table shop.orders --check-lock"} {
		output := s.lakefill(0, line)
		assert.Contains(t, output.stdout, "shop.orders")
		assert.Empty(t, output.stderr)
	}
}

func TestAPipelinesDiffIsOnePage(t *testing.T) {
	s := newScene(t)
	id := s.backfill(pipeline)
	page := s.lakefill(0, "diff --format html "+id).stdout
	assert.Regexp(t, `(?s)^<!doctype.*<h1>Changes to shop.orders</h1>.*<h1>Changes to shop.totals</h1>`, page)
	assert.Equal(t, 1, strings.Count(page, "</html>"))
	assert.Contains(t, s.lakefill(0, "diff --format html "+id+"_1").stdout, "<h1>Changes to shop.orders</h1>")
}
