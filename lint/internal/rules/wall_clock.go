package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
)

var wallClock = Rule{ID: "wall-clock", check: func(p *pass) {
	for e := range p.own {
		if len(e.Rows.Sources) == 0 && facts.HasWord(facts.ShortKey(e.Key), "log", "logs", "audit", "runs") {
			continue // a line in a record of runs
		}
		// Deleting by the clock is housekeeping, unless the rows are then reloaded.
		if !e.Adds() && e.Action != facts.Update && len(e.refills) == 0 {
			continue
		}
		for _, clock := range e.Rows.Choosers {
			p.checkChooser(e, clock)
		}
		for _, column := range e.Rows.Columns {
			if len(column.Taints) > 0 && !p.isAudit(e, column) {
				for _, clock := range column.Taints {
					p.checkValue(e, column, clock)
				}
			}
		}
	}
}}

func (p *pass) clockRemedies() (pass, audit string) {
	if p.Job != nil {
		return "Use :start, :end or :day.", "If it only records the load, list it under audit in the header."
	}
	return "Pass the run's date in as a parameter.", "If it only records the load, name it like loaded_at."
}

// rebuilds reports whether the write has no past date to get wrong: it makes the whole table as of today.
func (p *pass) rebuilds(e *effect) bool { return p.Job == nil && e.extent() != facts.Slice }

func (e *effect) buildsWholeTable() bool {
	return e.Action == facts.ReplaceAll || slices.ContainsFunc(e.removals, func(removal *effect) bool { return len(removal.replaces) == 0 })
}

func (p *pass) checkChooser(e *effect, clock facts.Taint) {
	switch remedy, _ := p.clockRemedies(); {
	case clock.Random:
	case clock.Fallback && p.Job == nil:
		p.warn(clock.Offset, "%s may decide which rows are written, and this file does not show whether a backfill gives its own date instead. %s", clock.Text, remedy)
	case p.rebuilds(e) && (clock.Yearly || clock.Compared && e.buildsWholeTable()):
		p.warn(clock.Offset, "%s is a limit on the rows that are written, so a later rerun gives others. That is right only if %s is meant to be as of today. %s", clock.Text, e.Name, remedy)
	default:
		p.error(clock.Offset, "%s decides which rows are written, so a past date is built as if it were today. %s", clock.Text, remedy)
	}
}

func (p *pass) checkValue(e *effect, column facts.Column, clock facts.Taint) {
	remedy, auditRemedy := p.clockRemedies()
	name := cmp.Or(column.Name, "a column")
	isStamp := column.Value == facts.Value{Kind: facts.Clock, Base: facts.Now}
	switch {
	case clock.Random:
	case p.Job != nil, !clock.Fallback && e.isKey(column):
		p.error(clock.Offset, "%s goes into %s, so a past date gets today's values. %s %s", clock.Text, name, remedy, auditRemedy)
	case clock.Fallback:
		p.warn(clock.Offset, "%s may go into %s, and this file does not show whether a backfill gives its own date instead. %s", clock.Text, name, remedy)
	case clock.Compared && clock.Yearly && p.rebuilds(e):
		p.warn(clock.Offset, "the year of %s is a limit on %s, so a rerun next year gives other values. That is right only if %s is meant to be as of today. %s", clock.Text, name, e.Name, remedy)
	case isStamp && !isBusinessEvent(column.Name) && isParticiple(column.Name):
	case isStamp && !isBusinessEvent(column.Name) && facts.GrainOf(column.Name) <= facts.Instant, len(e.Rows.Sources) == 0 && (isStamp || column.Name == ""):
		p.warn(clock.Offset, "%s goes into %s, and this file does not show whether that dates the row or its load. %s", clock.Text, name, auditRemedy)
	default:
		p.error(clock.Offset, "%s goes into %s, so a past date gets today's values. %s %s", clock.Text, name, remedy, auditRemedy)
	}
}

// isKey reports whether a column says which slice a row belongs to.
func (e *effect) isKey(column facts.Column) bool {
	return column.Name != "" && slices.ContainsFunc(e.partitions(), func(c facts.Column) bool { return c.Name == column.Name })
}

func (p *pass) isAudit(e *effect, column facts.Column) bool {
	isNamed := func(name string) bool { return strings.EqualFold(name, column.Name) }
	if p.Job != nil && p.Job.HasHeader {
		return slices.ContainsFunc(p.Job.Audit, isNamed)
	}
	return slices.ContainsFunc(p.Audit, isNamed) || (facts.IsAuditName(column.Name) || e.Rows.FromJob) && !e.isKey(column)
}

// isBusinessEvent reports whether a column's name says that it dates what the row is about.
func isBusinessEvent(name string) bool {
	return facts.HasWord(name, "event", "occurred", "order", "ordered", "sale", "sold", "transaction", "payment", "paid", "purchased", "placed",
		"shipped", "delivered", "booked", "business", "reading", "measured")
}

// isParticiple spots names such as detected_at, which say when the pipeline did something.
func isParticiple(name string) bool { return strings.Contains(name, "ed_") && facts.GrainOf(name) != 0 }
