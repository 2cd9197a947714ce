package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// SpellingSurvey is a query for how a relation's partition columns spell their dates, or "" if their type leaves no choice.
// The slices are the range to be replaced, oldest first. Its one row has three values, each NULL if there is none:
//
//   - lakefill_clash, a date of the range that is spelled otherwise than the job spells it;
//   - lakefill_other, any date that is spelled otherwise;
//   - lakefill_own, any date that is spelled as the job spells it.
//
// NULL, and a sentinel such as unknown or 9999-12-31, is not a date.
func (k *Key) SpellingSurvey(dialect token.Dialect, relation string, all []Slice) string {
	isDateOrTimestamp := k.isRange() && k.types[0] != UnknownColumn
	if len(all) == 0 || isDateOrTimestamp || k.job.Grain == Value {
		return ""
	}
	return NewSurvey(k, dialect, all).Query(relation)
}

// Survey holds the conditions that tell how a row's key spells its date. They are the same for every slice of a range.
type Survey struct {
	Text    string // a row's key as text, with a slash between columns
	Own     string // holds if that is spelled as the job spells it
	InRange string // holds if it is some spelling of a date in the range

	key     *Key
	dialect token.Dialect
}

// NewSurvey takes the range to be replaced, oldest first.
func NewSurvey(key *Key, dialect token.Dialect, all []Slice) *Survey {
	s := &Survey{key: key, dialect: dialect}
	var texts []string
	for _, column := range s.columnsInOrder() {
		texts = append(texts, s.textOf(column))
	}
	s.Text = strings.Join(texts, " || '/' || ")
	s.Own = dialect.Matches(s.Text, s.ownPattern())
	s.InRange = s.inRangeCondition(span(all))
	return s
}

// columnsInOrder gives the positions of the key's columns, from the year's to the hour's.
func (s *Survey) columnsInOrder() []int {
	order := make([]int, len(s.key.job.Partition))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(s.key.spellings[a].coarsest(), s.key.spellings[b].coarsest())
	})
	return order
}

func (s *Survey) quotedName(column int) string {
	return s.dialect.QuoteName(s.key.job.Partition[column])
}

// textOf is an expression for a column's value as text. A value that equals the job's in the column's own type gets the job's text.
func (s *Survey) textOf(column int) string {
	k := s.key
	name := s.quotedName(column)
	text := s.dialect.CastToText(name)

	mayBeTimestamp := len(k.types) == 1 && k.types[0] == UnknownColumn && k.job.format == isoDateFormat
	if mayBeTimestamp && s.SeesTypes() {
		// A timestamp at midnight equals the job's date.
		isMidnight := fmt.Sprintf("left(%s, 4) = 'time' AND substr(%s, 12, 8) = '00:00:00'", s.dialect.TypeOf(name), text)
		return fmt.Sprintf("CASE WHEN %s THEN left(%[2]s, 10) ELSE %[2]s END", isMidnight, text)
	}

	kind := k.types[column]
	mayBeInteger := kind == IntegerColumn || kind == UnknownColumn
	if k.isRange() || !mayBeInteger || !k.spellings[column].losesZero() {
		return text
	}
	// An integer 3 equals the job's 03, so it gets back the zero that it cannot store.
	lostZero := fmt.Sprintf("length(%s) = %d", text, len(k.spellings[column].sample())-1)
	if kind == UnknownColumn {
		lostZero += " AND " + s.dialect.IsNotText(name)
	}
	return fmt.Sprintf("CASE WHEN %s THEN '0' || %[2]s ELSE %[2]s END", lostZero, text)
}

const isoDatePattern = "^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"

// ownPattern matches the key's text for any date, as the job spells it.
func (s *Survey) ownPattern() string {
	k := s.key
	switch {
	case k.isRange() && k.job.Grain == Hour:
		return isoDatePattern + "[ T][0-9]"
	case k.isRange():
		// A range holds a day's text with any time after it.
		return isoDatePattern + "($|[ T/_-][0-9])"
	}
	padding := unpadded
	if k.job.format == "" {
		padding = maybePadded // the predicate takes both
	}
	var patterns []string
	for _, column := range s.columnsInOrder() {
		patterns = append(patterns, k.spellings[column].pattern(numbersOf, padding))
	}
	return "^" + strings.Join(patterns, "/") + "$"
}

func (s *Survey) inRangeCondition(whole Slice) string {
	spellings := s.key.spellings
	var bareNumbers []string
	if s.key.finest == Week || s.key.finest == Quarter {
		bareNumbers = []string{"Y_?[0-9][0-9]?$"} // the period's number, with no W or Q
	}
	pattern := anySpellingOf(whole, bareNumbers...)
	if len(spellings) == 1 && spellings[0].swappedPattern() != "" {
		pattern += "|" + spellings[0].swappedPattern()
	}
	conditions := []string{s.dialect.Matches(s.Text, pattern)}
	// A day whose hour is -1 or "all" is a sentinel, and not another spelling of that day.
	for column, pieces := range spellings {
		if slices.Equal(pieces.fields(), []timeField{hourField}) {
			anyHour := "^" + numbersOf[hourField].pattern(maybePadded) + "($|:|00$)"
			conditions = append(conditions, s.dialect.Matches(s.dialect.CastToText(s.quotedName(column)), anyHour))
		}
	}
	return strings.Join(conditions, " AND ")
}

// MaySpell holds unless the key's type rules out any other spelling. The engine decides it without reading a row.
// Under an hourly grain a date counts as another spelling.
func (s *Survey) MaySpell(relation string) string {
	if !s.key.isRange() {
		return "TRUE"
	}
	column := s.quotedName(0)
	if !s.SeesTypes() {
		return column + " IS NOT NULL" // BigQuery may demand a filter on the partition column
	}
	typeStart := "left(" + s.dialect.ColumnType(column, relation) + ", 4)"
	if s.key.job.Grain == Hour {
		return typeStart + " <> 'time'"
	}
	return typeStart + " NOT IN ('date', 'time')"
}

// SeesTypes reports whether a statement can ask for a column's type.
func (s *Survey) SeesTypes() bool { return s.dialect.ColumnType("column", "relation") != "" }

// Misspelled holds for a row whose key is not spelled as the job spells it, whether or not it is a date.
func (s *Survey) Misspelled(relation string) string {
	return s.MaySpell(relation) + " AND NOT " + s.Own
}

// Query is [Key.SpellingSurvey] for any key. It filters on the key alone, so an engine that lists partitions
// need read no file of a table that is in order.
func (s *Survey) Query(relation string) string {
	keys := relation + " WHERE " + s.MaySpell(relation)
	isDate := s.dialect.Matches(s.Text, dateLike)
	anyOwn := fmt.Sprintf("SELECT %s FROM %s\n  AND %s AND %s LIMIT 1", s.Text, keys, s.Own, isDate)
	if fence := s.dialect.Traits().Fence; fence != "" {
		// The fence keeps the patterns from being pushed down, so they are tried on each value and not on each row.
		columns := s.dialect.QuoteNames(s.key.job.Partition)
		keys = fmt.Sprintf("(SELECT DISTINCT %s FROM %s%s) AS lakefill_keys WHERE TRUE", columns, keys, fence)
	}
	others := fmt.Sprintf(
		"SELECT min(CASE WHEN %s THEN %s END) AS lakefill_clash,\n  min(%[2]s) AS lakefill_other FROM %s\n  AND NOT %s AND %s",
		s.InRange, s.Text, keys, s.Own, isDate,
	)
	return fmt.Sprintf("SELECT lakefill_clash, lakefill_other, (%s) AS lakefill_own\nFROM (%s) AS lakefill_others", anyOwn, others)
}
