package divisible

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// node is a part of DuckDB's syntax tree. What it lacks is read as empty.
type node map[string]any

func (n node) text(key string) string {
	text, _ := n[key].(string)
	return text
}

func (n node) child(key string) node {
	child, _ := n[key].(map[string]any)
	return child
}

func (n node) list(key string) []any {
	list, _ := n[key].([]any)
	return list
}

func (n node) children(key string) []node {
	var children []node
	for _, item := range n.list(key) {
		child, _ := item.(map[string]any)
		children = append(children, child)
	}
	return children
}

// selection is the outermost SELECT.
type selection struct{ node }

func outermostSelect(tree string) (selection, bool) {
	var parsed node
	if json.Unmarshal([]byte(tree), &parsed) != nil {
		return selection{}, false
	}
	statements := parsed.children("statements")
	if len(statements) != 1 {
		return selection{}, false
	}
	outermost := statements[0].child("node")
	return selection{outermost}, outermost.text("type") == "SELECT_NODE"
}

// harmlessParts of a SELECT take each row, or each group, by itself. ORDER BY, LIMIT, DISTINCT, QUALIFY and SAMPLE are others.
//
// A group cannot span two slices, since the key is returned, and so is one of the things that the rows are grouped by.
var harmlessParts = []string{
	"type", "cte_map", "select_list", "from_table", "where_clause", "group_expressions", "group_sets", "aggregate_handling", "having",
}

// looksAcrossRows reports whether a row of the result may depend on rows of another date that have passed the WHERE.
func (s selection) looksAcrossRows() bool {
	for part := range s.node {
		if !slices.Contains(harmlessParts, part) {
			return true
		}
	}
	hasSubtotals := len(s.list("group_sets")) > 1
	return hasSubtotals || hasWindow(s.node["select_list"])
}

func hasWindow(part any) bool {
	switch part := part.(type) {
	case []any:
		return slices.ContainsFunc(part, hasWindow)
	case map[string]any:
		return part["class"] == "WINDOW" || slices.ContainsFunc(slices.Collect(maps.Values(part)), hasWindow)
	}
	return false
}

// boundsKey reports whether the WHERE keeps the key, or the time whose date it is, from the start to before the end.
func (s selection) boundsKey(key Key) bool {
	from, hasStart := s.comparison("COMPARE_GREATERTHANOREQUALTO", startMark)
	until, hasEnd := s.comparison("COMPARE_LESSTHAN", endMark)
	if !hasStart || !hasEnd || from.of != until.of {
		return false
	}
	// With plain strings for bounds, a column of text would be compared as text.
	dateOfBounded := operand{column: from.of.column, isCastToDate: true}
	boundsTheTime := from.hasTypedDate && until.hasTypedDate && s.returns(dateOfBounded, key)
	return boundsTheTime || s.returns(from.of, key)
}

// matchesKey reports whether the WHERE keeps the key to the start.
func (s selection) matchesKey(key Key) bool {
	equality, isThere := s.comparison("COMPARE_EQUAL", startMark)
	return isThere && !key.HasTime && s.returns(equality.of, key)
}

// comparison is a condition that every row must meet, of an operand with a date.
type comparison struct {
	of           operand
	hasTypedDate bool // and not a plain string
}

func (s selection) comparison(kind, date string) (comparison, bool) {
	for _, condition := range conjuncts(s.child("where_clause")) {
		left, isOperand := operandOf(condition.child("left"))
		right, isTyped := withoutCastToDate(condition.child("right"))
		if condition.text("type") == kind && isOperand && right.child("literal").text("text") == date {
			return comparison{of: left, hasTypedDate: isTyped}, true
		}
	}
	return comparison{}, false
}

func conjuncts(condition node) []node {
	if condition.text("type") != "CONJUNCTION_AND" {
		return []node{condition}
	}
	var all []node
	for _, part := range condition.children("children") {
		all = append(all, conjuncts(part)...)
	}
	return all
}

// returns reports whether the result has this operand under the key's name. No other column may have that name.
func (s selection) returns(wanted operand, key Key) bool {
	keyColumn := operand{column: columnName(key.Name)}
	for _, item := range s.children("select_list") {
		if isPlainStar(item) && wanted == keyColumn {
			return true
		}
		if given, isOperand := operandOf(item); isOperand && given == wanted && strings.EqualFold(nameOf(item), key.Name) {
			return true
		}
	}
	return false
}

// isPlainStar tells * from t.*, COLUMNS and a star that leaves out, renames or replaces anything.
func isPlainStar(item node) bool {
	plainParts := []string{"class", "type", "query_location", "query_location_length", "columns"}
	for part := range item {
		if !slices.Contains(plainParts, part) {
			return false
		}
	}
	return item.text("class") == "STAR" && item["columns"] == false
}

// nameOf gives "" for an item that DuckDB names itself.
func nameOf(item node) string {
	path := item.list("column_names")
	if alias := item.text("alias"); alias != "" || len(path) == 0 {
		return alias
	}
	name, _ := path[len(path)-1].(string)
	return name
}

// operand is a column, or its date.
type operand struct {
	column       string // see columnName
	isCastToDate bool
}

func operandOf(expression node) (operand, bool) {
	inner, isCast := withoutCastToDate(expression)
	var path []string
	for _, part := range inner.list("column_names") {
		name, _ := part.(string)
		path = append(path, name)
	}
	return operand{column: columnName(path...), isCastToDate: isCast}, inner.text("class") == "COLUMN_REF"
}

// columnName is the same for two ways to write a name only if DuckDB takes them for the same. It folds ASCII letters alone.
func columnName(path ...string) string {
	lowerASCII := func(letter rune) rune {
		if 'A' <= letter && letter <= 'Z' {
			return letter + 'a' - 'A'
		}
		return letter
	}
	return strings.Map(lowerASCII, strings.Join(path, "\x00"))
}

func withoutCastToDate(expression node) (inner node, isCast bool) {
	isToDate := strings.EqualFold(expression.child("type_expr").text("type_name"), "DATE")
	if expression.text("class") == "CAST" && isToDate && expression["try_cast"] == false {
		return expression.child("child"), true
	}
	return expression, false
}
