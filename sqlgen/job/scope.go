package job

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Scope picks some of a slice's rows: those in which every one of these columns has one of its values.
// A row with NULL there is outside it. An empty scope holds every row.
type Scope map[string][]string

// mostScopeValues bounds the text of a predicate, and of the stamp that every commit holds.
const mostScopeValues = 1000

const (
	whereKeyRemedy    = "Give each column a value or a list, as in where: {country: US, tenant_id: [7, 9]}."
	whereOptionRemedy = "Write it as --where country=US, and repeat it for more values or columns."
)

// ScopeOf gives the header's where, as the options have narrowed it.
func ScopeOf(j *Job) Scope { return j.scope }

// Columns names the scope's columns in alphabetical order.
func (s Scope) Columns() []string { return slices.Sorted(maps.Keys(s)) }

// ValuesOf gives a column's values, or nil if the scope does not hold it. The name may be in any letter case.
func (s Scope) ValuesOf(column string) []string { return s[s.spellingOf(column)] }

// spellingOf gives the scope's own name for a column, or that name if it has none.
func (s Scope) spellingOf(column string) string {
	for name := range s {
		if strings.EqualFold(name, column) {
			return name
		}
	}
	return column
}

// String spells the scope for people, as in "country = DE or US, tenant = 7".
func (s Scope) String() string {
	var conditions []string
	for _, column := range s.Columns() {
		var values []string
		for _, value := range s[column] {
			values = append(values, ShowValue(value))
		}
		conditions = append(conditions, column+" = "+strings.Join(values, " or "))
	}
	return strings.Join(conditions, ", ")
}

// ShowValue puts a value in quotes unless it is one plain word, so that a message shows where it ends.
func ShowValue(value string) string {
	isPlain := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-.", r) }
	if value == "" || strings.ContainsFunc(value, func(r rune) bool { return !isPlain(r) }) {
		return strconv.Quote(value)
	}
	return value
}

// Overlaps reports whether a row could be in both scopes. Values that differ only in letter case, padding or the spelling
// of a number may be the same, since some columns take them so.
func (s Scope) Overlaps(other Scope) bool {
	return s.overlapsAs(other, spellLoosely)
}

func spellLoosely(value string) string {
	value = strings.ToLower(strings.TrimRight(value, " "))
	if number, isNumber := decimalValue.spell(value); isNumber {
		return number
	}
	return value
}

// OverlapsAsSpelled is [Scope.Overlaps] for two scopes that have been fitted to one table, and takes values as they stand.
func (s Scope) OverlapsAsSpelled(other Scope) bool {
	return s.overlapsAs(other, func(value string) string { return value })
}

func (s Scope) overlapsAs(other Scope, spell func(value string) string) bool {
	for column, values := range s {
		if others := other.ValuesOf(column); others != nil && !shareValue(values, others, spell) {
			return false
		}
	}
	return true
}

func shareValue(some, others []string, spell func(value string) string) bool {
	seen := map[string]bool{}
	for _, value := range some {
		seen[spell(value)] = true
	}
	return slices.ContainsFunc(others, func(value string) bool { return seen[spell(value)] })
}

func mayShareValue(some, others []string) bool { return shareValue(some, others, spellLoosely) }

// ScopeWithSlices gives the scope that holds the rows of these slices: the job's own and, for grain: value, their values.
func ScopeWithSlices(j *Job, some []Slice) Scope {
	if j.Grain != Value {
		return j.scope
	}
	scope := Scope{j.Partition[0]: valuesOf(some)}
	maps.Copy(scope, j.scope)
	return scope
}

// Assignments spells the scope as [ParseScope] reads it.
func (s Scope) Assignments() []string {
	var assignments []string
	for _, column := range s.Columns() {
		for _, value := range s[column] {
			assignments = append(assignments, token.Spark.QuoteName(column)+"="+value)
		}
	}
	return assignments
}

// add gives a column more values. They are kept sorted, so that equal scopes are spelled alike.
func (s Scope) add(column string, values ...string) {
	column = s.spellingOf(column)
	all := slices.Concat(s[column], values)
	slices.Sort(all)
	s[column] = slices.Compact(all)
}

// ParseScope reads assignments of the form COLUMN=VALUE. Its error is an [*InputError].
func ParseScope(assignments []string) (Scope, error) {
	if len(assignments) > mostScopeValues {
		return nil, tooManyScopeValues()
	}
	scope := Scope{}
	for _, assignment := range assignments {
		column, value, err := parseAssignment(assignment)
		if err != nil {
			return nil, &InputError{Cause: fmt.Sprintf("--where %q: %v", assignment, err), Remedy: whereOptionRemedy}
		}
		scope.add(column, value)
	}
	return scope, nil
}

func parseAssignment(assignment string) (column, value string, err error) {
	written, value, hasValue := strings.Cut(assignment, "=")
	isOtherComparison := strings.HasSuffix(written, "!") || strings.HasSuffix(written, "<") || strings.HasSuffix(written, ">")
	if !hasValue || isOtherComparison {
		return "", "", errors.New("a scope is a column that equals a value, and no other condition")
	}
	if strings.HasSuffix(written, " ") { // the space after the sign in "country = US" is layout too
		value = strings.TrimPrefix(value, " ")
	}
	column, err = parseName(strings.TrimSpace(written))
	if err != nil {
		return "", "", err
	}
	return column, value, CheckValue(value)
}

// CheckValue refuses an empty value, which is far more often an unset variable than a choice.
func CheckValue(value string) error {
	switch {
	case value == "":
		return errors.New("the value is empty")
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return fmt.Errorf("the value %q is not UTF-8 text", value)
	}
	return nil
}

func tooManyScopeValues() error {
	return &InputError{Cause: "the scope has over 1,000 values, which is the limit", Remedy: "Split them over several runs."}
}

// readScope reads the header's where.
func readScope(j *Job, mapping *yaml.Node) error {
	if mapping.Kind != yaml.MappingNode {
		return errors.New("expected columns with values")
	}
	j.scope = Scope{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		column, err := parseName(pair[0].Value)
		if err != nil {
			return err
		}
		values, err := scopeValuesIn(pair[1])
		if err != nil {
			return fmt.Errorf("%s: %w", column, err)
		}
		j.scope.add(column, values...)
	}
	return nil
}

// scopeValuesIn takes each value as it is written, so that NO stays a country and 007 keeps its zeros.
func scopeValuesIn(node *yaml.Node) ([]string, error) {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode && len(node.Content) > 0 {
		items = node.Content
	}
	var values []string
	for _, item := range items {
		if item.Kind != yaml.ScalarNode || item.Tag == "!!null" {
			return nil, errors.New("expected a value or a list of values, and NULL is none")
		}
		if err := CheckValue(item.Value); err != nil {
			return nil, err
		}
		values = append(values, item.Value)
	}
	return values, nil
}

// Narrowed gives the job for a part of its scope. A value that its scope leaves out is an [*InputError].
func Narrowed(j *Job, part Scope) (*Job, error) {
	if len(part) == 0 {
		return j, nil
	}
	narrowed := *j
	narrowed.scope = Scope{}
	maps.Copy(narrowed.scope, j.scope)
	for _, column := range part.Columns() {
		if err := j.checkWithinScope(column, part[column]); err != nil {
			return nil, err
		}
		delete(narrowed.scope, j.scope.spellingOf(column))
		narrowed.scope.add(column, part[column]...)
	}
	if err := narrowed.checkScope(); err != nil {
		return nil, err
	}
	return &narrowed, nil
}

func (j *Job) checkWithinScope(column string, values []string) error {
	allowed := j.scope.ValuesOf(column)
	for _, value := range values {
		if allowed != nil && !slices.Contains(allowed, value) {
			cause := fmt.Sprintf("%s is outside the job's own scope, %s", Scope{column: {value}}, Scope{column: allowed})
			return j.KeyError("where", cause,
				"--where can narrow a job's scope and cannot widen it. Choose among its values, or change the job.")
		}
	}
	return nil
}

// checkScope refuses a scope that the job's other keys contradict.
func (j *Job) checkScope() error {
	count := 0
	for _, column := range j.scope.Columns() {
		count += len(j.scope[column])
		switch {
		case sqltext.HasName(j.Partition, column):
			return j.KeyError("where", "the scope names "+column+", by which the job's slices are cut",
				"Choose slices with --from and --to, --dates or --values, and keep the scope for other columns.")
		case sqltext.HasName(j.Audit, column):
			return j.KeyError("where", "the scope names the audit column "+column+", whose value changes with every run",
				"Choose a column that says which rows are meant.")
		case len(j.Columns) > 0 && !sqltext.HasName(j.Columns, column):
			return j.KeyError("columns", "the scope names "+column+", which columns leaves out", Suggest(column, j.Columns))
		}
	}
	if count > mostScopeValues {
		return tooManyScopeValues()
	}
	return j.checkFill()
}
