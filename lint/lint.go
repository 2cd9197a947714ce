// Package lint finds code that would lose, double or mis-date rows in a backfill.
package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/frontend"
	"github.com/lakefill/lakefill/lint/internal/rules"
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

	fix *rules.Edit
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

// File lints a file's contents by themselves. Its path tells its kind, and is SQL by default. A file that is
// one query with a lakefill header or a slice marker is linted as a job. Findings come in the order of the file.
func File(path string, data []byte) []Finding { return findings(Check(path, data, Options{})) }

// Job lints a job as the engine that will run it reads it.
func Job(job *sqlgen.Job, dialect token.Dialect) []Finding {
	return findings(check(job.Path, job.Source(), func() *frontend.Document { return frontend.ReadJob(job.Source(), job.TableName(), dialect) }))
}

// Check is [File] with what is known of the project.
func Check(path string, data []byte, options Options) []Detail {
	text := token.Decode(data)
	return check(path, text, func() *frontend.Document {
		document := frontend.Read(path, text, options.known())
		document.Audit = slices.Clip(options.Audit)
		return document
	})
}

func findings(details []Detail) (findings []Finding) {
	for _, detail := range details {
		findings = append(findings, detail.Finding)
	}
	return findings
}

const internalFault = "the linter failed on this file"

func check(path, text string, read func() *frontend.Document) (details []Detail) {
	defer func() {
		if fault := recover(); fault != nil { // one odd file must not hide the findings in the others
			message := fmt.Sprintf("%s (%v), so it was not checked. Report this as a bug.", internalFault, fault)
			details = []Detail{{Finding: Finding{path, 1, 1, 0, "unreadable", Warning, message}, FileLine: 1}}
		}
	}()
	document := read()
	places := &locator{text: text, cells: document.Cells}
	ignores := readComments(document, places)
	reports := applyIgnores(ignores, inOrder(rules.Check(&document.File)))
	for _, r := range inOrder(reports) {
		detail := places.describe(r.Offset)
		detail.Path, detail.Rule, detail.Severity, detail.Message = path, r.Rule, Warning, mask(strings.Join(strings.Fields(r.Message), " "))
		if r.Certain {
			detail.Severity = Error
		}
		if r.Fix != nil && r.Fix.End <= len(text) && (r.Fix.Old == "" || text[r.Fix.Start:r.Fix.End] == r.Fix.Old) {
			detail.Fixable, detail.fix = true, r.Fix
		}
		details = append(details, detail)
	}
	return details
}

// inOrder keeps one report for each place and rule, however often its code runs, and prefers an error.
func inOrder(reports []rules.Report) []rules.Report {
	doubt := func(r rules.Report) int {
		if r.Certain {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(reports, func(a, b rules.Report) int {
		return cmp.Or(a.Offset-b.Offset, cmp.Compare(a.Rule, b.Rule), doubt(a)-doubt(b))
	})
	return slices.CompactFunc(reports, func(a, b rules.Report) bool { return a.Offset == b.Offset && a.Rule == b.Rule })
}
