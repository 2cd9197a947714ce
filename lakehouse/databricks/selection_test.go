package databricks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// openInScope opens two days of the table orders, for tasks on a cluster.
func openInScope(t *testing.T, warehouse sparksql.Session, ids ...string) *table {
	d, err := newDriver(Config{WarehouseID: "warehouse", ClusterID: "cluster"})
	require.NoError(t, err)
	d.warehouse = warehouse
	opened := &table{driver: d, request: requestFor(t, "orders", 2)}
	opened.request.Job, err = job.Narrowed(opened.request.Job, job.Scope{"id": ids})
	require.NoError(t, err)
	require.NoError(t, opened.open(t.Context()))
	return opened
}

func TestRunsOfDifferentScopesShareNoStagingTable(t *testing.T) {
	ofOne, _ := stagingOf(t, openInScope(t, warehouseWith(isDelta), "1"))
	ofTwo, _ := stagingOf(t, openInScope(t, warehouseWith(isDelta), "2"))
	require.NotSubset(t, ofOne, ofTwo[:1])
	require.NotSubset(t, ofOne, ofTwo[1:])
}

func TestAFileTableTakesAScopeThatMakesEachSliceOnePartition(t *testing.T) {
	warehouse := warehouseWith()
	warehouse.HasTable("`orders`", "id:int,day:date", []string{"day", "id"}, []string{"Provider", "parquet"})
	require.Empty(t, openInScope(t, warehouse, "1").description.Refusals)
	require.Contains(t, openInScope(t, warehouse, "1", "2").description.Refusals[0], "stale values")
}

func TestAScopeOnAMaskedColumnIsRefused(t *testing.T) {
	warehouse := warehouseWith(isDelta, []string{"# Column Masks", ""}, []string{"id", "`main`.`sales`.`hide`"})
	require.Contains(t, openInScope(t, warehouse, "1").description.Refusals[0], "whose mask may show other values")
}

func TestAValueThatLooksLikeAVariableIsWrittenByAMerge(t *testing.T) {
	warehouse := warehouseWith()
	warehouse.HasTable("`orders`", "id:string,day:date", []string{"day"}, isDelta)
	for value, want := range map[string]string{"a$x": "REPLACE WHERE", "a${x}": "MERGE INTO"} {
		opened := openInScope(t, warehouse, value)
		work := engine.Work{Concurrency: 1, Batches: [][]engine.Task{{{Slice: opened.request.Slices[0]}}}}
		scripts, _, err := opened.tasksOf(t.Context(), work)
		require.NoError(t, err)
		require.Contains(t, strings.Join(scripts[0].Statements, ";"), want)
	}
}
