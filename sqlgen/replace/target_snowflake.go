package replace

import (
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

var snowflakeTarget = Target{
	Name:    "snowflake",
	Dialect: token.Snowflake,
	strategies: []strategy{
		{
			name: "delete-insert",
			notice: fixedNotice(
				"lakefill: for Snowflake. Each step stages and checks its rows, then replaces the old ones in one transaction.",
				snowflakeAdvice,
			),
			write: snowflakeDeleteInsert,
		},
		{
			name: "table-swap",
			notice: fixedNotice(
				"lakefill: for Snowflake. It clones the table, replaces the range in the clone, and swaps the two.",
				"The old table stays as _LAKEFILL_STAGE until the next run.",
				"A write since the clone stays with it, so stop other writers first.",
				"So do its streams and its time travel. If it has streams, use the default strategy.",
				snowflakeAdvice,
			),
			atOnce: true,
			write:  snowflakeTableSwap,
		},
	},
	fail: failByCast,
}

const snowflakeAdvice = "Have the client stop at the first error, as snowsql -o exit_on_error=true does."

// snowflakeDeleteInsert stages before BEGIN, since DDL commits.
func snowflakeDeleteInsert(w *Writer, batches []batch) []string {
	b := batches[0]
	oldRowsAreGone := "NOT EXISTS (SELECT 1 FROM " + w.table + " WHERE " + b.where + ")"
	statements := append(snowflakeSession(w), w.stageAndCheck(b, w.surveyGuards...)...)
	return append(statements,
		"BEGIN TRANSACTION",
		deleteChecked(w.table, b.where),
		w.insertChecked(w.table)+" AND "+oldRowsAreGone,
		// An INSERT that does not compile may leave the transaction alive. This write then fails as it runs, which aborts it.
		"INSERT INTO "+checkedName+" "+w.readBack(b),
		"COMMIT",
	)
}

// snowflakeCloneBlock makes a clone without the range's rows, and only then the table of marks. Snowflake refuses
// a permanent clone of a transient table, and a transient clone of a permanent one would cost it its fail-safe.
const snowflakeCloneBlock = `BEGIN
  BEGIN
    CREATE TABLE %[1]s CLONE %[2]s COPY GRANTS;
  EXCEPTION WHEN STATEMENT_ERROR THEN
    IF (SQLERRM NOT ILIKE '%%transient object%%') THEN RAISE; END IF;
    CREATE TRANSIENT TABLE %[1]s CLONE %[2]s COPY GRANTS;
  END;
  %[3]s;
  CREATE TEMPORARY TABLE ` + filledName + ` (lakefill_batch VARCHAR);
END;`

// snowflakeSwapBlock fails before the swap unless the last guards have made their table.
const snowflakeSwapBlock = `BEGIN
  IF (NOT EXISTS (SELECT 1 FROM ` + readyName + `)) THEN ALTER TABLE %s SWAP WITH %s; END IF;
END;`

func snowflakeTableSwap(w *Writer, batches []batch) []string {
	clone := w.sibling(stageSuffix)
	dropMarks := []string{"DROP TABLE IF EXISTS " + readyName, "DROP TABLE IF EXISTS " + filledName}
	statements := append(snowflakeSession(w), dropMarks...)
	statements = append(statements,
		"DROP TABLE IF EXISTS "+clone,
		snowflakeBlock(snowflakeCloneBlock, clone, w.table, Delete(clone, w.wholeRange().where)),
	)
	for _, b := range batches {
		statements = append(statements, w.stageAndCheck(b, w.surveyGuards...)...)
		statements = append(statements, w.fillCopy(clone, b)...)
	}
	statements = append(statements,
		"CREATE TEMPORARY TABLE "+readyName+" AS\n"+w.checkFilled(batches)+unionAll+w.checkCopy(clone, w.table),
		snowflakeBlock(snowflakeSwapBlock, w.table, clone),
	)
	return append(statements, dropMarks...)
}

// snowflakeSession sets the zone, and has an error abort its transaction.
// A failed INSERT would otherwise leave its DELETE to be committed.
func snowflakeSession(w *Writer) []string {
	return []string{"ALTER SESSION SET TIMEZONE = " + w.zone(), "ALTER SESSION SET TRANSACTION_ABORT_ON_ERROR = TRUE"}
}

// snowflakeBlock makes one statement of a scripting block, which stops at its first error whatever the client does.
func snowflakeBlock(format string, values ...any) string {
	block := fmt.Sprintf(format, values...)
	if strings.Contains(block, "$$") { // as a name may
		return "EXECUTE IMMEDIATE '" + strings.NewReplacer(`\`, `\\`, "'", "''").Replace(block) + "'"
	}
	return "EXECUTE IMMEDIATE $$\n" + block + "\n$$"
}
