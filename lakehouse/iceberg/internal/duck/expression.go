package duck

import "strings"

// expression is a bound expression in DuckDB's plan.
type expression struct {
	Type     string
	Children []expression
	Returns  logicalType             `json:"return_type"`
	Function struct{ Path []string } `json:"qname"`
	Index    int                     // of a column
	Value    constant

	Between struct {
		Lower *bool `json:"lower_inclusive"`
		Upper *bool `json:"upper_inclusive"`
	} `json:"function_data"`
}

// through restates the expression for the input of a projection.
func (e expression) through(projected []expression) expression {
	if e.Type == "BOUND_REF" {
		if e.Index >= len(projected) {
			return expression{}
		}
		return projected[e.Index]
	}
	children := make([]expression, len(e.Children))
	for i, child := range e.Children {
		children[i] = child.through(projected)
	}
	e.Children = children
	return e
}

func orEqual(comparison string, inclusive *bool) string {
	if inclusive != nil && !*inclusive {
		return comparison
	}
	return comparison + "OREQUALTO"
}

var mirrored = map[string]string{
	"COMPARE_EQUAL": "COMPARE_EQUAL", "COMPARE_LESSTHAN": "COMPARE_GREATERTHAN", "COMPARE_GREATERTHAN": "COMPARE_LESSTHAN",
	"COMPARE_LESSTHANOREQUALTO": "COMPARE_GREATERTHANOREQUALTO", "COMPARE_GREATERTHANOREQUALTO": "COMPARE_LESSTHANOREQUALTO",
}

// condition is true wherever the expression is. Column names what it refers to by position.
func (e expression) condition(column func(int) string) (c Condition) {
	compare := func(left expression, comparison string, right expression) Condition {
		if left.Type == "VALUE_CONSTANT" {
			left, comparison, right = right, mirrored[comparison], left
		}
		if compared, known := left.term(column); known && right.Type == "VALUE_CONSTANT" {
			return compared.compare(comparison, right.Value)
		}
		return Condition{}
	}
	switch args := e.Children; {
	case mirrored[e.Type] != "" && len(args) == 2:
		return compare(args[0], e.Type, args[1])
	case e.Type == "COMPARE_BETWEEN" && len(args) == 3:
		c.Parts = []Condition{compare(args[0], orEqual("COMPARE_GREATERTHAN", e.Between.Lower), args[1]), compare(args[0], orEqual("COMPARE_LESSTHAN", e.Between.Upper), args[2])}
	case e.Type == "COMPARE_IN" && len(args) > 1:
		c.Op = Any
		for _, value := range args[1:] {
			c.Parts = append(c.Parts, compare(args[0], "COMPARE_EQUAL", value))
		}
	case e.Type == "CONJUNCTION_OR" && len(args) > 0:
		c.Op = Any
		fallthrough
	case e.Type == "CONJUNCTION_AND":
		for _, part := range args {
			c.Parts = append(c.Parts, part.condition(column))
		}
	}
	return c
}

// term is a value that a file's statistics bound.
type term struct {
	columns []string
	asDate  bool
	slack   int64 // how far a time may be from its column's
}

const (
	microsPerHour = MicrosPerDay / 24
	widestZone    = 16 * microsPerHour
)

// How far date_trunc can move a time, with room for a change of the clocks.
var truncations = map[string]int64{
	"minute": 2 * microsPerHour, "hour": 3 * microsPerHour, "day": 26 * microsPerHour,
	"week": 8 * MicrosPerDay, "month": 32 * MicrosPerDay, "quarter": 93 * MicrosPerDay, "year": 367 * MicrosPerDay,
}

func (e expression) term(column func(int) string) (t term, known bool) {
	near := func(time expression, slack int64) (term, bool) {
		t, known := time.term(column)
		t.slack += slack
		return t, known && time.Returns.isTime() && e.Returns.isTime()
	}
	function := ""
	if path := e.Function.Path; len(path) > 0 {
		function = path[len(path)-1]
	}
	switch args := e.Children; {
	case e.Type == "BOUND_REF":
		return term{columns: []string{column(e.Index)}}, column(e.Index) != ""
	case e.Type == "OPERATOR_CAST" && len(args) == 1:
		return e.castOf(args[0], column, near)
	case function == "timezone" && len(args) == 2:
		return near(args[1], widestZone)
	case function == "date_trunc" && len(args) == 2:
		if unit, _ := args[0].Value.decode().(string); truncations[strings.ToLower(unit)] > 0 {
			return near(args[1], truncations[strings.ToLower(unit)])
		}
	case function == "make_date" && len(args) == 3:
		for _, arg := range args {
			part, known := arg.term(column)
			if !known {
				return t, false
			}
			t.columns = append(t.columns, part.columns...)
		}
		t.asDate = true
		return t, true
	}
	return t, false
}

func (e expression) castOf(from expression, column func(int) string, near func(expression, int64) (term, bool)) (term, bool) {
	t, known := from.term(column)
	switch {
	case from.Returns.isInteger() && e.Returns.isInteger():
		return t, known
	case from.Returns.ID == "VARCHAR" && e.Returns.ID == "DATE":
		t.asDate = true
		return t, known
	}
	var slack int64
	if strings.HasSuffix(from.Returns.ID, "ZONE") || strings.HasSuffix(e.Returns.ID, "ZONE") {
		slack += widestZone
	}
	if e.Returns.ID == "DATE" {
		slack += MicrosPerDay
	}
	return near(from, slack)
}

func (t term) compare(comparison string, to constant) Condition {
	value := to.decode()
	if value == nil {
		return Condition{}
	}
	bound := func(op Op, slack int64) Condition {
		c := Condition{Op: op, Columns: t.columns, AsDate: t.asDate, Value: value}
		if number, isNumber := value.(int64); isNumber {
			c.Value = number + slack
		}
		return c
	}
	switch comparison {
	case "COMPARE_EQUAL":
		return Condition{Parts: []Condition{bound(AtLeast, -t.slack), bound(AtMost, t.slack)}}
	case "COMPARE_LESSTHAN":
		return bound(Less, t.slack)
	case "COMPARE_LESSTHANOREQUALTO":
		return bound(AtMost, t.slack)
	case "COMPARE_GREATERTHANOREQUALTO":
		return bound(AtLeast, -t.slack)
	case "COMPARE_GREATERTHAN":
		return bound(Greater, -t.slack)
	}
	return Condition{}
}
