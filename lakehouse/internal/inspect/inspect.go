// Package inspect reads an open table for the evidence on which the core decides. It writes nothing.
//
// It compares a slice's rows between versions, for resumes, undos and diffs, and it looks for what only the rows can show:
// values that a run would delete, dates in another spelling, a query that is not repeatable. Its SQL is the same on every engine.
package inspect

import (
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Table is an open table, and the job for which it was opened.
type Table struct {
	engine.Table
	Job *sqlgen.Job
}

// Findings are what a look at a table adds to a plan.
type Findings struct {
	Refusals []string // what no option can allow
	Hazards  []engine.Hazard
	Warnings []engine.Warning
}

func (f *Findings) refuse(cause, remedy string) {
	f.Refusals = append(f.Refusals, cause+"\n  "+remedy)
}

// warn takes the line of the job that is at fault, or 0.
func (f *Findings) warn(name string, line int, format string, args ...any) {
	f.Warnings = append(f.Warnings, engine.Warning{Name: name, Line: line, Message: fmt.Sprintf(format, args...)})
}

// slicesPerQuery keeps a statement's text small.
const slicesPerQuery = 128

// mostNamedValues is how much of a long list a message shows.
const mostNamedValues = 5

func namesOf(some []sqlgen.Slice) string { return job.Describe(some) }

// listOf joins the first few of some values.
func listOf(values []string, conjunction string) string {
	if len(values) > mostNamedValues {
		values = append(values[:mostNamedValues:mostNamedValues], "others")
	}
	return english.WordSeries(values, conjunction)
}

// slicesWithRows picks the slices that a run would replace rows in.
func slicesWithRows(tasks []engine.Task) []sqlgen.Slice {
	var filled []sqlgen.Slice
	for _, task := range tasks {
		if task.RowsBefore > 0 {
			filled = append(filled, task.Slice)
		}
	}
	return filled
}
