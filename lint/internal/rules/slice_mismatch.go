package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
)

const matchThem = "Use the same predicate for both."

var sliceMismatch = Rule{ID: "slice-mismatch", check: func(p *pass) {
	if p.Job != nil {
		p.checkJob()
		return
	}
	for e := range p.writes {
		switch {
		case e.isScratch():
		case len(p.Filters) > 0 && p.checkUnusedFilter(e):
		case e.action == facts.ReplacePartitions:
			p.checkPartitions(e)
		case e.action == facts.ReplaceWhere:
			p.compare(e, e.replaces, true)
		case e.action == facts.Append && len(e.removals) == 1 && e.removals[0].Action == facts.Delete:
			p.compareWithDelete(e, e.removals[0])
		}
	}
}}

func (p *pass) compareWithDelete(e, removal *effect) {
	if !isWholeSlice(removal) || len(removal.Spec) > 0 || removal.isOwnPlace() || removal.API == facts.Presumed {
		return
	}
	// One statement that a loop runs for each of several literal dates is several refills.
	bringsOtherRows := func(other *effect) bool {
		return other.Offset != e.Offset || other != e && datedBy(e.Rows, facts.Date)
	}
	p.compare(e, removal.replaces, !slices.ContainsFunc(removal.refills, bringsOtherRows))
}

func (p *pass) checkJob() {
	if !p.Job.UsesSlice {
		markers := ":start and :end, or on :day"
		if p.Job.IsByValue {
			markers = ":value"
		}
		p.error(p.Job.Offset, "the query uses no slice marker, so every slice would get the same rows. Filter on %s.", markers)
	}
	for e := range p.writes {
		if m := e.narrowerFilter(p.selectedBy(e.Rows), bounding(e.Rows)); m != nil && m.doubt == "" {
			p.warn(m.offset, "%s. That is right only if it holds no others. Leave the filter out.", m.message)
		}
		for _, source := range e.Rows.Sources {
			for _, c := range source.Conditions {
				if c.Operator == "<=" && isEndMarker(c.Value) {
					p.warn(c.Offset, "this includes :%s, which belongs to the next slice, so its rows may be counted in both. "+
						"Use < :%[1]s.", c.Value.Base)
				}
			}
		}
	}
}

// selectedBy names the columns, other than dates, by which a job limits the rows that it replaces.
func (p *pass) selectedBy(rows facts.Rows) []string {
	columns := slices.Clone(p.Job.Scoped)
	for _, source := range rows.Sources {
		for _, c := range source.Conditions {
			if p.Job.IsByValue && c.Value.Kind == facts.Parameter && strings.EqualFold(c.Value.Base, "value") {
				columns = append(columns, c.Column)
			}
		}
	}
	return columns
}

// isEndMarker reports whether a value is a slice's end, and not moved from it.
func isEndMarker(value facts.Value) bool {
	return value == facts.Value{Kind: facts.Parameter, Base: "end"} || value == facts.Value{Kind: facts.Parameter, Base: "end_ts"}
}

// compare checks the rows that a write selects against those that go. isOnlyRefill is false if other writes put them back too.
func (p *pass) compare(e *effect, replaced []facts.Condition, isOnlyRefill bool) {
	sources := bounding(e.Rows)
	if len(sources) == 0 || e.readsItself() {
		return
	}
	if len(replaced) == 0 {
		if isOnlyRefill {
			p.checkRefillOfAll(e)
		}
		return
	}
	found := cmp.Or(e.compareDates(replaced, sources), e.compareFilters(replaced, sources), e.unfiltered(replaced, sources))
	if found != nil && (isOnlyRefill || !found.onlyLoses) {
		p.reportMismatch(found, matchThem)
	}
}

// checkRefillOfAll looks for a slice that is put in the place of all of a table's rows.
func (p *pass) checkRefillOfAll(e *effect) {
	isRebuild := e.isOwnPlace() || datedBy(e.Rows, facts.Clock) || e.takesLatestSnapshot()
	if e.Rows.IsSlice() && keepsItsDate(e.Rows) && !isRebuild && !p.feedsLaterWrite(e) {
		p.report(!e.isPassedIn(), e.Offset, "every row of %s is removed and only the selected dates are put back, "+
			"so the others are lost. Limit the removal to the same dates.", e.Name)
	}
}

// compareDates gives the first source's mismatch of dates. One source that agrees is enough, since the others may be joined to it.
func (e *effect) compareDates(replaced []facts.Condition, sources []facts.Source) (first *mismatch) {
	for _, source := range sources {
		m := cmp.Or(e.compareBounds(replaced, source), e.compareGrain(replaced, source))
		if m == nil && source.IsDated() {
			return nil
		}
		first = cmp.Or(first, m)
	}
	return first
}

// mismatch is one difference between what goes and what is selected.
type mismatch struct {
	offset    int
	message   string
	doubt     string
	onlyLoses bool // nothing is doubled, so another write may make up for it
}

func mismatchAt(offset int, format string, args ...any) *mismatch {
	return &mismatch{offset: offset, message: fmt.Sprintf(format, args...)}
}

func lossAt(offset int, format string, args ...any) *mismatch {
	m := mismatchAt(offset, format, args...)
	m.onlyLoses = true
	return m
}

func (p *pass) reportMismatch(m *mismatch, remedy string) {
	p.report(m.doubt == "", m.offset, "%s. %s", m.message, strings.TrimSpace(m.doubt+" "+remedy))
}

// unfiltered spots a query with no filter on dates at all.
func (e *effect) unfiltered(replaced []facts.Condition, sources []facts.Source) *mismatch {
	at := slices.IndexFunc(replaced, func(c facts.Condition) bool { return c.Dated && c.Column != "" && c.Operator != facts.Other })
	if at < 0 {
		return nil
	}
	name := replaced[at].Column
	mayFilterDates := func(c facts.Condition) bool {
		isUnclear := c.Operator == facts.Other && (c.Column == "" || c.Unit() != 0)
		return c.Dated || c.Column == name || isUnclear
	}
	if anyCondition(e.Rows.Sources, mayFilterDates) {
		return nil
	}
	const message = "only some values of %s are replaced in %s, and the query has no filter on dates, " +
		"so the source's whole history is written"
	column, isListed := e.Rows.Column(name)
	keepsHistory := func(s facts.Source) bool { return !mayBeOneLoad(s) && isPartitionedBy(s.Table, name) }
	if column.Value.Kind == 0 && slices.ContainsFunc(sources, keepsHistory) {
		return mismatchAt(e.Offset, message, name, e.Name)
	}
	comesFromSource := column.From != "" || !isListed && e.Rows.Open && len(e.Spec) == 0
	if !comesFromSource || slices.ContainsFunc(sources, mayBeOneLoad) {
		return nil
	}
	m := mismatchAt(e.Offset, message, name, e.Name)
	m.doubt = "This file does not show whether the source holds other dates."
	return m
}

func isPartitionedBy(table *facts.Table, column string) bool {
	return table != nil && slices.ContainsFunc(table.Partitions, func(c facts.Column) bool { return c.Name == column })
}

// compareGrain spots a month that is replaced by one of its days.
func (e *effect) compareGrain(replaced []facts.Condition, source facts.Source) *mismatch {
	var finest facts.Condition
	for _, c := range replaced {
		if c.Dated && c.Operator != "=" {
			return nil
		}
		if c.Unit() != 0 && (finest.Unit() == 0 || c.Unit() < finest.Unit()) {
			finest = c
		}
	}
	// A source that is filtered on the same column has columns of the same kind, as month and day.
	hasSameColumn := slices.ContainsFunc(source.Conditions, func(c facts.Condition) bool { return c.Column == finest.Column })
	for _, c := range source.Conditions {
		unit := c.Unit()
		if c.Operator != "=" || unit <= facts.Instant || unit >= finest.Unit() {
			continue
		}
		_, isNamed := isCarried(e.Rows, c.Column)
		picksOwnDate := c.Dated && (isNamed || hasSameColumn)
		picksDayOfMonth := hasSameColumn && unit >= facts.Day && !c.Part
		if picksOwnDate || picksDayOfMonth {
			const message = "a whole %s of %s is replaced and only one %s is selected, so the rest of it is lost"
			return lossAt(c.Offset, message, finest.Unit(), e.Name, unit)
		}
	}
	return nil
}
