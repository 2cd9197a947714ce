package databricks

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/audit"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// step replaces one batch or, in an atomic run, all. Every guard is inside its write, so it needs no client.
type step struct {
	*target
	checks  audit.Checks
	batches [][]engine.Task // each is computed by itself
	tasks   []engine.Task   // oldest first
	slices  []sqlgen.Slice
	name    string
}

func (t *target) stepOf(work engine.Work, batches ...[]engine.Task) step {
	tasks := slices.SortedFunc(slices.Values(slices.Concat(batches...)), func(a, b engine.Task) int { return a.Slice.Start.Compare(b.Slice.Start) })
	all := engine.SlicesOf(tasks)
	return step{t, work.Checks, batches, tasks, all, sqlgen.Step{Slices: all}.String()}
}

// stagingTables has one for each batch. They are the same for the same work, so that a rerun replaces what a failed task left.
func (s step) stagingTables() (names []string) {
	for _, batch := range s.batches {
		if !s.NoStaging {
			hash := sha256.Sum256(fmt.Append(nil, s.Job.Table, s.Fingerprint, sqlgen.Step{Slices: engine.SlicesOf(batch)}.String()))
			names = append(names, token.Spark.QuoteName(append(slices.Clone(s.driver.staging.SchemaFor(s.Job.Table)), fmt.Sprintf("%s%x", sparksql.StagingPrefix, hash[:8]))...))
		}
	}
	return names
}

func (s step) statements() []string {
	statements := []string{"SET TIME ZONE " + token.Spark.QuoteText(s.Job.Timezone.String())}
	write := fmt.Sprintf("INSERT INTO %s REPLACE WHERE %s", s.table.SQL, s.slicer.Predicate(s.slices))
	if s.table.IsFiles() {
		statements = append(statements, "SET hive.exec.dynamic.partition.mode=nonstrict", "SET spark.sql.sources.partitionOverwriteMode=dynamic")
		write = fmt.Sprintf("INSERT OVERWRITE TABLE %s PARTITION (%s)", s.table.SQL, sparksql.QuoteNames(s.table.PartitionColumns()))
	} else if s.driver.compute.takesSettings() {
		statements = append(statements, fmt.Sprintf("SET spark.databricks.delta.commitInfo.userMetadata=lakefill %s %s", s.Fingerprint, s.name))
	}
	var parts, drops []string
	staging := s.stagingTables()
	for i, batch := range s.batches {
		rows := s.opened.RowsQuery(batch)
		if staging != nil {
			drops = append(drops, "DROP TABLE IF EXISTS "+staging[i])
			statements = append(statements, drops[i], fmt.Sprintf("CREATE TABLE %s USING %s AS\n%s", staging[i], s.driver.staging.Format, rows))
			rows = "SELECT * FROM " + staging[i]
		}
		if len(s.batches) > 1 { // in their union, a row of the wrong batch would pass
			rows = "SELECT checked.* FROM (" + s.stepOf(engine.Work{}, batch).withoutStrays(s.opened.Named("("+rows+")")) + ")"
		}
		parts = append(parts, rows)
	}
	return slices.Concat(statements, []string{write + "\n" + s.guarded(strings.Join(parts, "\nUNION ALL "))}, drops)
}

func (s step) stray() string {
	return fmt.Sprintf("concat('%s failed: a stray row: ', %s)", s.name, s.slicer.KeyText())
}

// withoutStrays gives each row as a struct named checked, and fails on one outside the step.
func (s step) withoutStrays(relation string) string {
	inSlice := s.slicer.Predicate(s.slices)
	if s.Job.Grain == sqlgen.Hour && s.description.Unread && s.slicer.Key.Values(s.slices[0]) == nil {
		// A date passes for its midnight hour, and writing it would replace the whole day.
		inSlice += fmt.Sprintf(" AND typeof(%s) <> 'date'", token.Spark.QuoteName(s.Job.Partition[0]))
	}
	return fmt.Sprintf("SELECT CASE WHEN %s THEN struct(*)\n  ELSE raise_error(concat('lakefill: ', %s)) END AS checked FROM %s", inSlice, s.stray(), relation)
}

// guarded gives the rows, and a second branch that fails the write if anything is wrong with them.
func (s step) guarded(rows string) string {
	names := ""
	if s.opened.Fitted != nil {
		names = "(" + sparksql.QuoteNames(sparksql.Names(s.table.Columns)) + ")"
	}
	// Both branches look for strays, so that the error is the same whichever Spark runs first.
	problems := fmt.Sprintf("SELECT coalesce(min(stray), min(%s)) AS problem FROM lakefill_counts", s.problem())
	if s.checks.Any() {
		problems = fmt.Sprintf("SELECT coalesce(problem, failure) AS problem FROM (%s)\nCROSS JOIN (SELECT min(failure) AS failure FROM (\n%s\n))", problems, s.failures())
	}
	return fmt.Sprintf(`WITH lakefill_rows%s AS (%s),
lakefill_counts AS (
%s
)
SELECT checked.* FROM (
%s
UNION ALL
SELECT raise_error(concat('lakefill: ', problem))
FROM (%s)
WHERE problem IS NOT NULL
)`, names, rows, s.counts(s.stray()), s.withoutStrays("lakefill_rows"), problems)
}

// subject is one slice of a relation, beside the rows that the table has for it.
func (s step) subject(task engine.Task, relation string) audit.Subject {
	where := " WHERE " + s.slicer.Predicate([]sqlgen.Slice{task.Slice})
	subject := audit.Subject{Slice: task.Slice, New: "SELECT * FROM " + relation + where, MayBeEmpty: task.AllowEmpty}
	if s.checks.ReadOld() {
		subject.Old = "SELECT * FROM " + s.table.SQL + where
	}
	return subject
}

// failures gives a row for each of the job's checks that a slice fails.
func (s step) failures() string {
	queries := make([]string, len(s.tasks))
	for i, task := range s.tasks {
		queries[i] = fmt.Sprintf("SELECT concat('%s refused: ', failure) AS failure FROM (%s)", task.Slice, s.checks.Query(s.opened.Speech(), s.subject(task, "lakefill_rows")))
	}
	return strings.Join(queries, "\nUNION ALL ")
}

// counts gives each slice's new and old rows, and a drift that is 0 unless the old ones changed after the plan.
func (s step) counts(stray string) string {
	index, where, hash := s.slicer.Key.Index(token.Spark, s.slices...), s.slicer.Predicate(s.slices), "0"
	branches := []string{
		fmt.Sprintf("SELECT id AS slice, 0 AS new, 0 AS old, 0 AS drift, NULL AS stray FROM range(%d)", len(s.slices)),
		fmt.Sprintf("SELECT %s, 1, 0, 0, CASE WHEN %s THEN NULL ELSE %s END FROM lakefill_rows", index, where, stray),
	}
	if s.priorVersion != "" {
		hash = sparksql.Checksum(sparksql.Names(s.table.Found())).Value
		branches = append(branches, fmt.Sprintf("SELECT %s, 0, 0, -%s, NULL FROM %s WHERE %s", index, hash, s.table.AsOf(s.priorVersion), where))
	}
	branches = append(branches, fmt.Sprintf("SELECT %s, 0, 1, %s, NULL FROM %s WHERE %s", index, hash, s.table.SQL, where))
	return "SELECT slice, sum(new) AS new, sum(old) AS old, sum(drift) AS drift, min(stray) AS stray FROM (\n  " + strings.Join(branches, "\n  UNION ALL ") + "\n) GROUP BY slice"
}

// problem is NULL for a slice that may be published. It decides as engine.Task.Refusal does.
func (s step) problem() string {
	var names []string
	guardsEmpty, guardsShrink := []string{"-1"}, []string{"-1"}
	for i, task := range s.tasks {
		names = append(names, "'"+task.Slice.String()+"'")
		if !task.AllowEmpty {
			guardsEmpty = append(guardsEmpty, fmt.Sprint(i))
		}
		if !task.AllowEmpty && !task.AllowShrink {
			guardsShrink = append(guardsShrink, fmt.Sprint(i))
		}
	}
	refused := func(guard string) string {
		return "concat(' refused: ', old, ' rows would be replaced by ', new, ' (" + guard + ")')"
	}
	cases := []string{
		"drift <> 0 THEN ' failed: " + otherWriter + "'",
		fmt.Sprintf("new = 0 AND old > 0 AND slice IN (%s) THEN %s", strings.Join(guardsEmpty, ", "), refused("empty-slice")),
		fmt.Sprintf("new < %d THEN %s", s.Job.Checks.MinRows, refused("min_rows")),
		fmt.Sprintf("new < ceil(old * %vD - 1e-6) AND slice IN (%s) THEN %s", 1-s.Job.Checks.MaxShrink, strings.Join(guardsShrink, ", "), refused("shrink")),
	}
	if s.table.IsFiles() {
		cases = append(cases, "new = 0 AND old > 0 THEN ' refused: a dynamic overwrite cannot empty a slice. Drop its partition, or use a spark connection'")
	}
	if s.shape != "" { // the write matches columns by position
		cases = slices.Insert(cases, 0, fmt.Sprintf("(%s) <> %s THEN ' failed: %s'", shapeQuery(s.table), token.Spark.QuoteText(s.shape), otherColumns))
	}
	return fmt.Sprintf("concat(element_at(array(%s), CAST(slice + 1 AS INT)), CASE\n  WHEN %s END)", strings.Join(names, ", "), strings.Join(cases, "\n  WHEN "))
}

const (
	otherWriter  = "another writer changed this slice during the run, and its rows were kept. Run again to replace them"
	otherColumns = "the columns of the table changed during the run. Check the job against them, and run again"
)

// shapeQuery spells a table's columns and their types, and reads no row.
func shapeQuery(table *sparksql.Table) string {
	return "SELECT typeof(first(struct(*))) FROM " + table.SQL + " WHERE false"
}
