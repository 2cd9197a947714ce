package replace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// The guards in this file are for a step that picks rows by their values: by a scope, or under grain: value.

func (w *Writer) selectionGuards(b batch) []guard {
	guards := append(w.unknownValueGuards(b), w.unknownSliceGuards(b)...)
	for _, c := range w.choicesOf(b) {
		guards = append(guards, w.retypedValueGuards(c)...)
		if form := w.Target.Spark; form != nil && form.choiceGuards != nil {
			guards = append(guards, form.choiceGuards(w, c, b.where)...)
		}
	}
	return guards
}

// unknownValueGuards stop the first step at a value of the scope that no row has, in the whole table or among the new ones.
// Only that step looks, since later ones may find that earlier ones have removed the value's last rows.
func (w *Writer) unknownValueGuards(b batch) []guard {
	if len(w.scope) == 0 || !w.isFirst(b) {
		return nil
	}
	if _, mustHaveRows := w.emptyGuardOf(b); mustHaveRows && w.hasOneScopeValue() && !w.IsFill() {
		return nil // the empty-result guard stops it, and need not read the table
	}
	var counts, named []string
	look := func(condition, name string) {
		column := fmt.Sprint("lakefill_count_", len(counts)+1)
		counts = append(counts, fmt.Sprintf("count(CASE WHEN %s THEN 1 END) AS %s", condition, column))
		named = append(named, fmt.Sprintf("WHEN sum(%s) = 0 THEN %s", column, w.dialect.QuoteText(name)))
	}
	var anyColumn []string
	for _, c := range w.scope {
		anyColumn = append(anyColumn, w.holds(c))
		for _, value := range c.values {
			look(w.holds(choice{column: c.column, values: []string{value}}), c.column+" = "+value)
		}
	}
	if len(w.scope) > 1 {
		look(w.inScope, "those values together")
	}

	counted := "SELECT " + strings.Join(counts, ",\n    ") + " FROM "
	old := w.wholeTable() + " AND " + sqltext.AnyOf(anyColumn)
	sides := counted + rowsName + "\n  UNION ALL " + counted + old
	if w.IsFill() { // which adds no rows
		sides = counted + old
	}
	unknown := "SELECT CASE " + strings.Join(named, "\n    ") + " END AS lakefill_unknown\n" +
		"  FROM (" + sides + ") AS lakefill_both"
	return []guard{{
		cause:     "the scope probably has a typo, since no row of the table or of this result has",
		offenders: "(" + unknown + ") AS lakefill_values WHERE lakefill_unknown IS NOT NULL",
		example:   "lakefill_unknown" + w.scopeHint(b),
	}}
}

// unknownSliceGuards stop at a slice of grain: value that may be empty, if neither the table nor the result has that value.
func (w *Writer) unknownSliceGuards(b batch) []guard {
	if w.Job.Grain != job.Value {
		return nil
	}
	if _, mustHaveRows := w.emptyGuardOf(b); mustHaveRows && !w.IsFill() {
		return nil
	}
	rows := "SELECT 1 AS lakefill_one FROM " + w.tableToRead() + " WHERE " + w.unscoped().Predicate(b.slices)
	if !w.IsFill() { // which adds no rows
		rows += "\n  UNION ALL SELECT 1 FROM " + rowsName
	}
	counted := "SELECT count(*) AS lakefill_count FROM (" + rows + ") AS lakefill_both"
	// The count keeps the message from being a constant, which would fail as the query is planned.
	named := w.dialect.QuoteText(w.Job.Partition[0] + " = " + job.ValueOf(b.slices[0]))
	return []guard{{
		cause:     "the value is probably a typo, since no row of the table or of this result has",
		offenders: "(" + counted + ") AS lakefill_counted WHERE lakefill_count = 0",
		example:   "CASE WHEN lakefill_count = 0 THEN " + named + " END" + w.valueHint(b),
	}}
}

// retypedValueGuards stop at a new row that has a chosen value only in the query's type. The integer 7 equals 007,
// and a text column would store it as 7, among another value's rows.
//
// Postgres needs no such guard, since it counts the slice before it commits, and BigQuery converts no value to text.
func (w *Writer) retypedValueGuards(c choice) []guard {
	if !w.dialect.Traits().ComparesTextAsNumber {
		return nil
	}
	column := w.dialect.QuoteName(c.column)
	text := w.dialect.CastToText(column)
	g := guard{cause: retyped}
	switch {
	case w.dialect == token.Spark:
		// The join has none of the table's rows, and only tells its type. Spark drops the guard where the types agree.
		g.example = w.dialect.CastToText("new." + column)
		g.offenders = fmt.Sprintf(
			"%s AS new LEFT JOIN (SELECT %s FROM %s WHERE FALSE) AS old ON TRUE\nWHERE %s AND NOT %s AND %s NOT IN (%s)",
			rowsName, column, w.tableToRead(),
			w.dialect.IsText("old."+column), w.dialect.IsText("new."+column), g.example, w.texts(c.values),
		)
	case slices.ContainsFunc(c.values, hasDigit): // which a boolean has not, and Redshift cannot cast one to text
		g.example = text
		g.offenders = fmt.Sprintf("%s WHERE %s NOT IN (%s)\n  AND %[2]s NOT IN (SELECT %[2]s FROM %[4]s WHERE %[5]s)",
			rowsName, text, w.texts(c.values), w.tableToRead(), w.holds(c))
	default:
		return nil
	}
	return []guard{g}
}

func hasDigit(value string) bool { return strings.ContainsAny(value, "0123456789") }

// texts lists values as strings.
func (w *Writer) texts(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = w.dialect.QuoteText(value)
	}
	return strings.Join(quoted, ", ")
}

// paddedTextGuards stop at a CHAR column that pads a chosen value. A read finds those rows, and Delta's write would leave them.
func paddedTextGuards(w *Writer, c choice, predicate string) []guard {
	column := token.Spark.QuoteName(c.column)
	stored := "concat(" + token.Spark.CastToText(column) + ", '')" // Spark pads a constant only beside the bare column
	isPadded := fmt.Sprintf("%s AND %s NOT IN (%s)", token.Spark.IsText(column), stored, w.texts(c.values))
	return []guard{{
		cause:     "a selected column is a CHAR that pads its values, so give each with its blanks, as in",
		offenders: w.oldRows(predicate) + "\n  AND " + isPadded,
		example:   `'"' || ` + stored + ` || '"'`,
	}}
}

// paddedChoiceGuards stop at a chosen integer whose folder is named tenant=007. Spark would write tenant=7 beside it.
func paddedChoiceGuards(w *Writer, c choice, predicate string) []guard {
	if !slices.ContainsFunc(c.values, isNumber) {
		return nil
	}
	column := token.Spark.QuoteName(c.column)
	text := token.Spark.CastToText(column)
	folder := token.Spark.QuoteText("/" + strings.ToLower(c.column) + "=")
	const path = "lower(input_file_name())"
	inOtherFolder := fmt.Sprintf("instr(%s, %s) > 0 AND instr(%[1]s, %[2]s || %[3]s || '/') = 0", path, folder, text)
	integerRows := "SELECT * FROM " + w.oldRows(predicate) + " AND typeof(" + column + ") LIKE '%int'"
	return []guard{{
		cause:     paddedFolder,
		offenders: "(" + integerRows + ")\nWHERE " + inOtherFolder,
		example:   text,
	}}
}
