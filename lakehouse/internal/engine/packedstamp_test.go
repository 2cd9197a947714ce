package engine_test

import (
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

func stampOfHours(hours int) engine.Stamp {
	stamp := engine.Stamp{RunRef: engine.RunRef{ID: "20250301-120000-abcdef", Fingerprint: "504b68aa506a7939"}, Remaining: 7}
	for hour := range hours {
		start := time.Date(2025, 1, 1, hour, 0, 0, 0, time.UTC).Format(time.RFC3339)
		stamp.Slices = append(stamp.Slices, engine.StampedSlice{Start: start, RowsBefore: int64(hour), RowsAfter: int64(hour % 7)})
	}
	return stamp
}

func TestOnlyALargeStampIsPacked(t *testing.T) {
	small := stampOfHours(engine.MostPlainSlices)
	require.Equal(t, small.Encode(), small.EncodeCompactly(), "the release can read it")

	large := stampOfHours(engine.MostPlainSlices + 1)
	packed := large.EncodeCompactly()
	require.Less(t, len(packed), len(large.Encode())/5)
	decoded, err := engine.DecodeStamp(packed, time.Time{})
	require.NoError(t, err)
	require.Equal(t, large.Encode(), decoded.Encode())
}

func TestAStoredPackedStampOpens(t *testing.T) {
	stored, err := os.ReadFile("../../../fixtures/formats/stamp_v3.json")
	require.NoError(t, err)
	stamp, err := engine.DecodeStamp(string(stored), time.Time{})
	require.NoError(t, err)
	require.Equal(t, stampOfHours(1001).Slices, stamp.Slices)

	damaged := regexp.MustCompile(`("packed":".{40}).{4}`).ReplaceAllString(string(stored), "${1}AAAA")
	_, err = engine.DecodeStamp(damaged, time.Time{})
	require.ErrorContains(t, err, "damaged")
}
