package replace

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

var bigQueryTarget = Target{
	Name:        "bigquery",
	Dialect:     token.BigQuery,
	ScriptLimit: 1_000_000,
	strategies: []strategy{
		{
			name: "merge",
			notice: fixedNotice(
				"lakefill: for BigQuery. Each step replaces its slice with one MERGE, whose literal bounds prune partitions.",
				bigQueryAdvice,
			),
			write: bigQueryMerge,
		},
		{
			name: "table-swap",
			notice: fixedNotice(
				"lakefill: for BigQuery. It clones the table as a snapshot, gathers the range's new rows, "+
					"and swaps them in with one MERGE.",
				"The snapshot is kept until you drop it. It lacks any rows that are still in the streaming buffer.",
				bigQueryAdvice,
			),
			atOnce: true,
			write:  bigQueryTableSwap,
		},
	},
	fail: failure{beforeCondition: "CASE WHEN ", beforeMessage: " THEN ERROR(", end: ") END"},
}

const bigQueryAdvice = "Submit it as one script, which stops at its first error, and never two for one slice at once."

// bigQueryCreate makes a temporary table. A step drops its own at its end, so that the next cannot take them for its own.
// It cannot do so at its start: BigQuery looks for a name that no temporary table has in the default dataset, and there may be none.
const bigQueryCreate = "CREATE OR REPLACE TEMPORARY TABLE"

func bigQueryMerge(w *Writer, batches []batch) []string {
	b := batches[0]
	statements := append([]string{bigQuerySetZone(w)}, bigQueryStage(w, b)...)
	return append(statements,
		bigQueryReplace(w, b, rowsName, checkedName),
		w.readBack(b),
		"DROP TABLE "+checkedName,
		"DROP TABLE "+rowsName,
	)
}

// bigQueryTableSwap does not put another table in this one's place. A clone lacks the rows in the streaming buffer,
// whatever their date, and a table that is replaced may lose its grants.
func bigQueryTableSwap(w *Writer, batches []batch) []string {
	const gathered = "lakefill_range"
	whole := w.wholeRange()
	// The snapshot is named after the selection and the query. A rerun so keeps the first, which has the rows from before the backfill.
	snapshot := w.sibling("_lakefill_before_" + selectionName(w) + "_" + w.Query.Fingerprint()[:8])
	columns := cmp.Or(w.dialect.QuoteNames(w.Job.Columns), "*")
	noRows := " WHERE " + whole.where + " LIMIT 0" // a table may demand a filter on its partition column

	statements := []string{
		bigQuerySetZone(w),
		"CREATE TABLE IF NOT EXISTS " + snapshot + " CLONE " + w.table,
		// The table of marks comes from the snapshot, so that nothing is published without one.
		bigQueryCreate + " " + filledName + " AS SELECT '' AS lakefill_batch FROM " + snapshot + noRows,
		bigQueryCreate + " " + gathered + " AS SELECT " + columns + " FROM " + w.table + noRows,
	}
	for _, b := range batches {
		statements = append(statements, bigQueryStage(w, b)...)
		statements = append(statements, w.fillCopy(gathered, b)...)
		statements = append(statements, "DROP TABLE "+checkedName, "DROP TABLE "+rowsName)
	}
	return append(statements,
		bigQueryCreate+" "+readyName+" AS\n"+w.checkFilled(batches),
		bigQueryReplace(w, whole, gathered, readyName),
		w.readBackOf(gathered, whole),
		"DROP TABLE "+readyName,
		"DROP TABLE "+filledName,
		"DROP TABLE "+gathered,
	)
}

// selectionName spells the slices and the scope for a table's name.
func selectionName(w *Writer) string {
	name := "values"
	if w.Job.Grain != job.Value {
		name = strings.NewReplacer("..", "_", "-", "", ":", "", "+", "").Replace(job.Range(w.slices).String())
	}
	if digest := job.Digest(w.slices, job.ScopeOf(w.Job)); digest != "" {
		name += "_" + digest[:8]
	}
	return name
}

func bigQuerySetZone(w *Writer) string { return "SET @@time_zone = " + w.zone() }

// bigQueryStage computes a batch's rows, and checks them.
//
// Only the first batch surveys the table, since each survey is billed for the whole column. It covers the range.
// If it fails it leaves a row behind, which stops the later batches of a client that carries on.
func bigQueryStage(w *Writer, b batch) []string {
	if w.survey == nil {
		return []string{w.stage(bigQueryCreate, b), w.checkStaged(bigQueryCreate+" "+checkedName+" AS\n", b)}
	}
	const unsurveyed = "lakefill_unsurveyed"
	survey := []string{"CREATE TEMPORARY TABLE IF NOT EXISTS " + unsurveyed + " (lakefill_guard INT64)"}
	if w.isFirst(b) {
		survey = []string{
			bigQueryCreate + " " + unsurveyed + " AS SELECT 1 AS lakefill_guard",
			bigQueryCreate + " " + unsurveyed + " AS\n" + w.failOnGuard(b, w.surveyGuards[0]),
		}
	}
	surveyFailed := guard{cause: "an earlier guard failed", offenders: unsurveyed, example: "'the one on how the table spells its dates'"}
	return append(survey,
		w.stage(bigQueryCreate, b),
		w.checkStaged(bigQueryCreate+" "+checkedName+" AS\n", b, surveyFailed),
	)
}

// bigQueryReplace replaces a batch by the rows of a temporary table, with a MERGE in which no new row matches an old one.
// It fails unless the guards have made their table.
func bigQueryReplace(w *Writer, b batch, rows, checked string) string {
	insert := "INSERT ROW"
	if len(w.Job.Columns) > 0 {
		insert = fmt.Sprintf("INSERT (%s) VALUES (%[1]s)", w.dialect.QuoteNames(w.Job.Columns))
	}
	return "MERGE INTO " + w.table + "\n" +
		"USING (SELECT * FROM " + rows + " WHERE NOT EXISTS (SELECT 1 FROM " + checked + ")) AS lakefill_new ON FALSE\n" +
		"WHEN NOT MATCHED BY SOURCE AND " + b.where + " THEN DELETE\n" +
		"WHEN NOT MATCHED THEN " + insert
}
