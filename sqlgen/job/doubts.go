package job

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/shape"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Doubt is something in a query that looks wrong, and may be right.
type Doubt struct {
	Name    string // a short id, in the manner of a lint rule's
	Line    int
	Message string // with what to do about it
}

// Surroundings is what [Query.Doubts] may know besides the query.
type Surroundings struct {
	Slices   []Slice // the range, oldest first
	Upstream []*Job  // the jobs whose change the run carries to this one
	// Ask runs a query that only reads, and gives its first value as text, or "" for NULL or no row.
	// It is nil if there is no connection.
	Ask func(query string) (string, error)
}

// Doubts lists what looks wrong in the query. Where the engine can be asked, the sources' rows clear up some of it.
func (q *Query) Doubts(around Surroundings) []Doubt {
	if q.script != nil {
		return q.script.allDoubts(q.original, around)
	}
	return q.ownDoubts(around)
}

func (q *Query) ownDoubts(around Surroundings) []Doubt {
	if around.Ask == nil {
		around.Ask = func(string) (string, error) { return "", errors.New("there is no connection") }
	}
	doubts := slices.Concat(q.templateDoubts(), q.batchDoubts(), q.ownSliceDoubts(), q.numberDoubts(), q.endDoubts())
	if len(around.Slices) == 0 || q.job.Grain == Value {
		return doubts
	}
	return slices.Concat(doubts, q.timestampDoubts(around), q.repeatedHourDoubts(around.Slices), q.upstreamDoubts(around))
}

// numberDoubts warns of a variable with a decimal point that may be compared with text.
// It is for the dialects that compare the two as numbers, and that textComparisons cannot help.
func (q *Query) numberDoubts() []Doubt {
	if !q.dialect.Traits().ComparesTextAsNumber || q.canTellText() {
		return nil
	}
	for _, c := range q.shape.Comparisons {
		if !q.matchesNumericVar(c) {
			continue
		}
		for _, name := range q.varsIn(c.Span) {
			value := q.job.vars[name]
			if !plainNumber.MatchString(value) || !strings.Contains(value, ".") {
				continue
			}
			message := fmt.Sprintf(":%[1]s is the number %[2]s, which also matches other spellings of it in a string column. "+
				"If %[3]s is text, write CAST(:%[1]s AS VARCHAR).", name, value, q.written(c.Subject))
			return []Doubt{{Name: "number-as-text", Line: q.lineOf(c.From), Message: message}}
		}
	}
	return nil
}

// repeatedHourDoubts warns of an equality with an hour that the clocks show twice, since it may match one pass alone.
func (q *Query) repeatedHourDoubts(all []Slice) []Doubt {
	at := slices.IndexFunc(all, func(s Slice) bool { return s.wallKeyed && q.isRepeated(s.Start) })
	if at < 0 {
		return nil
	}
	for _, c := range q.sliceFilters() {
		marker := q.tokens[q.firstMarker(c.Span)]
		if c.Operator == shape.Equal && isMarker(marker, "start", "start_ts") {
			message := fmt.Sprintf("the slice %s holds both passes of a repeated hour, and %s finds one alone if that has a time zone. "+
				"Compare with >= :start and < :end.", all[at], q.written(c.Span))
			return []Doubt{{Name: "repeated-hour", Line: q.lineOf(c.From), Message: message}}
		}
	}
	return nil
}

// sliceFilters lists the comparisons of a column with a value that comes from the slice.
func (q *Query) sliceFilters() []shape.Comparison {
	var found []shape.Comparison
	for _, c := range q.shape.Comparisons {
		if c.Negated || !q.hasMarker(c.Span) || q.shape.SelectAt(c.From) == nil || q.shape.Has(c.Span, "SELECT") {
			continue
		}
		if len(q.shape.Columns(c.Subject)) > 0 && q.shape.ObjectsAreConstant(c) {
			found = append(found, c)
		}
	}
	return found
}

// probe gives a query that reads the same sources as one of this query's SELECTs. The caller adds any WHERE.
func (q *Query) probe(list string, owner *shape.Select, s Slice) string {
	with := ""
	if q.tokens[0].Is("WITH") {
		with = q.bound(shape.Span{To: max(token.Verb(q.tokens), 0)}, s) + " "
	}
	return with + "SELECT " + list + " FROM " + q.bound(owner.Sources, s)
}

// readersOf lists the SELECTs that name a table in their own FROM, with the position of the first such name.
func (q *Query) readersOf(table TableName) (readers []*shape.Select, firstAt int) {
	for i, t := range q.tokens {
		startsSource := q.shape.At(i-1).Is("FROM", "JOIN", ",", "(") && t.IsName() && q.shape.ClauseAt(i) == shape.Sources
		if !startsSource || !q.namesTable(i, table) {
			continue
		}
		if len(readers) == 0 {
			firstAt = i
		}
		readers = append(readers, q.shape.SelectAt(i))
	}
	return readers, firstAt
}

// namesTable reports whether the name that starts at this position may be the table's.
func (q *Query) namesTable(start int, table TableName) bool {
	name := TableName{q.tokens[start].Value()}
	for i := start + 1; q.shape.At(i).Is(".") && q.shape.At(i+1).IsName(); i += 2 {
		name = append(name, q.tokens[i+1].Value())
	}
	// A name with no schema is as likely one of the query's own, from a WITH.
	if len(name) == 1 && len(table) > 1 && q.definesName(name.Bare()) {
		return false
	}
	return name.MayMatch(table)
}

// definesName reports whether a WITH clause gives a subquery this name.
func (q *Query) definesName(name string) bool {
	for i, t := range q.tokens {
		if q.shape.At(i+1).Is("AS") && q.shape.At(i+2).Is("(", "MATERIALIZED") && strings.EqualFold(t.Value(), name) {
			return true
		}
	}
	return false
}
