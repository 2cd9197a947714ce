package lineage

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Mention is a place where a query's text names a column.
// Its number is its position among the query's mentions, which is the same for every slice.
type Mention struct {
	Name string // in lower case, without its qualifiers
	// IsOperand is set if an expression may take the mention's place without renaming anything.
	IsOperand bool

	start, end int
}

// namingFields are the fields of a syntax tree in which a bare column also gives its name to a result.
var namingFields = []string{"select_list", "group_expressions", "lhs", "pivot_expressions"}

// Mentions lists a query's mentions in order, from its syntax tree as DuckDB serializes that.
// It finds none in a query that DuckDB gives no tree for, such as a PIVOT with no IN.
func Mentions(query, syntaxTree string) ([]Mention, error) {
	var tree any
	if err := json.Unmarshal([]byte(syntaxTree), &tree); err != nil {
		return nil, err
	}
	byStart := map[int]Mention{}
	var visit func(node any, field string)
	visit = func(node any, field string) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				visit(item, field)
			}
		case map[string]any:
			if mention, isMention := mentionAt(node, query); isMention {
				mention.IsOperand = !slices.Contains(namingFields, field)
				byStart[mention.start] = mention
			}
			for key, child := range node {
				visit(child, key)
			}
		}
	}
	visit(tree, "")
	return slices.SortedFunc(maps.Values(byStart), func(a, b Mention) int { return a.start - b.start }), nil
}

// mentionAt reports false unless a node of the tree is a column, and the query's text at its location spells that column.
func mentionAt(node map[string]any, query string) (Mention, bool) {
	names, _ := node["column_names"].([]any)
	start, _ := node["query_location"].(float64)
	length, _ := node["query_location_length"].(float64)
	if node["class"] != "COLUMN_REF" || len(names) == 0 || start+length > float64(len(query)) {
		return Mention{}, false
	}
	name, _ := names[len(names)-1].(string)
	mention := Mention{Name: strings.ToLower(name), start: int(start), end: int(start + length)}

	written := strings.ToLower(query[mention.start:mention.end])
	quoted := token.DuckDB.QuoteName(mention.Name)
	return mention, strings.HasSuffix(written, mention.Name) || strings.HasSuffix(written, quoted)
}

// RewriteMentions replaces each mention by what replacement makes of its number and its text.
func RewriteMentions(query string, mentions []Mention, replacement func(number int, text string) string) string {
	var out strings.Builder
	copied := 0
	for number, mention := range mentions {
		if mention.start < copied {
			continue // it overlaps the one before
		}
		out.WriteString(query[copied:mention.start])
		out.WriteString(replacement(number, query[mention.start:mention.end]))
		copied = mention.end
	}
	out.WriteString(query[copied:])
	return out.String()
}

// Mark is a marked mention that a flow has come through.
type Mark struct {
	Number int
	Part   *Shape // what the mention stood for
}

const markPrefix = "lakefill_mention_"

// Marked wraps a mention in a CASE that has the same value and holds the mention's number.
// A trace finds the number there, since the plan itself does not say where the query names a column.
func Marked(number int, text string) string {
	return fmt.Sprintf("(CASE WHEN '%s%d' IS NULL THEN NULL ELSE %s END)", markPrefix, number, text)
}

// markNumber gives the mention's number, if the expression is the WHEN of a CASE that [Marked] made.
func (e expression) markNumber() (number int, isMark bool) {
	digits, isMark := strings.CutPrefix(e.textAt(0), markPrefix)
	if !isMark {
		return 0, false
	}
	number, _ = strconv.Atoi(digits)
	return number, true
}

// throughMention marks those flows of a value that still have their part's own type, so that a cast there could restore it.
func (v value) throughMention(number int) value {
	return v.changed(func(f *flow) {
		if len(f.wraps) == 0 && !f.isText && !f.isJSON && !f.isWidened {
			f.marks = slices.Concat(f.marks, []Mark{{Number: number, Part: f.part}})
		}
	})
}
