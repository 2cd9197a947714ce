package lakehouse_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/internal/enginetest"
	"github.com/lakefill/lakefill/sqlgen"
)

func (s *scene) diffJob(options lakehouse.Options) *lakehouse.Diff {
	s.Helper()
	if options.Dates == nil {
		options.From = december(2)
		options.To = december(6)
	}
	diff, err := lakehouse.DiffJob(s.Context(), s.lake.Connection(), s.job, lakehouse.JobDiffOptions{Options: options, Samples: 3})
	require.NoError(s, err)
	return diff
}

func verdictsOf(diff *lakehouse.Diff) string {
	var verdicts []string
	for _, slice := range diff.Slices {
		verdicts = append(verdicts, string(slice.Verdict))
	}
	return strings.Join(verdicts, " ")
}

// breakDays leaves the table right but for day 2, which is missing, 3, which is doubled, and one country of day 5.
func (s *scene) breakDays() {
	s.lake.Exec(
		"UPDATE sales.orders SET amount = 200",
		"DELETE FROM sales.orders WHERE day = '"+december(2)+"'",
		"INSERT INTO sales.orders SELECT * FROM sales.orders WHERE day = '"+december(3)+"'",
		"UPDATE sales.orders SET country = 'de' WHERE id = 2 AND day = '"+december(5)+"'",
	)
}

func TestADiffOfAJobSaysWhichDaysAreWrongAndHow(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.breakDays()
		diff := s.diffJob(defaults)
		require.Equal(s, "missing doubled same different same", verdictsOf(diff))
		require.Equal(s, []string{december(2) + ".." + december(3), december(5)}, diff.Dates)
		require.Equal(s, []int64{5, 5}, []int64{*diff.Total.RowsAdded, *diff.Total.RowsRemoved})
		require.Nil(s, diff.Total.RowsChanged)
		require.Equal(s, []bool{false, true}, []bool{*diff.Slices[3].Columns[1].Changed, *diff.Slices[3].Columns[2].Changed})
		s.holds("N-?NNNN")

		s.setJob("key: id", ordersQuery)
		day5 := s.diffJob(defaults).Slices[3]
		require.Equal(s, []int64{0, 0, 1}, []int64{*day5.RowsAdded, *day5.RowsRemoved, *day5.RowsChanged})
		require.Equal(s, []int64{1, 0}, []int64{*day5.Columns[2].RowsChanged, *day5.Columns[3].RowsChanged})
		require.Nil(s, day5.Columns[1].TotalAfter, "a key is not summed")
		require.Len(s, day5.Samples, 1)
		require.Equal(s, []string{"de", "DE"}, []string{*day5.Samples[0].Before["country"], *day5.Samples[0].After["country"]})

		s.setJob("audit: country", ordersQuery)
		require.Equal(s, "missing doubled same same same", verdictsOf(s.diffJob(defaults)))
	})
}

func TestASliceThatCannotBeComputedIsNotCalledTheSame(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		for fault, problem := range map[string]string{"error": "boom", "stray": "4 rows outside the slice"} {
			s.spoil(3, fault)
			diff := s.diffJob(onDays(2, 3))
			require.Equal(s, "different unknown", verdictsOf(diff))
			require.Contains(s, diff.Slices[1].Problem, problem)
		}
	})
}

func TestRowsAreCountedAsInAMultiset(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		random := rand.New(rand.NewPCG(21, 1))
		for range 25 {
			s.lake.Exec("DELETE FROM source", "DELETE FROM sales.orders")
			gains := map[string]int64{}
			for range random.IntN(30) {
				row := fmt.Sprintf("'%s', %d, %s, 1", december(2), random.IntN(4), []string{"NULL", "''", "'US'"}[random.IntN(3)])
				if random.IntN(2) == 0 {
					s.lake.Exec("INSERT INTO source VALUES (" + row + ", '')")
					gains[row]++
				} else {
					s.lake.Exec("INSERT INTO sales.orders VALUES (" + row + ")")
					gains[row]--
				}
			}
			var added, removed int64
			for _, gain := range gains {
				added += max(gain, 0)
				removed += max(-gain, 0)
			}
			slice := s.diffJob(onDays(2)).Slices[0]
			require.Equal(s, []int64{added, removed}, []int64{*slice.RowsAdded, *slice.RowsRemoved})
			require.Equal(s, added+removed > 0, len(slice.Samples) > 0)
		}
	})
}

func TestOnlyChangedPublishesOnlyTheSlicesThatDiffer(t *testing.T) {
	inEachScene(t, []enginetest.Kind{versioned, plainFiles, remoteLake}, func(s *scene) {
		s.breakDays()
		options := lakehouse.Options{OnlyChanged: true}
		s.run(options, "ddsds")
		s.holds("NNNNNNN")
		s.run(options, "sssss")
	})
}

func TestADiffOfARunCountsItsRowsByTheKey(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.setJob("key: id", ordersQuery)
		s.thin(3, 3)
		run := s.run(defaults, "ddddd")
		diff, err := lakehouse.DiffRun(s.Context(), s.lake.Connection(), run.ID, lakehouse.DiffOptions{StateDir: s.stateDir})
		require.NoError(s, err)
		require.Equal(s, []int64{0, 1, 19}, []int64{*diff.Total.RowsAdded, *diff.Total.RowsRemoved, *diff.Total.RowsChanged})
		require.Empty(s, diff.Slices[0].Samples)
	})
}

func TestUnchangedSlicesCauseNoWorkDownstream(t *testing.T) {
	inShop(t, versioned, func(s shop) {
		s.source("111111111211")
		options := ordersAndDownstream(8, 11)
		options.OnlyChanged = true
		require.Equal(s, []string{
			"shop.orders 08..11 ssds",
			"shop.monthly 1999-12 d",
			"shop.rolling 08..12 ssddd",
			"shop.total 08..12 ssddd",
		}, jobsOf(s.run(options)))
		s.holds("1 1 1 1 1 1 1 1 1 2 1 1", "1 2 3 3 3 3 3 3 3 4 4 4", "13", "1 2 3 4 5 6 7 8 9 11 12 13")
	})
}

func TestAKeyThatRepeatsChangesOnlyTheColumnsThatDo(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.setJob("key: id", ordersQuery)
		s.lake.Exec(
			"DELETE FROM source",
			"DELETE FROM sales.orders",
			fmt.Sprintf("INSERT INTO sales.orders VALUES ('%s', 1, 'US', 1), ('%[1]s', 1, 'DE', 1), ('%[1]s', 2, 'US', 1)", december(2)),
			fmt.Sprintf("INSERT INTO source VALUES ('%s', 1, 'US', 2, ''), ('%[1]s', 1, 'DE', 2, '')", december(2)),
			fmt.Sprintf("INSERT INTO source VALUES ('%s', 2, 'US', 2, ''), ('%[1]s', 2, 'US', 3, '')", december(2)),
		)
		day := s.diffJob(onDays(2)).Slices[0]
		require.Equal(s, []int64{1, 0, 3}, []int64{*day.RowsAdded, *day.RowsRemoved, *day.RowsChanged})
		require.Equal(s, []int64{0, 3}, []int64{*day.Columns[2].RowsChanged, *day.Columns[3].RowsChanged})
	})
}

func TestSamplesWithNoKeyAreAboutTheSameRow(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		samples := s.diffJob(onDays(2)).Slices[0].Samples
		require.Len(s, samples, 3)
		require.Equal(s, *samples[0].Before["id"], *samples[1].After["id"])
	})
}

func TestAnAuditColumnIsNotSummed(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.setJob("audit: amount", ordersQuery)
		total := s.diffJob(onDays(2)).Total
		require.Equal(s, lakehouse.VerdictSame, total.Verdict)
		require.Nil(s, total.Columns[3].TotalChange)
	})
}

func TestADiffOfAFolderLeavesOutWhatReadsAChange(t *testing.T) {
	inShop(t, versioned, func(s shop) {
		s.source("111111111211")
		s.lake.Exec("UPDATE shop.rolling SET v = 0 WHERE day = '" + december(8) + "'")
		options := wholeFolder(8, 11)
		options.Connect = func(*sqlgen.Job) (*lakehouse.Connection, lakehouse.Price, error) {
			return s.lake.Connection(), lakehouse.Price{}, nil
		}
		diffs, err := lakehouse.DiffPipeline(s.Context(), s.folder(), options, 0)
		require.NoError(s, err)
		found := map[string][2]string{}
		for _, diff := range diffs {
			found[diff.Table] = [2]string{verdictsOf(&diff), diff.NotCompared}
		}
		require.Equal(s, [2]string{"same same different same", ""}, found["shop.orders"])
		require.Equal(s, [2]string{"different same", december(10) + ".." + december(12)}, found["shop.rolling"])
		require.Equal(s, [2]string{"", "1999-12"}, found["shop.monthly"])
	})
}
