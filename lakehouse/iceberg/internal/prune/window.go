package prune

import "slices"

// Window is some values of a column, which need not be neighbours.
type Window struct {
	Column string
	Ranges []Range // at least one; closed, sorted and apart
}

// WindowOf takes closed ranges in any order, and at least one.
func WindowOf(column string, ranges []Range) *Window {
	return &Window{Column: column, Ranges: joined(ranges)}
}

// WindowAround gives a window that holds every row which meets a condition.
// It gives nil unless the condition bounds the column on both sides.
func WindowAround(needed Condition, column string) *Window {
	ranges := rangesOf(needed, column)
	isOpen := func(r Range) bool { return !r.isClosed() }
	if len(ranges) == 0 || slices.ContainsFunc(ranges, isOpen) {
		return nil
	}
	return &Window{Column: column, Ranges: ranges}
}

// Hull is the one range that holds all of the window.
func (w *Window) Hull() Range {
	return Range{Low: w.Ranges[0].Low, High: w.Ranges[len(w.Ranges)-1].High}
}

// Covers reports whether every row that meets a condition is inside the window.
func (w *Window) Covers(needed Condition) bool {
	for _, wanted := range rangesOf(needed, w.Column) {
		if !slices.ContainsFunc(w.Ranges, wanted.isInside) {
			return false
		}
	}
	return true
}

// isInside is false if that is not known.
func (r Range) isInside(outer Range) bool {
	ofLows, areLowsKnown := Compare(outer.Low, r.Low)
	ofHighs, areHighsKnown := Compare(r.High, outer.High)
	return areLowsKnown && areHighsKnown && ofLows <= 0 && ofHighs <= 0
}
