package rowcheck

import (
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
)

// How much of the offending rows a failure shows.
const (
	rowsShown     = 3
	mostRowsBytes = 1500
)

// Subject is a slice under check. New and Old are queries with the table's columns.
type Subject struct {
	Slice      sqlgen.Slice
	New, Old   string // Old may be "" unless ReadOld
	MayBeEmpty bool
}

// Around gives a query that reads the subject's rows as new and old.
func (s Subject) Around(query string) string {
	with := "WITH new AS (" + s.New + "\n)"
	if s.Old != "" {
		with += ", old AS (" + s.Old + "\n)"
	}
	return with + " SELECT * FROM (" + query + "\n) AS lakefill_checked"
}

// Query gives a column failure, with a one-line text for each check that fails. [Explain] lays it out.
func (c Checks) Query(dialect Dialect, s Subject) string {
	var queries []string
	for _, name := range c.rows.NotNull {
		missing := "SELECT * FROM new WHERE " + dialect.QuoteName(name) + " IS NULL"
		queries = append(queries, dialect.failIfAnyRows("not_null", "rows with no "+name, missing))
	}
	for _, key := range c.rows.Unique {
		columns := dialect.QuoteNames(key)
		repeated := fmt.Sprintf("SELECT %s, count(*) AS lakefill_copies FROM new GROUP BY %[1]s HAVING count(*) > 1", columns)
		queries = append(queries, dialect.failIfAnyRows("unique", "repeated values of "+strings.Join(key, ", "), repeated))
	}
	for _, total := range c.rows.Totals {
		queries = append(queries, dialect.failIfTotalMoves(total, s.MayBeEmpty))
	}
	for _, check := range c.Written {
		offenders := c.Offenders(check, s.Slice)
		queries = append(queries, dialect.failIfAnyRows("sql", "offending rows for "+check.Text, offenders))
	}
	return s.Around(strings.Join(queries, "\nUNION ALL "))
}

// Offenders gives the query of one of the written checks for a slice.
func (c Checks) Offenders(check sqlgen.SQLCheck, slice sqlgen.Slice) string {
	query := check.Offenders.Bind(slice)
	if c.Rewrite != nil {
		return c.Rewrite(query)
	}
	return query
}

// failIfAnyRows gives a failure that counts the offending rows and shows a few, if there are any.
func (d Dialect) failIfAnyRows(check, what, offenders string) string {
	opening := d.QuoteText(fmt.Sprintf("the check %s found %s: ", check, what))
	failure := fmt.Sprintf(
		"concat(%s, lakefill_found, ' (the slice has ', lakefill_all, ' rows), such as', chr(9), left(lakefill_sample, %d))",
		opening, mostRowsBytes)
	found := fmt.Sprintf("SELECT count(*) AS lakefill_found FROM (%s\n) AS lakefill_row", offenders)
	const all = "SELECT count(*) AS lakefill_all FROM new"
	sample := fmt.Sprintf("SELECT %s AS lakefill_sample FROM (SELECT * FROM (%s\n) AS lakefill_row LIMIT %d) AS lakefill_row",
		d.RowsAsJSON, offenders, rowsShown)

	return fmt.Sprintf(`SELECT %s AS failure
FROM (%s) AS lakefill_a CROSS JOIN (%s) AS lakefill_b
CROSS JOIN (%s) AS lakefill_c WHERE lakefill_found > 0`, failure, found, all, sample)
}

// failIfTotalMoves gives a failure if a column's sum changes by more than its limit. It gives none if there was nothing to add up before.
func (d Dialect) failIfTotalMoves(total sqlgen.Total, mayBeEmpty bool) string {
	column := d.QuoteName(total.Column)
	before := fmt.Sprintf("SELECT sum(%s) AS lakefill_was FROM old", column)
	after := fmt.Sprintf("SELECT coalesce(sum(%s), 0) AS lakefill_is, count(*) AS lakefill_all FROM new", column)

	percent := "100e0 * (lakefill_is - lakefill_was) / abs(lakefill_was)"
	if d.Traits().RoundsOnlyDecimals {
		percent = "(" + percent + ")::numeric"
	}
	opening := d.QuoteText("the check totals found that the sum of " + total.Column + " would go from ")
	change := fmt.Sprintf("CASE WHEN lakefill_was <> 0 THEN concat(', or ', round(%s, 2), '%%') ELSE '' END", percent)
	ending := d.QuoteText(fmt.Sprintf(", and its limit is %.6g%%", total.MaxChange*100))

	// The small factor keeps a change of exactly the limit inside it.
	isTooFar := fmt.Sprintf("abs(lakefill_is - lakefill_was) > abs(lakefill_was) * %.12e", total.MaxChange*(1+1e-9))
	if mayBeEmpty {
		isTooFar += " AND lakefill_all > 0"
	}
	return fmt.Sprintf(`SELECT concat(%s, lakefill_was, ' to ', lakefill_is,
%s, %s) AS failure
FROM (%s) AS lakefill_a CROSS JOIN (%s) AS lakefill_b
WHERE %s`, opening, change, ending, before, after, isTooFar)
}
