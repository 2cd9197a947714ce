package databricks

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/fixtures/standin"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/sparktest"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// stagingScene has a stand-in workspace whose tasks succeed without running, and a warehouse that answers from a script.
type stagingScene struct {
	*testing.T
	workspace *standin.Workspace
	warehouse *sparktest.Session
	conn      *lakehouse.Connection
}

func newStagingScene(t *testing.T, config Config) stagingScene {
	t.Parallel()
	s := stagingScene{T: t, workspace: standin.Start(""), warehouse: warehouseWith(isDelta)}
	t.Cleanup(func() { require.Empty(t, s.workspace.Close()) })
	s.tasksEnd(func(string, <-chan struct{}) string { return "" })
	s.warehouse.Answer("GROUP BY lakefill_slice", []string{"0", "3", "7", "3", "6", "3", sparktest.Null})
	s.warehouse.On("SHOW TABLES", func(string) ([]sparksql.Row, error) {
		var rows [][]string
		for _, name := range s.shelfTables() {
			rows = append(rows, []string{"", name})
		}
		return sparktest.Rows(rows...), nil
	})

	config.Host = s.workspace.URL
	config.AuthType = "pat"
	config.Token = standin.Token
	config.WarehouseID = standin.Warehouse
	var err error
	s.conn, err = Open("prod", config)
	require.NoError(t, err)
	d := engine.DriverOf(s.conn).(*driver)
	d.warehouse = s.warehouse
	d.warehouseOfRecords = s.warehouse
	d.zones.known = map[string]sparksql.Session{"UTC": s.warehouse}
	return s
}

func (s stagingScene) tasksEnd(outcome func(key string, cancelled <-chan struct{}) string) {
	s.workspace.Set(func(switches *standin.Switches) { switches.Outcome = outcome })
}

var shelfTable = regexp.MustCompile(script.ShelfPrefix + `\w+`)

// shelfTables names those that have been created, and not dropped.
func (s stagingScene) shelfTables() []string {
	created := shelfTable.FindAllString(strings.Join(s.warehouse.Ran("CREATE TABLE"), " "), -1)
	dropped := shelfTable.FindAllString(strings.Join(s.warehouse.Ran("DROP TABLE"), " "), -1)
	return slices.DeleteFunc(created, func(name string) bool { return slices.Contains(dropped, name) })
}

// prepare plans two days, as on a machine with no state.
func (s stagingScene) prepare(stage bool) (*lakehouse.Backfill, error) {
	options := lakehouse.Options{From: "2025-03-01", To: "2025-03-02", Stage: stage, StateDir: s.TempDir(), Concurrency: 1}
	return lakehouse.Prepare(s.Context(), s.conn, requestFor(s.T, "orders", 2).Job, options)
}

func (s stagingScene) stage(onSlice func(lakehouse.SliceState)) *lakehouse.Run {
	backfill, err := s.prepare(true)
	require.NoError(s, err)
	run, err := backfill.Run(s.Context(), onSlice)
	require.NoError(s, err)
	return run
}

func (s stagingScene) statusOf(id string) lakehouse.RunStatus {
	run, err := lakehouse.SubmittedRun(s.Context(), s.conn, id, false)
	require.NoError(s, err)
	return run.Status
}

func (s stagingScene) discard(id string) error {
	leftovers, err := lakehouse.Leftovers(s.Context(), s.conn, lakehouse.CleanOptions{StateDir: s.TempDir(), Run: id})
	require.NoError(s, err)
	return lakehouse.Clean(s.Context(), leftovers)
}

func TestEveryKindOfComputeStagesWithoutWritingTheTable(t *testing.T) {
	for name, config := range map[string]Config{
		"warehouse":   {},
		"serverless":  {Serverless: true},
		"cluster":     {ClusterID: standin.Cluster},
		"job cluster": {JobCluster: map[string]any{"spark_version": "16.4.x-scala2.12", "node_type_id": "small", "num_workers": 1}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStagingScene(t, config)
			run := s.stage(nil)
			require.Equal(t, lakehouse.RunStaged, run.Status)
			require.Equal(t, lakehouse.RunStaged, s.statusOf(run.ID))
			statements := strings.Join(slices.Collect(maps.Values(s.workspace.Files("/statements/"))), "\n")
			require.Equal(t, 2, strings.Count(statements, "INSERT INTO `"+script.ShelfPrefix))
			require.NotContains(t, statements, "INSERT INTO `orders`")
			require.Len(t, s.shelfTables(), 1)

			require.NoError(t, s.discard(run.ID))
			require.Equal(t, lakehouse.RunDiscarded, s.statusOf(run.ID))
			require.Empty(t, s.shelfTables())
			require.Empty(t, s.workspace.Files("/shelves/"))
		})
	}
}

func TestALaterJobsTasksReadTheRowsThatAnEarlierOneHasStaged(t *testing.T) {
	s := newStagingScene(t, Config{})
	s.stage(nil)
	d := engine.DriverOf(s.conn).(*driver)
	parcels, err := d.Parcels(t.Context(), nil, "")
	require.NoError(t, err)

	s.warehouse.HasTable("`totals`", "id:int,day:date", []string{"day"}, isDelta)
	options := sqlgen.JobOptions{Table: "totals", Partition: "day"}
	request := requestFor(t, "totals", 1)
	request.Job, err = sqlgen.ParseJob("totals.sql", []byte("SELECT id, day FROM orders WHERE day = :day"), options)
	require.NoError(t, err)
	query, err := request.Job.Query(token.Spark)
	require.NoError(t, err)
	request.Producer = engine.Compute{Query: query, Shelves: []engine.Shelf{engine.NewShelf(parcels)}}
	request.Shelve = true

	opened, err := d.Open(t.Context(), request)
	require.NoError(t, err)
	work := engine.Work{Concurrency: 1, Shelving: &engine.Shelving{}, Batches: [][]engine.Task{{{Slice: request.Slices[0]}}}}
	work.Pace = &pace.Pace{}
	submission, err := opened.Writer().Submitted.Preview(t.Context(), work)
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(submission.Files[0].Content, s.shelfTables()[0]), "both of its parcels are in one table")

	s.warehouse.Answer("EXPLAIN", []string{"View v, over the relation orders"})
	_, err = d.Open(t.Context(), request)
	require.ErrorContains(t, err, "would miss its staged rows")
}

func TestAPipelinesConnectionCannotStage(t *testing.T) {
	_, err := newStagingScene(t, Config{PipelineID: standin.Pipeline}).prepare(true)
	require.ErrorContains(t, err, "cannot stage")
}

func TestALiveStagingIsJoinedByAStagingAlone(t *testing.T) {
	s := newStagingScene(t, Config{})
	released := make(chan struct{})
	s.tasksEnd(func(key string, cancelled <-chan struct{}) string {
		if key == "slice_2025-03-02" {
			select {
			case <-released:
			case <-cancelled:
			}
		}
		return ""
	})

	// The first process gets no further than its first slice until the second has ended.
	var joined *lakehouse.Run
	first := s.stage(func(lakehouse.SliceState) {
		if joined != nil {
			return
		}
		ordinary, err := s.prepare(false)
		require.NoError(t, err)
		require.Contains(t, strings.Join(ordinary.Plan().Refusals, " "), "is going on")
		retried, err := s.prepare(true)
		require.NoError(t, err)
		require.ErrorContains(t, s.discard(retried.Plan().Resumes), "still going on")

		close(released)
		joined, err = retried.Run(context.Background(), nil)
		require.NoError(t, err)
	})
	require.Equal(t, first.ID, joined.ID)
	require.Equal(t, []lakehouse.RunStatus{lakehouse.RunStaged, lakehouse.RunStaged}, []lakehouse.RunStatus{first.Status, joined.Status})
	require.Len(t, s.workspace.Files("/shelves/"), 2)
	runs, _, _ := s.workspace.Counts()
	require.Equal(t, 1, runs)
}

func TestAShelfThatCannotBeCreatedEndsTheLease(t *testing.T) {
	s := newStagingScene(t, Config{})
	s.warehouse.Fail("CREATE TABLE", sparksql.NewError("", "[INSUFFICIENT_PERMISSIONS]"))
	backfill, err := s.prepare(true)
	require.NoError(t, err)
	_, err = backfill.Run(t.Context(), nil)
	require.ErrorContains(t, err, "Set staging to a schema")
	require.Len(t, s.workspace.Files(".ended.json"), 1)
}
