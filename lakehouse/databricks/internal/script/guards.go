package script

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// guarded gives the rows, and a second branch that fails the write if anything is wrong with them.
// Both branches look for strays, so that the error is the same whichever Spark runs first.
func (s Step) guarded(rows string) string {
	return fmt.Sprintf(`%s,
lakefill_counts AS (
%s
)
SELECT checked.* FROM (
%s
UNION ALL
SELECT %s
FROM (%s)
WHERE problem IS NOT NULL
)`, s.withRows(rows), s.counts(), s.plan.withoutStrays("lakefill_rows", s.Slices), raise("problem"), s.firstProblem())
}

// withoutStrays gives each row of a relation as a struct named checked, and fails on one outside these slices.
func (p *Plan) withoutStrays(relation string, some []sqlgen.Slice) string {
	failure := raise(p.strayProblem(some))
	guard := p.Slicer.StrayGuard(some...)
	if p.mayTakeDatesForHours(some) {
		// A date passes for its midnight hour, and writing it would replace the whole day.
		isDate := fmt.Sprintf("typeof(%s) = 'date'", token.Spark.QuoteName(p.Request.Job.Partition[0]))
		guard.Impostors = []replace.Impostor{{Condition: isDate, Failure: failure}}
	}
	guard.OnLines = true
	return "SELECT " + guard.Choose("struct(*)", failure) + " AS checked FROM " + relation
}

// mayTakeDatesForHours reports whether hourly slices are ranges of a column whose type is not known.
func (p *Plan) mayTakeDatesForHours(some []sqlgen.Slice) bool {
	return p.CannotRead && p.Request.Job.Grain == sqlgen.Hour && p.isRange(some)
}

// isRange reports whether the slices' predicate is a range, and not a list of values.
func (p *Plan) isRange(some []sqlgen.Slice) bool { return p.Slicer.Key.Values(some[0]) == nil }

// strayProblem is an expression for the problem of a row outside these slices.
func (p *Plan) strayProblem(some []sqlgen.Slice) string {
	return fmt.Sprintf("concat('%s failed: %s', %s)", LabelOf(some), strayIntro, p.Slicer.KeyText())
}

// counts is a query with a row for each slice: its numbers of new and old rows, the problem of any stray row,
// and a drift that is 0 unless the old rows changed after the plan.
func (s Step) counts() string {
	p := s.plan
	index := p.Slicer.Index(s.Slices...)
	stray := p.Slicer.StrayGuard(s.Slices...).Report(p.strayProblem(s.Slices))
	branches := []string{
		fmt.Sprintf("SELECT id AS slice, 0 AS new, 0 AS old, 0 AS drift, NULL AS stray FROM range(%d)", len(s.Slices)),
		fmt.Sprintf("SELECT %s, 1, 0, 0, %s FROM lakefill_rows", index, stray),
	}
	presentHash := "0"
	if p.ComparedVersion != "" {
		presentHash = p.presentRowHash()
		hash := p.Table.RowHash()
		planned := p.Table.AsOf(p.ComparedVersion)
		branches = append(branches, fmt.Sprintf("SELECT %s, 0, 0, -%s, NULL FROM %s WHERE %s", index, hash, planned, s.predicate()))
	}
	branches = append(branches, fmt.Sprintf("SELECT %s, 0, 1, %s, NULL FROM %s WHERE %s", index, presentHash, p.Table.SQL, s.predicate()))
	return "SELECT slice, sum(new) AS new, sum(old) AS old, sum(drift) AS drift, min(stray) AS stray FROM (\n  " +
		strings.Join(branches, "\n  UNION ALL ") + "\n) GROUP BY slice"
}

// presentRowHash hashes a row as a task finds it, for a comparison with the version that the plan saw.
// That version lacks the columns that the run has added. A value in one of them is another writer's, so it changes the hash.
func (p *Plan) presentRowHash() string {
	added := p.Table.NewColumns()
	if len(added) == 0 || p.Table.LacksColumns() {
		return p.Table.RowHash()
	}
	areNull := make([]string, len(added))
	for i, column := range added {
		areNull[i] = token.Spark.QuoteName(column.Name) + " IS NULL"
	}
	return fmt.Sprintf("%s + CASE WHEN %s THEN 0 ELSE 1 END", p.Table.RowHash(), strings.Join(areNull, " AND "))
}

// firstProblem is a query of one row, whose column problem is NULL if the rows may be published. Guards come before checks.
func (s Step) firstProblem() string {
	ofGuards := "SELECT coalesce(min(stray), min(" + s.problemOfSlice() + ")) AS problem FROM lakefill_counts"
	if !s.plan.Checks.Any() {
		return ofGuards
	}
	ofChecks := "SELECT min(failure) AS failure FROM (\n" + s.failedChecks() + "\n)"
	return "SELECT coalesce(problem, failure) AS problem FROM (" + ofGuards + ")\nCROSS JOIN (" + ofChecks + ")"
}

// guard stops a slice. Its condition is on a row of lakefill_counts.
type guard struct {
	condition string
	problem   string // an expression for what follows the slice's name
}

// failsIf and refusesIf take a cause that needs no quoting.
func failsIf(condition, cause string) guard {
	return guard{condition: condition, problem: "' failed: " + cause + "'"}
}

func refusesIf(condition, cause string) guard {
	return guard{condition: condition, problem: "' refused: " + cause + "'"}
}

// problemOfSlice is an expression that is NULL for a slice that may be published.
func (s Step) problemOfSlice() string {
	var cases strings.Builder
	for _, g := range s.guards() {
		cases.WriteString("\n  WHEN " + g.condition + " THEN " + g.problem)
	}
	return "concat(" + s.sliceName() + ", CASE" + cases.String() + " END)"
}

// guards lists them in the order in which they are tested.
func (s Step) guards() []guard {
	p := s.plan
	var guards []guard
	if p.Shape != "" { // the write matches columns by position
		hasOtherShape := "(" + ShapeQuery(p.Table.SQL) + ") <> " + token.Spark.QuoteText(p.Shape)
		guards = append(guards,
			failsIf(hasOtherShape, "the columns of the table changed during the run. Check the job against them, and run again"))
	}
	guards = append(guards, p.Producer.guards(s)...)
	const otherWriter = "another writer changed this slice during the run, and its rows were kept. Run again to replace them"
	guards = append(guards, failsIf(s.isChangedByOthers(), otherWriter))
	guards = append(guards, s.countGuards()...)
	if p.Table.IsFiles() {
		guards = append(guards,
			refusesIf("new = 0 AND old > 0", "a dynamic overwrite cannot empty a slice. Drop its partition, or use a spark connection"))
	}
	return guards
}

// isChangedByOthers holds for a slice whose rows are not those that the plan saw. With no version to compare, it goes by their number.
func (s Step) isChangedByOthers() string {
	if s.plan.ComparedVersion != "" || s.plan.CannotRead {
		return "drift <> 0"
	}
	planned := make([]string, len(s.tasks))
	for i, task := range s.tasks {
		planned[i] = strconv.FormatInt(task.RowsBefore, 10)
	}
	return "old <> " + pickBySlice(planned)
}

func (s Step) countGuards() []guard {
	limits := make([]replace.Limits, len(s.tasks))
	for i, task := range s.tasks {
		limits[i] = task.Limits()
	}
	var guards []guard
	for _, breach := range replace.Breaches(limits, replace.Counts{Slice: "slice", Before: "old", After: "new"}) {
		guards = append(guards, guard{condition: breach.Condition, problem: breachProblem(breach.Guard, "old", "new")})
	}
	return guards
}

// failedChecks is a query with a row for each of the job's checks that a slice fails.
func (s Step) failedChecks() string {
	queries := make([]string, len(s.tasks))
	for i, task := range s.tasks {
		failures := s.plan.Checks.Query(sparksql.CheckDialect(), s.plan.Subject(task, "lakefill_rows"))
		queries[i] = fmt.Sprintf("SELECT concat('%s refused: ', failure) AS failure FROM (%s)", Label(task.Slice.String()), failures)
	}
	return strings.Join(queries, "\nUNION ALL ")
}

// Subject is one slice of a relation of new rows, for the job's checks, beside the rows that the table has for it.
func (p *Plan) Subject(task engine.Task, relation string) rowcheck.Subject {
	inSlice := " WHERE " + p.Slicer.Predicate(task.Slice)
	subject := rowcheck.Subject{Slice: task.Slice, New: "SELECT * FROM " + relation + inSlice, MayBeEmpty: task.AllowEmpty}
	if p.Checks.ReadOld() {
		subject.Old = "SELECT " + p.oldColumns() + " FROM " + p.Table.SQL + inSlice
	}
	return subject
}

// oldColumns selects the table's, with NULL for those that it gains only when a staged run is published.
func (p *Plan) oldColumns() string {
	list := []string{"*"}
	if p.Shelf != nil {
		for _, column := range p.Table.NewColumns() {
			list = append(list, "NULL AS "+token.Spark.QuoteName(column.Name))
		}
	}
	return strings.Join(list, ", ")
}
