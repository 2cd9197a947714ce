package replace

import (
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Slicer spells, for one table and dialect, which slice a row belongs to. Slices are always given oldest first.
type Slicer struct {
	Key     *job.Key
	Dialect token.Dialect
	// AvoidsLists gives each slice a condition of its own, so that no predicate has an IN.
	// Iceberg on Spark fails on an IN over a text column that has a NULL partition.
	AvoidsLists bool
}

// Predicate holds for exactly the rows of these slices, which may have gaps between them.
func (s Slicer) Predicate(some ...job.Slice) string {
	together := len(some)
	if s.AvoidsLists {
		together = 1
	}
	whole := job.Unscoped(s.Key)
	var alternatives []string
	for _, neighbours := range job.Neighbours(some, together) {
		alternatives = append(alternatives, "("+whole.Predicate(s.Dialect, neighbours...)+")")
	}
	inSlices := "(" + strings.Join(alternatives, " OR ") + ")"
	// The scope is spelled once, since it may be long, and an engine prunes best by conditions that are joined by AND.
	if inScope := job.InScope(s.Key, s.Dialect); inScope != "" {
		return "(" + inSlices + " AND " + inScope + ")"
	}
	return inSlices
}

// Index is an expression for the position of a row's slice among these, or NULL for a row outside them.
func (s Slicer) Index(some ...job.Slice) string {
	return s.Key.Index(s.Dialect, some...)
}

// KeyText is an expression that shows a row's key to the user, as in "year = 2025, month = 3".
func (s Slicer) KeyText() string {
	var pairs []string
	for _, name := range s.Key.Columns() {
		label := s.Dialect.QuoteText(name + " = ")
		value := s.Dialect.CastToText(s.Dialect.QuoteName(name))
		pairs = append(pairs, fmt.Sprintf("%s || coalesce(%s, 'NULL')", label, value))
	}
	return "concat_ws(', ', " + strings.Join(pairs, ", ") + ")"
}

// StrayGuard gives the guard for a result that may hold only rows of these slices.
func (s Slicer) StrayGuard(some ...job.Slice) StrayGuard {
	return StrayGuard{Belongs: s.Predicate(some...)}
}
