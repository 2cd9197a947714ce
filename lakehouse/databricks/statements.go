package databricks

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// step replaces one batch, with every guard inside its write. It needs no client.
type step struct {
	*target
	tasks  []engine.Task
	slices []sqlgen.Slice
	name   string
}

func (t *target) stepOf(batch []engine.Task) step {
	all := engine.SlicesOf(batch)
	return step{t, batch, all, sqlgen.Step{Slices: all}.String()}
}

// stagingTable is the same for the same work, so that a rerun replaces what a failed task left.
func (s step) stagingTable() string {
	if s.NoStaging {
		return ""
	}
	hash := sha256.Sum256(fmt.Append(nil, s.Job.Table, s.Query.Fingerprint(), s.name))
	return token.Spark.QuoteName(append(slices.Clone(s.driver.staging.SchemaFor(s.Job.Table)), fmt.Sprintf("%s%x", sparksql.StagingPrefix, hash[:8]))...)
}

func (s step) statements() []string {
	statements := []string{"SET TIME ZONE " + token.Spark.QuoteText(s.Job.Timezone.String())}
	write := fmt.Sprintf("INSERT INTO %s REPLACE WHERE %s", s.table.SQL, s.slicer.Predicate(s.slices))
	if s.table.IsFiles() {
		statements = append(statements, "SET hive.exec.dynamic.partition.mode=nonstrict", "SET spark.sql.sources.partitionOverwriteMode=dynamic")
		write = fmt.Sprintf("INSERT OVERWRITE TABLE %s PARTITION (%s)", s.table.SQL, sparksql.QuoteNames(s.table.PartitionColumns()))
	} else if s.driver.compute.takesSettings() {
		statements = append(statements, fmt.Sprintf("SET spark.databricks.delta.commitInfo.userMetadata=lakefill %s %s", s.Query.Fingerprint(), s.name))
	}
	rows, names := sparksql.Subquery(s.Query.Bind(s.slices...)), ""
	if s.fitted != nil {
		rows, names = sparksql.FittedQuery(s.fitted, s.Query.Bind(s.slices...)), "("+sparksql.QuoteNames(sparksql.Names(s.table.Columns))+")"
	}
	staging := s.stagingTable()
	if staging == "" {
		return append(statements, write+"\n"+s.guarded(names, rows))
	}
	drop := "DROP TABLE IF EXISTS " + staging
	return append(statements, drop, fmt.Sprintf("CREATE TABLE %s USING %s AS\n%s", staging, s.driver.staging.Format, rows),
		write+"\n"+s.guarded(names, "SELECT * FROM "+staging), drop)
}

// guarded gives the rows, and a second branch that fails the write if anything is wrong with them.
func (s step) guarded(names, rows string) string {
	inSlice := s.slicer.Predicate(s.slices)
	if s.Job.Grain == sqlgen.Hour && s.description.Unread && s.slicer.Key.Values(s.slices[0]) == nil {
		// A date passes for its midnight hour, and writing it would replace the whole day.
		inSlice += fmt.Sprintf(" AND typeof(%s) <> 'date'", token.Spark.QuoteName(s.Job.Partition[0]))
	}
	stray := fmt.Sprintf("concat('%s failed: a stray row: ', %s)", s.name, s.slicer.KeyText())
	// Both branches look for strays, so that the error is the same whichever Spark runs first.
	return fmt.Sprintf(`WITH lakefill_rows%s AS (%s),
lakefill_counts AS (
%s
)
SELECT checked.* FROM (
SELECT CASE WHEN %s THEN struct(*)
  ELSE raise_error(concat('lakefill: ', %s)) END AS checked FROM lakefill_rows
UNION ALL
SELECT raise_error(concat('lakefill: ', problem))
FROM (SELECT coalesce(min(stray), min(%s)) AS problem FROM lakefill_counts)
WHERE problem IS NOT NULL
)`, names, rows, s.counts(stray), inSlice, stray, s.problem())
}

// counts gives each slice's new and old rows, and a drift that is 0 unless the old ones changed after the plan.
func (s step) counts(stray string) string {
	index, where, hash := s.slicer.Key.Index(token.Spark, s.slices...), s.slicer.Predicate(s.slices), "0"
	branches := []string{
		fmt.Sprintf("SELECT id AS slice, 0 AS new, 0 AS old, 0 AS drift, NULL AS stray FROM range(%d)", len(s.slices)),
		fmt.Sprintf("SELECT %s, 1, 0, 0, CASE WHEN %s THEN NULL ELSE %s END FROM lakefill_rows", index, where, stray),
	}
	if s.priorVersion != "" {
		hash = sparksql.Checksum(sparksql.Names(s.table.Columns)).Value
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

// These start a parameter, a widget, or a line that means something in a notebook.
var (
	markupInString = regexp.MustCompile(`\{\{|\$[{\w]|\n[ \t]*--`)
	markupInName   = regexp.MustCompile(`\{\{|\$\{|\n[ \t]*--`)
)

// inert rewrites a statement so that Databricks finds no markup of its own in the user's text. Strings
// are cut in two, which Spark joins again, and comments are dropped.
func inert(statement string) (string, error) {
	var out strings.Builder
	at := 0
	for _, t := range token.Scan(statement, token.Spark) {
		text := t.Text
		switch {
		case t.Kind == token.Comment && !strings.HasPrefix(text, "/*+"):
			text = " "
		case t.Kind == token.String:
			quote := text[len(text)-1:]
			seam := quote + " " + text[:strings.Index(text, quote)+1]
			for markupInString.MatchString(text) {
				text = markupInString.ReplaceAllStringFunc(text, func(m string) string { return m[:len(m)-1] + seam + m[len(m)-1:] })
			}
		case markupInName.MatchString(text):
			return "", &sqlgen.InputError{Cause: "Databricks would take part of " + text + " for a parameter or a notebook's markup", Remedy: "Rename it."}
		}
		out.WriteString(statement[at:t.Offset] + text)
		at = t.End()
	}
	return out.String(), nil
}
