// Package lint finds code that would lose, double or mis-date rows in a backfill.
package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/frontend"
	"github.com/lakefill/lakefill/lint/internal/rules"
	"github.com/lakefill/lakefill/sqlgen"
	model "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Severity says how sure a finding is.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // this loses, doubles or mis-dates rows
	Warning Severity = "warning" // it might, and the file does not show enough to tell
)

// Finding is one mistake at one place.
type Finding struct {
	Path     string   `json:"path"`
	Line     int      `json:"line"`   // in an .ipynb file, within the cell
	Column   int      `json:"column"` // in characters
	Cell     int      `json:"cell"`   // from 1 in a notebook, 0 elsewhere
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

func (f Finding) String() string {
	cell := ""
	if f.Cell > 0 {
		cell = fmt.Sprintf("cell %d: ", f.Cell)
	}
	return fmt.Sprintf("%s:%d:%d: %s: %s%s [%s]", f.Path, f.Line, f.Column, f.Severity, cell, f.Message, f.Rule)
}

// Detail is a finding with what is needed to show it.
type Detail struct {
	Finding
	Source   string // its line, or the part around it of a long one, with any secret masked
	Caret    int    // how many characters of Source come before it
	FileLine int    // its line in the file, which differs from Line in an .ipynb file
	Fixable  bool   // Fix would mend it

	// Pattern is the same for the findings whose messages differ only in their names.
	Pattern string

	fix     *rules.Edit
	related *[]Related // behind a pointer, so that details can still be compared
}

// Related is another place that a finding is about.
type Related struct {
	Path     string `json:"path"`
	Line     int    `json:"line"` // counted as a finding's is
	Column   int    `json:"column"`
	Cell     int    `json:"cell"`
	Message  string `json:"message"`
	Source   string `json:"-"` // as in a [Detail]
	FileLine int    `json:"-"`
}

// Related lists the other places that the finding is about, which may be in other files.
func (d Detail) Related() []Related {
	if d.related == nil {
		return nil
	}
	return *d.related
}

// Rules lists the ids of all rules.
func Rules() []string {
	ids := []string{unusedIgnore}
	for _, rule := range rules.All {
		ids = append(ids, rule.ID)
	}
	slices.Sort(ids)
	return ids
}

// Reads reports whether a file's name is that of a kind that the linter reads.
func Reads(path string) bool { return frontend.Reads(path) }

// ReadsFile is [Reads] for a file on the disk. Where the name does not tell, it looks at the file's start:
// a .json file may be a Synapse notebook, and one with no extension a script.
func ReadsFile(path string) bool { return frontend.ReadsFile(path) }

// File lints a file's contents by themselves. Its path tells its kind, and is SQL by default. A file that is
// one query with a lakefill header or a slice marker is linted as a job. Findings come in the order of the file.
func File(path string, data []byte) []Finding { return findings(Check(path, data, Options{})) }

// Job lints a job as the engine that will run it reads it.
func Job(job *sqlgen.Job, dialect token.Dialect) []Finding {
	return findings(guarded(job.Path, func() []Detail {
		job := model.AsPlainQuery(job, dialect)
		document := frontend.ReadJob(job.Source(), job.TableName(), dialect)
		addSelection(document, job)
		addLookback(document, job, dialect)
		return analyse(job.Path, job.Source(), document, Options{}).details()
	}))
}

// addSelection records a scope or a grain that the header does not show, since a script's write or an option has given it.
func addSelection(document *frontend.Document, job *sqlgen.Job) {
	if document.Job == nil {
		return
	}
	for _, column := range model.ScopeOf(job).Columns() {
		document.Job.Scoped = append(document.Job.Scoped, strings.ToLower(column))
	}
	if job.Grain == model.Value && !document.Job.IsByValue {
		document.Job.IsByValue = true
		document.Job.UsesSlice = strings.Contains(job.Source(), ":value")
	}
}

// Check is [File] with what is known of the project. With a [Project] it follows what the file imports and runs.
// A finding is then at the place to fix, which may be in one of those files.
func Check(path string, data []byte, options Options) []Detail {
	return guarded(path, func() []Detail {
		a := options.analyse(path, token.Decode(data))
		details := a.details()
		a.document.Release() // details hold no facts
		return details
	})
}

func findings(details []Detail) (findings []Finding) {
	for _, detail := range details {
		findings = append(findings, detail.Finding)
	}
	return findings
}

const internalFault = "the linter failed on this file"

// guarded turns a fault into a finding, since one odd file must not hide the findings in the others.
func guarded(path string, check func() []Detail) (details []Detail) {
	defer func() {
		if fault := recover(); fault != nil {
			message := fmt.Sprintf("%s (%v), so it was not checked. Report this as a bug.", internalFault, fault)
			finding := Finding{Path: path, Line: 1, Column: 1, Rule: "unreadable", Severity: Warning, Message: message}
			details = []Detail{{Finding: finding, FileLine: 1}}
		}
	}()
	return check()
}
