package replace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// gen cannot see a table's other columns, so it writes a fill as an update in place, which leaves them and the rows alone.
// The query's rows are then the values, and the job's columns are the key's and the filled ones.
// This file has what all targets share, and the MERGE on Spark. fillwarehouses.go has the other targets.

// useFill makes the writer write its job's fill, if it has one, in the place of the request's strategy.
func (w *Writer) useFill(request Request) error {
	written, isFill := job.FillOf(request.Job)
	if !isFill {
		return nil
	}
	if err := refuseFill(request); err != nil {
		return err
	}
	w.fill = &Fill{Dialect: w.dialect}
	for _, name := range written.Key {
		w.fill.Key = append(w.fill.Key, w.dialect.FoldName(name))
	}
	for _, name := range written.Columns {
		w.fill.Columns = append(w.fill.Columns, w.dialect.FoldName(name))
	}
	w.Job.Columns = w.fill.Given()
	w.route = ByStatement
	w.strategy = fillStrategy(w.Target)
	return nil
}

func refuseFill(request Request) error {
	j, target := request.Job, request.Target
	switch {
	case request.Route == ByDeclarativePipeline:
		return j.KeyError("fill", "a declarative pipeline gives whole rows, and this job is a fill", "Choose another --format.")
	case target.OverwritesPartitions:
		const cause = "a table of plain files cannot be updated in place, and a script that rewrote it could lose another's write"
		return j.KeyError("fill", cause, "Use lakefill run, or convert the table to Delta or Iceberg.")
	case request.Strategy != "" && request.Strategy != target.strategies[0].name:
		return j.KeyError("fill", "a fill updates rows in place, and "+request.Strategy+" replaces them", "Leave out --strategy.")
	}
	return nil
}

// fillSteps has the step of each target that is not on Spark.
var fillSteps = map[token.Dialect]func(*Writer, batch) []string{
	token.Postgres:  postgresFill,
	token.Redshift:  redshiftFill,
	token.Snowflake: snowflakeFill,
	token.BigQuery:  bigQueryFill,
}

func fillStrategy(target *Target) strategy {
	step := fillSteps[target.Dialect]
	if target.Spark != nil {
		step = sparkFill
	}
	return strategy{
		notice: fixedNotice(
			"lakefill: for the target "+target.Name+". Each step fills columns in place, all or nothing. Add any new ones first.",
			"A row that gets no value keeps its own. Have the client stop at the first error.",
		),
		write: func(w *Writer, batches []batch) []string { return step(w, batches[0]) },
	}
}

// IsFill reports whether the statements update some columns, and do not replace rows.
func (w *Writer) IsFill() bool { return w.fill != nil }

// filtersRows reports whether there is a scope whose columns the query's rows have.
func (w *Writer) filtersRows() bool {
	return len(w.scope) > 0 && (w.fill == nil || w.fill.TellsScope(job.ScopeOf(w.Job)))
}

func (w *Writer) fillSides(b batch) FillSides {
	sides := FillSides{Old: "SELECT * FROM " + w.oldRows(b.where), Index: w.indexIn(b), Values: "SELECT * FROM " + rowsName}
	if len(w.scope) > 0 && !w.filtersRows() {
		sides.Whole = w.fill.WholeKeys(w.table, w.unscoped().Predicate(b.slices))
	}
	return sides
}

func (w *Writer) keyGuard(b batch) guard {
	return guard{cause: "nothing was filled", offenders: w.fill.Faults(w.fillSides(b)), example: "'because ' || lakefill_fault"}
}

// fillGuards take the place of those on a slice's new rows.
func (w *Writer) fillGuards(b batch) []guard {
	return slices.Concat(w.unknownValueGuards(b), w.unknownSliceGuards(b), []guard{w.keyGuard(b)})
}

// countUnfilled is a query of one row, which tells the script's user how many rows get no value.
// It groups the keys, since a join would need to know that their types agree.
func (w *Writer) countUnfilled(b batch) string {
	unfilledKeys := fmt.Sprintf("SELECT count(lakefill_slice) AS lakefill_count FROM %s\n  GROUP BY %s HAVING max(lakefill_is_given) = 0",
		w.fill.allKeys(w.fillSides(b)), w.fill.keyList())
	return "SELECT coalesce(sum(lakefill_count), 0) AS rows_unfilled FROM (" + unfilledKeys + ") AS lakefill_unfilled"
}

// valueName is the name of one of the query's columns beside the table's own, which then need no qualifier.
func (w *Writer) valueName(column string) string {
	return fmt.Sprint("lakefill_value_", slices.Index(w.Job.Columns, column)+1)
}

// renamedValues is a query for the values under those names.
func (w *Writer) renamedValues() string {
	list := make([]string, len(w.Job.Columns))
	for i, name := range w.Job.Columns {
		list[i] = w.dialect.QuoteName(name) + " AS " + w.valueName(name)
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + rowsName
}

// pairs fills a format with each of these columns and its value, and joins the results.
func (w *Writer) pairs(columns []string, format, separator string) string {
	texts := make([]string, len(columns))
	for i, name := range columns {
		texts[i] = fmt.Sprintf(format, w.dialect.QuoteName(name), w.valueName(name))
	}
	return strings.Join(texts, separator)
}

// assignments is the list of a SET clause.
func (w *Writer) assignments() string { return w.pairs(w.fill.Columns, "%s = %s", ", ") }

// sparkFill checks the keys as it counts too, because Spark need not run the source of a MERGE into an empty slice.
func sparkFill(w *Writer, b batch) []string {
	g := w.keyGuard(b)
	fault := GuardBranch(1, Raise(messageText(b.name, g.cause+" "), g.example), "FROM "+g.offenders)
	count := w.withRows(w.Query.Bind(b.slices...)) + w.countUnfilled(b) + fault

	statements := sparkStep(w, []batch{b})
	beforeWrite := len(statements) - 1
	return slices.Insert(statements, beforeWrite, count)
}

// mergeValues has its guards in its source, where each gives the first of the key's columns. The join cannot do without that.
func (w *Writer) mergeValues(text BatchText) string {
	source := w.withRows(text.Query) + w.renamedValues() + text.SliceGuards + w.branches(text.Name, w.tableGuards(text.Predicate))
	return fmt.Sprintf("MERGE INTO %s USING (\n%s\n) AS %s\nON %s AND %s\nWHEN MATCHED THEN UPDATE SET %s",
		w.table, source, valuesAlias, text.Predicate, w.pairs(w.fill.Key, "%s <=> %s", " AND "), w.assignments())
}
