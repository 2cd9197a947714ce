package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
)

func TestAPipelinesJobKeepsItsIDFromOneAttemptToTheNext(t *testing.T) {
	record := ledger.Pipeline{ID: "p"}
	orders := ledger.PipelineJob{Table: "orders"}
	laterVersion := ledger.PipelineJob{Table: "orders", ValidFrom: time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)}

	ids := []string{record.Enter(orders), record.Enter(laterVersion), record.Enter(orders)}

	require.Equal(t, []string{"p_1", "p_2", "p_1"}, ids)
	require.True(t, ledger.IsPartOf("p_2", "p"))
	require.False(t, ledger.IsPartOf("p2", "p"))
}

func TestTheLastRecordOfAKeyIsFoundAmongOthersOfItsSecond(t *testing.T) {
	store := state.Folder(t.TempDir())
	noon := time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)
	for _, record := range []ledger.Pipeline{
		{ID: "20250301-115959-z", Key: "march", Started: noon.Add(-time.Second)},
		{ID: "20250301-120000-z", Key: "march", Started: noon},
		{ID: "20250301-120000-a", Key: "march", Started: noon.Add(time.Millisecond)},
		{ID: "20250301-120001-a", Key: "april", Started: noon.Add(time.Second)},
	} {
		require.NoError(t, record.Save(t.Context(), store))
	}
	_, err := store.Swap(t.Context(), "pipelines/20250301-120002-a.json", "", []byte(`{"key":"march","ru`))
	require.NoError(t, err)

	last, err := ledger.LastPipeline(t.Context(), store, "march")

	require.NoError(t, err)
	require.Equal(t, "20250301-120000-a", last.ID)
}

func TestAPipelinesRecordIsNotOverwrittenOrMisread(t *testing.T) {
	store := state.Folder(t.TempDir())
	require.NoError(t, (&ledger.Pipeline{ID: "p"}).Save(t.Context(), store))
	require.ErrorIs(t, (&ledger.Pipeline{ID: "p"}).Save(t.Context(), store), state.ErrChanged)

	_, err := store.Swap(t.Context(), "pipelines/q.json", "", []byte(`{"version":99,"run":"q"}`))
	require.NoError(t, err)
	_, err = ledger.ReadPipeline(t.Context(), store, "q")
	require.ErrorContains(t, err, "newer lakefill")
}
