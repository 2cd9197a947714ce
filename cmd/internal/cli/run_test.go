package cli

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARunWritesOnlyAfterAYes(t *testing.T) {
	forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
		assert.Contains(t, s.lakefill(2, "run "+subject).stderr, "there is no terminal to ask on")
		for _, answer := range []string{"n\n", "\n", "yes please\n", " "} {
			s.typed = answer
			assert.Contains(t, s.lakefill(1, "run --quiet "+subject).stderr, "Replaces:", "a question comes with its plan")
		}
		assert.Equal(t, "1 1 1", s.orders())

		s.typed = " Y \n"
		s.lakefill(0, "run "+subject)
		assert.Equal(t, "2 2 2", s.orders())
	})
}

func TestAPlanWritesNothingInAnyFormat(t *testing.T) {
	forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
		signOfFormat := map[string]string{
			"text":     "Replaces:",
			"json":     `"slices"`,
			"markdown": "### Plan",
			"mermaid":  "flowchart",
		}
		for format, want := range signOfFormat {
			assert.Contains(t, s.lakefill(0, "plan --format "+format+" "+subject).stdout, want)
		}
		assert.Equal(t, "1 1 1", s.orders())
	})
}

func TestAQuietRunPrintsOnlyItsResult(t *testing.T) {
	forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
		assert.Contains(t, s.lakefill(0, "run --yes "+subject).stderr, "[3/3] 2025-03-03 done")
		quiet := s.lakefill(0, "run --yes --quiet "+subject)
		assert.Empty(t, quiet.stderr)
		assert.Contains(t, quiet.stdout, "3 done")
	})
}

func TestAFailedSliceExitsWith1AndTheStoredCommandResumes(t *testing.T) {
	forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
		s.lake("embedded").Exec("DELETE FROM raw.orders WHERE day = '2025-03-03'")
		output := s.lakefill(1, "run --yes --format json "+subject)
		failed := output.json()
		assert.Equal(t, "failed", failed.Status)
		assert.Contains(t, output.stderr, "until the cause above is mended or allowed")
		assert.NotContains(t, output.stderr, "error:")
		assert.Equal(t, "failed", s.lakefill(0, "status --format json "+*failed.Run).json().Status)

		s.lake("embedded").Exec("INSERT INTO raw.orders VALUES ('2025-03-03', 3)")
		t.Chdir(t.TempDir())
		resumed := s.lakefill(0, strings.TrimPrefix(failed.Command, "lakefill")+" --yes --format json").json()
		assert.Equal(t, failed.Run, resumed.Run)
		assert.Equal(t, "2 2 3", s.orders())
	})
}

func TestAnInterruptedRunExitsWith130(t *testing.T) {
	forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		s.lake("embedded").BeforeStage = func(context.Context, string, string) error {
			interrupt()
			return ctx.Err()
		}
		output := s.execute(ctx, 130, strings.Fields("run --yes --format json "+subject)...)
		assert.Equal(t, "interrupted", output.json().Status)
	})
}

func TestARefusedRunHasADocumentAndIsAnnouncedOnlyIfUnattended(t *testing.T) {
	forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
		var notices atomic.Int64
		webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { notices.Add(1) }))
		defer webhook.Close()
		s.write("lakefill.yaml", "notify: {on: failure, url: '"+webhook.URL+"'}")
		subject += " --sample --price 1e30/hour --max-cost 1"

		s.lakefill(1, "plan --out refused.plan "+subject)
		assert.NoFileExists(t, "refused.plan")
		s.typed = "y\n"
		assert.NotContains(t, s.lakefill(1, "run "+subject).stderr, "Go ahead?")
		assert.Zero(t, notices.Load())

		refused := s.lakefill(1, "run --yes --format json "+subject).json()
		assert.Nil(t, refused.Run)
		assert.Equal(t, "refused", refused.Status)
		assert.NotEmpty(t, refused.Refusals)
		assert.EqualValues(t, 1, notices.Load())
		assert.Equal(t, "1 1 1", s.orders())
	})
}

func TestTheRestFollowsACanaryOnlyIfAPersonSaysSo(t *testing.T) {
	for _, c := range []struct{ flag, typed, status, orders string }{
		{"--yes", "y\ny\n", "paused", "2 1 1"},
		{"", "y\nn\n", "paused", "2 1 1"},
		{"", "y\ny\n", "done", "2 2 2"},
	} {
		forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
			s.typed = c.typed
			run := s.lakefill(0, "run --canary --format json "+c.flag+" "+subject).json()
			assert.Equal(t, c.status, run.Status)
			assert.NotNil(t, run.Canary)
			assert.Equal(t, c.orders, s.orders())
		})
	}
}

func TestWhichJobsOfAFolderRun(t *testing.T) {
	for subject, wantTotals := range map[string]string{
		oneJob:                              "10 10 10",
		oneJob + " --downstream":            "20 20 20",
		pipeline:                            "20 20 20",
		pipeline + " --table `shop`.orders": "10 10 10",
	} {
		s := newScene(t)
		s.write("jobs/.orders.sql", ordersJob)
		s.backfill(subject)
		assert.Equal(t, "2 2 2", s.orders(), subject)
		assert.Equal(t, wantTotals, s.values("embedded", "shop.totals"), subject)
	}
}

func TestAPipelineWarnsOfFilesThatAreNoPartOfIt(t *testing.T) {
	s := newScene(t)
	s.write("jobs/scratch.sql", "SELECT 1")
	s.write("jobs/old/orders.sql", ordersJob)
	output := s.lakefill(0, "plan --format json "+pipeline)
	assert.Contains(t, output.stderr, "scratch.sql has no /* lakefill header")
	assert.Contains(t, output.stderr, "jobs in subfolders")

	slices := output.json().Slices
	require.Len(t, slices, 6)
	assert.Equal(t, "shop.orders", slices[0].Table)
	assert.Equal(t, "shop.totals", slices[5].Table)
}

func TestEachJobGoesToItsOwnConnection(t *testing.T) {
	s := newScene(t)
	s.write("lakefill.yaml", "connections: {prod: {type: server}, other: {type: server}}\ndefault: prod")
	assert.Contains(t, s.lakefill(0, "run --yes --format json "+pipeline).json().Command, "--connection prod")

	s.edit("jobs/totals.sql", "partition: day", "partition: day\nconnection: other")
	run := s.lakefill(0, "run --yes --format json "+pipeline).json()
	assert.NotContains(t, run.Command, "--connection")
	assert.ElementsMatch(t, []string{"prod", "other"}, []string{run.Jobs[0].Connection, run.Jobs[1].Connection})
	assert.Equal(t, "1 1 1", s.orders(), "the embedded lake")
}

func TestTheFlagsPriceOutranksTheConnections(t *testing.T) {
	forJobAndPipeline(t, func(t *testing.T, s *scene, subject string) {
		s.write("lakefill.yaml", twoConnections+"default: prod")
		assert.Contains(t, s.lakefill(0, "plan --sample "+subject).stdout, "7.00 $ per hour")
		assert.Contains(t, s.lakefill(0, "plan --sample --price 3/hour "+subject).stdout, "3.00 per hour")
	})
}
