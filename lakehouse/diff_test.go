package lakehouse_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse"
)

func (s *scene) diff(id string) *lakehouse.Diff {
	s.Helper()
	diff, err := lakehouse.DiffRun(s.Context(), s.lake.Connection(), id, lakehouse.DiffOptions{StateDir: s.stateDir})
	require.NoError(s, err)
	return diff
}

func TestADiffSetsTheOldRowsAgainstThoseThatTheRunWrote(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.thin(3, 0)
		s.lake.Exec("UPDATE source SET amount = 100 WHERE d = '1999-12-04'", "UPDATE source SET amount = NULL WHERE d = '1999-12-05'")
		run := s.run(lakehouse.Options{To: december(5), Allow: []string{"empty-slice"}}, "dddd")
		s.intrude(2) // which is no part of the run

		diff := s.diff(run.ID)

		doubled, emptied := diff.Slices[0], diff.Slices[1]
		require.Equal(s, lakehouse.ColumnDiff{
			Name:        "amount",
			NullsBefore: new(int64(0)),
			NullsAfter:  new(int64(0)),
			TotalBefore: new(400.0),
			TotalAfter:  new(800.0),
			TotalChange: new(100.0), Changed: new(true),
		}, doubled.Columns[3])
		require.True(s, *doubled.Changed)
		require.Equal(s, new(-100.0), emptied.Columns[3].TotalChange)
		require.False(s, *diff.Slices[2].Changed)
		require.Equal(s, "1999-12-02..1999-12-05", diff.Total.Name)
		require.Equal(s, new(-25.0), diff.Total.RowsChange)
		require.Equal(s, new(1200.0), diff.Total.Columns[3].TotalAfter)
		require.EqualValues(s, 4, *diff.Total.Columns[3].NullsAfter)
		require.Empty(s, diff.Notes)
	})
}

func TestADiffIgnoresAuditColumns(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.setJob("audit: [amount]", ordersQuery)

		require.False(s, *s.diff(s.run(defaults, "ddddd").ID).Total.Changed)
	})
}

func TestADiffFallsBackOnCountsWhereRowsAreNotKept(t *testing.T) {
	inScene(t, plainFiles, func(s *scene) {
		s.thin(3, 3)

		diff := s.diff(s.run(defaults, "ddddd").ID)

		require.EqualValues(s, 20, diff.Total.RowsBefore)
		require.Nil(s, diff.Total.ChecksumBefore)
		require.Nil(s, diff.Slices[0].Changed, "the same count proves nothing")
		require.True(s, *diff.Slices[1].Changed)
		require.Equal(s, []string{
			"Some old rows are only counted, because they cannot be read: the table did not keep them",
			"Where the table kept no version, the new rows are those that it holds now.",
		}, diff.Notes)
	})
}

func TestADiffOfExpiredVersionsGivesTheRecordedCounts(t *testing.T) {
	inScene(t, versioned, func(s *scene) {
		s.thin(3, 3)
		run := s.run(defaults, "ddddd")
		s.run(lakehouse.Options{From: december(7), To: december(7)}, "d")
		s.lake.ExpireVersions("sales.orders")

		diff := s.diff(run.ID)

		require.Equal(s, []int64{20, 19}, []int64{diff.Total.RowsBefore, diff.Total.RowsAfter})
		require.Len(s, diff.Notes, 2)
	})
}

func TestADiffNeedsAConnectionThatReads(t *testing.T) {
	inScene(t, unreadable, func(s *scene) {
		run := s.run(defaults, "ddddd")

		_, err := lakehouse.DiffRun(s.Context(), s.lake.Connection(), run.ID, lakehouse.DiffOptions{StateDir: s.stateDir})

		requireBadInput(s, err, "a diff reads the table, and this connection cannot")
	})
}
