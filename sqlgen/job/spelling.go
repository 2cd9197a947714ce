package job

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	isoDateFormat = "yyyy-MM-dd"
	formatRemedy  = "Use yyyy, MM, dd and HH, as in yyyyMMdd or yyyy-MM-dd'T'HH; YYYY-'W'ww for ISO weeks; or yyyy-'Q'Q for quarters. " +
		"For several columns, separate their formats with slashes."
)

// timeField is a part of a date, from the coarsest to the finest.
type timeField int

const (
	yearField timeField = iota
	// weekYearField is the year that an ISO week belongs to: that of its Thursday.
	weekYearField
	quarterField
	monthField
	weekField
	dayField
	hourField
	noField
)

var (
	fieldNames   = [...]string{yearField: "year", monthField: "month", dayField: "day", hourField: "hour"}
	fieldOfGrain = map[Grain]timeField{
		Year:    yearField,
		Quarter: monthField,
		Month:   monthField,
		Week:    dayField,
		Day:     dayField,
		Hour:    hourField,
	}
	grainOfField = map[timeField]Grain{yearField: Year, monthField: Month, dayField: Day, hourField: Hour}
)

// spelling says how a string or integer column writes a time, as a Java date pattern does.
type spelling []spellingPiece

// spellingPiece is a number of the date, or the text between two.
type spellingPiece struct {
	field timeField
	width int    // the fewest digits
	text  string // when field is noField
}

var (
	patternPiece  = regexp.MustCompile(`'[^']*'|y+|Y+|Q+|M+|Ww+|w+|d+|H+|(?s:.)`)
	patternFields = map[string]timeField{
		"yyyy": yearField,
		"YYYY": weekYearField,
		"QQ":   quarterField,
		"Q":    quarterField,
		"ww":   weekField,
		"w":    weekField,
		"MM":   monthField,
		"M":    monthField,
		"dd":   dayField,
		"d":    dayField,
		"HH":   hourField,
		"H":    hourField,
	}
	plainPatternText = regexp.MustCompile(`^(?:'[\w =:/.-]+'|[T\d =:/._-])$`)
)

func parseSpelling(pattern string) (spelling, error) {
	var pieces spelling
	for _, text := range patternPieces(pattern) {
		field, isField := patternFields[text]
		switch {
		case isField:
			pieces = append(pieces, spellingPiece{field: field, width: len(text)})
		case plainPatternText.MatchString(text):
			pieces = append(pieces, spellingPiece{field: noField, text: strings.Trim(text, "'")})
		default:
			return nil, fmt.Errorf("%q in %q is not a pattern letter that lakefill knows", text, pattern)
		}
	}
	if pieces.isAmbiguous() {
		return nil, fmt.Errorf("%q spells different dates alike", pattern)
	}
	return pieces, checkWeekFields(pieces.fields())
}

// shorthands stand for a letter and a number. QQQ is Java's, and Www is how ISO 8601 writes it.
var shorthands = map[string][]string{"QQQ": {"'Q'", "Q"}, "Www": {"'W'", "ww"}}

func patternPieces(pattern string) []string {
	var pieces []string
	for _, text := range patternPiece.FindAllString(pattern, -1) {
		if parts, isShorthand := shorthands[text]; isShorthand {
			pieces = append(pieces, parts...)
		} else {
			pieces = append(pieces, text)
		}
	}
	return pieces
}

// isAmbiguous reports whether a number without padding runs into the next. yyyyMd writes 11 January and 1 November alike.
func (s spelling) isAmbiguous() bool {
	for i := 1; i < len(s); i++ {
		if s[i-1].width == 1 && s[i-1].field != quarterField && s[i].field != noField {
			return true
		}
	}
	return false
}

func (s spelling) format(wall time.Time) string {
	weekYear, week := wall.ISOWeek()
	values := [...]int{
		yearField:     wall.Year(),
		weekYearField: weekYear,
		quarterField:  (int(wall.Month()) + 2) / 3,
		monthField:    int(wall.Month()),
		weekField:     week,
		dayField:      wall.Day(),
		hourField:     wall.Hour(),
	}
	var out strings.Builder
	for _, piece := range s {
		if piece.field == noField {
			out.WriteString(piece.text)
			continue
		}
		digits := strconv.Itoa(values[piece.field])
		out.WriteString(strings.Repeat("0", max(0, piece.width-len(digits))))
		out.WriteString(digits)
	}
	return out.String()
}

// sample spells a time whose month, day and hour have one digit each.
func (s spelling) sample() string { return s.format(time.Date(2001, 2, 3, 4, 0, 0, 0, time.UTC)) }

var leadingZero = regexp.MustCompile(`^0[0-9]+$`)

// losesZero reports whether an integer column would drop a zero from the start of what the spelling writes.
func (s spelling) losesZero() bool { return leadingZero.MatchString(s.sample()) }

// fields lists the parts of a date in the order in which they are written.
func (s spelling) fields() []timeField {
	var fields []timeField
	for _, piece := range s {
		if piece.field != noField {
			fields = append(fields, piece.field)
		}
	}
	return fields
}

// coarsest is the longest part of a date that the spelling holds, or noField.
func (s spelling) coarsest() timeField { return slices.Min(append(s.fields(), noField)) }

// finestUnit gives the finest unit that the spellings tell apart.
// Together they must run from the year down without a gap, and at least to the job's grain.
func finestUnit(spellings []spelling, j *Job) (Grain, error) {
	grain := j.Grain
	present := slices.Concat(spellings...).fields()
	if slices.ContainsFunc(present, timeField.isOfWeeks) {
		return Week, checkWeeks(present, j)
	}
	finest := slices.Max(append(present, yearField))
	for _, field := range []timeField{yearField, monthField, dayField, hourField} {
		if field <= finest && !slices.Contains(present, field) {
			return "", fmt.Errorf("the partition has no %s", fieldNames[field])
		}
	}
	if finest == quarterField && grain.isLongerThan(Month) {
		return Quarter, nil
	}
	if finest < fieldOfGrain[grain] {
		return "", fmt.Errorf("the partition has no %s, so slices would overwrite one another", fieldNames[fieldOfGrain[grain]])
	}
	return grainOfField[finest], nil
}

// columnPatterns says what a partition column holds, by the last word of its name.
var columnPatterns = []struct {
	name    *regexp.Regexp
	pattern string
}{
	{regexp.MustCompile(`(^|_)(year|yr|yyyy|y)$`), "yyyy"},
	{regexp.MustCompile(`(^|_)(month|mon|mo|mm|m)$`), "M"},
	{regexp.MustCompile(`(^|_)(day|dd|d)$`), "d"},
	{regexp.MustCompile(`(^|_)(hour|hr|hh|h)$`), "H"},
	{regexp.MustCompile(`(^|_)(date|dt|ds)$`), isoDateFormat},
}

// patternsByName works out what each of several partition columns holds. It returns nil if a name does not say.
func patternsByName(columns []string) []string {
	var patterns []string
	for _, column := range columns {
		pattern, isKnown := patternByName(column)
		if !isKnown {
			return nil
		}
		patterns = append(patterns, pattern)
	}
	if slices.Equal(patterns, []string{"d", "H"}) {
		patterns[0] = isoDateFormat // in [day, hour], the day is a whole date
	}
	return patterns
}

func patternByName(column string) (string, bool) {
	for _, known := range columnPatterns {
		if known.name.MatchString(strings.ToLower(column)) {
			return known.pattern, true
		}
	}
	return "", false
}
