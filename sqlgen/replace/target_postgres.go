package replace

import (
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

var postgresTarget = Target{
	Name:    "postgres",
	Dialect: token.Postgres,
	strategies: []strategy{{
		name: "delete-insert",
		notice: fixedNotice(
			"lakefill: for PostgreSQL. Each step is one transaction, which any failure rolls back.",
			"Run it with psql -v ON_ERROR_STOP=1 to stop at the first. Without that, ON_ERROR_ROLLBACK would get past the guards.",
		),
		write: postgresStep,
	}},
	fail:   failByCast,
	probes: columnProbes{laysOut: postgresLaysOut, seesClustering: true, mayLack: postgresColumnAsJSON},
}

// seenName is the temporary table of what a step found before it ran the query.
const seenName = "lakefill_seen"

// inTransaction fails the delete outside the step's transaction, which that table does not outlive.
// A client that rolls back after an error and carries on would otherwise get past the guards.
const inTransaction = "EXISTS (SELECT FROM " + seenName + ")"

func postgresStep(w *Writer, batches []batch) []string {
	b := batches[0]
	tally := w.postgresTally(b, "lakefill_row")
	referrerChanges := fmt.Sprintf(postgresReferrerChanges, w.dialect.QuoteText(w.table))
	deleteCascaded := guard{
		cause:     "a foreign key would carry the delete into another table. Rows changed there",
		offenders: fmt.Sprintf("(SELECT (%s) - changes AS changed FROM %s) AS referrers WHERE changed > 0", referrerChanges, seenName),
		example:   "changed::text",
	}
	seen := "SELECT (" + tally + ") AS tally,\n  (" + referrerChanges + ") AS changes"
	return append(postgresOpening(w, b),
		"CREATE TEMPORARY TABLE "+seenName+" ON COMMIT DROP AS "+seen,

		// Compute the rows, and check them.
		"CREATE TEMPORARY TABLE "+rowsName+" ON COMMIT DROP AS "+w.newRows(b),
		w.failOnGuard(b, postgresQueryWrote),
		w.checkStaged("", b),
		postgresCastCheck(w, b),

		// Replace the old ones.
		PostgresLockOutWriters(w.table),
		w.failOnGuard(b, postgresSliceChanged(tally)),
		Delete(w.table, b.where+" AND "+inTransaction),
		w.failOnGuard(b, deleteCascaded),
		w.insertStaged(w.table),

		// Read them back. A deferred trigger may still change the slice, so it must fire first.
		"SET CONSTRAINTS ALL IMMEDIATE",
		w.readBack(b),
		"COMMIT",
	)
}

// postgresOpening starts a step's transaction, and looks at how the table spells its dates.
func postgresOpening(w *Writer, b batch) []string {
	statements := []string{
		PostgresBegin,
		"SET LOCAL TIME ZONE " + w.zone(),
		"SET LOCAL DateStyle TO ISO",
		PostgresAwaitTurn(job.TableName(w.Job.Table).Bare()),
	}
	for _, g := range w.surveyGuards {
		statements = append(statements, w.failOnGuard(b, g))
	}
	return statements
}

// postgresTally is a query for the count of a batch's rows, and the checksum of a value of each lakefill_row.
func (w *Writer) postgresTally(b batch, value string) string {
	return "SELECT count(*) || ' ' || coalesce(sum(hashtextextended(" + value + "::text, 0)), 0) FROM " +
		w.table + " AS lakefill_row WHERE " + b.where
}

// postgresSliceChanged compares a tally with the one that the step took at its start, which shows another writer's change.
func postgresSliceChanged(tally string) guard {
	return guard{
		cause:     "another writer changed this slice while the query ran, so run the step again. Rows before",
		offenders: seenName + " WHERE tally <> (" + tally + ")",
		example:   "split_part(tally, ' ', 1)",
	}
}

// postgresReferrerChanges counts this session's deletes and updates in the other tables whose foreign keys act on a delete.
const postgresReferrerChanges = `SELECT
  coalesce(sum(pg_stat_get_xact_tuples_deleted(conrelid) + pg_stat_get_xact_tuples_updated(conrelid)), 0)
  FROM (SELECT DISTINCT conrelid FROM pg_constraint WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd')
    AND %[1]s::regclass IN (confrelid, pg_partition_root(confrelid))
    AND %[1]s::regclass <> coalesce(pg_partition_root(conrelid), conrelid)) AS lakefill_keys`

// postgresQueryWrote stops at a query that wrote to a table, which shows in the locks that it took.
// A read-only transaction would refuse nextval too.
var postgresQueryWrote = guard{
	cause: "the query called a function that writes to the table",
	offenders: `pg_locks JOIN pg_class ON pg_class.oid = relation
WHERE pid = pg_backend_pid() AND mode NOT IN ('AccessShareLock', 'RowShareLock') AND relkind IN ('r', 'p', 'f')
  AND relpersistence <> 't' AND relnamespace <> 'pg_catalog'::regnamespace`,
	example: "relname",
}

// postgresCastBlock casts each value to its column's type and back, where the query gives another type.
// JSON is left out, because its text is laid out anew. So is a pair of types that has no cast back, or no equality.
const postgresCastBlock = `DECLARE
  pair record;
  changed text;
BEGIN
  FOR pair IN
    SELECT given.attname AS given_name, format_type(given.atttypid, given.atttypmod) AS given_type,
      wanted.attname AS wanted_name, format_type(wanted.atttypid, wanted.atttypmod) AS wanted_type
    FROM pg_attribute AS given JOIN (SELECT *, row_number() OVER (ORDER BY attnum) AS place FROM pg_attribute
      WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped) AS wanted ON %s
    WHERE given.attrelid = 'lakefill_rows'::regclass AND given.attnum > 0
  LOOP
    CONTINUE WHEN pair.given_type = pair.wanted_type OR pair.given_type LIKE 'json%%' OR pair.wanted_type LIKE 'json%%';
    BEGIN
      EXECUTE format('SELECT %%1$I::text FROM lakefill_rows WHERE %%1$I::%%2$s::%%3$s <> %%1$I LIMIT 1',
        pair.given_name, pair.wanted_type, pair.given_type) INTO changed;
    EXCEPTION WHEN cannot_coerce OR undefined_function THEN
      CONTINUE;
    END;
    IF changed IS NOT NULL THEN
      RAISE 'lakefill: %s: a cast would be lossy: column %% is %%, which cannot exactly hold %%',
        %spair.wanted_name, pair.wanted_type, changed;
    END IF;
  END LOOP;
END`

// postgresCastCheck fails on a value that the INSERT would round or cut.
func postgresCastCheck(w *Writer, b batch) string {
	// Each staged column is paired with the table's as the INSERT will pair them. An audit column may be rounded.
	paired := "wanted.place = given.attnum"
	switch {
	case len(w.Job.Columns) > 0:
		paired = "wanted.attname = given.attname AND given.attname::text IN (" + w.texts(w.exactColumns()) + ")"
	case len(w.Job.Audit) > 0:
		paired += " AND wanted.attname::text NOT IN (" + w.texts(w.Job.Audit) + ")"
	}
	name, nameArgument := b.name, ""
	if w.Job.Grain == job.Value { // RAISE takes one constant for its format, in which a % is a placeholder
		name, nameArgument = "%", "'"+b.name+"', "
	}
	block := fmt.Sprintf(postgresCastBlock, w.dialect.QuoteText(w.table), paired, name, nameArgument)
	quote := "$lakefill$"
	for strings.Contains(block, quote) { // a name in the block may hold the quote
		quote = strings.TrimSuffix(quote, "$") + "_$"
	}
	return "DO " + quote + "\n" + block + "\n" + quote
}

// postgresLaysOut holds if a table is partitioned or clustered by a column, at any level.
func postgresLaysOut(table, column string) string {
	const format = `EXISTS (SELECT FROM pg_attribute
  WHERE attrelid IN (SELECT relid FROM pg_partition_tree(%[1]s) UNION SELECT %[1]s::regclass) AND attname = %[2]s
  AND (EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = attrelid AND attnum = ANY (partattrs))
    OR EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisclustered AND attnum = ANY (indkey))))`
	return fmt.Sprintf(format, token.Postgres.QuoteText(table), token.Postgres.QuoteText(column))
}

// postgresColumnAsJSON reads a column from the row's JSON, which gives NULL for a key that it lacks.
func postgresColumnAsJSON(column string) (value, join string) {
	return "(to_jsonb(lakefill_row) ->> " + token.Postgres.QuoteText(token.Postgres.FoldName(column)) + ")", ""
}
