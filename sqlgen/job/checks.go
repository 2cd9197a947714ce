package job

import (
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Checks are the conditions on its count that a slice must meet to be published.
type Checks struct {
	MinRows   int64
	MaxShrink float64 // the share of its rows that a slice may lose, from 0 to 1
}

// RowChecks are the checks that look at a slice's values, and not only at its count.
type RowChecks struct {
	NotNull []string
	Unique  [][]string // keys, each of one or more columns
	Totals  []Total

	sql []writtenCheck
}

// Any reports whether there is a check.
func (c RowChecks) Any() bool {
	return len(c.NotNull) > 0 || len(c.Unique) > 0 || len(c.Totals) > 0 || len(c.sql) > 0
}

// Total bounds the change in a column's sum.
type Total struct {
	Column    string
	MaxChange float64 // as a share of the old sum
}

// writtenCheck is a check under sql, as the header has it.
type writtenCheck struct {
	text string
	line int
}

// SQLCheck is one of the job's checks under sql.
type SQLCheck struct {
	Text string // as written, on one line
	// Offenders gives the rows that fail it, given the slice's rows as the tables new and old.
	Offenders *Query
}

// SQLChecks reads the checks under sql. Each is a query for offending rows, or a condition on a row.
// Every error is an [*InputError].
func (j *Job) SQLChecks(dialect token.Dialect) ([]SQLCheck, error) {
	var checks []SQLCheck
	for _, written := range j.RowChecks.sql {
		offenders, err := j.withQuery(written.asQuery(dialect), written.line).Query(dialect)
		if err != nil {
			return nil, err
		}
		checks = append(checks, SQLCheck{Text: strings.Join(strings.Fields(written.text), " "), Offenders: offenders})
	}
	return checks, nil
}

// withQuery gives the job with another query, which runs for one slice at a time and starts on this line of the file.
func (j *Job) withQuery(query string, line int) *Job {
	other := *j
	other.Batch = 1
	other.program = nil
	other.script = nil
	other.bodyStart = 0
	other.source = strings.Repeat("\n", line-1) + query
	return &other
}

// conditionOpening makes a query of a condition on a row.
const conditionOpening = "SELECT * FROM new WHERE "

// asQuery gives a query for the rows that fail the check.
func (c writtenCheck) asQuery(dialect token.Dialect) string {
	statements := token.Statements(token.Scan(c.text, dialect))
	if len(statements) != 1 || startsQuery(statements[0]) {
		return c.text
	}
	// The condition ends at its last token, since a comment or a semicolon after that would cut off the parenthesis.
	tokens := statements[0]
	condition := c.text[:tokens[len(tokens)-1].End()]
	return conditionOpening + "NOT (" + condition + ")"
}

// startsQuery is false for (SELECT ...) > 0, which is a condition.
func startsQuery(statement []token.Token) bool { return statement[0].Is("SELECT", "WITH", "FROM") }
