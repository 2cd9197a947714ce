package duck

import (
	"encoding/json"
	"slices"
	"strings"
)

// operator is a step of DuckDB's plan, as json_serialize_plan gives it. Whatever is not understood
// in a plan counts as true of every row.
type operator struct {
	Type        string
	Children    []operator
	Expressions []expression
	Kept        []int `json:"projection_map"` // of a filter that drops columns

	Scanned     struct{ Table string } `json:"function_data"`
	Names       []string
	Projections []int `json:"projection_ids"`
	Read        []struct {
		Index uint64
		Type  string `json:"index_type"`
	} `json:"column_indexes"`
	Pushed struct {
		Filters []struct {
			Key   int
			Value tableFilter
		}
	} `json:"table_filters"`
	KeysAreRead bool `json:"table_filters_by_projection"`
}

// conditions adds what each scan needs of its table. Above are the filters that the operator's rows go straight into.
func (o operator) conditions(above []expression, byTable map[string][]Condition) {
	if o.Type == "LOGICAL_GET" {
		var needed Condition
		for _, filter := range o.Pushed.Filters {
			if column := o.column(filter.Key); column != "" && o.KeysAreRead {
				needed.Parts = append(needed.Parts, filter.Value.condition(column))
			}
		}
		for _, e := range above {
			needed.Parts = append(needed.Parts, e.condition(o.output))
		}
		byTable[o.Scanned.Table] = append(byTable[o.Scanned.Table], needed)
	}
	var below []expression
	switch {
	case o.Type == "LOGICAL_FILTER" && len(o.Kept) == 0:
		below = slices.Concat(above, o.Expressions)
	case o.Type == "LOGICAL_PROJECTION": // past which DuckDB pushes no filter that may fail, such as one with a cast
		for _, e := range above {
			below = append(below, e.through(o.Expressions))
		}
	}
	for _, child := range o.Children {
		child.conditions(below, byTable)
	}
}

// column names one that a scan reads, or gives "" for a part of one or for the row id.
func (o operator) column(position int) string {
	if position >= len(o.Read) || o.Read[position].Type != "FULL_READ" || o.Read[position].Index >= uint64(len(o.Names)) {
		return ""
	}
	return o.Names[o.Read[position].Index]
}

func (o operator) output(position int) string {
	if position < len(o.Projections) {
		position = o.Projections[position]
	}
	return o.column(position)
}

// tableFilter is a condition on one column that DuckDB has pushed into a scan.
type tableFilter struct {
	Type       string `json:"filter_type"`
	Comparison string `json:"comparison_type"`
	Constant   constant
	Values     []constant
	Child      *tableFilter  `json:"child_filter"`
	Children   []tableFilter `json:"child_filters"`
	Expr       expression
}

func (f tableFilter) condition(column string) (c Condition) {
	compared := term{columns: []string{column}}
	switch kind := strings.TrimPrefix(f.Type, "LEGACY_"); {
	case kind == "CONSTANT_COMPARISON":
		return compared.compare(f.Comparison, f.Constant)
	case kind == "EXPRESSION_FILTER":
		return f.Expr.condition(func(int) string { return column })
	case kind == "OPTIONAL_FILTER" && f.Child != nil: // one that follows from a filter further up
		return f.Child.condition(column)
	case kind == "IN_FILTER" && len(f.Values) > 0:
		c.Op = Any
		for _, value := range f.Values {
			c.Parts = append(c.Parts, compared.compare("COMPARE_EQUAL", value))
		}
	case kind == "CONJUNCTION_OR" && len(f.Children) > 0:
		c.Op = Any
		fallthrough
	case kind == "CONJUNCTION_AND":
		for _, child := range f.Children {
			c.Parts = append(c.Parts, child.condition(column))
		}
	}
	return c
}

type logicalType struct{ ID string }

var timeScales = map[string]int64{"DATE": MicrosPerDay, "TIMESTAMP": 1, "TIMESTAMP WITH TIME ZONE": 1}

func (t logicalType) isTime() bool { return timeScales[t.ID] > 0 }

func (t logicalType) isInteger() bool { return t.ID == "INTEGER" || t.ID == "BIGINT" }

type constant struct {
	Type  logicalType
	Value json.RawMessage
}

// decode gives nil for NULL, for a type that prunes nothing, and for a time near infinity.
func (c constant) decode() any {
	var text *string
	var number *int64
	switch {
	case c.Type.ID == "VARCHAR" && json.Unmarshal(c.Value, &text) == nil && text != nil:
		return *text
	case json.Unmarshal(c.Value, &number) != nil || number == nil:
	case c.Type.isInteger():
		return *number
	case c.Type.isTime():
		if scale := timeScales[c.Type.ID]; *number > -1<<62/scale && *number < 1<<62/scale {
			return *number * scale
		}
	}
	return nil
}
