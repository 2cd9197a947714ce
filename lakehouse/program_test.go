package lakehouse_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

func TestAProgramsCommitsAreToldFromOtherWriters(t *testing.T) {
	t.Parallel()
	const dailyAppend = "INSERT INTO sales.orders VALUES ('1999-12-09', 9, 'US', 9)"
	const dailyOverwrite = "UPDATE sales.orders SET amount = 9 WHERE day = '1999-12-07'"
	for name, c := range map[string]struct {
		other            engine.Commit
		statement        string
		statuses, undone string
	}{
		"an append":               {statement: dailyAppend, statuses: "dd", undone: "ooooooo"},
		"an overwrite":            {statement: dailyOverwrite, statuses: "fp", undone: "ooooooo"},
		"a stamped overwrite":     {other: engine.Commit{IsStamped: true}, statement: dailyOverwrite, statuses: "dd", undone: "oooooox"},
		"another job's overwrite": {other: engine.Commit{Writer: "job 2"}, statement: dailyOverwrite, statuses: "dd", undone: "oooooox"},
		"the job's own overwrite": {other: engine.Commit{Writer: "job 1"}, statement: dailyOverwrite, statuses: "fp", undone: "ooooooo"},
	} {
		t.Run(name, func(t *testing.T) {
			inProgramScene(t, func(p *programScene) {
				p.program = func(day string) string {
					p.commitAs(engine.Commit{Writer: "job 1"}, deletion(day))
					p.commitAs(c.other, c.statement)
					p.commitAs(engine.Commit{Writer: "job 1"}, insertion(day))
					return ""
				}
				run := p.finish(p.backfill(defaults), c.statuses)
				appended := p.lake.Rows("SELECT * FROM sales.orders WHERE id = 9")
				undo, err := p.undoOf(run.ID, defaults).Run(p.Context(), nil)
				require.NoError(p, err)
				require.Equal(p, lakehouse.RunDone, undo.Status)
				p.holds(c.undone)
				require.Equal(p, appended, p.lake.Rows("SELECT * FROM sales.orders WHERE id = 9"))
			})
		})
	}
}

func TestAProgramsSecondTryIsHeldToTheRowsBeforeItsFirst(t *testing.T) {
	inProgramScene(t, func(p *programScene) {
		p.program = p.replaces
		p.thin(2, 1)
		first := p.finish(p.backfill(lakehouse.Options{KeepGoing: true}), "fp")
		p.lake.Exec("UPDATE source SET amount = 201 WHERE d = '" + december(2) + "'")
		second := p.finish(p.backfill(defaults), "fp")
		require.Contains(p, second.Slices[0].Message, "replaced 4 rows with 1")

		p.lake.Exec("UPDATE source SET amount = 202 WHERE d = '" + december(2) + "'")
		third := p.finish(p.backfill(allowing("shrink")), "dd")
		require.Equal(p, first.ID, third.ID)
		p.finish(p.undoOf(first.ID, defaults), "dd")
		p.holds("ooooooo")

		journal, err := os.ReadFile(filepath.Join(p.stateDir, "runs", first.ID+".jsonl"))
		require.NoError(p, err)
		require.Regexp(p, `"version":3,"at":"[^"]+","launch"`, string(journal))
	})
}

func TestAProgramThatWroteNothingMayBeRetriedOrPassedOver(t *testing.T) {
	inProgramScene(t, func(p *programScene) {
		failures := []string{"connection reset", "no such column"}
		p.program = func(day string) string {
			if len(p.ends) < len(failures) {
				return failures[len(p.ends)]
			}
			p.replaces(day)
			return "connection reset"
		}
		run := p.finish(p.backfill(lakehouse.Options{Retries: 3, KeepGoing: true}), "ff")
		require.Len(p, p.tokens, 3)
		require.Contains(p, run.Slices[1].Message, "after it had written")
		p.finish(p.undoOf(run.ID, defaults), "d")
		p.holds("ooooooo")

		// A run that has been undone is not continued.
		p.program = p.replaces
		require.NotEqual(p, run.ID, p.finish(p.backfill(defaults), "dd").ID)
	})
}

func TestAJobThatWasLostFromSightIsFollowedAndNotStartedAgain(t *testing.T) {
	inProgramScene(t, func(p *programScene) {
		p.program = p.replaces
		p.isOutOfSight = true
		lost := p.finish(p.backfill(defaults), "fp")
		p.refuses(p.undoOf(lost.ID, defaults), "still going on")
		p.refuses(p.backfill(lakehouse.Options{Restart: true}), "still going on")

		p.isOutOfSight = false
		time.Sleep(time.Hour)
		p.commit("UPDATE sales.orders SET amount = 9 WHERE day = '" + december(7) + "'")
		require.Equal(p, lost.ID, p.finish(p.backfill(defaults), "dd").ID)
		require.Len(p, p.tokens, 2)
		p.finish(p.undoOf(lost.ID, defaults), "dd")
		p.holds("oooooox")
	})
}

func TestAProgramsCanaryIsPartOfItsRun(t *testing.T) {
	inProgramScene(t, func(p *programScene) {
		p.program = p.replaces
		p.refuses(p.backfill(lakehouse.Options{Atomic: true}), "--atomic")
		paused := p.finish(p.backfill(lakehouse.Options{Canary: func(lakehouse.Diff) bool { return false }}), "dp")
		p.finish(p.backfill(defaults), "sd")
		p.finish(p.undoOf(paused.ID, defaults), "dd")
		p.holds("ooooooo")
	})
}

func TestAProgramTakesItsPlaceInAPipeline(t *testing.T) {
	inProgramScene(t, func(p *programScene) {
		p.setProgram("reads: [source]")
		p.lake.Exec("CREATE TABLE sales.totals (day DATE, total INT)")
		jobs := []*sqlgen.Job{
			jobOf(p.T, "totals.sql", "table: sales.totals", "SELECT day, sum(amount) AS total FROM sales.orders WHERE day = :day GROUP BY 1"),
			p.job,
			jobOf(p.T, "source.sql", "table: unrelated", "SELECT :day AS day"),
		}
		options := lakehouse.PipelineOptions{
			Table:      p.job.Table,
			Downstream: true,
			Connect: func(*sqlgen.Job) (*lakehouse.Connection, lakehouse.Price, error) {
				return p.connection(), lakehouse.Price{}, nil
			},
		}
		run := func(want lakehouse.RunStatus) *lakehouse.PipelineRun {
			options.Options = p.complete(lakehouse.Options{From: december(2), To: december(3), Allow: []string{"own-write"}})
			pipeline, err := lakehouse.PreparePipeline(p.Context(), jobs, options)
			require.NoError(p, err)
			result, err := pipeline.Run(p.Context(), nil)
			require.NoError(p, err)
			require.Equal(p, want, result.Status)
			return result
		}

		p.program = func(day string) string {
			p.commit(deletion(day))
			return "it crashed"
		}
		first := run(lakehouse.RunFailed)
		require.Empty(p, p.lake.Rows("SELECT * FROM sales.totals"))
		p.program = p.replaces
		second := run(lakehouse.RunDone)
		require.Equal(p, first.ID, second.ID)
		require.Equal(p, []string{"800", "800"}, p.lake.Rows("SELECT total FROM sales.totals"))

		connect := func(lakehouse.Run) (*lakehouse.Connection, error) { return p.connection(), nil }
		undo, err := second.PrepareUndo(p.Context(), connect, p.complete(defaults))
		require.NoError(p, err)
		_, err = undo.Run(p.Context(), nil)
		require.NoError(p, err)
		p.holds("ooooooo")
		require.Empty(p, p.lake.Rows("SELECT * FROM sales.totals"))
	})
}

// Whatever a program does, a run is done only if nothing else has changed, and its undo restores the table or refuses.
func TestAnyProgramIsCaughtAndUndone(t *testing.T) {
	t.Parallel()
	conditions := []string{"day = '%s'", "day = '%s' AND country = 'US'", "day >= '%s'", "day IS NULL OR day = '%s'", "day <> '%s' AND id = 2"}
	for seed := range uint64(25) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			inProgramScene(t, func(p *programScene) {
				random := rand.New(rand.NewPCG(seed, 0))
				outside := "SELECT * FROM sales.orders WHERE NOT coalesce(day IN ('1999-12-02', '1999-12-03'), false)"
				if random.IntN(2) == 0 {
					p.setProgram("where: {country: US}")
					outside += " OR country <> 'US'"
				}
				p.program = func(day string) string {
					for range 1 + random.IntN(2) {
						verb := []string{"DELETE FROM sales.orders", "UPDATE sales.orders SET amount = amount + 1"}[min(1, random.IntN(4))]
						p.commit(verb + " WHERE " + fmt.Sprintf(conditions[max(0, random.IntN(8)-3)], day))
					}
					return ""
				}
				before, outsideBefore := p.rows(), p.lake.Rows(outside)
				run, err := p.backfill(defaults).Run(p.Context(), nil)
				require.NoError(p, err)
				if run.Status == lakehouse.RunDone {
					require.Equal(p, outsideBefore, p.lake.Rows(outside))
				}

				later := december(1+random.IntN(8)) + ",9,US,9"
				p.commit(fmt.Sprintf("INSERT INTO sales.orders VALUES ('%.10s', 9, 'US', 9)", later))
				want := p.rows()
				undo := p.undoOf(run.ID, defaults)
				if _, err := undo.Run(p.Context(), nil); err == nil {
					want = append(slices.Clone(before), later)
				} else {
					require.ErrorContains(p, err, "changed-since: "+later[:10])
				}
				require.ElementsMatch(p, want, p.rows())
			})
		})
	}
}
