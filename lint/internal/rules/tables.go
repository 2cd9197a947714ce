package rules

import (
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
)

// reach is how many of a table's writes on each side are looked at, which keeps the time linear.
const reach = 32

// pair links each removal to the writes that fill its table again.
func (p *pass) pair() {
	p.tables = map[string][]*effect{}
	for i := range p.effects {
		short := facts.ShortKey(p.effects[i].Key)
		p.tables[short] = append(p.tables[short], &p.effects[i])
	}
	for i := range p.effects {
		refill := &p.effects[i]
		if !refill.Adds() {
			continue
		}
		refilled := false
		for _, other := range slices.Backward(p.neighbours(refill)) {
			inOtherTask := other.IsTask && refill.IsTask && other.Session != refill.Session
			switch {
			case other.Branch.Excludes(refill.Branch), !inOtherTask && (other.index > i || other.Session != refill.Session):
			case other.Transaction != refill.Transaction && p.followsItsLoad(other):
			case !other.removes():
				refilled = refilled || len(refill.removals) > 0
			case !refilled:
				refill.removals, other.refills = append(refill.removals, other), append(other.refills, refill)
			}
		}
	}
}

// followsItsLoad spots a delete of older loads, after their replacement in one transaction.
func (p *pass) followsItsLoad(e *effect) bool {
	if e.Action != facts.Delete || e.Transaction == 0 || e.index == 0 {
		return false
	}
	load := &p.effects[e.index-1]
	return load.Action == facts.Append && load.Transaction == e.Transaction && facts.SameTable(load.Key, e.Key)
}

// neighbours are the other writes of the same table.
func (p *pass) neighbours(e *effect) (others []*effect) {
	all := p.tables[facts.ShortKey(e.Key)]
	at, _ := slices.BinarySearchFunc(all, e.index, func(other *effect, index int) int { return other.index - index })
	for _, other := range all[max(at-reach, 0):min(at+reach, len(all))] {
		if other != e && facts.SameTable(other.Key, e.Key) {
			others = append(others, other)
		}
	}
	return others
}

// removes leaves out a delete by age, which is retention and is not meant to be refilled.
func (e *effect) removes() bool {
	if e.Action != facts.Delete {
		return e.Action == facts.Drop
	}
	isRetention := slices.ContainsFunc(e.replaces, func(c facts.Condition) bool { return c.Dated && c.IsUpper() }) &&
		!slices.ContainsFunc(e.replaces, func(c facts.Condition) bool { return c.Dated && !c.IsUpper() })
	return !isRetention
}

// isScratch reports whether the table holds nothing that a rerun would not make again.
// A partitioned one is not taken at its name: temp_readings may well be temperatures.
func (e *effect) isScratch() bool {
	return e.Table.Scratch || facts.IsScratchName(e.Key) && len(e.partitions()) == 0 && !facts.HasWord(e.Key, "history")
}

// isPassedIn reports whether the caller chooses the table or path, so that nothing can be told from its name.
func (e *effect) isPassedIn() bool {
	last := facts.ShortKey(e.Key[strings.LastIndexByte(e.Key, '/')+1:])
	return last == "" || strings.ContainsAny(last[:1], "${%:") && strings.IndexByte(last, '}') >= len(last)-1 || strings.ContainsAny(last[:1], "%:")
}

// isOwnPlace reports whether the table or path is one for this date alone.
func (e *effect) isOwnPlace() bool {
	for _, part := range strings.Split(e.Key, "{")[1:] {
		if name, _, _ := strings.Cut(part, "}"); facts.GrainOf(name) != 0 || facts.HasWord(name, "now", "snapshot", "suffix") {
			return true
		}
	}
	for _, digits := range strings.FieldsFunc(e.Key, func(r rune) bool { return r < '0' || r > '9' }) {
		if len(digits) >= 4 && len(digits) <= 10 && (digits[:2] == "19" || digits[:2] == "20") {
			return true
		}
	}
	return false
}

// feedsLaterWrite reports whether the table is a step on the way to another.
func (p *pass) feedsLaterWrite(e *effect) bool {
	return slices.ContainsFunc(p.effects[e.index+1:min(e.index+1+reach, len(p.effects))], func(later effect) bool {
		return !facts.SameTable(later.Key, e.Key) && facts.Mentions(later.Rows.Reads, e.Key)
	})
}

// partitions are the columns that the write or the table is known to be partitioned by.
func (e *effect) partitions() []facts.Column {
	if len(e.Table.Partitions) > 0 {
		return e.Table.Partitions
	}
	var columns []facts.Column
	for _, entry := range e.Spec {
		if !entry.Static {
			columns = append(columns, facts.Column{Name: entry.Column})
		}
	}
	return columns
}

// sourceOf names the source column behind one of the table's, and says whether the rows carry that value.
func sourceOf(rows facts.Rows, name string) (from string, carried bool) {
	if column, listed := rows.Column(name); listed {
		return column.From, column.From != ""
	}
	return name, rows.Open
}

// isCarried reports whether a source column reaches the table, and whether the query names it.
func isCarried(rows facts.Rows, source string) (carried, named bool) {
	named = slices.ContainsFunc(rows.Carried(), func(c facts.Column) bool { return c.From == source })
	return source != "" && (named || rows.Open), named
}

// keepsItsDate reports whether the rows say which date they are for, as those of a table with history do.
func keepsItsDate(rows facts.Rows) bool {
	return rows.Open || slices.ContainsFunc(rows.Carried(), func(c facts.Column) bool {
		grain := facts.GrainOf(c.Name)
		return grain != 0 && !facts.IsAuditName(c.Name) && (grain != facts.Instant || c.From != "") || c.Grain != 0 || c.Value.IsDate() && c.Value.Kind != facts.Clock ||
			slices.ContainsFunc(bounding(rows), func(s facts.Source) bool {
				return slices.ContainsFunc(s.Conditions, func(f facts.Condition) bool { return f.Dated && f.Column == c.From && c.From != "" })
			})
	})
}

// bounding are the sources whose filters bound the rows.
func bounding(rows facts.Rows) []facts.Source {
	return slices.DeleteFunc(slices.Clone(rows.Sources), func(s facts.Source) bool { return s.Partial })
}

// extent is how much history the write brings. One value for a partition column makes a slice as a filter does.
func (e *effect) extent() facts.Extent {
	for _, partition := range e.partitions() {
		column, _ := e.Rows.Column(partition.Name)
		if column.Value.IsDate() || column.Value.Kind == facts.Parameter {
			return facts.Slice
		}
		from, _ := sourceOf(e.Rows, partition.Name)
		for _, source := range bounding(e.Rows) {
			if slices.ContainsFunc(source.Conditions, func(c facts.Condition) bool {
				return c.Column == from && (c.Operator == "=" || c.Operator == facts.In) && !c.Doubtful
			}) {
				return facts.Slice
			}
		}
	}
	return e.Rows.Extent()
}

// datedBy reports whether a filter on dates compares with this kind of value.
func datedBy(rows facts.Rows, kinds ...facts.ValueKind) bool {
	return slices.ContainsFunc(bounding(rows), func(s facts.Source) bool {
		return slices.ContainsFunc(s.Conditions, func(c facts.Condition) bool { return c.Dated && slices.Contains(kinds, c.Value.Kind) })
	})
}

// mayBeOneLoad reports whether a source looks as if it held only the latest rows.
func mayBeOneLoad(s facts.Source) bool {
	return s.Key == "" || s.Table.Scratch || facts.IsScratchName(s.Key) || strings.ContainsAny(s.Key, "{") ||
		facts.HasWord(s.Key, "landing", "incoming", "inbox", "new", "batch", "increment", "incremental", "updates", "changes", "today", "fixed", "corrected")
}

func isDated(c facts.Condition) bool { return c.Dated }
