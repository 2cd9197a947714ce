package ledger_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
)

// stateWith makes a state folder that holds one journal.
func stateWith(t *testing.T, id string, content []byte) state.Folder {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "runs"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "runs", id+".jsonl"), content, 0o644))
	return state.Folder(dir)
}

func versionOne(t *testing.T) []byte {
	content, err := os.ReadFile("../../../fixtures/formats/journal_v1.jsonl")
	require.NoError(t, err)
	return content
}

func TestVersionOneOpensWhole(t *testing.T) {
	runs, err := ledger.AllJournals(t.Context(), stateWith(t, "a", versionOne(t)))
	require.NoError(t, err)
	run := runs[0]
	require.Equal(t, "failed", run.Status)
	require.Equal(t, []string{"sales", "orders"}, run.Table)
	require.Equal(t, []string{"2025-03-01", "2025-03-04"}, []string{run.Start, run.End})
	for i, status := range []engine.Status{engine.Done, engine.Failed, engine.Pending} {
		require.Equal(t, status, run.Slices[i].Status)
	}
	require.EqualValues(t, 1, *run.Slices[0].RowsAfter)
	require.Contains(t, run.Slices[1].Message, "boom")
}

func TestAJournalCutAnywhereCanBeResumed(t *testing.T) {
	whole := versionOne(t)
	for size := 0; size < len(whole); size += 37 {
		dir := stateWith(t, "a", whole[:size])
		_, err := ledger.AllJournals(t.Context(), dir)
		require.NoError(t, err)

		attempt := engine.Attempt{RunRef: engine.RunRef{ID: "a"}, Slices: []engine.SliceRecord{{Start: "x"}}}
		writer, err := ledger.Begin(t.Context(), dir, attempt)
		require.NoError(t, err)
		require.NoError(t, writer.Record([]engine.SliceRecord{{Start: "x", Status: engine.Done}}))
		runs, err := ledger.AllJournals(t.Context(), dir)
		require.NoError(t, err)
		require.True(t, runs[0].Live)
		require.Equal(t, []engine.SliceRecord{{Start: "x", Status: engine.Done}}, runs[0].Slices)
		require.NoError(t, writer.End("done"))
	}
}

func TestANewerVersionIsRefused(t *testing.T) {
	newer := bytes.ReplaceAll(versionOne(t), []byte(`"version":1`), []byte(`"version":99`))
	_, err := ledger.AllJournals(t.Context(), stateWith(t, "a", newer))
	require.ErrorContains(t, err, "newer lakefill")
}

// bucket is a store that has no file locks.
type bucket struct{ state.Folder }

func TestAJournalInABucketBelongsToItsLastAttempt(t *testing.T) {
	store := bucket{state.Folder(t.TempDir())}
	attempt := engine.Attempt{RunRef: engine.RunRef{ID: "a"}}
	first, err := ledger.Begin(t.Context(), store, attempt)
	require.NoError(t, err)
	second, err := ledger.Begin(t.Context(), store, attempt)
	require.NoError(t, err)

	require.ErrorIs(t, first.End("failed"), ledger.ErrLive)
	require.NoError(t, second.End("done"))

	runs, err := ledger.AllJournals(t.Context(), store)
	require.NoError(t, err)
	require.Equal(t, "done", runs[0].Status)
}
