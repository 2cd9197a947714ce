// Package rules holds the linter's rules, one a file. A rule reads facts, never source text.
package rules

import (
	"fmt"

	"github.com/lakefill/lakefill/lint/internal/facts"
)

// Rule is one kind of mistake.
type Rule struct {
	ID    string
	check func(p *pass)
}

// All is every rule.
var All = []Rule{
	appendRerun, conflictingOptions, fullRefresh, invalidPartitionSpec, nonAtomicReplace, nondeterministic,
	sliceMismatch, staticOverwrite, unboundedCatchup, unreadable, wallClock, watermark,
}

// Report is one mistake at one place.
type Report struct {
	Rule    string
	Offset  int
	Certain bool // it loses, doubles or mis-dates rows; otherwise it might
	Message string
	Fix     *Edit
}

// Edit is a change that cannot make a program delete more than it did.
type Edit struct {
	facts.Span
	Old, New string // Old, if given, is what the span must hold
}

// pass is one file's facts, and what several rules derive from them.
type pass struct {
	*facts.File
	effects []effect // one for each write
	tables  map[string][]*effect

	rule    string
	reports []Report
}

// Check runs every rule.
func Check(file *facts.File) []Report {
	p := &pass{File: file}
	p.resolve()
	p.pair()
	for _, rule := range All {
		p.rule = rule.ID
		rule.check(p)
	}
	return p.reports
}

func (p *pass) report(certain bool, offset int, format string, args ...any) *Report {
	p.reports = append(p.reports, Report{Rule: p.rule, Offset: offset, Certain: certain, Message: fmt.Sprintf(format, args...)})
	return &p.reports[len(p.reports)-1]
}

func (p *pass) error(offset int, format string, args ...any) *Report {
	return p.report(true, offset, format, args...)
}

func (p *pass) warn(offset int, format string, args ...any) {
	p.report(false, offset, format, args...)
}

// own yields the writes that stand in this file.
func (p *pass) own(yield func(*effect) bool) {
	for i := range p.effects {
		if e := &p.effects[i]; !e.Borrowed && !yield(e) {
			return
		}
	}
}
