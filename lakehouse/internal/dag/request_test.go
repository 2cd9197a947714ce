package dag

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

func TestAnAllowanceGoesToTheJobsThatItCanConcern(t *testing.T) {
	daily := jobOf(t, "a.sql", "table: shop.a", "SELECT 1")
	monthly := jobOf(t, "m.sql", "table: shop.m\ngrain: month", "SELECT 1")
	hourly := jobOf(t, "h.sql", "table: shop.h\ngrain: hour", "SELECT 1")
	jobs := []*sqlgen.Job{daily, monthly, hourly}

	shares, err := ShareAllowances(jobs, []string{"SHOP.m:retention", "shrink=2025-03-05", "empty-slice=2025-03-05T10:00Z"})

	require.NoError(t, err)
	require.Equal(t, map[*sqlgen.Job][]string{
		daily:   {"shrink=2025-03-05"},
		monthly: {"retention"},
		hourly:  {"shrink=2025-03-05", "empty-slice=2025-03-05T10:00Z"},
	}, shares)

	_, err = ShareAllowances(jobs, []string{"shop.m:shrink=2025-03-05"})
	require.ErrorContains(t, err, "is inside a month")
}

func TestOnlyTheSameRequestHasTheSameKey(t *testing.T) {
	keyOf := func(request Request, jobs ...string) string {
		asked, err := request.Ranges(linked(t, jobs...))
		require.NoError(t, err)
		return request.Key(asked)
	}
	folder := Request{Selection: job.Selection{From: "2025-03-01", To: "2025-03-02"}}
	alone := Request{Selection: job.Selection{From: "2025-03-01", To: "2025-03-02"}, Table: sqlgen.TableName{"a"}}
	downstream := alone
	downstream.Downstream = true

	// The key is stored, so its text must not change.
	require.Equal(t, Digest([]string{`"" "a" 2025-03-01..2025-03-02`, "false"}), keyOf(alone, "A||raw", "b||a"))
	require.NotEqual(t, keyOf(alone, "a||raw"), keyOf(downstream, "a||raw"))
	require.Equal(t, keyOf(folder, "a||raw", "b||a"), keyOf(folder, "b||a", "a||raw"))
}

func TestARunIsContinuedOnlyIfNothingThatItKeepsIsStale(t *testing.T) {
	tables := linked(t, "a||raw", "b|lookback: 1d|a")
	asked, err := Request{Selection: job.Selection{From: "2025-03-01", To: "2025-03-03"}}.Ranges(tables)
	require.NoError(t, err)
	spreader := Spreader{Latest: func(*Table, []sqlgen.Slice) (int, error) { return -1, nil }}
	rebuilds, err := spreader.Spread(tables, asked, false)
	require.NoError(t, err)
	days := rebuilds[0].Slices
	firstDayFailed := Standing{Resumes: true, Pending: days[:1], Kept: days[1:]}

	for _, c := range []struct {
		why       string
		a, b      Standing
		continues bool
	}{
		{"b keeps only a day that does not read it", firstDayFailed, Standing{Kept: days[2:]}, true},
		{"b keeps a day that looks back to it", firstDayFailed, Standing{Kept: days[1:]}, false},
		{"b cannot build on its own writes", firstDayFailed, Standing{Discards: true}, false},
		{"a refusal must not be hidden", Standing{Refused: true}, Standing{Discards: true}, true},
		{"nothing is left to do", Standing{Resumes: true, Kept: days}, Standing{Resumes: true, Kept: days}, false},
		{"nothing is worth keeping", Standing{Pending: days}, Standing{Pending: days}, false},
	} {
		var resumption Resumption
		resumption.Add(rebuilds[0], c.a)
		resumption.Add(rebuilds[1], c.b)
		require.Equal(t, c.continues, resumption.Continues(), c.why)
	}
}
