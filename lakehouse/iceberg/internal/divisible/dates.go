package divisible

import (
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// These stand for a slice's dates in the text that is parsed.
const (
	startMark = "lakefill_start"
	endMark   = "lakefill_end"
)

const nowhere = -1

// template is the text that the queries of all slices share. They differ in one string for the start, and perhaps in one
// for the end.
type template struct {
	text           string // the first slice's
	tokens         []token.Token
	startAt, endAt int // among the tokens
}

// templateOf reports false if the queries differ in any other way.
func templateOf(all []Slice) (template, bool) {
	first, last := all[0], all[len(all)-1]
	t := template{text: first.Query, tokens: token.Scan(first.Query, token.DuckDB), startAt: nowhere, endAt: nowhere}
	ofLast := token.Scan(last.Query, token.DuckDB)
	if len(ofLast) != len(t.tokens) || strings.Contains(t.text, startMark) || strings.Contains(t.text, endMark) {
		return t, false
	}
	for i, own := range t.tokens {
		if own.Text == ofLast[i].Text {
			continue
		}
		switch own.Text {
		case quoted(spell(first.Start)):
			t.startAt = i
		case quoted(spell(first.End)):
			t.endAt = i
		}
	}
	// This also finds a date that is there twice, and a text that happens to be the same in the first slice and the last.
	for _, slice := range all {
		if t.with(spell(slice.Start), spell(slice.End)) != slice.Query {
			return t, false
		}
	}
	return t, t.startAt != nowhere
}

func quoted(date string) string { return "'" + date + "'" }

func (t template) hasEnd() bool { return t.endAt != nowhere }

// with gives the query with other dates.
func (t template) with(start, end string) string {
	return t.replacing(map[int]string{t.startAt: quoted(start), t.endAt: quoted(end)})
}

// between turns an equality with the start into a range of days. It reports false unless the date is on its right side.
func (t template) between(firstDay, lastDay string) (string, bool) {
	operatorAt := t.startAt - 1
	if t.tokens[operatorAt].Is("DATE") {
		operatorAt--
	}
	if !t.tokens[operatorAt].Is("=") {
		return "", false
	}
	days := quoted(firstDay) + " AND DATE " + quoted(lastDay)
	return t.replacing(map[int]string{operatorAt: " BETWEEN ", t.startAt: days}), true
}

// replacing takes the new texts by the positions of their tokens.
func (t template) replacing(texts map[int]string) string {
	var query strings.Builder
	copied := 0
	for i, old := range t.tokens {
		if text, isReplaced := texts[i]; isReplaced {
			query.WriteString(t.text[copied:old.Offset] + text)
			copied = old.End()
		}
	}
	return query.String() + t.text[copied:]
}
