package job

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/script"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// This file chooses among a script's readings by its table, and says what is wrong if there is none to choose.

// TableFacts are what a script's job needs to know of its table. They are all empty for a table that is missing.
type TableFacts struct {
	Columns []string
	// Types are those of the columns, as the engine spells them.
	Types []string
	// Values are some of the partition's, as text: a row for each, with a value for each column.
	Values [][]string
}

// typeOf gives a column's type, or "".
func (t TableFacts) typeOf(column string) string {
	at := slices.IndexFunc(t.Columns, func(name string) bool { return strings.EqualFold(name, column) })
	if at < 0 || at >= len(t.Types) {
		return ""
	}
	return t.Types[at]
}

// NeedsValues reports whether a script's job depends on the values of its partition, once the table's columns are known.
func NeedsValues(j *Job, table TableFacts) bool {
	isSpelled := func(column string) bool { return !columnTypeOf(table.typeOf(column)).isDateOrTimestamp() }
	return len(j.script.readings) > 1 && slices.ContainsFunc(j.Partition, isSpelled)
}

// FitScript gives the job whose query has the table's names for its columns, and whose variables are spelled as the table's values are.
// If those do not tell, [Unsettled] says so.
func FitScript(j *Job, table TableFacts) *Job {
	fitted := *j
	s := *j.script
	fitted.script = &s
	s.isFitted = true
	s.table = table
	s.unsettled = nil

	types := make([]ColumnType, len(j.Partition))
	for i, column := range j.Partition {
		types[i] = columnTypeOf(table.typeOf(column))
	}
	suited := slices.DeleteFunc(slices.Clone(s.readings), func(r reading) bool { return !r.suits(types) })
	if len(suited) == 0 {
		suited = s.readings[:1] // the engine says what its column cannot hold
	}
	best := mostSpelled(suited, types, table.Values)
	left := best
	if best == nil {
		left = suited
	}
	fitted.follow(left[0], types)

	differs := func(r reading) bool { return r.storedIn(types) != left[0].storedIn(types) }
	if len(left[0].autoBound) > 0 && left[0].hasOwnSpelling(types) && slices.ContainsFunc(left, differs) {
		s.unsettled = fitted.askForSpelling(table)
	}
	return &fitted
}

// Unsettled gives the [*InputError] of a script whose table does not tell how its variables are spelled, or nil.
func Unsettled(j *Job) error {
	if j.script == nil {
		return nil
	}
	return j.script.unsettled
}

var integerType = regexp.MustCompile(`^u?(tiny|small|big)?int(eger)?$`)

func columnTypeOf(name string) ColumnType {
	name = strings.ToLower(name)
	switch {
	case name == "":
		return UnknownColumn
	case name == "date":
		return DateColumn
	case strings.HasPrefix(name, "timestamp"):
		return WallClockColumn // or with a zone, which is all the same here
	case integerType.MatchString(name):
		return IntegerColumn
	}
	return TextColumn
}

// suits reports whether columns of these types can hold what the reading stores.
func (r reading) suits(types []ColumnType) bool {
	for i, stored := range r.columns {
		hasHour := slices.Contains(stored.pieces.fields(), hourField)
		switch {
		case types[i].isDateOrTimestamp() && !stored.isISO, types[i] == DateColumn && hasHour:
			return false
		case types[i] == IntegerColumn && !isInteger(stored.pieces.sample()):
			return false
		}
	}
	return true
}

// hasOwnSpelling reports whether the table stores the very text that the script gives it.
func (r reading) hasOwnSpelling(types []ColumnType) bool {
	for i, stored := range r.columns {
		if !stored.isTyped && !types[i].isDateOrTimestamp() {
			return true
		}
	}
	return false
}

// storedIn tells readings apart by what they leave in columns of these types.
func (r reading) storedIn(types []ColumnType) string {
	text := string(r.grain)
	for i, stored := range r.columns {
		text += " " + stored.valuePattern(types[i])
	}
	return text
}

// valuePattern matches the text of a column's values.
func (s storedAs) valuePattern(kind ColumnType) string {
	pieces := slices.Clone(s.pieces)
	switch {
	case kind.isDateOrTimestamp():
		return ""
	case kind == IntegerColumn && len(pieces) == 1:
		pieces[0].width = 1 // an integer drops the zero
	}
	return "^" + pieces.pattern(numbersOf, unpadded) + "$"
}

// mostSpelled keeps the readings that spell the most of these values, or none if none spells any.
func mostSpelled(readings []reading, types []ColumnType, values [][]string) []reading {
	var best []reading
	most := 1
	for _, r := range readings {
		spelled := slices.Clone(values)
		for i, stored := range r.columns {
			pattern := regexp.MustCompile(stored.valuePattern(types[i]))
			spelled = slices.DeleteFunc(spelled, func(row []string) bool { return !pattern.MatchString(row[i]) })
		}
		switch {
		case len(spelled) > most:
			best, most = []reading{r}, len(spelled)
		case len(spelled) == most:
			best = append(best, r)
		}
	}
	return best
}

func (j *Job) askForSpelling(table TableFacts) error {
	why := "it has no rows"
	switch {
	case table.Columns == nil:
		why = "it is not there, or cannot be read"
	case len(table.Values) > 0:
		why = fmt.Sprintf("its values, such as %q, do not tell", strings.Join(table.Values[0], "/"))
	}
	cause := fmt.Sprintf("lakefill cannot tell how %s spells a date in %s: %s", j.TableName(), strings.Join(j.Partition, ", "), why)
	return j.errorOnLine(j.script.Write.Line, cause, "Say how the scheduler spells it, as in "+j.bindExample()+".")
}

// bindExample gives the options that would bind what the script has bound by itself.
func (j *Job) bindExample() string {
	var options []string
	for _, name := range j.script.chosen.autoBound {
		options = append(options, "--bind "+name+"="+j.bindings[name].written)
	}
	return strings.Join(options, " ")
}

// noReading says why the likeliest reading fails.
func (j *Job) noReading(open []choice) error {
	likeliest := *j
	likeliest.bindings = map[string]binding{}
	maps.Copy(likeliest.bindings, j.bindings)
	for _, c := range open {
		if c.variable != "" {
			likeliest.bindings[c.variable], _ = parseBinding(c.patterns[0])
		}
	}
	s := j.script
	for _, c := range s.constraints() {
		if missing := likeliest.inputsOf(c).missing; missing != nil {
			return j.errorOnLine(c.Line, "nothing fills the variable "+missing[0], fmt.Sprintf(
				"If it is the slice's start, pass --bind %[1]s=yyyy-MM-dd in its spelling. "+
					"If it is its end, pass --bind %[1]s=end:yyyy-MM-dd. Otherwise pass --var %[1]s=VALUE.", missing[0]))
		}
	}

	tried := reading{grain: j.Grain, bindings: likeliest.bindings, columns: make([]storedAs, len(j.Partition))}
	_, err := likeliest.verified(tried, s.Write, s.dialect)
	if _, isPlaced := errors.AsType[*InputError](err); isPlaced {
		return err
	}
	mismatch, isMismatch := errors.AsType[*sliceMismatch](err)
	switch {
	case isMismatch && s.Write.Form != script.Overwrite:
		return j.errorOnLine(mismatch.Line, "the script's delete and insert disagree with one slice: it removes the rows where "+
			asWritten(s.Write.Condition), oneSliceRemedy)
	case isMismatch:
		return j.errorOnLine(mismatch.Line, "the script's write is not for its own slice, in "+asWritten(mismatch.Written), oneSliceRemedy)
	}
	cause := "the script's write does not fit one slice by " + strings.Join(j.Partition, ", ")
	return j.errorOnLine(s.Write.Line, cause, "Name the date's own columns with --partition, and give every other variable a --var. "+
		"Any --bind, --grain or partition_format must agree with the write.")
}

const oneSliceRemedy = "lakefill replaces one whole slice at a time. If the script is for a week or a quarter, pass --grain. " +
	"If it writes the day before Airflow's ds, pass --bind ds=end:yyyy-MM-dd."

// NotAtStarts is a condition for the rows of these slices that a script's own write would leave, or "" if there can be none.
// A script that compares a timestamp with one value replaces that instant, and lakefill all of its slice.
func NotAtStarts(k *Key, dialect token.Dialect, some []Slice) string {
	j := k.job
	if j.script == nil || !k.isRange() || j.Grain == Value || k.types[0] == DateColumn && j.Grain == Day {
		return ""
	}
	isEquality := func(c script.Constraint) bool { return c.Operator == "=" && c.Unit == "" }
	if !slices.ContainsFunc(constraintsOn(j.Partition[0], j.script.constraints()), isEquality) {
		return ""
	}
	starts := make([]string, len(some))
	for i, s := range some {
		starts[i] = k.rangeBound(dialect, s.Start, s.wallStart)
	}
	return dialect.QuoteName(j.Partition[0]) + " NOT IN (" + strings.Join(starts, ", ") + ")"
}
