package plan

import (
	"strings"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
)

// Lengths of time, in microseconds.
const (
	day  = prune.MicrosPerDay
	hour = day / 24
	// widestZone is more than any time zone's offset from UTC.
	widestZone = 16 * hour
)

// truncations says how far date_trunc can move a time, by its unit. Each has room for a change of the clocks.
var truncations = map[string]int64{
	"minute":  2 * hour,
	"hour":    3 * hour,
	"day":     26 * hour,
	"week":    8 * day,
	"month":   32 * day,
	"quarter": 93 * day,
	"year":    367 * day,
}

// term is a value that a file's statistics bound: a column, a time near a column's, or a date that columns spell.
type term struct {
	columns []string
	asDate  bool  // the columns spell a date
	slack   int64 // how many microseconds the value may be from its column's
}

// term reports false if no statistics bound the expression.
func (e expression) term(columnAt columnNamer) (term, bool) {
	function := e.Function.Last()
	arguments := e.Children
	switch {
	case e.Type == "BOUND_REF":
		column := columnAt(e.Index)
		return term{columns: []string{column}}, column != ""
	case e.Type == "OPERATOR_CAST" && len(arguments) == 1:
		return e.termOfCast(arguments[0], columnAt)
	case function == "timezone" && len(arguments) == 2:
		return e.termNear(arguments[1], widestZone, columnAt)
	case function == "date_trunc" && len(arguments) == 2:
		unit := strings.ToLower(arguments[0].Value.Text())
		if slack, known := truncations[unit]; known {
			return e.termNear(arguments[1], slack, columnAt)
		}
	case function == "make_date" && len(arguments) == 3:
		return termOfDate(arguments, columnAt)
	}
	return term{}, false
}

// termNear is the term of an expression that moves a time by no more than slack.
func (e expression) termNear(time expression, slack int64, columnAt columnNamer) (term, bool) {
	t, isTerm := time.term(columnAt)
	if !isTerm || !time.Returns.isTime() || !e.Returns.isTime() {
		return term{}, false
	}
	t.slack += slack
	return t, true
}

func (e expression) termOfCast(operand expression, columnAt columnNamer) (term, bool) {
	from, to := operand.Returns, e.Returns
	if from.isInteger() && to.isInteger() {
		return operand.term(columnAt)
	}
	if from.ID == "VARCHAR" && to.ID == "DATE" {
		t, isTerm := operand.term(columnAt)
		t.asDate = true
		return t, isTerm
	}
	var slack int64
	if from.hasZone() || to.hasZone() {
		slack += widestZone
	}
	if to.ID == "DATE" {
		slack += day
	}
	return e.termNear(operand, slack, columnAt)
}

// termOfDate is the term of make_date(year, month, day).
func termOfDate(arguments []expression, columnAt columnNamer) (term, bool) {
	date := term{asDate: true}
	for _, argument := range arguments {
		part, isTerm := argument.term(columnAt)
		if !isTerm {
			return term{}, false
		}
		date.columns = append(date.columns, part.columns...)
	}
	return date, true
}

// compare gives the condition on the term's columns that follows from a comparison of the term with a constant.
func (t term) compare(comparison string, to Constant) prune.Condition {
	value := to.decode()
	if value == nil {
		return everyRow
	}
	switch comparison {
	case equal:
		if t.slack == 0 {
			return t.bound(prune.Equal, value, 0)
		}
		return prune.AllOf(t.bound(prune.AtLeast, value, -t.slack), t.bound(prune.AtMost, value, t.slack))
	case less:
		return t.bound(prune.Less, value, t.slack)
	case atMost:
		return t.bound(prune.AtMost, value, t.slack)
	case atLeast:
		return t.bound(prune.AtLeast, value, -t.slack)
	case greater:
		return t.bound(prune.Greater, value, -t.slack)
	}
	return everyRow
}

// bound compares the term's columns with a value. A number is first moved by shift.
func (t term) bound(op prune.Op, value any, shift int64) prune.Condition {
	if number, isNumber := value.(int64); isNumber {
		value = number + shift
	}
	return prune.Condition{Op: op, Columns: t.columns, AsDate: t.asDate, Value: value}
}
