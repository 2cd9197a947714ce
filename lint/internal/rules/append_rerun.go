package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
)

var appendRerun = Rule{ID: "append-rerun", check: func(p *pass) {
	for e := range p.own {
		if e.action == facts.Append && !e.isScratch() && !p.skipsEarlierCopy(e) {
			p.checkAppend(e)
		}
	}
}}

func (p *pass) skipsEarlierCopy(e *effect) bool {
	_, idempotent := e.Option("txnVersion")
	_, prepared := e.Option("preactions")
	isKeyed := e.Table.Keyed && (e.Engine == "" || e.Engine == facts.Postgres || e.Engine == facts.DuckDB) // the others do not enforce keys
	return idempotent || prepared || isKeyed || e.Table.Upserts || strings.Contains(e.format, "hudi") || strings.Contains(e.format, "cassandra") ||
		facts.Mentions(e.Rows.Reads, e.Key) || e.Branch.Guards(e.Key) ||
		slices.ContainsFunc(p.neighbours(e), func(other *effect) bool {
			replaces := other.action == facts.ReplaceAll || other.action == facts.ReplaceWhere
			return !other.Branch.Excludes(e.Branch) && (other.removes() || replaces)
		})
}

func (p *pass) checkAppend(e *effect) {
	const consequence = "%s adds the selected dates to %s and nothing removes their earlier rows, so a rerun doubles them. %s"
	remedy := e.Remedy
	if remedy == "" && e.API == facts.SQL {
		remedy = "Use REPLACE WHERE or a MERGE on the key, or delete the slice in the same transaction."
	}
	remedy = cmp.Or(remedy, "Overwrite the slice instead: with replaceWhere on Delta, or in dynamic mode.")

	doubt := ""
	_, limited := e.Option("replaceWhere")
	switch mark, follows := e.watermark(); {
	case limited:
		p.error(e.Offset, `replaceWhere replaces nothing in append mode, so a rerun doubles the rows of %s. Use mode("overwrite").`, e.Name)
		return
	case follows && (mark.Operator != ">" || mark.Value.Seconds < 0):
		p.error(mark.Offset, "this selects again the latest rows that %s holds, and %s doubles them. Compare with >, or merge on a key.", e.Name, e.Form)
		return
	case follows, datedBy(e.Rows, facts.Clock, facts.Watermark), slices.ContainsFunc(e.Rows.Carried(), func(c facts.Column) bool { return c.Value.Kind == facts.Clock && e.isKey(c) }):
		return // the clock is the fault to mend first
	case e.extent() == facts.Slice, e.isStamped():
	case e.extent() == facts.Everything, e.extent() == facts.MaybeSlice && !datedBy(e.Rows, facts.Parameter, facts.Date) && len(e.partitions()) == 0:
		return
	default:
		doubt = "This file does not show whether the same dates can be loaded twice. "
	}
	switch {
	case e.isPassedIn():
		doubt = "The table is passed in, so this file does not show whether it has a key or is emptied first. "
	case slices.ContainsFunc(p.tables[""], func(helper *effect) bool { return helper.Action == facts.Delete }):
		doubt = "This file does not show what its helpers delete. "
	}
	p.report(doubt == "", e.Offset, consequence, e.Form, e.Name, doubt+remedy)
}

// watermark is a filter on the latest date that the table itself holds.
func (e *effect) watermark() (facts.Condition, bool) {
	for _, source := range e.Rows.Sources {
		for _, c := range source.Conditions {
			if c.Value.Kind == facts.Watermark && facts.SameTable(c.Value.Base, e.Key) && c.IsLower() {
				if c.Value.Seconds > 0 {
					c.Operator = ">" // from the day after it
				}
				return c, true
			}
		}
	}
	return facts.Condition{}, false
}

// isStamped reports whether rows that are read get the run's date.
func (e *effect) isStamped() bool {
	inSpec := slices.ContainsFunc(e.Spec, func(s facts.SpecEntry) bool {
		return s.Static && (s.Value.IsDate() || facts.GrainOf(s.Column) != 0) && s.Value.Kind != facts.Clock
	})
	inRows := slices.ContainsFunc(e.Rows.Carried(), func(c facts.Column) bool {
		return c.Value.Kind == facts.Parameter && facts.GrainOf(c.Name) > facts.Instant && !facts.IsAuditName(c.Name)
	})
	return len(e.Rows.Sources) > 0 && (inSpec || inRows)
}
