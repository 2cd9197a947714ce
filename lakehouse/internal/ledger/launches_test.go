package ledger_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
)

// The sample is of a run that was killed during its second slice.
func TestVersionThreeHoldsAProgramsVersions(t *testing.T) {
	content, err := os.ReadFile("../../../fixtures/formats/journal_v3.jsonl")
	require.NoError(t, err)
	runs, err := ledger.AllJournals(t.Context(), stateWith(t, "killed", content))
	require.NoError(t, err)

	launches := runs[0].Launches
	require.Len(t, launches, 2)
	require.Equal(t, []engine.Span{{Before: "7", After: "9"}}, launches[0].Commits)
	require.Equal(t, engine.Version("9"), launches[1].Before)
	shown := ledger.SlicesWithDoubts(runs[0])
	require.Equal(t, []bool{false, true}, []bool{shown[0].Uncertain, shown[1].Uncertain})
}
