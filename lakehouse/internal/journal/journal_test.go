package journal_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/journal"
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
	runs, err := journal.List(t.Context(), stateWith(t, "a", versionOne(t)))
	require.NoError(t, err)
	run := runs[0]
	require.Equal(t, []any{"failed", []string{"sales", "orders"}, "2025-03-01", "2025-03-04"}, []any{run.Status, run.Table, run.Start, run.End})
	require.Equal(t, []engine.Status{engine.Done, engine.Failed, engine.Pending}, []engine.Status{run.Slices[0].Status, run.Slices[1].Status, run.Slices[2].Status})
	require.EqualValues(t, 1, *run.Slices[0].RowsAfter)
	require.Contains(t, run.Slices[1].Message, "boom")
}

func TestAJournalCutAnywhereCanBeResumed(t *testing.T) {
	whole := versionOne(t)
	for size := 0; size < len(whole); size += 37 {
		dir := stateWith(t, "a", whole[:size])
		_, err := journal.List(t.Context(), dir)
		require.NoError(t, err)

		writer, err := journal.Begin(t.Context(), dir, journal.Attempt{RunRef: engine.RunRef{ID: "a"}, Slices: []journal.Slice{{Start: "x"}}})
		require.NoError(t, err)
		require.NoError(t, writer.Record([]journal.Slice{{Start: "x", Status: engine.Done}}))
		runs, err := journal.List(t.Context(), dir)
		require.NoError(t, err)
		require.True(t, runs[0].Live)
		require.Equal(t, []journal.Slice{{Start: "x", Status: engine.Done}}, runs[0].Slices)
		require.NoError(t, writer.End("done"))
	}
}

func TestANewerVersionIsRefused(t *testing.T) {
	_, err := journal.List(t.Context(), stateWith(t, "a", bytes.ReplaceAll(versionOne(t), []byte(`"version":1`), []byte(`"version":2`))))
	require.ErrorContains(t, err, "newer lakefill")
}
