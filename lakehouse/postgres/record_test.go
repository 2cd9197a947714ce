package postgres

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

const storedSums = `{
	"2025-03-01": {"before": "0 ", "after": "2 -1", "writers": "1480"},
	"shape": {"table": {"oid": "7", "name": "public.orders", "columns": [{"name": "day", "number": 1}]}, "witness": "9"}}`

func TestARecordKeepsItsStoredForm(t *testing.T) {
	r, err := ownSchema{}.decodeSums(storedSums)
	require.NoError(t, err)
	want := sliceSums{Before: contents{}.sum(), After: contents{rows: 2, hash: "-1"}.sum(), Writers: "1480"}
	assert.Equal(t, map[string]sliceSums{"2025-03-01": want}, r.sums)
	assert.JSONEq(t, storedSums, r.encodeSums())

	assert.Equal(t, plainRecord, r.version(engine.RunRef{}))
	r.shape.Heirs = map[string]tableShape{"kept": {}}
	assert.Equal(t, recordWithHeirs, r.version(engine.RunRef{}))
	assert.Equal(t, recordWithSelection, r.version(engine.RunRef{Selection: "digest"}))
}

func TestAStampGetsOnlyAChecksumThatCanBeTrusted(t *testing.T) {
	const withoutShape = `{"2025-03-01": {"before": "0 ", "after": "2 -1"}}`
	stamp := engine.Stamp{Slices: []engine.StampedSlice{{Start: "2025-03-01"}}}.Encode()
	checksumOf := func(sums string, mayChangeValues bool) string {
		decoded, err := ownSchema{}.stampOf(commitRow{stamp: stamp, sums: sums}, mayChangeValues)
		require.NoError(t, err)
		return decoded.Slices[0].Checksum
	}
	assert.Equal(t, "ffffffffffffffff", checksumOf(storedSums, true))
	assert.Equal(t, "ffffffffffffffff", checksumOf(withoutShape, false))
	assert.Empty(t, checksumOf(withoutShape, true))

	_, err := ownSchema{}.stampOf(commitRow{stamp: stamp, sums: storedSums, version: recordWithSelection + 1}, false)
	require.ErrorContains(t, err, "from a newer lakefill")
}

func TestASliceIsUntouchedIfItsValuesOrItsWritersAreTheSame(t *testing.T) {
	written := sliceSums{After: "2 5", Writers: "1480"}
	assert.True(t, written.stillHolds(contents{rows: 2, hash: "5"}))
	assert.True(t, written.stillHolds(contents{rows: 2, hash: "6", writers: "1480"}), "a column was dropped")
	assert.False(t, written.stillHolds(contents{rows: 2, hash: "5", marked: 1}), "a later column was filled")
	assert.False(t, written.stillHolds(contents{rows: 2, hash: "6", writers: "1490"}))
	assert.False(t, written.stillHolds(contents{rows: 1, hash: "6", writers: "1480"}))
	assert.False(t, sliceSums{After: "2 5"}.stillHolds(contents{rows: 2, hash: "6"}), "unknown writers are not the same")
}
