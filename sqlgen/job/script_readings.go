package job

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen/internal/constant"
	"github.com/lakefill/lakefill/sqlgen/internal/script"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// A script does not say how its variables spell a date, nor how long a slice is. This file tries the usual spellings and grains
// on the write's expressions, and keeps each reading under which the write replaces exactly one slice.

// reading is one way in which a script's write names its slice.
type reading struct {
	grain     Grain
	bindings  map[string]binding // the job's own, and those of autoBound
	autoBound []string
	columns   []storedAs // for each of the partition's
}

// storedAs is how a reading spells the slice in one column.
type storedAs struct {
	pattern string
	pieces  spelling
	isISO   bool // it is a date or a timestamp as ISO spells them, so a column of those types can hold it
	isTyped bool // the script itself makes it a date or a timestamp
	isFree  bool // the write says nothing of the column, and only the query fills it
}

var (
	dayPatterns   = []string{isoDateFormat, "yyyyMMdd", "yyyy/MM/dd", "yyyy_MM_dd", "yyyy.MM.dd", "dd-MM-yyyy", "MM-dd-yyyy"}
	monthPatterns = []string{"yyyy-MM", "yyyyMM", "yyyy/MM", "yyyy_MM"}
	hourPatterns  = []string{"yyyy-MM-dd HH:00:00", "yyyyMMddHH", "yyyy-MM-dd-HH", "yyyy-MM-dd HH", "yyyy-MM-ddTHH", "yyyy-MM-ddTHH:00:00"}
)

// likelyPatterns lists the spellings that a variable or a column may have, by the first of its names that tells.
// Fellows are the names of all that hold the slice.
func likelyPatterns(fellows []string, names ...string) []string {
	part := ""
	for _, name := range slices.Backward(names) {
		if pattern, tells := patternByName(name); tells {
			part = pattern
		}
	}
	besideYear := slices.ContainsFunc(fellows, func(name string) bool {
		pattern, _ := patternByName(name)
		return pattern == "yyyy"
	})
	switch {
	case part == "yyyy":
		return []string{"yyyy"}
	case (part == "M" || part == "d") && besideYear, part == "H" && len(fellows) > 1:
		return []string{part, part + part}
	case part == "M":
		return slices.Concat(monthPatterns, []string{"yyyy-MM-01", "yyyyMM01"})
	case part == "H":
		return hourPatterns
	case len(fellows) > 1:
		return slices.Concat(dayPatterns, monthPatterns, []string{"H", "HH"})
	}
	return slices.Concat(dayPatterns, monthPatterns, hourPatterns, []string{"yyyy"})
}

// choice is a variable, or a free column, with the spellings that it may have.
type choice struct {
	variable, column string
	patterns         []string
}

// mostChoices bounds the search: a year, a month, a day and an hour.
const mostChoices = 4

// choices lists what is open. A variable binds itself only if it is in all that the write says of its column:
// one that bounds a range on one side may be meant for many slices at once.
func (j *Job) choices() []choice {
	var open []choice
	for _, column := range j.Partition {
		constraints := constraintsOn(column, j.script.constraints())
		if len(constraints) == 0 {
			open = append(open, choice{column: column})
		}
		missing := j.inputsOf(constraints...).missing
		for _, name := range missing {
			lacksIt := func(c script.Constraint) bool { return !slices.Contains(j.inputsOf(c).missing, name) }
			isListed := slices.ContainsFunc(open, func(c choice) bool { return c.variable == name })
			if !isListed && !slices.ContainsFunc(constraints, lacksIt) && (len(missing) == 1 || soundsLikeDate(name)) {
				open = append(open, choice{variable: name, column: column})
			}
		}
	}
	fellows := make([]string, len(open))
	for i, c := range open {
		fellows[i] = c.variable
	}
	if len(j.Partition) > 1 {
		fellows = slices.Concat(fellows, j.Partition)
	}
	for i, c := range open {
		open[i].patterns = likelyPatterns(fellows, c.variable, c.column)
		// A column that only the query fills is most likely spelled as the header says, or as the variable of its name.
		if known := j.knownPatternOf(c.column); c.variable == "" && known != "" {
			open[i].patterns = slices.Insert(open[i].patterns, 0, known)
		}
		if c.variable != "" && len(open) == 1 && j.format != "" {
			open[i].patterns = slices.Insert(open[i].patterns, 0, j.format)
		}
	}
	return open[:min(len(open), mostChoices)]
}

func (j *Job) knownPatternOf(column string) string {
	if formats := strings.Split(j.format, "/"); len(j.Partition) > 1 && len(formats) == len(j.Partition) {
		return formats[slices.Index(j.Partition, column)]
	}
	if bound := j.bindings[column]; j.format == "" && bound.moment == atStart {
		return bound.written
	}
	return j.format
}

// takeReadings finds every reading, and follows the likeliest until the table tells more.
func (j *Job) takeReadings() error {
	s := j.script
	for _, column := range j.Partition {
		if s.Write.Form != script.Overwrite && len(constraintsOn(column, s.Write.Replaced)) == 0 {
			return j.disagreement(s.Write.Line, "it removes rows whatever their "+column+" is, and inserts those of one slice")
		}
	}
	open := j.choices()
	for _, patterns := range combinationsOf(open) {
		if found, isValid := j.readingWith(open, patterns); isValid {
			s.readings = append(s.readings, found)
		}
		if j.Grain == Value {
			break // a value has one spelling
		}
	}
	if s.readings == nil {
		return j.noReading(open)
	}
	j.follow(s.readings[0], nil)
	return nil
}

func combinationsOf(open []choice) [][]string {
	combinations := [][]string{nil}
	for _, c := range open {
		var longer [][]string
		for _, start := range combinations {
			for _, pattern := range c.patterns {
				longer = append(longer, append(slices.Clone(start), pattern))
			}
		}
		combinations = longer
	}
	return combinations
}

// readingWith tries one spelling for each open choice, under each grain that may be meant.
func (j *Job) readingWith(open []choice, patterns []string) (reading, bool) {
	tried := reading{bindings: map[string]binding{}, columns: make([]storedAs, len(j.Partition))}
	maps.Copy(tried.bindings, j.bindings)
	for i, c := range open {
		bound, err := parseBinding(patterns[i])
		if err != nil {
			return reading{}, false
		}
		if j.Grain == Value {
			bound = binding{}
		}
		if c.variable != "" {
			tried.bindings[c.variable] = bound
			tried.autoBound = append(tried.autoBound, c.variable)
			continue
		}
		_, isISO := constant.Value{Text: bound.pieces.format(sampleTime)}.Wall(time.UTC)
		at := slices.Index(j.Partition, c.column)
		tried.columns[at] = storedAs{pattern: patterns[i], pieces: bound.pieces, isISO: isISO, isFree: true}
	}

	var valid []reading
	for _, grain := range j.likelyGrains() {
		tried.grain = grain
		if found, err := j.verified(tried, j.script.Write, j.script.dialect); err == nil && j.agreesWithHeader(found) {
			valid = append(valid, found)
		}
	}
	switch {
	case valid == nil:
		return reading{}, false
	case len(valid) > 1 && valid[0].grain == Hour && !j.isMeantHourly(valid[0]):
		return valid[1], true
	}
	return valid[0], true
}

// likelyGrains goes from the shortest to the longest. A week or a quarter must be asked for, since a day's date may start either.
func (j *Job) likelyGrains() []Grain {
	if j.hasGivenGrain {
		return []Grain{j.Grain}
	}
	for _, c := range j.script.constraints() {
		if c.Operator == "=" && slices.Contains(grains, Grain(c.Unit)) {
			return []Grain{Grain(c.Unit)}
		}
	}
	return []Grain{Hour, Day, Month, Year}
}

// isMeantHourly is for a write that fits both hours and days, as one does that takes the interval's own bounds.
func (j *Job) isMeantHourly(r reading) bool {
	for _, bound := range r.bindings {
		if slices.Contains(bound.pieces.fields(), hourField) {
			return true
		}
	}
	for i, stored := range r.columns {
		named, _ := patternByName(j.Partition[i])
		if !stored.isFree && (named == "H" || !stored.isISO && slices.Contains(stored.pieces.fields(), hourField)) {
			return true
		}
	}
	return false
}

func (j *Job) agreesWithHeader(r reading) bool {
	return !j.Declares("partition_format") || j.format == r.patterns() || r.columns[0].isISO && j.format == isoDateFormat
}

func (r reading) patterns() string {
	var patterns []string
	for _, stored := range r.columns {
		patterns = append(patterns, stored.pattern)
	}
	return strings.Join(patterns, "/")
}

// follow makes the job's grain, bindings and format those of a reading. Types are those of the partition's columns, if known.
func (j *Job) follow(r reading, types []ColumnType) {
	j.script.chosen = r
	j.Grain = r.grain
	j.bindings = r.bindings
	if j.Declares("partition_format") || r.grain == Value {
		return
	}
	j.format = r.patterns()
	isText := len(types) == 1 && types[0] == TextColumn
	unpadded := strings.NewReplacer("/MM", "/M", "/dd", "/d", "/HH", "/H").Replace(j.format)
	hasFreeColumn := slices.ContainsFunc(r.columns, func(c storedAs) bool { return c.isFree })
	switch {
	case len(r.columns) == 1 && r.columns[0].isISO && (!isText || j.format == isoDateFormat):
		j.format = "" // the column may be a date or a timestamp
	case hasFreeColumn && unpadded == strings.Join(patternsByName(j.Partition), "/"):
		j.format = "" // which takes a month as 3 or as 03
	}
}

// probeTimes meet numbers of one and of two digits, and the end of a year.
var probeTimes = []time.Time{sampleTime, time.Date(2024, 12, 31, 23, 0, 0, 0, time.UTC), time.Date(2023, 7, 20, 10, 0, 0, 0, time.UTC)}

// verified completes a reading with how each column is spelled, if the write then replaces exactly one slice.
func (j *Job) verified(r reading, write script.Write, dialect token.Dialect) (reading, error) {
	trial := *j
	trial.Grain = r.grain
	trial.bindings = r.bindings
	r.columns = slices.Clone(r.columns)
	var spellings []spelling
	for i, column := range j.Partition {
		constraints := constraintsOn(column, slices.Concat(write.Replaced, write.Static))
		if len(constraints) > 0 {
			stored, err := trial.verifyColumn(constraints, dialect)
			if err != nil {
				return reading{}, err
			}
			r.columns[i] = stored
		}
		spellings = append(spellings, r.columns[i].pieces)
	}
	if r.grain == Value {
		return r, nil
	}
	if _, err := finestUnit(spellings, &trial); err != nil {
		return reading{}, err
	}
	fields := slices.Concat(spellings...).fields()
	repeatsPart := len(slices.Compact(slices.Sorted(slices.Values(fields)))) < len(fields)
	if len(r.columns) > 1 && (repeatsPart && len(r.autoBound) > 1 || strings.Count(r.patterns(), "/") >= len(r.columns)) {
		return reading{}, fmt.Errorf("%s are not the parts of one date", strings.Join(j.Partition, ", "))
	}
	return r, nil
}

// verifyColumn learns a column's spelling from one slice, and tries all that the write says of the column on several.
func (j *Job) verifyColumn(constraints []script.Constraint, dialect token.Dialect) (storedAs, error) {
	first := slices.IndexFunc(constraints, func(c script.Constraint) bool { return c.Operator == "=" || c.Operator == ">=" })
	isBounded := slices.ContainsFunc(constraints, func(c script.Constraint) bool { return c.Operator != ">=" && c.Operator != ">" })
	if first < 0 || !isBounded {
		return storedAs{}, notOneSlice(constraints[0])
	}
	sample := j.sliceAt(sampleTime)
	value, err := j.evaluate(constraints[first].Values[0], constraints[first].Line, dialect, sample)
	if err != nil {
		return storedAs{}, j.unreadableConstraint(constraints[first], err)
	}
	stored, isSpelled := j.spellingOf(value, sample)
	for _, c := range constraints {
		isCutTooLong := c.Unit != "" && (!slices.Contains(grains, Grain(c.Unit)) || Grain(c.Unit).isLongerThan(j.Grain))
		cannotBeRange := c.Operator != "=" && (len(j.Partition) > 1 || !stored.pieces.sortsByDate())
		if !isSpelled || len(c.Values) > 1 || isCutTooLong || cannotBeRange {
			return storedAs{}, notOneSlice(c)
		}
		for _, wall := range probeTimes {
			s := j.sliceAt(wall)
			value, err := j.evaluate(c.Values[0], c.Line, dialect, s)
			if err != nil {
				return storedAs{}, j.unreadableConstraint(c, err)
			}
			if !j.boundsSlice(c.Operator, value, stored, s) {
				return storedAs{}, notOneSlice(c)
			}
		}
	}
	return stored, nil
}

// sliceMismatch is for a constraint that can be worked out, and chooses other rows than a slice's.
type sliceMismatch struct{ script.Constraint }

func (e *sliceMismatch) Error() string { return asWritten(e.Written) + " is not one slice" }

func notOneSlice(c script.Constraint) error { return &sliceMismatch{c} }

// boundsSlice reports whether a comparison with this value is exactly a bound of the slice.
func (j *Job) boundsSlice(operator string, value constant.Value, stored storedAs, s Slice) bool {
	if j.Grain == Value {
		return operator == "=" && value.Text == s.value
	}
	wall, isTime := value.Wall(j.Timezone)
	isTime = isTime && stored.isISO
	is := func(bound time.Time) bool {
		return value.Text == stored.pieces.format(bound) || isTime && wall.Equal(bound)
	}
	switch {
	case operator == "=", operator == ">=":
		return is(s.wallStart)
	case operator == "<":
		return is(s.wallEnd)
	case operator != "<=":
		return false
	case isTime && value.HasClock():
		return wall.Before(s.wallEnd) && s.wallEnd.Sub(wall) <= time.Second
	case isTime:
		return Day.next(wall).Equal(s.wallEnd)
	}
	return value.Text == stored.pieces.format(justBefore(s.wallEnd))
}

// sortsByDate reports whether the spelling's texts are in the order of their dates.
func (s spelling) sortsByDate() bool {
	return slices.IsSorted(s.fields()) && !slices.ContainsFunc(s, func(piece spellingPiece) bool { return piece.width == 1 })
}

// spellingOf works out the pattern by which a value spells the start of the sample slice.
func (j *Job) spellingOf(value constant.Value, sample Slice) (storedAs, bool) {
	if j.Grain == Value {
		return storedAs{}, true
	}
	stored := storedAs{isTyped: value.Kind == constant.Date || value.Kind == constant.Timestamp}
	wall, isISO := value.Wall(j.Timezone)
	stored.isISO = isISO
	stored.pattern, stored.pieces = patternOf(value.Text, sample)
	if stored.pieces == nil && isISO { // as it is with an offset
		stored.isTyped = true
		stored.pattern, stored.pieces = patternOf(wall.Format(time.DateTime), sample)
	}
	return stored, stored.pieces != nil
}

var (
	// fixedDigits may stand in a pattern: the first day or month, and the zeros of a time.
	fixedDigits = regexp.MustCompile(`^(01|0)`)
	fixedText   = regexp.MustCompile(`^(?:[T =:/._-]|[A-Za-z]+)`)
)

// patternOf gives nil if a text is not made of the slice's own numbers.
func patternOf(text string, sample Slice) (string, spelling) {
	letters := []string{"yyyy", "MM", "dd", "HH", "M", "d", "H"}
	letters = slices.DeleteFunc(letters, func(l string) bool { return patternFields[l] > fieldOfGrain[sample.grain] })
	var pattern strings.Builder
	for text != "" {
		spells := func(l string) string {
			return spelling{{field: patternFields[l], width: len(l)}}.format(sample.wallStart)
		}
		if at := slices.IndexFunc(letters, func(l string) bool { return strings.HasPrefix(text, spells(l)) }); at >= 0 {
			found := letters[at]
			pattern.WriteString(found)
			text = text[len(spells(found)):]
			letters = slices.DeleteFunc(letters, func(l string) bool { return l[0] == found[0] })
			continue
		}
		fixed := fixedDigits.FindString(text) + fixedText.FindString(text)
		if fixed == "" {
			return "", nil
		}
		text = text[len(fixed):]
		if !plainPatternText.MatchString(fixed[:1]) {
			fixed = "'" + fixed + "'"
		}
		pattern.WriteString(fixed)
	}
	pieces, err := parseSpelling(pattern.String())
	if err != nil || len(pieces.fields()) == 0 {
		return "", nil
	}
	return pattern.String(), pieces
}
