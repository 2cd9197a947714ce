package job

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/shape"
	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// The doubts in this file are about which dates of a table the query reads: its own table's, or an upstream job's.

// Operators and functions, by what they do to a date.
var (
	subtracting   = []string{"-", "DATE_SUB", "SUBDATE", "DATE_SUBTRACT"}
	adding        = []string{"+", "DATE_ADD", "DATEADD", "TIMESTAMPADD", "ADD_MONTHS", "LAST_DAY", "NEXT_DAY"}
	truncating    = []string{"DATE_TRUNC", "DATETRUNC", "TRUNC", "TIMESTAMP_TRUNC", "TIME_BUCKET", "DATE_BIN"}
	weekFunctions = []string{"WEEKOFYEAR", "YEARWEEK", "WEEK", "NEXT_DAY"}
)

// longerUnit finds, for each grain, a unit of time that spans several of its slices or cuts across them.
var longerUnit = map[Grain]*regexp.Regexp{
	Hour:    regexp.MustCompile(`(?i)^'?[\d ]*(day|dd|week|month|mon|mm|quarter|year|yyyy)s?'?$`),
	Day:     regexp.MustCompile(`(?i)^'?[\d ]*(week|isoweek|month|mon|mm|quarter|year|yyyy)s?'?$`),
	Week:    regexp.MustCompile(`(?i)^'?[\d ]*(month|mon|mm|quarter|year|yyyy)s?'?$`),
	Quarter: regexp.MustCompile(`(?i)^'?[\d ]*(week|isoweek|year|yyyy)s?'?$`),
	Year:    regexp.MustCompile(`(?i)^'?[\d ]*(week|isoweek)s?'?$`),
	Month:   regexp.MustCompile(`(?i)^'?[\d ]*(week|isoweek|quarter|year|yyyy)s?'?$`),
}

// leadingCount finds the 7 of 7 or of '7 days'.
var leadingCount = regexp.MustCompile(`^'?\s*(\d+)`)

// ownSliceDoubts warns of a query that reads the very rows that it replaces, since each run then builds on the last.
func (q *Query) ownSliceDoubts() []Doubt {
	readers, firstAt := q.readersOf(q.job.Table)
	if len(readers) == 0 || !q.buildsOnOwnValues() {
		return nil
	}
	filters := q.sliceFilters()
	readsOwnSlice := func(reader *shape.Select) bool { return !q.readsOnlyEarlierRows(reader, filters) }
	if !slices.ContainsFunc(readers, readsOwnSlice) {
		return nil
	}
	message := "the query reads " + q.job.TableName() + " in the slice that it replaces, so each run builds on the last, " +
		"and twice may not be the same as once. Read from the table's source, or undo a run before you repeat it."
	return []Doubt{{Name: "reads-own-slice", Line: q.lineOf(firstAt), Message: message}}
}

// SwapDoubts is for a query whose batches are all computed before any of them is published.
func SwapDoubts(q *Query) []Doubt {
	if q.script != nil {
		q = q.script.plain
	}
	readers, firstAt := q.readersOf(q.job.Table)
	if len(readers) == 0 {
		return nil
	}
	message := "the query reads " + q.job.TableName() + ", and under a swap it sees the old rows of the range's earlier slices. " +
		"If a slice builds on those, as a running total does, leave out --strategy."
	return []Doubt{{Name: "reads-old-rows", Line: q.lineOf(firstAt), Message: message}}
}

func (q *Query) readsOnlyEarlierRows(reader *shape.Select, filters []shape.Comparison) bool {
	own := slices.DeleteFunc(slices.Clone(filters), func(c shape.Comparison) bool { return q.shape.SelectAt(c.From) != reader })
	if len(own) == 0 {
		own = filters // another SELECT may bound its rows
	}
	return slices.ContainsFunc(own, q.endsBeforeSlice)
}

// endsBeforeSlice reports whether a comparison keeps only rows from before the slice.
func (q *Query) endsBeforeSlice(c shape.Comparison) bool {
	limit := c.LastObject()
	if c.Operator.IsLowerBound() || !q.hasMarker(limit) {
		return false
	}
	// Adding to the column comes to the same as subtracting from the limit.
	addsToColumn := q.shape.Has(c.Subject, adding...) && !q.subtracts(c.Subject)
	isEarlierTemplate := strings.Contains(q.asBuiltInMarker(q.firstMarker(limit)), "- INTERVAL")
	goesBack := q.subtracts(limit) || addsToColumn || isEarlierTemplate
	switch {
	case q.countsFromEnd(limit):
		return c.Operator == shape.Less && goesBack
	case goesBack:
		return true
	}
	return c.Operator == shape.Less && !q.shape.Has(limit, adding...)
}

func (q *Query) subtracts(part shape.Span) bool {
	return q.shape.Any(part, func(t token.Token) bool {
		isNegativeInterval := strings.HasPrefix(t.Text, "'-")
		return t.Is(subtracting...) || isNegativeInterval
	})
}

// countsFromEnd reports whether the first marker of a part, which must have one, is the slice's end.
func (q *Query) countsFromEnd(part shape.Span) bool {
	at := q.firstMarker(part)
	return isMarker(q.tokens[at], "end", "end_ts") || strings.TrimSpace(q.asBuiltInMarker(at)) == ":end"
}

// upstreamDoubts warns of a job that files an upstream table's rows under other dates than that table does.
// The run spreads a change to the slices of the same dates, and those that a lookback reaches, and to no others.
func (q *Query) upstreamDoubts(around Surroundings) []Doubt {
	var doubts []Doubt
	for _, upstream := range around.Upstream {
		c, found := q.filterToOtherDates(upstream, around)
		if !found {
			continue
		}
		message := fmt.Sprintf("%s files the rows of %s under other dates than their own %s, "+
			"so slices of %s outside %s may be left stale. "+
			"Run this job again over the slices that hold the changed rows.",
			q.written(c.Span), upstream.TableName(), strings.Join(upstream.Partition, ", "), q.job.TableName(), Range(around.Slices))
		doubts = append(doubts, Doubt{Name: "other-date", Line: q.lineOf(c.From), Message: message})
	}
	return doubts
}

// filterToOtherDates finds a filter by which a slice takes in rows that an upstream table has under another date.
func (q *Query) filterToOtherDates(upstream *Job, around Surroundings) (shape.Comparison, bool) {
	readers, _ := q.readersOf(upstream.Table)
	if len(readers) == 0 {
		return shape.Comparison{}, false
	}
	onPartition, onOtherColumns := q.filtersByColumn(upstream.Partition)
	suspects := onPartition
	isAtFault := q.reachesLaterRows
	if len(onPartition) == 0 {
		// A filter on another column may well give the same dates. The table's rows tell.
		suspects = onOtherColumns
		isAtFault = func(c shape.Comparison) bool {
			isInReader := slices.Contains(readers, q.shape.SelectAt(c.From))
			return !isInReader || q.reachesLaterRows(c) || !q.keepsAllOf(upstream, c, around)
		}
	}
	at := slices.IndexFunc(suspects, isAtFault)
	if at < 0 {
		return shape.Comparison{}, false
	}
	return suspects[at], true
}

// filtersByColumn sorts the slice's filters, in WHERE and its like, by whether they name one of these columns.
func (q *Query) filtersByColumn(names []string) (onThese, onOthers []shape.Comparison) {
	isNamed := func(column shape.Column) bool { return sqltext.HasName(names, column.Name) }
	for _, c := range q.sliceFilters() {
		if q.shape.ClauseAt(c.From) != shape.Filter {
			continue
		}
		if slices.ContainsFunc(q.shape.Columns(c.Subject), isNamed) {
			onThese = append(onThese, c)
		} else {
			onOthers = append(onOthers, c)
		}
	}
	return onThese, onOthers
}

// reachesLaterRows reports whether a comparison lets a slice read rows that are dated after it.
func (q *Query) reachesLaterRows(c shape.Comparison) bool {
	if c.Operator.IsLowerBound() {
		return false
	}
	if q.movesDateBack(c.Subject) {
		return true
	}
	limit := c.LastObject()
	movesLimitOn := q.hasMarker(limit) && q.shape.Has(limit, adding...) && !q.subtracts(limit)
	if !movesLimitOn {
		return false
	}
	// The slice's own end is often written as < :day + 1.
	isOwnEnd := c.Operator == shape.Less && !q.countsFromEnd(limit) && !q.shape.Any(limit, q.isMoreThanOneSlice)
	return !isOwnEnd
}

// movesDateBack reports whether an expression gives a row an earlier date than its own, such as the start of its week.
func (q *Query) movesDateBack(value shape.Span) bool {
	_, isBare := q.shape.BareColumn(value) // a column may be called week
	truncates := q.shape.Has(value, truncating...) && q.shape.Any(value, q.isLongerUnit)
	takesWeek := q.shape.Has(value, weekFunctions...) && !isBare && q.job.Grain != Week
	return truncates || takesWeek || q.subtracts(value)
}

func (q *Query) isLongerUnit(t token.Token) bool { return longerUnit[q.job.Grain].MatchString(t.Text) }

// isMoreThanOneSlice reports whether a token is a count other than 1, or a unit that is longer than a slice.
func (q *Query) isMoreThanOneSlice(t token.Token) bool {
	count := leadingCount.FindStringSubmatch(t.Text)
	isSeveral := count != nil && count[1] != "1"
	return isSeveral || q.isLongerUnit(t)
}

// keepsAllOf reports whether an upstream table has rows in the range, all of which pass a comparison that is bound to the range.
func (q *Query) keepsAllOf(upstream *Job, c shape.Comparison, around Surroundings) bool {
	checked := around.Slices
	if c.Operator == shape.Equal { // which holds for one slice at a time
		checked = checked[:1]
	}
	whole := span(checked)
	key, err := upstream.Key()
	if err != nil {
		return false
	}
	upstreamSlices, err := upstream.ForAllDates().SlicesOver(whole.wallStart, whole.wallEnd)
	if err != nil || len(upstreamSlices) == 0 {
		return false
	}
	anyLeftOut := fmt.Sprintf("max(CASE WHEN NOT (%s) THEN 'yes' ELSE 'no' END)", q.bound(c.Span, whole))
	probe := q.probe(anyLeftOut, q.shape.SelectAt(c.From), whole) + " WHERE " + key.Predicate(q.dialect, upstreamSlices...)
	answer, err := around.Ask(probe)
	return err == nil && answer == "no"
}
