package replace

import (
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// redshiftTarget has no strategy that uses TRUNCATE, which commits the open transaction.
var redshiftTarget = Target{
	Name:    "redshift",
	Dialect: token.Redshift,
	strategies: []strategy{
		{
			name:   "delete-insert",
			notice: fixedNotice("lakefill: for Redshift. Each step is one transaction, which any failure rolls back.", redshiftAdvice),
			write:  redshiftDeleteInsert,
		},
		{
			name: "load-time",
			notice: fixedNotice(
				"lakefill: for Redshift. Each step inserts its rows and then deletes the slice's older loads, in one transaction.",
				redshiftAdvice,
			),
			refuse: refuseWithoutAuditColumn,
			write:  redshiftLoadTime,
		},
		{
			name: "view-swap",
			notice: fixedNotice(
				"lakefill: for Redshift, where the table is a late-binding view of one whose name ends in _data.",
				"One transaction copies that and replaces the range in the copy, and a second renames it.",
				"The old one stays as _data_lakefill_previous until the next run.",
				"The copy has none of its grants, primary keys or foreign keys. Stop other writers first.",
			),
			atOnce: true,
			refuse: refuseUnswappableName,
			write:  redshiftViewSwap,
		},
	},
	fail: failByCast,
}

const redshiftAdvice = "Run one step at a time, and run it again after error 1023."

// The suffixes of the table behind a view, and of the old one that a swap keeps.
const (
	redshiftData     = "_data"
	redshiftPrevious = "_data_lakefill_previous"
)

func refuseWithoutAuditColumn(j *job.Job) error {
	if len(j.Audit) > 0 {
		return nil
	}
	return j.KeyError("audit", "the strategy load-time tells loads apart by a column that holds their time",
		"Select the clock into one, and list it first under audit.")
}

// refuseUnswappableName refuses a name without a schema, and one that Redshift would cut short.
// A copy's name could then be the table's own.
func refuseUnswappableName(j *job.Job) error {
	const longestName = 127
	switch {
	case len(j.Table) < 2:
		return j.KeyError("table", "Redshift needs the schema of the table behind a late-binding view, and this name has none",
			"Name the table with its schema, as in public."+j.TableName()+".")
	case len(job.TableName(j.Table).Bare()+redshiftPrevious) > longestName:
		return j.KeyError("table", "the table's name is too long to name a copy after it", "Use another --strategy.")
	}
	return nil
}

func redshiftDeleteInsert(w *Writer, batches []batch) []string {
	b := batches[0]
	return redshiftStep(w, b, nil, deleteChecked(w.table, b.where), w.insertChecked(w.table))
}

// redshiftLoadTime inserts the new rows, and then deletes the slice's rows whose load time is older or NULL.
func redshiftLoadTime(w *Writer, batches []batch) []string {
	b := batches[0]
	loadTime := w.dialect.QuoteName(w.Job.Audit[0])
	isOfThisLoad := fmt.Sprintf("%[1]s >= (SELECT min(%[1]s) FROM %s)", loadTime, rowsName)
	guards := []guard{
		{
			cause:     "the query returned rows with no load time, in",
			offenders: rowsName + " WHERE " + loadTime + " IS NULL",
			example:   "coalesce(" + w.keyText + ", 'NULL')",
		},
		{
			cause: "load-time deletes only the rows that were loaded before the new ones, and the slice has some that were not. " +
				"Select the present time into the first audit column, or use --strategy delete-insert. Their load time is",
			offenders: w.table + " WHERE " + b.where + " AND " + isOfThisLoad,
			example:   w.dialect.CastToText(loadTime),
		},
	}
	return redshiftStep(w, b, guards,
		w.insertChecked(w.table),
		deleteChecked(w.table, b.where+" AND CASE WHEN "+isOfThisLoad+" THEN 0 ELSE 1 END = 1"),
	)
}

// redshiftViewSwap fills a copy in one transaction, so that it exists only if all of that succeeded, and renames it in a second.
// Only the second can see what others have written meanwhile. Its guard comes after the renames, which a failure so undoes
// even for a client that rolls back and carries on.
func redshiftViewSwap(w *Writer, batches []batch) []string {
	data := w.sibling(redshiftData)
	copied := w.sibling(redshiftData + stageSuffix)
	previous := w.sibling(redshiftPrevious)
	fill := []string{
		"CREATE TABLE " + copied + " (LIKE " + data + " INCLUDING DEFAULTS)",
		w.failOnGuard(w.wholeRange(), redshiftIdentityGuard(w)),
		w.failOnGuard(w.wholeRange(), redshiftBoundViewGuard(w)),
		Insert{Table: copied}.Statement(data),
	}
	for _, b := range batches {
		fill = append(fill, w.stageAndCheck(b, w.surveyGuards...)...)
		fill = append(fill, Delete(copied, b.where), w.insertStaged(copied))
	}
	fill = append(fill, "DROP TABLE "+checkedName, "DROP TABLE "+rowsName)
	swap := []string{
		"LOCK " + data,
		"DROP TABLE IF EXISTS " + previous,
		"ALTER TABLE " + data + " RENAME TO " + w.dialect.QuoteName(w.siblingName(redshiftPrevious)),
		"ALTER TABLE " + copied + " RENAME TO " + w.dialect.QuoteName(w.siblingName(redshiftData)),
		w.checkCopy(data, previous),
		"CREATE OR REPLACE VIEW " + w.table + " AS SELECT * FROM " + data + " WITH NO SCHEMA BINDING",
	}
	return slices.Concat([]string{"DROP TABLE IF EXISTS " + copied}, redshiftTransaction(w, fill...), redshiftTransaction(w, swap...))
}

// redshiftIdentityGuard stops at an identity column. A copy would either refuse its values, or not generate the next ones.
// Redshift shows such a column by its default.
func redshiftIdentityGuard(w *Writer) guard {
	return guard{
		cause: "a copy cannot keep an identity column, so use another --strategy. The column is",
		offenders: "information_schema.columns WHERE table_schema = " + redshiftSchema(w) +
			" AND table_name = " + w.dialect.QuoteText(w.siblingName(redshiftData)) + "\n" +
			"  AND " + w.dialect.Matches(w.dialect.CastToText("column_default"), `^"?(default_)?identity"?[(]`),
		example: w.dialect.CastToText("column_name"),
	}
}

// redshiftBoundViewGuard stops at an ordinary view of the table behind the job's.
// It would follow that table as it is renamed, and go on showing the old rows.
func redshiftBoundViewGuard(w *Writer) guard {
	const format = `pg_depend
  JOIN pg_rewrite ON pg_rewrite.oid = pg_depend.objid
  JOIN pg_class AS reader ON reader.oid = pg_rewrite.ev_class
  JOIN pg_class AS base ON base.oid = pg_depend.refobjid
  JOIN pg_namespace ON pg_namespace.oid = base.relnamespace
WHERE pg_namespace.nspname = %s AND base.relname = %s
  AND NOT (reader.relnamespace = base.relnamespace AND reader.relname = %s)`
	data := w.dialect.QuoteText(w.siblingName(redshiftData))
	ownView := w.dialect.QuoteText(job.TableName(w.Job.Table).Bare())
	return guard{
		cause: "a view is bound to the table that the swap renames, and would keep showing the old rows. " +
			"Create it WITH NO SCHEMA BINDING, or use another --strategy. The view is",
		offenders: fmt.Sprintf(format, redshiftSchema(w), data, ownView),
		example:   w.dialect.CastToText("reader.relname"),
	}
}

// redshiftSchema is the table's schema, as a constant.
func redshiftSchema(w *Writer) string { return w.dialect.QuoteText(w.Job.Table[len(w.Job.Table)-2]) }

// redshiftStep stages a batch and writes it in one transaction, and reads it back in a second.
// The first cannot see what others have committed since it began. It drops the guards' table before it commits,
// so that no rollback can bring an earlier step's back.
func redshiftStep(w *Writer, b batch, guards []guard, writes ...string) []string {
	checked := w.stageAndCheck(b, append(guards, w.surveyGuards...)...)
	return slices.Concat(
		redshiftTransaction(w, slices.Concat(checked, writes, []string{"DROP TABLE " + checkedName})...),
		redshiftTransaction(w, w.readBack(b), "DROP TABLE "+rowsName),
	)
}

func redshiftTransaction(w *Writer, statements ...string) []string {
	return slices.Concat([]string{"BEGIN", "SET LOCAL timezone TO " + w.zone()}, statements, []string{"COMMIT"})
}
