package lakehouse_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/enginetest"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
)

var everyKind = []enginetest.Kind{versioned, plainFiles, remoteLake}

func TestOnlyTheRangeChangesAndTwiceIsOnce(t *testing.T) {
	inEachScene(t, everyKind, func(s *scene) {
		backfill := s.mustPrepare(defaults)
		first := s.finish(backfill, "ddddd")
		require.Equal(s, lakehouse.RunDone, first.Status)
		s.holds("oNNNNNo")

		_, err := backfill.Run(s.Context(), nil)
		require.ErrorContains(s, err, "prepare it again")

		require.NotEqual(s, first.ID, s.run(defaults, "ddddd").ID)
		s.holds("oNNNNNo")
	})
}

func TestABadSliceHoldsBackTheRestUnlessTheRunKeepsGoing(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.spoil(4, "stray")

		run := s.run(lakehouse.Options{NewestFirst: true}, "ppfdd")
		require.Equal(s, lakehouse.RunFailed, run.Status)
		require.Contains(s, run.Slices[2].Message, "stray row, outside the slice: day = 1999-12-05")
		s.holds("ooooNNo")

		s.run(lakehouse.Options{KeepGoing: true}, "ddfss")
		s.holds("oNNoNNo")
	})
}

func TestTheGuardsYieldOnlyToAnAllowanceForTheirOwnSlice(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.thin(3, 0)
		s.thin(5, 1)

		run := s.run(lakehouse.Options{KeepGoing: true, Allow: []string{"empty-slice=" + december(4)}}, "drdrd")
		require.Contains(s, messagesOf(run.Slices), "pass --allow empty-slice=1999-12-03")
		require.Contains(s, messagesOf(run.Slices), "pass --allow shrink=1999-12-05")
		s.holds("oNoNoNo")

		s.run(allowing("empty-slice="+december(3), "shrink"), "sdsds")
		s.holds("oN-N?No")
		require.Contains(s, s.told(), "empty: The query gave no rows for 1999-12-03, which had 4. The slice is done.")
	})
}

func TestAFailedCheckKeepsTheOldSlice(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.setJob(`checks: {not_null: [COUNTRY], unique: [day, id], totals: {amount: 100%}, sql: ["id < 100"]}`, ordersQuery)
		s.lake.Exec(
			"UPDATE source SET country = NULL WHERE d = '1999-12-03' AND id = 0",
			"UPDATE source SET id = 1 WHERE d = '1999-12-04' AND id = 0",
			"UPDATE source SET amount = 201 WHERE d = '1999-12-05'",
			"UPDATE source SET id = 999 WHERE d = '1999-12-06' AND id = 0",
		)

		run := s.run(lakehouse.Options{KeepGoing: true}, "drrrr")

		require.Contains(s, run.Slices[1].Message, "not_null found rows with no country: 1 (the slice has 4 rows)")
		require.Contains(s, run.Slices[2].Message, "unique found repeated values of day, id")
		require.Contains(s, run.Slices[3].Message, "the sum of amount would go from 400 to 804")
		require.Contains(s, run.Slices[4].Message, "offending rows for id < 100")
		s.holds("oNooooo")
	})
}

func TestAnAtomicRunPublishesAllOrNothing(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.spoil(4, "error")
		s.run(lakehouse.Options{Atomic: true}, "ppfpp")
		s.holds("ooooooo")

		s.mend()
		s.delay(time.Hour, 5)
		s.run(lakehouse.Options{Atomic: true}, "ddddd")
		require.Len(s, s.lake.Stamps("sales.orders"), 1)
	})
}

func TestOnlyMissingFillsTheGaps(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.lake.Exec("DELETE FROM sales.orders WHERE day IN ('1999-12-03', '1999-12-05')")

		run := s.run(lakehouse.Options{OnlyMissing: true}, "sdsds")

		require.Zero(s, run.Slices[0].WrittenAt)
		s.holds("ooNoNoo")
	})
}

func TestAnotherWritersRowsAreKept(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		backfill := s.mustPrepare(defaults)
		s.intrude(4)
		s.intrude(7)

		run := s.finish(backfill, "ddfpp")

		require.Contains(s, run.Slices[2].Message, "another writer changed this slice")
		s.holds("oNNxoox")
	})
}

func TestACanaryIsPublishedAloneAndShownBeforeTheRest(t *testing.T) {
	inEachScene(t, everyKind, func(s *scene) {
		s.setJob("batch: 3", ordersQuery)
		var shown lakehouse.Diff
		answering := func(goOn bool) func(lakehouse.Diff) bool {
			return func(diff lakehouse.Diff) bool {
				shown = diff
				return goOn
			}
		}

		first := s.run(lakehouse.Options{Canary: answering(false), NewestFirst: true}, "ppppd")
		require.Equal(s, lakehouse.RunPaused, first.Status)
		require.Equal(s, december(6), shown.Total.Name)
		require.Equal(s, new(100.0), shown.Total.Columns[3].TotalChange)
		require.Contains(s, s.told(), "finish: It has paused after its canary. 1 of 5 slices are done")

		require.Equal(s, first.ID, s.run(lakehouse.Options{Canary: answering(true)}, "dddds").ID)
		s.holds("oNNNNNo")
		for i, stamp := range s.lake.Stamps("sales.orders") {
			require.Equal(s, i, stamp.CommitsBefore)
			require.Equal(s, []int{4, 3, 0}[i], stamp.Remaining)
		}
	})
}

func TestACanaryMayMakeItsTable(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.lake.Exec("DROP TABLE sales.orders")
		wasEmpty := func(diff lakehouse.Diff) bool { return diff.Total.RowsBefore == 0 }

		s.run(lakehouse.Options{Create: true, Canary: wasEmpty}, "ddddd")

		s.holds("-NNNNN-")
	})
}

func TestAVanishedPartitionIsWarnedOf(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.lake.Describe = partitionByCountry
		s.thin(3, 3)
		s.thin(4, 2)

		run := s.run(defaults, "ddddd")

		const warning = `1999-12-03..1999-12-04: the query gave no rows for country="DE" and country="FR", so the old ones are gone`
		require.Contains(s, textOf(run.Warnings), warning)
		require.Contains(s, s.told(), warning)
		require.Empty(s, s.undo(run.ID, defaults, "ddddd").Warnings)
	})
}

func TestARunKeepsToItsWindowAndItsRate(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.run(lakehouse.Options{OnlyDuring: "03:00-04:00 UTC", Rate: 0.5}, "ddddd")

		require.Equal(s, "03:08", time.Now().UTC().Format("15:04"))
		require.Contains(s, s.told(), "Waiting until Sat 2000-01-01 03:00 UTC")
	})
}

func TestOnlyATransientErrorIsTriedAgain(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		failures := 2
		s.lake.BeforeCommit = func(string, []string) error {
			failures--
			if failures >= 0 {
				return errors.New("503 Service Unavailable")
			}
			return nil
		}
		s.spoil(6, "error")

		s.run(lakehouse.Options{Retries: 3}, "ddddf")

		require.Equal(s, 2, strings.Count(s.told(), ": retry "))
		require.Contains(s, s.told(), "1999-12-02..1999-12-05: retry 2 of 3")
	})
}

func TestEventsTellHowARunStartsAndEnds(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.spoil(4, "error")
		run := s.run(lakehouse.Options{Command: "lakefill run job.sql"}, "ddfpp")
		s.mend()
		s.run(defaults, "ssddd")

		require.Regexp(s, `^start: Replacing 5 of 5 slices.
failure: 1999-12-04 failed: .*boom.*
2 of 5 slices are done, after 0s.
start: Replacing 3 of 5 slices.
finish: 5 of 5 slices are done, after 0s.$`, s.told())
		event := s.events[0]
		require.Equal(s, run.ID, event.Run)
		require.Equal(s, "sales.orders 1999-12-02..1999-12-06", event.Table+" "+event.Range)
		require.Equal(s, "lakefill run job.sql", event.Command)
	})
}

func TestARunFarSlowerThanExpectedIsAnnouncedOnce(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.delay(2*time.Second, 2, 3, 4, 5, 6)
		sampled := s.mustPrepare(lakehouse.Options{Sample: true, Concurrency: 1})
		s.delay(50*time.Second, 2)
		s.finish(sampled, "ddddd")
		require.Contains(s, s.told(), "slow: The run has taken 31s, and was expected to take 10s.")

		s.delay(160*time.Second, 2)
		s.run(defaults, "ddddd")
		require.Contains(s, s.told(), "slow: The run has taken 2m31s, and was expected to take 50s.", "as long as the last run took")
		require.Equal(s, 2, strings.Count(s.told(), "slow:"))
	})
}

func TestALiveRunHoldsItsRangeAndNoOther(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		plannedEarlier := s.mustPrepare(lakehouse.Options{From: december(6), To: december(7)})
		s.delay(time.Hour, 4)
		stop := s.start(defaults)

		s.refuses(s.mustPrepare(defaults), "has held 1999-12-02..1999-12-06 since")
		_, err := plannedEarlier.Run(s.Context(), nil)
		require.ErrorAs(s, err, new(*lakehouse.RefusalError))
		s.run(lakehouse.Options{From: december(7), To: december(7)}, "d")
		for _, conn := range []*lakehouse.Connection{s.lake.Connection(), nil} {
			holders, err := lakehouse.Holders(s.Context(), conn, s.stateDir, "SALES.orders")
			require.NoError(s, err)
			require.Len(s, holders, 1)
		}

		run, err := stop()
		require.ErrorIs(s, err, context.Canceled)
		require.Equal(s, lakehouse.RunInterrupted, run.Status)
		s.lake.BeforeStage = nil
		require.Equal(s, run.ID, s.run(defaults, "ssddd").ID)
	})
}

func TestARunThatHasLostItsLeaseStops(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.delay(time.Hour, 4)
		stop := s.start(defaults)

		require.NoError(s, os.RemoveAll(filepath.Join(s.stateDir, "leases")))
		time.Sleep(time.Minute)

		require.Contains(s, s.told(), "failure: this run has lost its lease")
		run, err := stop()
		require.ErrorIs(s, err, engine.ErrLeaseLost)
		require.Equal(s, lakehouse.RunFailed, run.Status)
		s.holds("oNNoooo")
	})
}

func TestASilentHolderIsShutOutOfTheTable(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		const silent = `{"version":1,"leases":[{"from":"1999-12-01T00:00:00Z","until":"1999-12-03T00:00:00Z","token":"silent",` +
			`"location":"memory://versioned","expires":"1999-12-31T00:00:00Z","host":"another host"}]}`
		key := "leases/" + state.NameOf(s.job.Table) + ".json"
		_, err := state.Folder(s.stateDir).Swap(s.Context(), key, "", []byte(silent))
		require.NoError(s, err)

		s.run(defaults, "ddddd")

		require.Equal(s, []string{"silent"}, s.lake.Fenced())
	})
}

func TestASubmittedRunGoesOnAloneAndIsFoundAgain(t *testing.T) {
	inScene(t, remoteLake, func(s *scene) {
		conn := s.lake.Connection()
		s.refuses(s.mustPrepare(lakehouse.Options{Rate: 1}), "unpaced")
		require.Len(s, s.plan(defaults).Submission.Files, 5)
		s.delay(time.Hour, 4)

		left := s.run(lakehouse.Options{NoWait: true}, "ppppp")
		require.Equal(s, lakehouse.RunRunning, left.Status)
		require.Contains(s, s.told(), "Run "+left.ID+": "+left.URL)
		holders, err := lakehouse.Holders(s.Context(), conn, s.stateDir, "sales.orders")
		require.NoError(s, err)
		require.Equal(s, left.ID, holders[0].Run)

		time.Sleep(time.Minute)
		s.loseState()
		require.Equal(s, left.ID, s.plan(defaults).Resumes, "a retried command follows it")
		s.refuses(s.mustPrepareUndo(left.ID, defaults), "in another process")

		ended, err := lakehouse.SubmittedRun(s.Context(), conn, left.ID, true)
		require.NoError(s, err)
		require.Equal(s, lakehouse.RunDone, ended.Status)
		all, err := lakehouse.SubmittedRuns(s.Context(), conn)
		require.NoError(s, err)
		require.Equal(s, []lakehouse.Run{*ended}, all)
	})
}

func TestOnlyASubmittedRunCanBeCancelled(t *testing.T) {
	inScene(t, remoteLake, func(s *scene) {
		s.delay(time.Hour, 2)
		left := s.run(lakehouse.Options{NoWait: true}, "ppppp")
		_, err := s.prepareUndo(left.ID, defaults)
		require.ErrorAs(s, err, new(*lakehouse.RefusalError), "it has published nothing, and still may")

		cancelled, err := lakehouse.Cancel(s.Context(), s.lake.Connection(), left.ID)
		require.NoError(s, err)
		require.Equal(s, lakehouse.RunInterrupted, cancelled.Status)

		for _, id := range []string{"unknown", "../" + left.ID} {
			_, err = lakehouse.SubmittedRun(s.Context(), s.lake.Connection(), id, false)
			requireBadInput(s, err, "no run")
		}
		_, err = lakehouse.Cancel(s.Context(), enginetest.New(s, versioned).Connection(), left.ID)
		requireBadInput(s, err, "end with their process")
	})
}
