package job

import (
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// This file holds what the generators need to know of a job, and other programs do not. These are functions and
// not methods, so that they do not become a part of sqlgen's API through its aliases.

// Storage says how a table's key stores a slice.
type Storage struct {
	// IsRange means that the key is one column, which is compared with a slice's bounds. Any other key is spelled out.
	IsRange bool
	// OneValuePerSlice means that a slice is one value of the key, as a day is of a date and a month is not.
	OneValuePerSlice bool
	// MayBePadded names the columns whose values may be written with a leading zero, as in month=03.
	MayBePadded []string
}

// StorageOf describes a key.
func StorageOf(k *Key) Storage {
	if k.isRange() {
		return Storage{IsRange: true, OneValuePerSlice: k.job.Grain == Day}
	}
	if k.job.Grain == Value {
		return Storage{OneValuePerSlice: true}
	}
	storage := Storage{OneValuePerSlice: k.finest == k.job.Grain}
	for i, pieces := range k.spellings {
		isOneShortNumber := len(pieces) <= 1 && !pieces.coarsest().isYear()
		if pieces.losesZero() || isOneShortNumber {
			storage.MayBePadded = append(storage.MayBePadded, k.job.Partition[i])
		}
	}
	return storage
}

// SliceMarker is one place at which a query takes a value from its slice.
type SliceMarker struct {
	Name string // such as start; it is ds for that template
	// Literal gives what [Query.Bind] puts there for these neighbouring slices.
	Literal func(batch ...Slice) string
}

// BindWith is like [Query.Bind], but puts a text of the caller's in the place of each marker of the slice.
func BindWith(q *Query, textOf func(SliceMarker) string) string {
	return q.join(func(i int) string {
		t := q.tokens[i]
		if !IsSliceMarker(t) && !q.isSliceMarker(t) {
			return q.literalAt(i, Slice{})
		}
		marker := SliceMarker{Name: "ds", Literal: func(batch ...Slice) string { return q.literalAt(i, span(batch)) }}
		if t.Kind == token.Marker {
			marker.Name = strings.ToLower(markerName(t))
		}
		return textOf(marker)
	})
}

// RowCondition gives the condition that a check's offending rows meet, in a table called new.
// It gives false unless the check looks at one row, and at nothing else of its slice.
func RowCondition(check SQLCheck) (string, bool) {
	query := check.Offenders
	condition, hasOpening := strings.CutPrefix(query.Bind(Slice{}), conditionOpening)
	if !hasOpening || startsQuery(token.Scan(check.Text, query.dialect)) {
		return "", false
	}
	openingTokens := len(strings.Fields(conditionOpening))
	for i := openingTokens; i < len(query.tokens); i++ {
		t := query.tokens[i]
		readsNewRows := t.Is("new") && !query.shape.At(i+1).Is(".")
		if query.isSliceMarker(t) || t.Is("old") || readsNewRows {
			return "", false
		}
	}
	return condition, true
}

// FitsAnyType reports whether [Pin.Keeps] can be asked of a column whose type is not known.
func FitsAnyType(p Pin) bool {
	return !slices.ContainsFunc(p.conditions, func(c pinCondition) bool { return c.asText == "" })
}

// Between gives a stand-in for a slice, with any bounds in UTC. It serves to bind a query that another tool will cut.
func Between(start, end time.Time, grain Grain) Slice {
	return Slice{Start: start, End: end, grain: grain, wallStart: start, wallEnd: end}
}

// LastValidSlice gives the last slice that the job's query is valid for, or false if it is valid for ever.
func LastValidSlice(j *Job) (Slice, bool) {
	_, until := j.Valid()
	if until.IsZero() {
		return Slice{}, false
	}
	// At least a day is cut. One hour would not do, since the clocks may skip it.
	from := j.calendar().floor(Day.add(until, -1))
	all := j.calendar().cut(from, until)
	return all[len(all)-1], true
}
