package engine_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen/job"
)

func TestStampVersions(t *testing.T) {
	stored, err := os.ReadFile("../../../fixtures/formats/stamp_v1.json")
	require.NoError(t, err)
	stamp, err := engine.DecodeStamp(string(stored), time.Time{})
	require.NoError(t, err)
	require.Equal(t, []engine.StampedSlice{{Start: "2025-03-01", RowsAfter: 1}}, stamp.Slices)
	require.JSONEq(t, string(stored), stamp.Encode())

	_, err = engine.DecodeStamp(strings.Replace(string(stored), `"version":1`, `"version":99`, 1), time.Time{})
	require.ErrorContains(t, err, "newer lakefill")
}

func TestAStampsOriginCutsTheSameSlicesAgain(t *testing.T) {
	stored, err := os.ReadFile("../../../fixtures/formats/stamp_v1_origin.json")
	require.NoError(t, err)
	stamp, err := engine.DecodeStamp(string(stored), time.Time{})
	require.NoError(t, err)
	require.JSONEq(t, string(stored), stamp.Encode())

	odd := engine.Slicing{Partition: []string{"a */ `b`: \"c\", é"}, Grain: "month", Timezone: "UTC"}
	for _, slicing := range []engine.Slicing{*stamp.Slicing, odd} {
		restored, err := job.WithoutQuery([]string{"a.b", "c`"}, slicing)
		require.NoError(t, err)
		require.Equal(t, []string{"a.b", "c`"}, restored.Table)
		require.Equal(t, &slicing, job.SlicingOf(restored))
	}
}

func TestAStampOfASelectionKeepsItsScope(t *testing.T) {
	stored, err := os.ReadFile("../../../fixtures/formats/stamp_v2.json")
	require.NoError(t, err)
	stamp, err := engine.DecodeStamp(string(stored), time.Time{})
	require.NoError(t, err)
	require.Equal(t, job.Scope{"tenant": {"b"}}, stamp.Slicing.Where)
	require.JSONEq(t, string(stored), stamp.Encode())
}
