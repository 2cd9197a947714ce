package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// This file fits a scope, and the values of grain: value, to a table's columns, and spells their conditions.

// Column is a column of a table.
type Column struct {
	Name string
	Type string // as the engine spells it; "" if that is not known
}

// FitScope gives the key with the table's own names for its scope's columns, and with literals of their types.
// It does the same for the column of grain: value. Every error is an [*InputError].
func FitScope(k *Key, columns []Column) (*Key, error) {
	fitted := *k
	fitted.scope = Scope{}
	fitted.kinds = map[string]valueKind{}
	for _, name := range k.scope.Columns() {
		column, kind, err := k.findComparable("where", name, columns)
		if err != nil {
			return nil, err
		}
		fitted.kinds[column.Name] = kind
		for _, value := range k.scope[name] {
			spelled, fits := kind.spell(value)
			if !fits {
				return nil, k.job.KeyError("where", cannotHold(column, value), kind.remedy())
			}
			fitted.scope.add(column.Name, spelled)
		}
	}
	if k.job.Grain != Value {
		return &fitted, nil
	}
	column, kind, err := k.findComparable("partition", k.job.Partition[0], columns)
	fitted.valueColumn = column
	fitted.valueKind = kind
	return &fitted, err
}

func cannotHold(column Column, value string) string {
	return fmt.Sprintf("%s has the type %s, and cannot hold %q", column.Name, column.Type, value)
}

// findComparable finds the column that a header's key names, if its values can be compared exactly.
func (k *Key) findComparable(headerKey, name string, columns []Column) (Column, valueKind, error) {
	at := slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
	if at < 0 {
		at = slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	}
	if at < 0 {
		var known []string
		for _, column := range columns {
			known = append(known, column.Name)
		}
		cause := fmt.Sprintf("%s: %s has no column %s", headerKey, k.job.TableName(), name)
		return Column{}, 0, k.job.KeyError(headerKey, cause, Suggest(name, known))
	}
	column := columns[at]
	kind := kindOfType(column.Type)
	if kind == inexactValue {
		cause := fmt.Sprintf("%s: %s has the type %s, whose values cannot be matched exactly", headerKey, column.Name, column.Type)
		return Column{}, 0, k.job.KeyError(headerKey, cause, "Choose a column of text, integers, decimals, booleans or dates.")
	}
	return column, kind, nil
}

// CheckValues refuses a slice of grain: value that its column cannot hold, or would spell otherwise.
// Two spellings of one value would be two slices that overwrite one another. Its error is an [*InputError].
func CheckValues(k *Key, all []Slice) error {
	if k.job.Grain != Value {
		return nil
	}
	for _, s := range all {
		spelled, fits := k.valueKind.spell(s.value)
		switch {
		case !fits:
			return &InputError{Cause: "--values: " + cannotHold(k.valueColumn, s.value), Remedy: k.valueKind.remedy()}
		case spelled != s.value:
			cause := fmt.Sprintf("--values: %s has the type %s, which spells %q otherwise", k.valueColumn.Name, k.valueColumn.Type, s.value)
			return &InputError{Cause: cause, Remedy: "Write it as " + spelled + "."}
		}
	}
	return nil
}

// ScopeOfKey gives a key's scope. After [FitScope] its names and values are spelled as the table spells them.
func ScopeOfKey(k *Key) Scope {
	if len(k.scope) == 0 {
		return nil
	}
	return k.scope
}

// Unscoped gives the key of whole slices.
func Unscoped(k *Key) *Key {
	whole := *k
	whole.scope = nil
	return &whole
}

// InScope is the condition that holds for the rows of a key's scope, or "" if it has none. It is NULL for some rows outside it.
func InScope(k *Key, dialect token.Dialect) string {
	var conditions []string
	for _, column := range k.scope.Columns() {
		conditions = append(conditions, hasAnyValue(dialect, column, k.kinds[column], k.scope[column]))
	}
	return strings.Join(conditions, " AND ")
}

// HasValues is the condition that a column has one of these values. The column is the scope's, or that of grain: value.
func HasValues(k *Key, dialect token.Dialect, column string, values ...string) string {
	kind, isInScope := k.kinds[column]
	if !isInScope {
		kind = k.valueKind
	}
	return hasAnyValue(dialect, column, kind, values)
}

// FilterToScope gives those of a query's rows that are in a key's scope. The query keeps its line numbers.
func FilterToScope(k *Key, dialect token.Dialect, query string) string {
	if len(k.scope) == 0 {
		return query
	}
	return "SELECT * FROM (" + query + "\n) AS lakefill_scoped WHERE " + InScope(k, dialect)
}

// hasAnyValue uses no IN, on which Iceberg fails where a text column has a NULL partition.
func hasAnyValue(dialect token.Dialect, column string, kind valueKind, values []string) string {
	equalities := make([]string, len(values))
	for i, value := range values {
		equalities[i] = "FALSE" // until CheckValues refuses it
		if spelled, fits := kind.spell(value); fits {
			equalities[i] = dialect.QuoteName(column) + " = " + kind.literal(dialect, spelled)
		}
	}
	return sqltext.AnyOf(equalities)
}
