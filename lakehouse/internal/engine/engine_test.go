package engine_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

func TestRefusalsAtTheirBoundaries(t *testing.T) {
	half := sqlgen.Checks{MaxShrink: 0.5}
	for _, c := range []struct {
		task engine.Task
		rows int64
		want string
	}{
		{engine.Task{RowsBefore: 10, Checks: half}, 5, ""},
		{engine.Task{RowsBefore: 11, Checks: half}, 5, "(shrink)"},
		{engine.Task{RowsBefore: 10, Checks: sqlgen.Checks{MaxShrink: 0.7}}, 3, ""},
		{engine.Task{RowsBefore: 10, Checks: sqlgen.Checks{MaxShrink: 1}}, 0, "(empty-slice)"},
		{engine.Task{RowsBefore: 10, Checks: half, AllowShrink: true}, 0, "(empty-slice)"},
		{engine.Task{RowsBefore: 10, Checks: half, AllowEmpty: true}, 1, ""},
		{engine.Task{Checks: half}, 0, ""},
		{engine.Task{Checks: sqlgen.Checks{MinRows: 3}}, 2, "min_rows is 3"},
	} {
		got := c.task.Refusal(c.rows)
		require.Contains(t, got, c.want)
		require.Equal(t, c.want == "", got == "", got)
	}
}

func TestStampVersions(t *testing.T) {
	stored, err := os.ReadFile("../../../fixtures/formats/stamp_v1.json")
	require.NoError(t, err)
	stamp, err := engine.DecodeStamp(string(stored), time.Time{})
	require.NoError(t, err)
	require.Equal(t, []engine.StampedSlice{{Start: "2025-03-01", RowsAfter: 1}}, stamp.Slices)
	require.JSONEq(t, string(stored), stamp.Encode())

	_, err = engine.DecodeStamp(strings.Replace(string(stored), `"version":1`, `"version":2`, 1), time.Time{})
	require.ErrorContains(t, err, "newer lakefill")
}

func TestAStampsOriginCutsTheSameSlicesAgain(t *testing.T) {
	stored, err := os.ReadFile("../../../fixtures/formats/stamp_v1_origin.json")
	require.NoError(t, err)
	stamp, err := engine.DecodeStamp(string(stored), time.Time{})
	require.NoError(t, err)
	require.JSONEq(t, string(stored), stamp.Encode())

	for _, slicing := range []engine.Slicing{*stamp.Slicing, {Partition: []string{"a */ `b`: \"c\", é"}, Grain: "month", Timezone: "UTC"}} {
		job, err := slicing.Job([]string{"a.b", "c`"})
		require.NoError(t, err)
		require.Equal(t, []any{[]string{"a.b", "c`"}, &slicing}, []any{job.Table, engine.SlicingOf(job)})
	}
}
