// Package divisible recognises a query whose rows for a whole range are exactly those that it gives slice by slice.
//
// That holds if the slice's dates appear only in the outermost WHERE, as bounds of what the query returns for the
// table's key, and if no step after that WHERE looks at rows of another date. In doubt a query is not divisible.
//
// dates.go finds the dates in the query's text, and syntax.go judges their part in DuckDB's syntax tree.
package divisible

import "time"

// Slice is a query for some whole days. End is the first day after them.
type Slice struct {
	Query      string
	Start, End time.Time
}

// Key is the column of the query's result that places a row in a slice.
type Key struct {
	Name string
	// HasTime tells a timestamp with no zone from a date. It has no other type.
	HasTime bool
}

// Parser gives DuckDB's syntax tree of a query as JSON, without the parts that the query does not use.
type Parser func(query string) (string, error)

// Join gives one query for the rows of these slices, which are oldest first, or reports that it knows none.
func Join(all []Slice, key Key, parse Parser) (whole string, isDivisible bool) {
	if !areNeighbours(all) {
		return "", false
	}
	text, hasOneText := templateOf(all)
	if !hasOneText {
		return "", false
	}
	tree, err := parse(text.with(startMark, endMark))
	if err != nil {
		return "", false
	}
	outermost, isSelect := outermostSelect(tree)
	if !isSelect || outermost.looksAcrossRows() {
		return "", false
	}

	first, last := all[0], all[len(all)-1]
	if text.hasEnd() {
		return text.with(spell(first.Start), spell(last.End)), outermost.boundsKey(key)
	}
	if !areSingleDays(all) || !outermost.matchesKey(key) {
		return "", false
	}
	return text.between(spell(first.Start), spell(last.Start))
}

func areNeighbours(all []Slice) bool {
	for i := 1; i < len(all); i++ {
		if !all[i].Start.Equal(all[i-1].End) {
			return false
		}
	}
	return len(all) > 1
}

func areSingleDays(all []Slice) bool {
	for _, slice := range all {
		if !slice.End.Equal(slice.Start.AddDate(0, 0, 1)) {
			return false
		}
	}
	return true
}

func spell(day time.Time) string { return day.Format(time.DateOnly) }
