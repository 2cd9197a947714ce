// Package lint finds code that would lose, double or mis-date rows in a backfill.
package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lint/internal/facts"
	"github.com/lakefill/lakefill/lint/internal/rules"
	"github.com/lakefill/lakefill/lint/internal/sqlfacts"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Severity says how sure a finding is.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // this loses, doubles or mis-dates rows
	Warning Severity = "warning" // it might, and the file does not settle it
)

// Finding is one mistake at one place.
type Finding struct {
	Path     string   `json:"path"`
	Line     int      `json:"line"`
	Column   int      `json:"column"` // in characters
	Cell     int      `json:"cell"`   // from 1 in a notebook, 0 elsewhere
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

func (f Finding) String() string {
	return fmt.Sprintf("%s:%d:%d: %s: %s [%s]", f.Path, f.Line, f.Column, f.Severity, f.Message, f.Rule)
}

// Rules lists the ids of all rules.
func Rules() []string {
	ids := make([]string, len(rules.All))
	for i, rule := range rules.All {
		ids[i] = rule.ID
	}
	return ids
}

// File lints the contents of a SQL file. A file that is one query with a lakefill header or a slice
// marker is linted as a job. Findings come in the order of the file.
func File(path string, data []byte) []Finding {
	source := token.Decode(data)
	return check(path, source, sqlfacts.Read(source, token.Spark, token.DuckDB))
}

// Job lints a job as the engine that will run it reads it.
func Job(job *sqlgen.Job, dialect token.Dialect) []Finding {
	return check(job.Path, job.Source(), sqlfacts.ReadJob(job.Source(), dialect))
}

func check(path, source string, file facts.File) []Finding {
	var c collector
	for _, rule := range rules.All {
		c.rule = rule.ID
		rule.Check(file, &c)
	}
	// A variable's clock is reported once, however often it is used, and errors come before warnings.
	slices.SortStableFunc(c.reports, func(a, b report) int {
		return cmp.Or(a.offset-b.offset, cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Severity, b.Severity))
	})
	c.reports = slices.CompactFunc(c.reports, func(a, b report) bool { return a.offset == b.offset && a.Rule == b.Rule })

	var findings []Finding
	line, column, at := 1, 1, 0
	for _, r := range c.reports {
		lines, columns := token.Position(source[at:], r.offset-at)
		if lines > 1 {
			column = 1
		}
		line, column, at = line+lines-1, column+columns-1, r.offset
		r.Path, r.Line, r.Column = path, line, column
		findings = append(findings, r.Finding)
	}
	return findings
}

type report struct {
	Finding
	offset int
}

type collector struct {
	rule    string
	reports []report
}

func (c *collector) Error(offset int, format string, args ...any) {
	c.add(offset, Error, fmt.Sprintf(format, args...))
}

func (c *collector) Warning(offset int, format string, args ...any) {
	c.add(offset, Warning, fmt.Sprintf(format, args...))
}

func (c *collector) add(offset int, severity Severity, message string) {
	c.reports = append(c.reports, report{Finding{Rule: c.rule, Severity: severity, Message: message}, offset})
}
