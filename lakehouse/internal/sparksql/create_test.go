package sparksql_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/sparktest"
	"github.com/lakefill/lakefill/sqlgen"
)

// createIn makes main.sales.orders with these columns, partitioned by day.
func createIn(t *testing.T, session sparksql.Session, columns string) error {
	job, err := sqlgen.ParseJob("job.sql", []byte("SELECT :day"), sqlgen.JobOptions{Table: "main.sales.orders", Partition: "day"})
	require.NoError(t, err)
	designed, err := sparksql.Design(job, sparksql.ParseType("struct<"+columns+">").Fields, sparksql.Delta)
	require.NoError(t, err)
	return designed.Create(t.Context(), session, job.Table)
}

func TestASchemaIsCreatedOnlyIfItIsMissing(t *testing.T) {
	session := sparktest.NewSession()
	session.Fail("CREATE SCHEMA", sparksql.NewError("", "PERMISSION_DENIED: User does not have CREATE SCHEMA"))
	require.NoError(t, createIn(t, session, "day:date"))

	session.Fail("CREATE TABLE", sparksql.NewError("", "[SCHEMA_NOT_FOUND] The schema `sales` cannot be found"))
	require.ErrorContains(t, createIn(t, session, "day:date"), "creating the schema of main.sales.orders: PERMISSION_DENIED")

	session.On("CREATE SCHEMA", func(string) ([]sparksql.Row, error) {
		session.Answer("CREATE TABLE")
		return nil, nil
	})
	require.NoError(t, createIn(t, session, "day:date"))
	require.Len(t, session.Ran("CREATE TABLE"), 4)
}

func TestANewTableKeepsTheQuerysCollations(t *testing.T) {
	session := sparktest.NewSession()
	const columns = "a:string collate UTF8_BINARY,b:array<struct<c:string collate UTF8_LCASE>>,day:string collate UTF8_LCASE"
	require.NoError(t, createIn(t, session, columns))
	require.Contains(t, session.Ran("CREATE TABLE")[0], "(`a` STRING, `b` ARRAY<STRUCT<`c` STRING COLLATE UTF8_LCASE>>, `day` STRING)")
}

func TestANewTableIsPartitionedForItsSelection(t *testing.T) {
	columns := sparksql.ParseType("struct<shop:string,day:date,ts:timestamp>").Fields
	for _, c := range []struct{ header, provider, want string }{
		{"partition: day\ngrain: week", sparksql.Iceberg, "(`day`)"},
		{"partition: ts\ngrain: week", sparksql.Iceberg, "(days(`ts`))"},
		{"partition: day\ngrain: quarter", sparksql.Iceberg, "(months(`day`))"},
		{"partition: day\ngrain: year", sparksql.Iceberg, "(years(`day`))"},
		{"partition: day\ngrain: year", sparksql.Delta, "(`day`)"},
		{"partition: shop\ngrain: value", sparksql.Iceberg, "(`shop`)"},
		{"partition: day\nwhere: {shop: a}", sparksql.Delta, "(`day`)"},
		{"partition: day\nwhere: {shop: a}", "parquet", "(`day`, `shop`)"},
	} {
		job, err := sqlgen.ParseJob("job.sql", []byte("/* lakefill\n"+c.header+"\n*/\nSELECT 1"), sqlgen.JobOptions{Table: "orders"})
		require.NoError(t, err)
		designed, err := sparksql.Design(job, columns, c.provider)
		require.NoError(t, err)

		session := sparktest.NewSession()
		require.NoError(t, designed.Create(t.Context(), session, job.Table))
		require.Contains(t, session.Ran("CREATE TABLE")[0], "PARTITIONED BY "+c.want, c)
	}
}
