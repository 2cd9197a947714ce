package prune

// Span is what is known of a column in some rows. The zero value knows nothing.
type Span struct {
	// Low and High bound the values that are not NULL, and are included. Each is nil if it is not known.
	Low, High any
	// Sieves rule out single values between those bounds, as a hash bucket does. Each is false of a value that no row has.
	Sieves []func(value any) bool

	NoNulls bool
	AllNull bool
}

// Only gives the value that every row has, or nil.
func (s Span) Only() any {
	if s.NoNulls && s.Low == s.High {
		return s.Low
	}
	return nil
}

// MayHave reports whether some row may have this value.
func (s Span) MayHave(value any) bool {
	if s.AllNull || isLess(value, s.Low) || isLess(s.High, value) {
		return false
	}
	for _, letsThrough := range s.Sieves {
		if !letsThrough(value) {
			return false
		}
	}
	return true
}

// Narrow takes in other bounds of the same rows, and keeps the tighter of each. Either may be nil.
func (s *Span) Narrow(low, high any) {
	if s.Low == nil || isLess(s.Low, low) {
		s.Low = low
	}
	if s.High == nil || isLess(high, s.High) {
		s.High = high
	}
}
