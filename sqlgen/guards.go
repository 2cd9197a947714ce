package sqlgen

import (
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// write is one batch of slices on its way to becoming Spark SQL. Its texts are all that differs between batches.
type write struct {
	*generator
	name, where, bound, emptyGuard string
}

const rowsName = "lakefill_rows"

func (g *generator) writeOf(batch []Slice) write {
	name := Step{Slices: batch}.String()
	return write{g, name, g.key.Predicate(token.Spark, batch...), g.query.Bind(batch...), g.emptyGuardOf(batch, name)}
}

func (g *generator) table() string { return token.Spark.QuoteName(g.job.Table...) }

// guardedRows is the query with both guards. They are inside the write, so a client that carries on
// after an error, or never fetches a SELECT, cannot get past them.
func (w write) guardedRows() string {
	with := fmt.Sprintf("WITH %s AS (\n%s\n)\n", rowsName, w.bound)
	if len(w.job.Columns) == 0 {
		// A struct lets the guard wrap columns whose names are unknown, and keeps their order.
		return fmt.Sprintf("%sSELECT checked.* FROM (\nSELECT %s AS checked\nFROM %s%s\n)", with, w.strayGuard("struct(*)"), rowsName, w.emptyGuard)
	}
	columns := make([]string, len(w.job.Columns))
	for i, name := range w.job.Columns {
		columns[i] = token.Spark.QuoteName(name)
		if strings.EqualFold(name, w.job.Partition[0]) {
			columns[i] = w.strayGuard(columns[i]) + " AS " + columns[i]
		}
	}
	return fmt.Sprintf("%sSELECT %s\nFROM %s%s", with, strings.Join(columns, ", "), rowsName, w.emptyGuard)
}

// strayGuard belongs in the projection. Spark would push a filter below the query's joins, where it
// sees rows that the result does not hold.
func (w write) strayGuard(value string) string {
	inSlice := w.where
	if w.job.Grain == Hour && w.key.spellings == nil {
		// A date passes for its midnight hour, and writing it would replace the whole day.
		inSlice += fmt.Sprintf(" AND typeof(%s) <> 'date'", token.Spark.QuoteName(w.job.Partition[0]))
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s\n  ELSE %s END", inSlice, value, raise(w.name, "the query returned a row outside the slice"))
}

// guardedIn spells the positions of the slices that must not be empty.
func guardedIn(batch []Slice, allowEmpty func(Slice) bool) (positions []string) {
	for i, s := range batch {
		if allowEmpty == nil || !allowEmpty(s) {
			positions = append(positions, fmt.Sprint(i))
		}
	}
	return positions
}

// emptyGuardOf is a second branch of the query, which fails if the first has no rows for some slice.
func (g *generator) emptyGuardOf(batch []Slice, name string) string {
	guarded := guardedIn(batch, g.AllowEmpty)
	if len(guarded) == 0 {
		return ""
	}
	cause, isEmpty := "the query returned no rows", "NOT EXISTS (SELECT 1 FROM "+rowsName+")"
	if len(batch) > 1 {
		cause += " for at least one slice"
		isEmpty = fmt.Sprintf("(SELECT count(DISTINCT slice) FROM (SELECT %s AS slice FROM %s) WHERE slice IN (%s)) < %d",
			g.key.Index(token.Spark, batch...), rowsName, strings.Join(guarded, ", "), len(guarded))
	}
	return fmt.Sprintf("\nUNION ALL\nSELECT %s%s\nWHERE %s", raise(name, cause+" (empty-slice)"), strings.Repeat(", NULL", max(len(g.job.Columns)-1, 0)), isEmpty)
}

func raise(name, cause string) string {
	return fmt.Sprintf("raise_error('lakefill: %s: %s')", name, cause)
}

func quoteNames(dialect token.Dialect, names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = dialect.QuoteName(name)
	}
	return strings.Join(quoted, ", ")
}
