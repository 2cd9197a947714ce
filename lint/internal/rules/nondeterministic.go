package rules

import (
	"cmp"

	"github.com/lakefill/lakefill/lint/internal/facts"
)

var nondeterministic = Rule{ID: "nondeterministic", check: func(p *pass) {
	for e := range p.own {
		if !e.Adds() && e.Action != facts.Update || e.isScratch() {
			continue
		}
		for _, chance := range e.Rows.Choosers {
			if chance.Random {
				p.warn(chance.Offset, "%s leaves it to chance which rows are written, so a rerun or a retried task gives others. Order by a key, or use a hash of one.", chance.Text)
			}
		}
		for _, column := range e.Rows.Columns {
			for _, chance := range column.Taints {
				if chance.Random && !p.isAudit(e, column) {
					p.warn(chance.Offset, "%s goes into %s, so a rerun gives the same rows other values. Use a hash of the row's key.", chance.Text, cmp.Or(column.Name, "a column"))
				}
			}
		}
	}
}}
