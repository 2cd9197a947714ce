// Package script writes the SQL that a Databricks task runs, and reads the errors that this SQL raises.
//
// A task has no client beside it. So every guard is inside its write, and a statement after the write reads the rows back.
package script

import (
	"context"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Plan is what the statements are written from.
type Plan struct {
	Request  engine.Request
	Producer Producer
	Checks   rowcheck.Checks
	Staging  sparksql.Staging
	// Owner is who the tasks run as, if that is known. Nobody else may replace or drop their staging tables.
	Owner string
	// TakesSettings means that the compute allows any SET.
	TakesSettings bool

	Table  *sparksql.Table
	Slicer replace.Slicer
	// Merges asks for a MERGE even if the table does not need one.
	Merges bool
	// CannotRead means that the table was not looked at. Its columns are then those that the job lists, if any.
	CannotRead bool
	// Shape is the table's result of [ShapeQuery], or "" if that is not known.
	Shape string
	// ComparedVersion is the table as the plan saw it, or "" if a task cannot count on reading that.
	ComparedVersion string
	// MayBeMasked means that a column mask may change what is read from the table.
	MayBeMasked bool
	// Shelf is set if the rows go there, and not into the table.
	Shelf *Place
}

// Step replaces one batch with one write or, in an atomic run, all of them.
type Step struct {
	Slices []sqlgen.Slice // oldest first

	plan    *Plan
	tasks   []engine.Task // one for each slice
	batches []batch
	// keyGuards are the statements by which a fill checks its keys.
	keyGuards []string
}

// batch is slices that are computed together.
type batch struct {
	slices []sqlgen.Slice
	rows   string // their query: what the producer gives, inside the scope
}

// Step gives the step that writes these batches together.
func (p *Plan) Step(ctx context.Context, batches ...[]engine.Task) (Step, error) {
	step := Step{plan: p, tasks: slices.Concat(batches...)}
	slices.SortFunc(step.tasks, func(a, b engine.Task) int { return a.Slice.Start.Compare(b.Slice.Start) })
	step.Slices = engine.SlicesOf(step.tasks)
	for _, tasks := range batches {
		rows, err := p.Producer.rows(ctx, tasks)
		if err != nil {
			return Step{}, err
		}
		rows = p.Table.RowsInScope(p.Slicer.Key, rows)
		step.batches = append(step.batches, batch{slices: engine.SlicesOf(tasks), rows: rows})
		guards, err := p.keyGuards(ctx, engine.SlicesOf(tasks))
		if err != nil {
			return Step{}, err
		}
		step.keyGuards = append(step.keyGuards, guards...)
	}
	return step, nil
}

// Name is the label of the step's range.
func (s Step) Name() string { return LabelOf(s.Slices) }

// FirstBatch is a relation of the new rows of the step's first batch, under the table's column names if those are known.
func (s Step) FirstBatch() string { return s.plan.Table.WithColumnNames("(" + s.batches[0].rows + ")") }

func (s Step) predicate() string { return s.plan.Slicer.Predicate(s.Slices...) }

// Statements gives the step's SQL, in which Databricks will find no markup of its own.
func (s Step) Statements(turn Turn) ([]string, error) {
	statements := []string{replace.SetTimeZone(s.plan.Request.Job.Timezone.String())}
	statements = append(statements, s.spellingGuard()...)
	statements = append(statements, s.keyGuards...)
	for _, setting := range append(s.scriptSettings(), s.settings()...) {
		statements = append(statements, setting.Statement())
	}
	rows := s.rowsOf(s.batches)
	switch {
	case s.plan.Shelf != nil:
		statements = append(statements, s.shelveAndCheck(turn)...)
	case s.plan.writesFromShelf():
		statements = append(statements, s.write(rows), s.verification(rows))
	case s.plan.Request.NoStaging:
		statements = append(statements, s.write(rows))
	default:
		statements = append(statements, s.stageWriteAndVerify(turn)...)
	}

	for i, statement := range statements {
		escaped, err := escapeMarkup(statement)
		if err != nil {
			return nil, s.plan.Producer.place(err)
		}
		statements[i] = escaped
	}
	return statements, nil
}

// scriptSettings are those of the job's script. They come first, so that lakefill's own win.
func (s Step) scriptSettings() []replace.Setting {
	query := s.plan.Request.Query()
	if query == nil {
		return nil
	}
	return replace.ScriptSettings(query, s.plan.TakesSettings)
}

func (s Step) settings() []replace.Setting {
	switch {
	case s.plan.Shelf != nil: // the table is not written
		return nil
	case s.plan.Table.IsFiles():
		return s.dynamicOverwrite().Settings()
	case s.plan.TakesSettings:
		label := "lakefill " + s.plan.Request.Fingerprint + " " + s.Name()
		return []replace.Setting{{Key: "spark.databricks.delta.commitInfo.userMetadata", Value: label}}
	}
	return nil
}

func (s Step) dynamicOverwrite() replace.DynamicOverwrite {
	return replace.DynamicOverwrite{Table: s.plan.Table.SQL, Partitions: s.plan.Table.PartitionColumns()}
}

// write publishes a query's rows, unless a guard stops it.
func (s Step) write(query string) string {
	table := s.plan.Table
	rows := s.guarded(query)
	switch {
	case s.plan.Merges || table.NeedsMerge():
		return table.Merge(s.predicate()).Statement(rows)
	case table.IsFiles():
		return s.dynamicOverwrite().Statement(rows)
	}
	return replace.Where{Table: table.SQL, Predicate: s.predicate()}.Statement(rows)
}

// rowsOf is a query for some of the step's batches, with the columns that the producer gives.
// If the step has several, each gets a stray-row guard of its own, since among them all a row of another batch would pass.
func (s Step) rowsOf(some []batch) string {
	if len(s.batches) == 1 {
		return some[0].rows
	}
	table := s.plan.Table
	guarded := make([]string, len(some))
	for i, batch := range some {
		relation := table.WithColumnNames("(" + batch.rows + ")")
		guarded[i] = "SELECT checked.* FROM (" + s.plan.withoutStrays(relation, batch.slices) + ")"
	}
	union := strings.Join(guarded, "\nUNION ALL ")
	if len(table.Columns) == 0 {
		return union
	}
	return table.WithNumberedNames(union)
}

// withRows starts a statement in which lakefill_rows are a query's, under the table's column names if those are known.
func (s Step) withRows(query string) string {
	names := ""
	if columns := s.plan.Table.Columns; len(columns) > 0 {
		names = "(" + token.Spark.QuoteNames(sparksql.Names(columns)) + ")"
	}
	return "WITH lakefill_rows" + names + " AS (" + query + ")"
}

// sliceName is an expression for the label of the slice whose position is in the column slice.
func (s Step) sliceName() string {
	names := make([]string, len(s.Slices))
	for i, slice := range s.Slices {
		names[i] = "'" + Label(slice.String()) + "'"
	}
	return pickBySlice(names)
}

// pickBySlice is an expression for the value at the position in the column slice.
func pickBySlice(values []string) string {
	return "element_at(array(" + strings.Join(values, ", ") + "), CAST(slice + 1 AS INT))"
}
