package lakehouse_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/internal/enginetest"
	"github.com/lakefill/lakefill/sqlgen"
)

var (
	staging     = lakehouse.Options{Stage: true}
	bothOfLocal = []enginetest.Kind{versioned, plainFiles}
)

// stage is run with Stage. The letter s stands for a slice that is staged, as for one that is skipped.
func (s *scene) stage(options lakehouse.Options) string {
	s.Helper()
	options.Stage = true
	run := s.run(options, "sssss")
	require.Equal(s, lakehouse.RunStaged, run.Status)
	return run.ID
}

func (s *scene) preparePublish(id string, options lakehouse.Options) (*lakehouse.Backfill, error) {
	return lakehouse.PreparePublish(s.Context(), s.lake.Connection(), id, "", s.complete(options))
}

func (s *scene) mustPreparePublish(id string, options lakehouse.Options) *lakehouse.Backfill {
	s.Helper()
	publishing, err := s.preparePublish(id, options)
	require.NoError(s, err)
	return publishing
}

func (s *scene) publish(id string, options lakehouse.Options, want string) *lakehouse.Run {
	s.Helper()
	return s.finish(s.mustPreparePublish(id, options), want)
}

func (s *scene) cannotPublish(id, reason string) {
	s.Helper()
	_, err := s.preparePublish(id, defaults)
	require.ErrorAs(s, err, new(*lakehouse.RefusalError))
	require.ErrorContains(s, err, reason)
}

func TestStagedRowsArePublishedLaterWithoutTheSourceOrTheState(t *testing.T) {
	inEachScene(t, bothOfLocal, func(s *scene) {
		id := s.stage(defaults)
		s.holds("ooooooo")
		holders, err := lakehouse.Holders(s.Context(), s.lake.Connection(), s.stateDir, "sales.orders")
		require.NoError(s, err)
		require.Empty(s, holders)

		time.Sleep(8 * 24 * time.Hour)
		require.Empty(s, runsDue(s.leftovers(lakehouse.CleanOptions{})))
		s.loseState()
		s.lake.Exec("DROP TABLE source")
		s.intrude(7)
		run := s.publish(id, defaults, "ddddd")

		require.Equal(s, id, run.ID)
		require.Equal(s, lakehouse.RunDone, run.Status)
		s.holds("oNNNNNx")
		require.Empty(s, s.lake.Places())
	})
}

func TestPublishingTwiceIsTheSameAsOnceAndCanBeUndone(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		id := s.stage(lakehouse.Options{Atomic: true})
		s.publish(id, defaults, "ddddd")
		s.publish(id, defaults, "sssss")
		s.loseState()
		s.publish(id, defaults, "sssss")
		require.Len(s, s.lake.Stamps("sales.orders"), 1)

		s.undo(id, defaults, "ddddd")
		s.holds("ooooooo")
		s.refuses(s.mustPreparePublish(id, defaults), "has been published already")
	})
}

func TestAWriteToAStagedSliceIsTheHazardChangedSince(t *testing.T) {
	inEachScene(t, bothOfLocal, func(s *scene) {
		id := s.stage(allowing("changed-since"))
		s.intrude(3)
		s.intrude(5)

		s.refuses(s.mustPreparePublish(id, defaults), "changed-since: 1999-12-03, 1999-12-05")
		s.refuses(s.mustPreparePublish(id, allowing("changed-since=1999-12-03")), "changed-since")
		s.holds("ooxoxoo")
		s.publish(id, allowing("changed-since"), "ddddd")
		s.holds("oNNNNNo")
	})
}

func TestRowsThatAreNotIntactAreNeverPublished(t *testing.T) {
	damages := map[string]string{
		"a value": "UPDATE %s SET amount = 1 WHERE id = 1 AND day = '1999-12-04'",
		"a row":   "DELETE FROM %s WHERE id = 1 AND day = '1999-12-04'",
		"all":     "DROP TABLE %s",
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			inScene(t, versioned, func(s *scene) {
				id := s.stage(defaults)
				s.lake.Exec(fmt.Sprintf(damage, s.lake.Places()[0]))

				s.refuses(s.mustPreparePublish(id, defaults), "no longer intact")
				s.holds("ooooooo")
			})
		})
	}
}

func TestRowsThatGoAfterThePlanFailTheirSlice(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		publishing := s.mustPreparePublish(s.stage(defaults), lakehouse.Options{Atomic: true})
		s.lake.Exec("DELETE FROM " + s.lake.Places()[0] + " WHERE id = 1 AND day = '1999-12-04'")

		s.finish(publishing, "fffff")
		s.holds("ooooooo")
	})
}

func TestAStagingThatStoppedResumesAndCannotBePublishedUntilThen(t *testing.T) {
	inEachScene(t, bothOfLocal, func(s *scene) {
		s.spoil(5, "error")
		first := s.run(staging, "sssfp")
		require.Equal(s, lakehouse.RunFailed, first.Status)
		s.cannotPublish(first.ID, "only a part of its slices")

		s.mend()
		s.loseState()
		s.intrude(3)
		var computed []string
		s.lake.BeforeStage = func(_ context.Context, _, slice string) error {
			computed = append(computed, slice)
			return nil
		}
		resumed := s.mustPrepare(lakehouse.Options{Stage: true, Concurrency: 1})
		computed = nil
		require.Equal(s, first.ID, s.finish(resumed, "sssss").ID)
		require.Equal(s, []string{december(3), december(5), december(6)}, computed)

		s.lake.BeforeStage = nil
		s.publish(first.ID, defaults, "ddddd")
		s.holds("oNNNNNo")
	})
}

func TestAShelfThatHasLostAParcelIsRefused(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.delay(time.Hour, 5)
		id := s.stage(defaults)
		s.lake.LoseParcel()

		s.cannotPublish(id, "are gone")
	})
}

func TestAPublishingThatStoppedResumes(t *testing.T) {
	inEachScene(t, bothOfLocal, func(s *scene) {
		s.delay(time.Hour, 5)
		id := s.stage(defaults)
		s.lake.BeforeStage = nil
		s.lake.BeforeCommit = func(string, []string) error {
			s.intrude(5)
			return nil
		}
		s.publish(id, defaults, "dddfp")

		s.lake.BeforeCommit = nil
		s.loseState()
		s.publish(id, allowing("changed-since=1999-12-05"), "sssdd")
		s.holds("oNNNNNo")
	})
}

func TestARunAndAStagingNeverContinueOneAnother(t *testing.T) {
	inEachScene(t, bothOfLocal, func(s *scene) {
		s.spoil(5, "error")
		stopped := s.run(defaults, "dddfp")
		s.mend()
		first, second := s.stage(defaults), s.stage(defaults)

		require.NotContains(s, []string{stopped.ID, second}, first)
		require.Equal(s, stopped.ID, s.run(defaults, "sssdd").ID)
	})
}

func TestGuardsAndChecksStopASliceAsItIsStaged(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.thin(4, 0)
		s.run(staging, "ssrpp")
		id := s.stage(allowing("empty-slice"))

		s.publish(id, defaults, "ddddd")
		s.holds("oNN-NNo")
	})
}

func TestOnlyChangedSlicesAreStagedAndNoneIsAStagingToo(t *testing.T) {
	inEachScene(t, bothOfLocal, func(s *scene) {
		s.run(lakehouse.Options{To: december(4)}, "ddd")
		s.publish(s.stage(lakehouse.Options{OnlyChanged: true}), defaults, "sssdd")

		nothing := s.stage(lakehouse.Options{OnlyChanged: true})
		s.loseState()
		s.publish(nothing, defaults, "sssss")
		s.publish(nothing, defaults, "sssss")
		s.holds("oNNNNNo")
	})
}

func TestAStagedScopeIgnoresWritesOutsideIt(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		id := s.stage(lakehouse.Options{Where: []string{"country=DE"}})
		s.lake.Exec("UPDATE sales.orders SET amount = 7 WHERE country = 'FR'")

		s.publish(id, defaults, "ddddd")
		rows := s.lake.Rows("SELECT DISTINCT country, amount FROM sales.orders WHERE day = '1999-12-03' ORDER BY 1")
		require.Equal(s, []string{"DE,200", "FR,7", "US,100"}, rows)
	})
}

func TestAStagedColumnComesWithItsRowsAndAnyOtherChangeOfColumnsRefuses(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		plain := s.stage(defaults)
		s.setJob("", "SELECT d AS day, id, country, amount, country AS region FROM source WHERE d >= :start AND d < :end")
		wider := s.stage(lakehouse.Options{AddColumns: true})
		require.Len(s, s.lake.Rows("SELECT name FROM sales.pragma_table_info('orders')"), 4)

		s.publish(wider, defaults, "ddddd")
		require.Equal(s, []string{"20"}, s.lake.Rows("SELECT count(region) FROM sales.orders"))
		s.refuses(s.mustPreparePublish(plain, defaults), "columns of sales.orders have changed")
	})
}

func TestAStagedRunIsComparedWithTheTableAndCanBeDiscarded(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		id := s.stage(defaults)
		s.intrude(3)
		diff, err := lakehouse.DiffRun(s.Context(), s.lake.Connection(), id, lakehouse.DiffOptions{StateDir: s.stateDir, Samples: 1})
		require.NoError(s, err)
		require.True(s, diff.Staged)
		require.Equal(s, int64(20), *diff.Total.RowsAdded)
		require.NotEmpty(s, diff.Slices[0].Samples)
		require.Contains(s, diff.Notes[0], "1999-12-03: written since")

		require.NoError(s, lakehouse.Clean(s.Context(), s.leftovers(lakehouse.CleanOptions{Run: id})))
		require.Empty(s, s.lake.Places())
		s.cannotPublish(id, "are gone")
		runs, err := lakehouse.Runs(s.stateDir)
		require.NoError(s, err)
		require.Equal(s, lakehouse.RunDiscarded, runs[0].Status)
	})
}

func TestWhatCannotBeStagedOrPublishedIsBadInput(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		_, err := s.preparePublish(s.run(defaults, "ddddd").ID, defaults)
		requireBadInput(s, err, "has no staged rows")
		_, err = s.preparePublish("typo", defaults)
		requireBadInput(s, err, `no run "typo"`)

		_, err = s.prepare(lakehouse.Options{Stage: true, Canary: func(lakehouse.Diff) bool { return true }})
		requireBadInput(s, err, "--canary publishes a slice")
		s.setJob("", "SELECT :day AS day, id, country, amount FROM sales.orders WHERE day = date(:day, '-1 day')")
		_, err = s.prepare(staging)
		requireBadInput(s, err, "reads its own table")
	})
}

func TestAStagingOfNoSliceHasAnEmptyDiff(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		id := s.stage(lakehouse.Options{OnlyMissing: true})

		diff, err := lakehouse.DiffRun(s.Context(), s.lake.Connection(), id, lakehouse.DiffOptions{StateDir: s.stateDir})
		require.NoError(s, err)
		require.Empty(s, diff.Slices)
		require.Equal(s, lakehouse.VerdictSame, diff.Total.Verdict)
	})
}

func TestAPipelineIsStagedOnlyIfEachJobCanReadWhatItNeeds(t *testing.T) {
	inShop(t, versioned, func(s shop) {
		options := ordersAndDownstream(3, 7)
		options.Stage = true
		_, err := s.prepare(options)
		requireBadInput(s, err, "reads shop.orders, which would only be staged")

		s.jobs = map[string]*sqlgen.Job{"orders": s.jobs["orders"]}
		s.setJob("copy", "table: shop.copy", shopOrders)
		s.source("11222x211111")
		options = wholeFolder(3, 7)
		options.Stage = true
		stopped := s.run(options)
		require.Equal(s, lakehouse.RunFailed, stopped.Status)
		_, err = stopped.PreparePublish(s.Context(), s.reconnect, s.complete(defaults))
		require.ErrorContains(s, err, "only a part of its slices")

		s.source(twosOnDays3To7)
		staged := s.run(options)
		require.Equal(s, stopped.ID, staged.ID)
		s.holdsAsAtFirst()
		publishing, err := staged.PreparePublish(s.Context(), s.reconnect, s.complete(defaults))
		require.NoError(s, err)
		require.Equal(s, lakehouse.RunDone, s.finish(publishing).Status)
		require.Equal(s, "2 2 2 2 2", s.valuesOf("shop.copy"))
		require.Equal(s, "1 1 2 2 2 2 2 1 1 1 1 1", s.valuesOf("shop.orders"))
	})
}
