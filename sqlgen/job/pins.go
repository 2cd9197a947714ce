package job

import (
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/shape"
	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Pin is a column that the query seems to hold to a few values, as country = 'US' does. A slice is replaced
// whole, so its rows with other values would be deleted.
//
// It is read from the query's text alone. The condition may be in a subquery, or in one branch of a union,
// so only the query's rows can confirm it.
type Pin struct {
	Column string // as the query spells it; the table may not have it
	Line   int
	// Filters is false if no condition chooses the values, and the query only gives a constant that name.
	Filters bool
	// ByVar means that a --var chooses the rows.
	ByVar bool
	// Values counts the constants that the column is held to.
	Values int

	conditions []pinCondition
}

// pinCondition is one filter or constant of a pin. Its texts have pinnedColumn in the column's place.
type pinCondition struct {
	written string
	// asText makes the same comparison of the column's text. It is "" where that cannot be spelled, as for id % 10 = 3.
	asText string
}

// pinnedColumn is marked with a byte that no job holds.
const pinnedColumn = "\xfd"

// Written is the query's own condition for the values that it keeps, on a column that is given as SQL.
func (p Pin) Written(column string) string {
	return p.spell(column, func(c pinCondition) string { return c.written })
}

// Keeps is a condition that holds for those values. It compares text where it can, because the table's column may
// have another type than the source's, or one with no equality.
func (p Pin) Keeps(column string) string {
	return p.spell(column, func(c pinCondition) string {
		if c.asText == "" {
			return c.written
		}
		return c.asText
	})
}

func (p Pin) spell(column string, textOf func(pinCondition) string) string {
	texts := make([]string, len(p.conditions))
	for i, condition := range p.conditions {
		texts[i] = textOf(condition)
	}
	return strings.ReplaceAll(sqltext.AnyOf(texts), pinnedColumn, column)
}

// Pins lists the columns that the query seems to hold to a few values, but for the job's partition.
func (q *Query) Pins() []Pin {
	if IsFill(q.job) { // which deletes no row, whatever its query keeps
		return nil
	}
	pins := newPinList()
	choosingVars := map[string]bool{}
	for _, c := range q.shape.Comparisons {
		if !q.choosesValues(c) {
			continue
		}
		for _, name := range q.varsIn(c.Span) {
			choosingVars[name] = true
		}
		if columns := q.shape.Columns(c.Subject); len(columns) == 1 {
			pins.add(q.pinOfFilter(c, columns[0]))
		}
	}
	// Inner SELECTs are written both before and after those that read them, so names are followed in two passes.
	for range 2 {
		q.followAliases(pins)
	}
	for _, s := range q.shape.Selects {
		for _, item := range s.Items {
			if item.Name != "" && q.isFixedValue(item.Value) {
				pins.add(q.pinOfConstant(item, choosingVars))
			}
		}
	}
	return slices.DeleteFunc(pins.all, func(p Pin) bool { return sqltext.HasName(q.job.Partition, p.Column) })
}

// choosesValues reports whether a comparison keeps only the rows that have one of some constants.
func (q *Query) choosesValues(c shape.Comparison) bool {
	isFilter := q.shape.ClauseAt(c.From) == shape.Filter && !q.shape.At(c.From-1).Is("NOT")
	if !isFilter || c.Negated || c.Operator.IsRange() {
		return false
	}
	return q.shape.ObjectsAreConstant(c) && !q.shape.Has(c.Span, "SELECT") && !q.shape.Any(c.Span, q.isSliceMarker)
}

// isFixedValue reports whether an expression is written out of constants and variables.
func (q *Query) isFixedValue(value shape.Span) bool {
	for i := value.From; i < value.To; i++ {
		t := q.shape.At(i)
		isCall := t.IsName() && q.shape.At(i+1).Is("(")
		if isCall && !t.Is("CAST", "UPPER", "LOWER", "TRIM", "VARCHAR", "CHAR", "DECIMAL") {
			return false
		}
	}
	hasLiteral := q.shape.Any(value, func(t token.Token) bool {
		return t.Kind == token.String || t.Kind == token.Number || t.Kind == token.Marker || t.Is("TRUE", "FALSE")
	})
	return hasLiteral && q.shape.IsConstant(value) && !q.shape.Any(value, q.isSliceMarker)
}

func (q *Query) pinOfFilter(c shape.Comparison, column shape.Column) Pin {
	condition := pinCondition{written: q.withColumnAs(c.Span, column, pinnedColumn), asText: q.filterOnText(c, column)}
	return Pin{
		Column:     column.Name,
		Line:       q.lineOf(c.From),
		Filters:    true,
		ByVar:      len(q.varsIn(c.Span)) > 0,
		Values:     len(c.Objects),
		conditions: []pinCondition{condition},
	}
}

// withColumnAs writes a part of the query with other text in one column's place.
func (q *Query) withColumnAs(part shape.Span, column shape.Column, text string) string {
	return q.oneLine(part, func(i int) string {
		switch {
		case i == column.From:
			return text
		case column.Holds(i):
			return ""
		}
		return q.bindToken(i, Slice{})
	})
}

// filterOnText writes a filter so that it compares the column's text. It gives "" if the filter needs the column's own type.
func (q *Query) filterOnText(c shape.Comparison, column shape.Column) string {
	for i := c.Subject.From; i < c.Subject.To; i++ {
		if !column.Holds(i) && !q.shape.At(i).Is("LOWER", "UPPER", "TRIM", "(", ")") {
			return ""
		}
	}
	text := q.dialect.CastToText(pinnedColumn)
	if c.Operator == shape.Like {
		return q.withColumnAs(c.Span, column, text)
	}
	isListFunction := c.From < min(c.Subject.From, c.Objects[0].From)
	if isListFunction || q.shape.At(c.Objects[0].From).Is("ANY", "SOME", "ALL") {
		return ""
	}
	values := make([]string, len(c.Objects))
	for i, object := range c.Objects {
		values[i] = q.dialect.CastToText(q.withVars(object))
	}
	return q.withColumnAs(c.Subject, column, text) + " IN (" + strings.Join(values, ", ") + ")"
}

// pinOfConstant reads an item such as 'US' AS country. A variable that only labels the rows does not choose them.
func (q *Query) pinOfConstant(item shape.Item, choosingVars map[string]bool) Pin {
	chooses := slices.ContainsFunc(q.varsIn(item.Value), func(name string) bool { return choosingVars[name] })
	value := q.withVars(item.Value)
	condition := pinCondition{
		written: pinnedColumn + " = " + value,
		asText:  q.dialect.CastToText(pinnedColumn) + " = " + q.dialect.CastToText(value),
	}
	return Pin{
		Column:     item.Name,
		Line:       q.lineOf(item.Value.From),
		Filters:    chooses,
		ByVar:      chooses,
		Values:     1,
		conditions: []pinCondition{condition},
	}
}

// followAliases pins each item that is a pinned column under another name, as code AS country is.
func (q *Query) followAliases(pins *pinList) {
	for _, s := range q.shape.Selects {
		for _, item := range s.Items {
			column, renames := q.renamedColumn(item)
			if !renames {
				continue
			}
			if pin, isPinned := pins.find(column); isPinned {
				pin.Column = item.Name
				pins.add(pin)
			}
		}
	}
}

// renamedColumn gives the one column that an item is, apart from its type and letter case.
func (q *Query) renamedColumn(item shape.Item) (name string, found bool) {
	columns := q.shape.Columns(item.Value)
	if item.Name == "" || len(columns) != 1 || strings.EqualFold(columns[0].Name, item.Name) {
		return "", false
	}
	for i := item.Value.From; i < item.Value.To; i++ {
		if q.shape.At(i+1).Is("(") && !q.shape.At(i).Is("CAST", "UPPER", "LOWER", "TRIM", "COALESCE", "VARCHAR", "CHAR") {
			return "", false
		}
	}
	return columns[0].Name, !q.shape.Has(item.Value, "CASE", "+", "-", "*", "/")
}

// pinList holds one pin for each column, in the order in which they were found.
type pinList struct {
	all       []Pin
	positions map[string]int // by the column's name in lower case
	seen      map[columnCondition]bool
}

type columnCondition struct{ column, condition string }

func newPinList() *pinList {
	return &pinList{positions: map[string]int{}, seen: map[columnCondition]bool{}}
}

func (l *pinList) find(column string) (Pin, bool) {
	at, found := l.positions[strings.ToLower(column)]
	if !found {
		return Pin{}, false
	}
	return l.all[at], true
}

// add merges a pin into its column's. A condition that the column has already does not count twice.
func (l *pinList) add(pin Pin) {
	column := strings.ToLower(pin.Column)
	if _, found := l.positions[column]; !found {
		l.positions[column] = len(l.all)
		l.all = append(l.all, Pin{Column: pin.Column, Line: pin.Line})
	}
	merged := &l.all[l.positions[column]]
	hasNewCondition := false
	for _, condition := range pin.conditions {
		key := columnCondition{column: column, condition: condition.written}
		if !l.seen[key] {
			l.seen[key] = true
			merged.conditions = append(merged.conditions, condition)
			hasNewCondition = true
		}
	}
	if hasNewCondition {
		merged.Values += pin.Values
	}
	merged.Filters = merged.Filters || pin.Filters
	merged.ByVar = merged.ByVar || pin.ByVar
}
