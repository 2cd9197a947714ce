package lakehouse

import (
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/internal/inspect"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
)

// Verdict says in a word how a slice's old rows stand to its new ones.
type Verdict string

// The verdicts.
const (
	VerdictSame      Verdict = "same"
	VerdictMissing   Verdict = "missing" // there are no old rows
	VerdictDoubled   Verdict = "doubled" // the old rows are the new ones, some or all of them more than once
	VerdictDifferent Verdict = "different"
	VerdictUnknown   Verdict = "unknown"
)

// MaxSamples is the most differing rows that a diff shows for one slice.
const MaxSamples = rowcheck.MostSamples

// RowSample is a row that differs: each column's value as text, cut to 200 characters, without the audit columns.
// Before is nil for a row that is added, and After for one that is removed.
type RowSample struct {
	Before map[string]*string `json:"before"`
	After  map[string]*string `json:"after"`
}

func checkSamples(count int) error {
	if count < 0 || count > MaxSamples {
		return badOption(fmt.Sprintf("%s %d is out of range", option.Samples, count), fmt.Sprintf("Use 0 to %d.", MaxSamples))
	}
	return nil
}

// addRowChanges completes a slice's diff. The changes are nil if the rows were not compared one by one.
func (s *SliceDiff) addRowChanges(changes *inspect.RowChanges, hasKey bool) {
	s.Verdict = s.verdict(changes)
	s.Samples = []RowSample{}
	if changes == nil {
		return
	}
	s.RowsAdded = new(changes.Added)
	s.RowsRemoved = new(changes.Removed)
	if hasKey {
		s.RowsChanged = new(changes.Changed)
	}
	for i, column := range changes.Columns {
		s.Columns[i].Changed = new(column.Differs || column.Changed > 0)
		if hasKey {
			s.Columns[i].RowsChanged = new(column.Changed)
		}
	}
	for _, sample := range changes.Samples {
		s.Samples = append(s.Samples, RowSample(sample))
	}
}

func (s *SliceDiff) verdict(changes *inspect.RowChanges) Verdict {
	switch {
	case s.Changed == nil:
		return VerdictUnknown
	case !*s.Changed:
		return VerdictSame
	case s.RowsBefore == 0:
		return VerdictMissing
	case changes != nil && changes.Added == 0 && changes.Changed == 0 && changes.Removed == changes.Copies:
		return VerdictDoubled
	}
	return VerdictDifferent
}

// totalRowChanges gives nil unless every slice's rows were compared.
func totalRowChanges(changes []inspect.Change) *inspect.RowChanges {
	var total inspect.RowChanges
	for _, change := range changes {
		if change.Rows == nil {
			return nil
		}
		total.Add(change.Rows.Comparison)
	}
	return &total
}
