package engine

// Column describes a column of a query's result.
type Column struct {
	Name string
	// IsJSON is set for numbers, booleans and nested values, whose text is JSON.
	IsJSON bool
}

// RowWriter takes a query's result as it is read.
type RowWriter interface {
	Columns(columns []Column) error
	// Row gets each value as text, or nil for NULL.
	Row(values []*string) error
}

// Discard is a RowWriter that keeps nothing.
type Discard struct{}

// Columns does nothing.
func (Discard) Columns([]Column) error { return nil }

// Row does nothing.
func (Discard) Row([]*string) error { return nil }

// HeadingWithRows holds the heading back until the first row, so that a query which fails prints nothing.
type HeadingWithRows struct {
	Out     RowWriter
	Heading []Column
	started bool
}

// Start writes the heading, unless it has been written.
func (w *HeadingWithRows) Start() error {
	if w.started {
		return nil
	}
	w.started = true
	return w.Out.Columns(w.Heading)
}

// Row writes a row.
func (w *HeadingWithRows) Row(values []*string) error {
	if err := w.Start(); err != nil {
		return err
	}
	return w.Out.Row(values)
}
