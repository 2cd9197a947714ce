package driver

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

const tableBucket = "s3://63a8e430-6e0b-46f5-k833abtwr6s8tmtsycedn8s4yc3xhuse1b--table-s3"

// icebergSceneWith has a Spark that can tag, and a table that is described with one more detail.
func icebergSceneWith(t *testing.T, label, value string) *scene {
	s := newIcebergScene(t, "day")
	details := [][]string{{"Provider", "iceberg"}, {"Name", "ice.sales.orders"}, {label, value}}
	s.HasTable(orders, "id:int,day:date", []string{"day"}, details...)
	require.NoError(t, s.Set(t.Context(), map[string]string{"spark.sql.extensions": "IcebergSparkSessionExtensions"}))
	return s
}

func TestNoTagIsSetInATableBucketOrInNessie(t *testing.T) {
	cases := []struct {
		label, value, keeper string
		tags                 int
	}{
		{label: "Location", value: "s3://lake/orders--table-s3", keeper: "a tag", tags: 1},
		{label: "Location", value: tableBucket, keeper: "S3 Tables"},
		{label: "Table Properties", value: "[gc.enabled=false,nessie.commit.id=2e1cfa82]", keeper: "Nessie"},
	}
	for _, c := range cases {
		s := icebergSceneWith(t, c.label, c.value)
		s.Answer("CREATE OR REPLACE TAG")
		s.Fail("REPLACE WHERE", sparksql.NewError("", "the write was reached"))
		opened := s.open()
		description := opened.Describe()
		require.Contains(t, description.Undo.How, c.keeper)
		require.Empty(t, description.Refusals)

		task := engine.Task{Slice: description.Slices[0], RowsBefore: 2, Checks: s.request.Job.Checks}
		work := engine.Work{Batches: [][]engine.Task{{task}}, Serial: true, Keep: time.Hour, Notice: func(string) {}}
		require.NoError(t, opened.Writer().Driven.Execute(t.Context(), work, func([]engine.Outcome) {}))
		require.Len(t, s.Ran("REPLACE WHERE"), 1)
		require.Len(t, s.Ran("CREATE OR REPLACE TAG"), c.tags, c.value)
	}
}

func TestATagThatLosesARaceIsSetAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := icebergSceneWith(t, "Location", "s3://lake/orders")
		s.failFirst("CREATE OR REPLACE TAG", sparksql.NewError("", "Table metadata refresh is required"), func() error { return nil })
		s.Fail("REPLACE WHERE", sparksql.NewError("", "the write was reached"))
		opened := s.open()

		var notices []string
		task := engine.Task{Slice: opened.Describe().Slices[0], RowsBefore: 2, Checks: s.request.Job.Checks}
		work := engine.Work{Batches: [][]engine.Task{{task}}, Serial: true, Keep: time.Hour}
		work.Notice = func(text string) { notices = append(notices, text) }
		require.NoError(t, opened.Writer().Driven.Execute(t.Context(), work, func([]engine.Outcome) {}))
		require.Len(t, s.Ran("CREATE OR REPLACE TAG"), 2)
		require.Empty(t, notices)
	})
}

func TestATableBehindNessiesRESTIsRefused(t *testing.T) {
	s := icebergSceneWith(t, "Table Properties", "[nessie.catalog.content-id=7f0d,nessie.commit.id=2e1cfa82]")
	refusals := s.open().Describe().Refusals
	require.Len(t, refusals, 1)
	require.Contains(t, refusals[0], "a connection of the type iceberg")
}
