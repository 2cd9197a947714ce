package engine

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Holder is a run that holds a part of a table.
type Holder struct {
	Run   string    `json:"run"`
	By    string    `json:"by"`    // user@host
	Range string    `json:"range"` // its slices, by name
	From  time.Time `json:"from"`
	Until time.Time `json:"until"` // excluded
	Since time.Time `json:"since"`
	// Process is its id on the host that By names, or 0 if that is not known.
	Process int `json:"process,omitempty"`
	// Part is set if it holds less than all rows from From to Until.
	Part *Part `json:"part,omitempty"`
}

// Part is what a holder has of its range.
type Part struct {
	Periods []Period  `json:"periods,omitempty"` // oldest first; none if the range has no gaps
	Where   job.Scope `json:"where,omitempty"`
}

// Period is the time of some neighbouring slices.
type Period struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"` // excluded
}

// allTime is what a job with no dates holds.
var allTime = Period{From: time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC), Until: time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)}

// Claim gives a holder of these slices, oldest first, of a job with this slicing. The caller says who it is.
func Claim(slicing *Slicing, all []sqlgen.Slice) Holder {
	holder := Holder{Range: job.Describe(all), From: all[0].Start, Until: all[len(all)-1].End}
	part := Part{Where: slicing.Where}
	if len(part.Where) > 0 {
		holder.Range += " where " + part.Where.String()
	}
	ranges := sqlgen.Neighbours(all, len(all))
	switch {
	case sqlgen.Grain(slicing.Grain) == sqlgen.Value:
		holder.From = allTime.From
		holder.Until = allTime.Until
		part.Where = withValues(part.Where, slicing.Partition[0], all)
	case len(ranges) > 1:
		part.Periods = periodsOf(ranges)
	}
	if len(part.Where) > 0 || len(part.Periods) > 0 {
		holder.Part = &part
	}
	return holder
}

// withValues gives the scope that the slices of grain: value come to.
func withValues(scope job.Scope, column string, all []sqlgen.Slice) job.Scope {
	narrower := job.Scope{}
	maps.Copy(narrower, scope)
	for _, slice := range all {
		narrower[column] = append(narrower[column], job.ValueOf(slice))
	}
	return narrower
}

func periodsOf(ranges [][]sqlgen.Slice) []Period {
	periods := make([]Period, len(ranges))
	for i, neighbours := range ranges {
		periods[i] = Period{From: neighbours[0].Start, Until: neighbours[len(neighbours)-1].End}
	}
	return periods
}

func (h Holder) periods() []Period {
	if h.Part == nil || len(h.Part.Periods) == 0 {
		return []Period{{From: h.From, Until: h.Until}}
	}
	return h.Part.Periods
}

// Overlaps reports whether the holder has any part of this range.
func (h Holder) Overlaps(from, until time.Time) bool {
	periods := h.periods()
	firstToEndLater := sort.Search(len(periods), func(i int) bool { return from.Before(periods[i].Until) })
	return firstToEndLater < len(periods) && periods[firstToEndLater].From.Before(until)
}

// Conflicts reports whether a row could belong to both holders.
func (h Holder) Conflicts(other Holder) bool {
	if h.Part != nil && other.Part != nil && !h.Part.Where.Overlaps(other.Part.Where) {
		return false
	}
	return slices.ContainsFunc(other.periods(), func(p Period) bool { return h.Overlaps(p.From, p.Until) })
}

func (h Holder) String() string {
	return fmt.Sprintf("run %s of %s has held %s since %s", h.Run, h.By, h.Range, h.Since.UTC().Format("2006-01-02 15:04:05 UTC"))
}
