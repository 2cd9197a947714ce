package job

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/constant"
	"github.com/lakefill/lakefill/sqlgen/internal/jinja"
	"github.com/lakefill/lakefill/sqlgen/internal/script"
	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// This file divides the columns of a script's write into those that hold the slice, and those of the scope.

var dateWord = regexp.MustCompile(`(?i)(^|_)(date|dt|ds|pt|mt|day|month|time|ts|ymd|snapshot|partition|period)($|_)|date$`)

// soundsLikeDate reports whether a column's or a variable's name says that it holds a date, or a part of one.
func soundsLikeDate(name string) bool {
	_, isPart := patternByName(name)
	return isPart || dateWord.MatchString(name)
}

// inputs are what an expression takes its value from.
type inputs struct {
	usesSlice bool
	missing   []string // variables with no value yet
}

func (j *Job) inputsOf(constraints ...script.Constraint) inputs {
	var found inputs
	for _, c := range constraints {
		for t := range token.All(strings.Join(c.Values, ", "), j.script.dialect) {
			found.usesSlice = found.usesSlice || j.takesFromSlice(t)
			for _, template := range j.templatesIn(t) {
				_, err := j.inspect(template)
				missing, isMissing := errors.AsType[*jinja.MissingError](err)
				if isMissing && !slices.Contains(found.missing, missing.Name) {
					found.missing = append(found.missing, missing.Name)
				}
			}
		}
	}
	return found
}

func constraintsOn(column string, all []script.Constraint) []script.Constraint {
	return slices.DeleteFunc(slices.Clone(all), func(c script.Constraint) bool { return !strings.EqualFold(c.Column, column) })
}

func columnsOfConstraints(all []script.Constraint) []string {
	var columns []string
	for _, c := range all {
		if !sqltext.HasName(columns, c.Column) {
			columns = append(columns, c.Column)
		}
	}
	return columns
}

// dynamicColumns are those of the PARTITION clause that take their values from the query.
func (s *scriptJob) dynamicColumns() []string {
	static := columnsOfConstraints(s.Write.Static)
	return slices.DeleteFunc(slices.Clone(s.Write.Partition), func(column string) bool { return sqltext.HasName(static, column) })
}

// takePartition finds the columns that hold the slice, unless the header or an option names them.
func (j *Job) takePartition() error {
	if len(j.Partition) > 0 {
		return nil
	}
	s := j.script
	j.keyLines["partition"] = s.Write.Line
	j.Partition = j.constrainedDateColumns()

	dynamic := slices.DeleteFunc(s.dynamicColumns(), func(column string) bool { return !soundsLikeDate(column) })
	isFinerDatePart := func(column string) bool {
		pattern, _ := patternByName(column)
		return pattern == "M" || pattern == "d"
	}
	switch {
	case j.Partition == nil && (len(dynamic) == 1 || len(dynamic) > 1 && patternsByName(dynamic) != nil):
		j.Partition = dynamic
		return nil
	case j.Partition == nil:
		return j.errorOnLine(s.Write.Line, "the script's write does not say which slice it is for: "+j.whyNoSlice(),
			"Name the date's column with --partition, and leave the date's variables without --var, or pass their spelling with --bind.")
	case slices.ContainsFunc(dynamic, isFinerDatePart):
		cause := fmt.Sprintf("the write fixes %s and not %s, so the length of a slice is not known",
			strings.Join(j.Partition, ", "), strings.Join(dynamic, ", "))
		return j.errorOnLine(s.Write.Line, cause, "Name the columns that one run of the script fills whole, with --partition.")
	}
	return nil
}

func (j *Job) whyNoSlice() string {
	var written []string
	for _, c := range j.script.constraints() {
		written = append(written, asWritten(c.Written))
	}
	if written == nil {
		return "it names no partition that holds a date"
	}
	return "no date of the slice is in " + strings.Join(slices.Compact(written), ", ")
}

// constrainedDateColumns lists the columns that the write compares with the slice, or with variables that can be bound to it.
func (j *Job) constrainedDateColumns() []string {
	all := j.script.constraints()
	var dates, others []string
	for _, column := range columnsOfConstraints(all) {
		found := j.inputsOf(constraintsOn(column, all)...)
		switch {
		case found.usesSlice, len(found.missing) > 0 && soundsLikeDate(column), slices.ContainsFunc(found.missing, soundsLikeDate):
			dates = append(dates, column)
		case len(found.missing) > 0:
			others = append(others, column)
		}
	}
	if dates == nil && len(others) == 1 && !slices.ContainsFunc(j.script.dynamicColumns(), soundsLikeDate) {
		return others
	}
	return dates
}

// evaluate works out one of the script's expressions for a slice.
func (j *Job) evaluate(expression string, line int, dialect token.Dialect, s Slice) (constant.Value, error) {
	const opening = "SELECT "
	query, err := j.withQuery(opening+expression, line).Query(dialect)
	if err != nil {
		return constant.Value{}, err
	}
	return constant.Evaluate(strings.TrimPrefix(query.Bind(s), opening), dialect, j.Timezone)
}

// takeScope makes a scope of the write's constants. The header's own may narrow it.
func (j *Job) takeScope() error {
	s := j.script
	own, err := j.scopeOfWrite(s.Write, s.dialect)
	if err != nil || len(own) == 0 {
		return err
	}
	s.ownScope = own
	header := j.scope
	j.scope = own
	if !j.Declares("where") {
		j.keyLines["where"] = s.Write.Line
	}
	narrowed, err := Narrowed(j, header)
	if err != nil {
		return err
	}
	j.scope = narrowed.scope
	return nil
}

// scopeOfWrite refuses a write whose DELETE and PARTITION clause choose different rows.
func (j *Job) scopeOfWrite(write script.Write, dialect token.Dialect) (Scope, error) {
	replaced, err := j.scopeOf(write.Replaced, dialect)
	if err != nil {
		return nil, err
	}
	static, err := j.scopeOf(write.Static, dialect)
	if err != nil || write.Form == script.Overwrite {
		return static, err
	}
	for _, column := range static.Columns() {
		if slices.Equal(static[column], replaced.ValuesOf(column)) {
			continue
		}
		removed := "every " + column
		if values := replaced.ValuesOf(column); values != nil {
			removed = Scope{column: values}.String()
		}
		cause := fmt.Sprintf("it removes the rows of %s, and inserts those of %s", removed, Scope{column: static[column]})
		return nil, j.disagreement(write.Line, cause)
	}
	return replaced, nil
}

func (j *Job) disagreement(line int, cause string) error {
	return j.errorOnLine(line, "the script's delete and insert disagree: "+cause,
		"Each run of it would lose rows or double them. Make both name the same rows.")
}

func (j *Job) scopeOf(constraints []script.Constraint, dialect token.Dialect) (Scope, error) {
	scope := Scope{}
	for _, c := range constraints {
		if sqltext.HasName(j.Partition, c.Column) {
			continue
		}
		if c.Operator != "=" || c.Unit != "" || j.inputsOf(c).usesSlice || scope.ValuesOf(c.Column) != nil {
			return nil, j.errorOnLine(c.Line,
				asWritten(c.Written)+" is neither the slice nor a scope, so lakefill cannot replace just those rows",
				"Beside the slice's date, a column may equal a constant or be IN a list of them, once.")
		}
		for _, expression := range c.Values {
			value, err := j.evaluate(expression, c.Line, dialect, j.sliceAt(sampleTime))
			if err == nil {
				err = CheckValue(value.Text)
			}
			if err != nil {
				return nil, j.unreadableConstraint(c, err)
			}
			scope.add(c.Column, value.Text)
		}
	}
	return scope, nil
}

func (j *Job) unreadableConstraint(c script.Constraint, err error) error {
	if _, isPlaced := errors.AsType[*InputError](err); isPlaced {
		return err
	}
	return j.errorOnLine(c.Line, fmt.Sprintf("the write does not show which rows it replaces, in %s: %v", asWritten(c.Written), err),
		"Compare the column with a constant, or with a variable for the slice's date.")
}

// checkInsertAgrees refuses a query whose own text shows that it gives rows which the script does not delete.
// What the text does not show is left to the guards.
func (j *Job) checkInsertAgrees(read *script.Script, names []string, dialect token.Dialect) error {
	if read.Write.Form == script.Overwrite {
		return nil
	}
	outline := script.OutlineOf(read.Write.Query, dialect)
	if names == nil {
		names = outline.Names
	}
	for i, known := range outline.Known[:min(len(names), len(outline.Known))] {
		for _, c := range known {
			if j.isOutsideWrite(names[i], c, dialect) {
				return j.disagreement(c.Line, fmt.Sprintf("it removes the rows where %s, and inserts rows with %s in %s",
					asWritten(read.Write.Condition), asWritten(c.Written), names[i]))
			}
		}
	}
	return nil
}

// isOutsideWrite reports whether a column's values, which meet a constraint, are known to include one that the write does not replace.
func (j *Job) isOutsideWrite(column string, c script.Constraint, dialect token.Dialect) bool {
	s := j.sliceAt(sampleTime)
	allowed := j.script.ownScope.ValuesOf(column)
	holdsSlice := len(j.Partition) == 1 && strings.EqualFold(column, j.Partition[0]) && j.Grain != Value
	for _, expression := range c.Values {
		value, err := j.evaluate(expression, c.Line, dialect, s)
		if err != nil {
			return false
		}
		wall, isTime := value.Wall(j.Timezone)
		switch {
		case allowed != nil && c.Operator == "=" && value.Kind == constant.Text && !mayShareValue(allowed, []string{value.Text}):
			return true
		case !holdsSlice || c.Operator != "=":
		case isTime && (wall.Before(s.wallStart) || !wall.Before(s.wallEnd)):
			return true
		}
	}
	return false
}
