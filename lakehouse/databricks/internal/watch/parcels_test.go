package watch

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/api"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/remote"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/sparktest"
)

// newFiles refuses to write over a file that must be new.
type newFiles struct{ memoryFiles }

func (f newFiles) Write(ctx context.Context, name string, content []byte, mode api.WriteMode) error {
	if mode == api.NewFile && f.memoryFiles[name] != nil {
		return api.ErrExists
	}
	return f.memoryFiles.Write(ctx, name, content, mode)
}

// sealQuery is found in the statement that seals a parcel.
const sealQuery = "GROUP BY lakefill_slice"

// newStagingScene watches a staging of two days in one task, which has put 3 rows of each on the shelf.
// Its files list nothing, so a watcher learns of another's parcel only by losing to it.
func newStagingScene(run endedRun, files memoryFiles) (*Watcher, *sparktest.Session) {
	plain, warehouse, _ := newScene(run)
	attempt := plain.Attempt
	attempt.ID = "run"
	attempt.Phase = engine.Staging
	attempt.Slices = []engine.SliceRecord{
		{Name: "2025-03-01", Start: "2025-03-01", Status: engine.Pending, RowsBefore: 2},
		{Name: "2025-03-02", Start: "2025-03-02", Status: engine.Pending},
	}
	attempt.Tasks = []store.Task{{Key: "task", Steps: [][]string{{"2025-03-01"}, {"2025-03-02"}}}}
	attempt.Shelving = &store.Shelving{
		Place:   script.Place{Table: []string{script.ShelfPrefix + "a"}, Columns: []string{"id", "day"}},
		Marks:   map[string]string{"2025-03-01": "2:old"},
		Columns: []rowcheck.Column{{Name: "id"}, {Name: "day"}},
	}
	warehouse.Answer(sealQuery, []string{"0", "3", "7", "3", sparktest.Null, "3", sparktest.Null})
	return New(store.Store{Files: newFiles{files}, Root: "/state"}, plain.stem, attempt, run, warehouse), warehouse
}

func parcelsIn(t *testing.T, files memoryFiles) (parcels []engine.Parcel) {
	for name, content := range files {
		if strings.HasPrefix(name, "/state/shelves/run/") {
			parcel, err := engine.DecodeParcel(string(content))
			require.NoError(t, err)
			parcels = append(parcels, parcel)
		}
	}
	return parcels
}

func TestATaskGetsOneParcelHoweverManyWatchIt(t *testing.T) {
	files := memoryFiles{}
	for range 2 {
		delete(files, "/state/tables/orders/000001.ended.json")
		w, warehouse := newStagingScene(endedRun{result: remote.Succeeded}, files)
		require.Equal(t, engine.Staged, poll(t, w).Status)
		require.Equal(t, "staged", w.Ended.Status)
		require.Greater(t, w.Ended.Version, engine.SelectionVersion)
		require.Empty(t, warehouse.Ran("DROP"))
	}

	parcels := parcelsIn(t, files)
	require.Len(t, parcels, 1)
	require.Zero(t, parcels[0].Remaining)
	want := engine.ShelvedSlice{
		StampedSlice: engine.StampedSlice{Start: "2025-03-01", RowsBefore: 2, RowsAfter: 3},
		Mark:         "2:old",
		Seal:         engine.SealOfProfile(rowcheck.Profile{Rows: 3, Checksum: 7}),
	}
	require.Equal(t, want, parcels[0].Slices[0])
}

func TestAParcelOfAnEarlierAttemptDoesNotStandForASliceThatIsStagedAgain(t *testing.T) {
	files := memoryFiles{}
	for _, name := range []string{"a", "b"} {
		delete(files, "/state/tables/orders/000001.ended.json")
		w, _ := newStagingScene(endedRun{result: remote.Succeeded}, files)
		w.Attempt.Shelving.Place.Table[0] = script.ShelfPrefix + name
		poll(t, w)
	}
	shelf := engine.NewShelf(parcelsIn(t, files))
	require.False(t, shelf.LacksParcels())
	require.Contains(t, shelf.Shelved["2025-03-01"].Parcel.Place, script.ShelfPrefix+"b")
}

func TestOnlyTheStepsBeforeARefusalAreStaged(t *testing.T) {
	files := memoryFiles{}
	const refusal = "lakefill: 2025-03-02 refused: 2 rows would be replaced by 0 (empty-slice)"
	w, _ := newStagingScene(endedRun{result: remote.Failed, message: refusal}, files)
	require.Equal(t, engine.Staged, poll(t, w).Status)
	require.Equal(t, engine.Refused, w.Ended.Slices[1].Status)

	parcel := parcelsIn(t, files)[0]
	require.Len(t, parcel.Slices, 1)
	require.Equal(t, 1, parcel.Remaining)
}

func TestAStagingThatStoppedIsNeverUncertainAndLeavesNoTable(t *testing.T) {
	for result, want := range map[remote.Result]engine.Status{remote.Cancelled: engine.Pending, remote.Failed: engine.Failed} {
		w, warehouse := newStagingScene(endedRun{result: result, message: "out of memory"}, memoryFiles{})
		slice := poll(t, w)
		require.Equal(t, want, slice.Status)
		require.False(t, slice.Uncertain)
		require.Len(t, warehouse.Ran("DROP TABLE IF EXISTS `"+script.ShelfPrefix), 1)
	}
}

func TestRowsThatCannotBeSealedAreNotStaged(t *testing.T) {
	for says, spoil := range map[string]func(*sparktest.Session){
		"no route": func(warehouse *sparktest.Session) { warehouse.Fail(sealQuery, errors.New("no route")) },
		"since, by DELETE": func(warehouse *sparktest.Session) {
			warehouse.Answer("DESCRIBE HISTORY", sparktest.HistoryRow("2", time.Now(), "DELETE", "", "", ""))
		},
	} {
		files := memoryFiles{}
		w, warehouse := newStagingScene(endedRun{result: remote.Succeeded}, files)
		spoil(warehouse)
		require.Contains(t, poll(t, w).Message, says)
		require.Equal(t, "failed", w.Ended.Status)
		require.Empty(t, parcelsIn(t, files))
	}
}

func TestAWatcherThatCannotSealLeavesAStagingToOthers(t *testing.T) {
	files := memoryFiles{}
	w, _ := newStagingScene(endedRun{result: remote.Succeeded}, files)
	require.NoError(t, w.Peek(t.Context()))

	var noWarehouse sparksql.Session
	w, _ = newStagingScene(endedRun{result: remote.Succeeded}, files)
	poll(t, New(w.store, w.stem, w.Attempt, w.run, noWarehouse))
	require.Empty(t, files)
}

func TestAPublishingThatStoppedHasSlicesRemaining(t *testing.T) {
	ended := &store.Ended{}
	ended.Slices = []engine.SliceRecord{{Name: "first", Status: engine.Done}, {Name: "second", Status: engine.Pending}}
	require.Equal(t, 1, StampsToUndo([]*store.Ended{ended}, nil)[0].Remaining)
}
