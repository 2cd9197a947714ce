package replace

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// This file spells which rows a step replaces: those of its slices that are in the job's scope.
// gen knows no column's type, so each comparison with a value must be right for any.

// choice is a column with the values that pick its rows. A scope has one for each of its columns, and grain: value has one.
type choice struct {
	column string // in the target's letter case, without quotes
	values []string
}

func scopeChoices(j *job.Job, dialect token.Dialect) []choice {
	scope := job.ScopeOf(j)
	var choices []choice
	for _, column := range scope.Columns() {
		choices = append(choices, choice{column: dialect.FoldName(column), values: scope[column]})
	}
	return choices
}

func (w *Writer) valueChoice(some []job.Slice) choice {
	chosen := choice{column: w.Job.Partition[0]}
	for _, s := range some {
		chosen.values = append(chosen.values, job.ValueOf(s))
	}
	return chosen
}

// choicesOf lists all that picks a batch's rows by their values.
func (w *Writer) choicesOf(b batch) []choice {
	if w.Job.Grain != job.Value {
		return w.scope
	}
	return append([]choice{w.valueChoice(b.slices)}, w.scope...)
}

// allChoices lists all that picks the script's rows by their values.
func (w *Writer) allChoices() []choice { return w.choicesOf(batch{slices: w.slices}) }

// Predicate holds for exactly the rows of these slices that are in the job's scope. There may be gaps between the slices.
func (w *Writer) Predicate(some []job.Slice) string {
	if w.Job.Grain == job.Value {
		return w.andInScope(w.holds(w.valueChoice(some)))
	}
	var ranges []string
	for _, neighbours := range job.Neighbours(some, len(some)) {
		ranges = append(ranges, w.key.Predicate(w.dialect, neighbours...))
	}
	return w.andInScope(sqltext.AnyOf(ranges))
}

// andInScope narrows a condition, which has no OR outside parentheses, to the scope.
func (w *Writer) andInScope(condition string) string {
	if len(w.scope) == 0 {
		return condition
	}
	return condition + " AND " + w.inScope
}

// holdAll is the condition of a scope, or "" for none.
func (w *Writer) holdAll(choices []choice) string {
	conditions := make([]string, len(choices))
	for i, c := range choices {
		conditions[i] = w.holds(c)
	}
	return strings.Join(conditions, " AND ")
}

// holds is the condition that a column has one of the chosen values.
func (w *Writer) holds(c choice) string {
	column := w.dialect.QuoteName(c.column)
	switch {
	case w.Target.Spark != nil && w.Target.Spark.dropsWholeFiles:
		// Spark turns flag = 'false' into NOT flag, which Iceberg takes to hold for a file of NULLs too.
		return column + " IS NOT NULL AND " + oneOfOnSpark(column, c.values)
	case w.dialect == token.Spark:
		return oneOfOnSpark(column, c.values)
	case w.dialect == token.BigQuery:
		return oneOfOnBigQuery(column, c.values)
	default:
		// The engine gives a string the type of the column that it is compared with.
		return anyValue(c.values, func(value string) string { return column + " = " + w.dialect.QuoteText(value) })
	}
}

// anyValue uses no IN, on which Iceberg fails where a text column has a NULL partition.
func anyValue(values []string, equality func(value string) string) string {
	equalities := make([]string, len(values))
	for i, value := range values {
		equalities[i] = equality(value)
	}
	return sqltext.AnyOf(equalities)
}

var numberShape = regexp.MustCompile(`^[+-]?\d+(\.\d+)?$`)

// isNumber reports whether a value can be written as a number's literal.
func isNumber(value string) bool {
	const mostDigits = 38
	digits := strings.Replace(strings.TrimLeft(value, "+-"), ".", "", 1)
	return numberShape.MatchString(value) && len(digits) <= mostDigits
}

// oneOfOnSpark compares a text column with strings, and any other with numbers. Spark would compare a decimal and a string
// as doubles, and cut '7.5' to fit an integer. It folds the CASE away before Delta or Iceberg sees the predicate.
func oneOfOnSpark(column string, values []string) string {
	equalsText := func(value string) string { return column + " = " + token.Spark.QuoteText(value) }
	asText := anyValue(values, equalsText)
	if !slices.ContainsFunc(values, isNumber) {
		return asText
	}
	asNumbers := anyValue(values, func(value string) string {
		if isNumber(value) {
			return column + " = " + value
		}
		return equalsText(value)
	})
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", token.Spark.IsText(column), asText, asNumbers)
}

// oneOfOnBigQuery compares the column's text with what may be a number or a boolean, since BigQuery makes neither of a string.
func oneOfOnBigQuery(column string, values []string) string {
	return anyValue(values, func(value string) string {
		literal := token.BigQuery.QuoteText(value)
		if isNumber(value) || value == "true" || value == "false" {
			return token.BigQuery.CastToText(column) + " = " + literal
		}
		return column + " = " + literal
	})
}

// typedValues has :value bound as a number where BigQuery needs that, if every value is a plain integer.
// Anywhere else it is a string, which takes the type of what it is compared with.
func (w *Writer) typedValues(all []job.Slice) []job.Slice {
	if w.Job.Grain != job.Value || w.dialect != token.BigQuery {
		return all
	}
	asIntegers, err := job.FitScope(w.key, []job.Column{{Name: w.Job.Partition[0], Type: "bigint"}})
	if err != nil || job.CheckValues(asIntegers, all) != nil {
		return all
	}
	return asIntegers.Align(all)
}

// filtered gives those of a query's rows that are in the scope, and the lookalikes at which a guard then stops.
func (w *Writer) filtered(query string) string {
	if !w.filtersRows() {
		return query
	}
	return "SELECT * FROM (\n" + query + "\n) AS lakefill_query WHERE " + w.inScopeOrLookalike()
}

// unscoped gives a writer whose predicates hold for whole slices.
func (w *Writer) unscoped() *Writer {
	whole := *w
	whole.scope = nil
	return &whole
}

// PartitionColumns names the columns by which a table must be partitioned if the write replaces whole partitions.
func (w *Writer) PartitionColumns() []string {
	columns := slices.Clone(w.Job.Partition)
	for _, c := range w.scope {
		columns = append(columns, c.column)
	}
	for _, name := range job.PartitionsOfWrite(w.Query) {
		if !sqltext.HasName(columns, name) {
			columns = append(columns, name)
		}
	}
	return columns
}

// hasOneScopeValue reports whether the scope, if there is one, has only one value for each column.
func (w *Writer) hasOneScopeValue() bool {
	return !slices.ContainsFunc(w.scope, func(c choice) bool { return len(c.values) > 1 })
}

// scopeNotice says which rows the script keeps to.
func (w *Writer) scopeNotice() []string {
	if len(w.scope) == 0 {
		return nil
	}
	notice := []string{"Only the rows with " + sqltext.Inert(job.ScopeOf(w.Job).String()) + " are replaced."}
	if w.Target.OverwritesPartitions {
		notice = append(notice, "The write fails unless the table is partitioned by those columns too, since it would erase other rows.")
	}
	return notice
}

// Label names slices for the middle of a string constant.
func (w *Writer) Label(some []job.Slice) string { return w.insideConstant(job.Describe(some)) }

// insideConstant spells a text for the middle of a string constant. One that cannot stand there is joined to the two halves.
func (w *Writer) insideConstant(text string) string {
	quoted := w.dialect.QuoteText(text)
	if quoted == "'"+text+"'" {
		return text
	}
	return "' || " + quoted + " || '"
}
