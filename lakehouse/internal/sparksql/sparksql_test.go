package sparksql

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

func TestErrorsLeadWithTheirCause(t *testing.T) {
	for _, c := range []struct {
		messages []string
		want     Error
	}{
		{
			[]string{
				"Job aborted due to stage failure: Task 0",
				"[TASK_WRITE_FAILED] Task failed while writing rows",
				"[USER_RAISED_EXCEPTION] boom SQLSTATE: P0001",
			},
			Error{Message: "boom"},
		},
		{
			[]string{"Job aborted due to stage failure: Task 0 in stage 1.0 failed 1 times, most recent failure: " +
				"Lost task 0.0 in stage 1.0 (TID 1) (h executor driver): java.lang.RuntimeException: boom\n\tat org.apache"},
			Error{Message: "boom"},
		},
		{
			[]string{"\n[PARSE_SYNTAX_ERROR] Syntax error at or near '='. SQLSTATE: 42601 (line 3, pos 10)\n\n== SQL ==\nSELECT"},
			Error{Message: "[PARSE_SYNTAX_ERROR] Syntax error at or near '='.", Line: 3},
		},
		{
			[]string{"[TASK_WRITE_FAILED] Task failed\n\tat org.apache\nCaused by: java.lang.RuntimeException: boom\n\tat org.apache"},
			Error{Message: "boom"},
		},
		{
			[]string{"[FAILED_READ_FILE] Cannot read a.parquet", "not a Parquet file"},
			Error{Message: "[FAILED_READ_FILE] Cannot read a.parquet\n  Caused by: not a Parquet file"},
		},
	} {
		got := NewError("", c.messages...)
		require.Equal(t, c.want, Error{Message: got.Message, Line: got.Line})
	}
}

func TestTypesAreReadAsTypeofSpellsThem(t *testing.T) {
	for text, want := range map[string]string{
		"decimal(10,2)": "DECIMAL(10, 2)", "varchar(5)": "STRING", "string collate UTF8_LCASE": "STRING", "timestamp": "TIMESTAMP_LTZ",
		"map<int,array<struct<a b:decimal(3,1),c:void>>>": "MAP<INT, ARRAY<STRUCT<`a b` DECIMAL(3, 1), `c` VOID>>>",
		"interval day to second":                          "", "struct<a:int": "", "struct<>": "",
	} {
		require.Equal(t, want, ParseType(text).String(), text)
	}
}

func TestATableIsNotTakenForItsNamesakeInAnotherCatalog(t *testing.T) {
	table := Table{FullName: []string{"prod", "sales", "orders"}}
	for text, want := range map[string]bool{
		"FROM `prod`.`Sales`.orders": true, "FROM sales.orders o": true,
		"FROM raw.sales.orders": false, "FROM preprod.sales.orders": false, "FROM prod.sales.orders_v2": false,
	} {
		require.Equal(t, want, table.IsNamedIn(text), text)
	}
}

func TestAPlansScansAreAddedUp(t *testing.T) {
	const plan = "== Optimized Logical Plan ==\nJoin Inner, Statistics(sizeInBytes=9.0 GiB)\n" +
		":- Relation a[id#1] parquet, Statistics(sizeInBytes=1.5 KiB)\n" +
		"+- RelationV2[id#2] b, Statistics(sizeInBytes=%s, rowCount=3)\n\n== Physical Plan =="
	require.EqualValues(t, 1560, bytesScanned(fmt.Sprintf(plan, "24.0 B")))
	require.EqualValues(t, engine.Uncounted, bytesScanned(fmt.Sprintf(plan, "8.0 EiB")))
}

func TestAStagingSchemaIsNamedAsSparkWouldReadIt(t *testing.T) {
	for text, want := range map[string]Schema{"": nil, "a": {"a"}, "a.`b-c.d`": {"a", "b-c.d"}} {
		staging, err := ParseStaging(text, "Delta", "parquet")
		require.NoError(t, err, text)
		require.Equal(t, Staging{Schema: want, Format: "delta", AlwaysTables: true}, staging)
	}
	for _, text := range []string{"a-b", "a b", "a.", "a..b", `"a"`, "a; DROP TABLE b"} {
		_, err := ParseStaging(text, "", "delta")
		require.ErrorContains(t, err, "not the name of a schema", text)
	}
	require.Equal(t, Schema{"sales"}, Staging{}.SchemaFor([]string{"sales", "orders"}))
	require.Empty(t, Staging{}.SchemaFor([]string{"delta", "/data/orders"}))
}
