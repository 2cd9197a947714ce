package pyspark

import (
	"context"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// notingClient answers every request with success, and keeps the statements and the slices that it is asked for.
type notingClient struct {
	copies     bool
	statements []statementRequest
	built      []map[string]string
}

func (c *notingClient) Ask(_ context.Context, kind string, request, reply any) error {
	switch kind {
	case "sql":
		c.statements = append(c.statements, request.(statementRequest))
	case "build":
		c.built = append(c.built, request.(viewRequest).Slice)
	}
	answer, _ := json.Marshal(map[string]any{"result": map[string]any{"copied": c.copies}})
	return json.Unmarshal(answer, reply)
}

const (
	zone       = "spark.sql.session.timeZone"
	substitute = "spark.sql.variable.substitute"
	mode       = "spark.sql.sources.partitionOverwriteMode"
	oneFrame   = "SELECT * FROM lakefill_frame('day', DATE '2025-03-01')"
)

func newTestSession(t *testing.T, client *notingClient) *session {
	opened, err := newTransport(client, server{}).NewSession(t.Context(), map[string]string{zone: "UTC", substitute: "false"})
	require.NoError(t, err)
	require.NoError(t, opened.Set(t.Context(), map[string]string{mode: "dynamic"}))
	return opened.(*session)
}

func TestAStatementBorrowsOnlyWhatItNeeds(t *testing.T) {
	for _, c := range []struct {
		copies    bool
		statement string
		borrows   []string // none if it runs in the copy
		isPrivate bool
	}{
		{true, "INSERT OVERWRITE t SELECT * FROM staged", nil, false},
		{true, "CREATE TABLE staged AS " + oneFrame, []string{zone}, false},
		{true, "INSERT OVERWRITE t " + oneFrame, []string{zone, substitute, mode}, true},
		{true, "SELECT 'lakefill_frame(1)'", nil, false},
		{false, "SELECT count(*) FROM t", []string{zone, substitute}, true},
		{false, "/* note */ INSERT OVERWRITE t SELECT * FROM staged", []string{zone, substitute, mode}, true},
	} {
		client := &notingClient{copies: c.copies}
		require.NoError(t, newTestSession(t, client).Exec(t.Context(), c.statement))

		sent := client.statements[0]
		assert.ElementsMatch(t, c.borrows, slices.Collect(maps.Keys(sent.Borrows)), c.statement)
		assert.Equal(t, c.borrows == nil, sent.Session != "", c.statement)
		assert.Equal(t, c.isPrivate, sent.IsPrivate, c.statement)
	}
}

func TestNoStatementChangesTheCallersOwnSession(t *testing.T) {
	for _, statement := range []string{"SET a=b", "use sales", "CREATE OR REPLACE TEMP VIEW v AS SELECT 1"} {
		assert.ErrorIs(t, newTestSession(t, &notingClient{}).Exec(t.Context(), statement), errNoCopy)
		assert.NoError(t, newTestSession(t, &notingClient{copies: true}).Exec(t.Context(), statement))
	}
}

func TestTheFunctionIsCalledOnceForEachTry(t *testing.T) {
	client := &notingClient{copies: true}
	s := newTestSession(t, client)
	for try := 1; try <= 2; try++ {
		_, err := s.Columns(t.Context(), oneFrame)
		require.NoError(t, err)
		_, err = s.Rows(t.Context(), oneFrame+" UNION "+oneFrame)
		require.NoError(t, err)
		assert.Len(t, client.built, try)
	}
	assert.Equal(t, map[string]string{"day": "2025-03-01"}, client.built[0])
}

func TestAnyValueReachesTheFunctionAsItIs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"'", `"`, `\`, ",", "(", ")", "${", "{{", "\n", "--", "ü", "chr(39)", "-7", "TRUE", " "}
	for range 300 {
		value := ""
		for range 1 + random.IntN(5) {
			value += pieces[random.IntN(len(pieces))]
		}
		calls := frameCallsIn(codeOf("SELECT * FROM lakefill_frame('value', " + token.Spark.QuoteText(value) + ", 'number', (-7))"))
		require.Len(t, calls, 1)
		require.Equal(t, map[string]string{"value": value, "number": "-7"}, calls[0].arguments)
	}
}

func TestOnlySparksOwnExceptionsEndAStatement(t *testing.T) {
	const wrapped = "An error occurred while calling o3.sql.\n: org.apache.spark.SparkException: Writing job failed\n\tat a.B.c(B.java:1)\n" +
		"Caused by: org.apache.iceberg.exceptions.CommitFailedException: stale\n\tat a.B.c(B.java:2)\n\t... 3 more"
	race := (&exception{Classes: []string{"Py4JJavaError"}, Message: wrapped}).explain()
	assert.EqualError(t, race, "stale")
	assert.True(t, sparksql.IsLostRace(race))

	for _, lost := range []exception{
		{Classes: []string{"Py4JNetworkError", "Py4JError"}, Message: "Answer from Java side is empty"},
		{Classes: []string{"SparkConnectGrpcException"}, Message: "failed to connect to all addresses"},
		{Classes: []string{"SparkException", "SparkConnectGrpcException"}, Message: "[INVALID_HANDLE.SESSION_CLOSED]"},
	} {
		assert.ErrorIs(t, lost.explain(), sparksql.ErrConnectionLost, lost.Message)
	}
}

func TestASchemaIsReadFromItsJSON(t *testing.T) {
	var schema dataType
	require.NoError(t, json.Unmarshal([]byte(`{"type": "struct", "fields": [
		{"name": "a:b", "type": {"type": "array", "elementType": "decimal(10,2)"}},
		{"name": "m", "type": {"type": "map", "keyType": "long", "valueType": "timestamp"}},
		{"name": "v", "type": "varchar(3)"}, {"name": "n", "type": "void"}, {"name": "i", "type": "interval day to second"}]}`), &schema))

	assert.Equal(t, "STRUCT<`a:b` ARRAY<DECIMAL(10, 2)>, `m` MAP<BIGINT, TIMESTAMP_LTZ>, `v` STRING, `n` VOID, `i` >", sparksql.Type(schema).String())
}

func TestALocationHoldsNoSecretAndMeetsEveryLease(t *testing.T) {
	location := newTransport(nil, server{Warehouse: "s3a://key:se/cret@bucket/tables"}).Location()

	assert.Equal(t, "warehouse:s3a://bucket/tables", location)
	assert.True(t, engine.MayShareTables(location, "sc://cluster:15002"))
	assert.False(t, engine.MayShareTables("sc://other:15002", "sc://cluster:15002"))
}
