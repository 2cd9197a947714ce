package lakehouse_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/internal/enginetest"
)

func within(scope ...string) lakehouse.Options { return lakehouse.Options{Where: scope} }

func onDays(days ...int) lakehouse.Options {
	var options lakehouse.Options
	for _, day := range days {
		options.Dates = append(options.Dates, december(day))
	}
	return options
}

// hasNewRowsIn wants the number of new rows of each country that has any.
func (s *scene) hasNewRowsIn(want ...string) {
	s.Helper()
	require.ElementsMatch(s, want, s.lake.Rows("SELECT country, count(*) FROM sales.orders WHERE amount = 200 GROUP BY 1"))
	require.Equal(s, []string{"28"}, s.lake.Rows("SELECT count(*) FROM sales.orders"))
}

func TestAnUndoOfOneScopeKeepsALaterFixOfAnother(t *testing.T) {
	inEachScene(t, []enginetest.Kind{versioned, remoteLake}, func(s *scene) {
		first := s.run(within("country=US"), "ddddd")
		require.Equal(s, map[string][]string{"country": {"US"}}, first.Where)
		require.EqualValues(s, 2, first.Slices[0].RowsBefore)
		second := s.run(within("country=DE"), "ddddd")
		s.hasNewRowsIn("US,10", "DE,5")

		s.undo(first.ID, defaults, "ddddd")
		s.hasNewRowsIn("DE,5")

		s.run(defaults, "ddddd")
		s.refuses(s.mustPrepareUndo(second.ID, defaults), "changed-since")
	})
}

func TestALeaseHoldsOnlyItsSelection(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.delay(time.Hour, 6)
		holder := onDays(2, 6)
		holder.Where = []string{"country=US"}
		stop := s.start(holder)

		s.refuses(s.mustPrepare(onDays(2)), "has held 1999-12-02, 1999-12-06 where country = US")
		s.refuses(s.mustPrepare(within("country=US", "country=DE")), "has held")
		s.refuses(s.mustPrepare(within("id=3")), "has held")
		s.run(onDays(3, 4), "dd")
		s.run(lakehouse.Options{Dates: []string{december(2)}, Where: []string{"country=DE"}}, "d")

		_, err := stop()
		require.Error(s, err)
	})
}

func TestOnlyTheSameSelectionResumesARun(t *testing.T) {
	inEachScene(t, []enginetest.Kind{versioned, plainFiles}, func(s *scene) {
		s.spoil(6, "error")
		failed := s.run(onDays(2, 4, 6), "ddf")
		s.mend()

		scoped := onDays(2, 4, 6)
		scoped.Where = []string{"country=US"}
		for _, other := range []lakehouse.Options{defaults, onDays(2, 6), scoped} {
			require.Empty(s, s.plan(other).Resumes)
		}
		require.Equal(s, failed.ID, s.run(onDays(6, 4, 2, 4), "ssd").ID)
		s.holds("oNoNoNo")
	})
}

func TestAValueThatNoRowHasIsRefusedWithTheNearest(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		mistyped := within("country=US", "country=DX")
		mistyped.Allow = []string{"empty-slice"}
		s.refuses(s.mustPrepare(mistyped), `has country = DX, which is probably a typo.`+"\n"+`  The nearest value in the table is "DE".`)
		s.refuses(s.mustPrepare(within("country=us")), `is "US"`)

		s.lake.Exec("INSERT INTO source VALUES ('" + december(2) + "', 9, 'DX', 200, '')")
		s.run(mistyped, "ddddd")
		require.Contains(s, s.told(), "No row of sales.orders has country = DX")
		require.Equal(s, []string{"1"}, s.lake.Rows("SELECT count(*) FROM sales.orders WHERE country = 'DX'"))
	})
}

func TestAScopeWithNoRowsInTheSlicesGetsAWarning(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		run := s.run(within("country=US", "id=3"), "ddddd")
		require.Contains(s, textOf(run.Warnings), "empty-selection: 1999-12-02..1999-12-06 where country = US, id = 3")
	})
}

func TestLostValuesNamesTheScopeAsItsRemedy(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.setJob("", ordersQuery+" AND country = :country", "country=US")
		s.refuses(s.mustPrepare(defaults), "pass --where country=")
		s.run(within("country=US"), "ddddd")
		s.hasNewRowsIn("US,10")
	})
}

func TestARunningTotalRefusesAListWithHoles(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.setJob("", "SELECT :day AS day, id, country, amount + 1 AS amount FROM sales.orders WHERE day = date(:day, '-1 day')")
		s.refuses(s.mustPrepare(onDays(2, 3, 6)), "a hole between 1999-12-03 and 1999-12-06")
		s.run(onDays(3, 2), "dd")
		_, _, err := lakehouse.Generate(s.job, lakehouse.GenerateOptions{Dates: onDays(2, 6).Dates, Target: "postgres"})
		require.ErrorContains(s, err, "a hole between")

		s.setJob("", "SELECT day, id, country, 200 AS amount FROM sales.orders WHERE day = :day")
		s.run(onDays(2, 6), "dd")
	})
}

func TestOnlyRecordsWithASelectionHaveTheNewVersion(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		startOfJournal := func(run *lakehouse.Run) string {
			text, err := os.ReadFile(filepath.Join(s.stateDir, "runs", run.ID+".jsonl"))
			require.NoError(s, err)
			start, _, _ := strings.Cut(string(text), ",")
			return start
		}
		require.Equal(s, `{"version":1`, startOfJournal(s.run(onDays(2, 3), "dd")))
		require.Equal(s, `{"version":2`, startOfJournal(s.run(onDays(2, 4), "dd")))
		require.Equal(s, `{"version":2`, startOfJournal(s.run(within("country=FR"), "ddddd")))
	})
}
