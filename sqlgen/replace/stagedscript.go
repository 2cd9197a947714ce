package replace

import (
	"slices"

	"github.com/lakefill/lakefill/sqlgen/job"
)

// Outside Spark, a step stages a batch's rows in a temporary table, checks them, and then replaces the old ones.
// This file has the parts that such targets share, and stagedguards.go has their guards.

// stageSuffix names the copy that a swap fills. A script drops such a table, so its name must be none that a user would choose.
const stageSuffix = "_lakefill_stage"

// checkedName is the temporary table that a batch's guards make as they pass. It has no rows. A write names it in
// guardsPassed, and so fails too for a client that carries on after a guard's error.
const (
	checkedName  = "lakefill_checked"
	guardsPassed = "NOT EXISTS (SELECT 1 FROM " + checkedName + ")"
)

// wholeRange is all the script's slices as one batch.
func (w *Writer) wholeRange() batch { return w.batchOf(w.slices) }

// zone is the job's time zone, as a constant.
func (w *Writer) zone() string { return w.dialect.QuoteText(w.Job.Timezone.String()) }

// stage computes a batch's rows into the temporary table. Create is the words that make one, up to its name.
func (w *Writer) stage(create string, b batch) string {
	return create + " " + rowsName + " AS " + w.newRows(b)
}

// newRows is a query for a batch's rows in the scope.
func (w *Writer) newRows(b batch) string {
	query := w.Query.Bind(b.slices...)
	if len(w.scope) > 0 {
		return w.filtered(query)
	}
	return "SELECT * FROM (\n" + query + "\n) AS lakefill_query"
}

// stageAndCheck computes a batch's rows, and runs the guards into their table. It first drops those of an earlier batch.
func (w *Writer) stageAndCheck(b batch, more ...guard) []string {
	return []string{
		"DROP TABLE IF EXISTS " + checkedName,
		"DROP TABLE IF EXISTS " + rowsName,
		w.stage("CREATE TEMPORARY TABLE", b),
		w.checkStaged("CREATE TEMPORARY TABLE "+checkedName+" AS\n", b, more...),
	}
}

// deleteChecked removes the rows that meet a predicate, if the guards have passed.
func deleteChecked(table, predicate string) string {
	return Delete(table, predicate+" AND "+guardsPassed)
}

// insertChecked adds the staged rows to a table, if the guards have passed. It ends in a WHERE clause.
func (w *Writer) insertChecked(table string) string {
	return w.insertStaged(table) + " WHERE " + guardsPassed
}

// insertStaged adds the staged rows to a table.
func (w *Writer) insertStaged(table string) string {
	return Insert{Table: table, Columns: w.dialect.QuoteNames(w.Job.Columns)}.Statement(rowsName)
}

// sibling names a table in the same schema as the job's, by a suffix to its name.
func (w *Writer) sibling(suffix string) string {
	schema := w.Job.Table[:len(w.Job.Table)-1]
	return w.dialect.QuoteName(append(slices.Clone(schema), w.siblingName(suffix))...)
}

// siblingName is that table's own name, without its schema and without quotes.
func (w *Writer) siblingName(suffix string) string {
	return job.TableName(w.Job.Table).Bare() + w.dialect.FoldName(suffix)
}
