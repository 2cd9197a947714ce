package postgres

import (
	"context"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
)

// lossyCast starts the message of a value that its column cannot hold.
const lossyCast = "a cast would be lossy: "

// valueType is a type with its domains and arrays seen through.
type valueType struct {
	spelled  string // as declared, with its length or precision
	element  string // the base type, with no length or precision
	category string // the element's, as in pg_type
	isArray  bool
}

// The categories of type that are treated apart.
const (
	enumCategory   = "E"
	numberCategory = "N"
	stringCategory = "S"
)

// innermostType goes down through the domains and arrays of the type $1.
const innermostType = `WITH RECURSIVE layers (layer, depth, is_array) AS (
		SELECT $1::regtype::oid, 0, false
		UNION ALL
		SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, depth + 1, is_array OR typtype <> 'd'
		FROM layers JOIN pg_type ON oid = layer WHERE typtype = 'd' OR typcategory = 'A')
	SELECT format_type(layer, -1), typcategory, is_array FROM layers JOIN pg_type ON oid = layer ORDER BY depth DESC LIMIT 1`

func valueTypeOf(ctx context.Context, s *session, spelled string) (valueType, error) {
	row, err := s.row(ctx, innermostType, spelled)
	if err != nil {
		return valueType{}, err
	}
	return valueType{spelled: spelled, element: row.Text(0), category: row.Text(1), isArray: isTrue(row, 2)}, nil
}

func (v valueType) isJSON() bool { return v.element == "json" || v.element == "jsonb" }

// shaped gives an element type as an array if this type is one.
func (v valueType) shaped(element string) string {
	if v.isArray {
		return element + "[]"
	}
	return element
}

// exactCast gives an expression for a column's value in another column's type. It fails for a value that would change.
func exactCast(ctx context.Context, s *session, from, to rowcheck.Column) (string, error) {
	value := quote(from.Name)
	cast := value + "::" + to.Type
	if from.Type == to.Type { // the cast is for a domain, which a query's description gives as its base type
		return cast, nil
	}
	fromType, err := valueTypeOf(ctx, s, from.Type)
	if err != nil {
		return "", err
	}
	toType, err := valueTypeOf(ctx, s, to.Type)
	if err != nil {
		return "", err
	}
	// SQL raises an error by casting its message to an integer. Unlike ||, concat is not run early for a constant.
	message := literal(fmt.Sprintf("%scolumn %s is %s, which cannot exactly hold ", lossyCast, to.Name, to.Type))
	failure := fmt.Sprintf("concat(%s, %s)::int::text::%s", message, value, to.Type)
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END::%s", survives(value, fromType, toType), cast, failure, to.Type), nil
}

// survives is the condition that a value is the same after a cast.
func survives(value string, from, to valueType) string {
	cast := value + "::" + to.spelled
	// A length on the way back could undo the harm, as by padding a bit string that was cut.
	back := cast + "::" + from.shaped(from.element)
	switch {
	case to.element == "jsonb" && (from.isJSON() || from.category == stringCategory):
		// jsonb lays its text out anew, and keeps all but the earlier of two equal keys.
		return same(countQuotes(cast, to), countQuotes(value, to))
	case to.isJSON():
		return "true"
	case from.isJSON() && to.category == stringCategory:
		return sameText(cast, value, from)
	case from.isJSON():
		return same("to_jsonb("+cast+")", "to_jsonb("+value+")")
	case from.category == numberCategory: // 1.5 is 1.50
		return same(back, value)
	}
	// Text tells apart what = does not, such as 1 month and 30 days, and serves the types that have no =.
	return sameText(back, value, from)
}

func same(a, b string) string { return a + " IS NOT DISTINCT FROM " + b }

func sameText(a, b string, like valueType) string {
	asText := "::" + like.shaped("text") + ` COLLATE "C"`
	return same(a+asText, b+asText)
}

// countQuotes counts the marks that open and close the keys and strings of a JSON value.
func countQuotes(value string, like valueType) string {
	text := value + "::text"
	if like.isArray {
		text = "array_to_string(" + value + "::text[], ' ')"
	}
	return fmt.Sprintf(`length(regexp_replace(%s COLLATE "C", '\\.|[^"\\]+', '', 'g'))`, text)
}
