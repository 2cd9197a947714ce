package replace

import (
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// The faults of a fill's keys. Each is followed by the key.
const (
	RepeatedKey = "a key repeats in the result of the query: "
	LackedKey   = "the query returned a key that the slice lacks: "
	SharedKey   = "the query returned a key that several slices of the batch have: "
)

// Fill spells how a fill's values join a table's rows, and the guards on that.
//
// Keys are equal as GROUP BY has it, so NULL matches NULL. Every row that has a key gets that key's values.
type Fill struct {
	job.Fill
	Dialect token.Dialect
}

// FillSides are the queries that a fill joins, for one batch.
type FillSides struct {
	// Old gives the rows that the batch has, with the table's columns.
	Old string
	// Index is an expression for the position in the batch of an old row's slice.
	Index string
	// Values gives the key's columns and the filled ones.
	Values string
	// Whole is "", or gives the keys of the batch's whole slices. A key that only rows outside the scope have is then no fault.
	Whole string
}

// The aliases of the two sides of a join.
const (
	oldAlias    = "lakefill_old"
	valuesAlias = "lakefill_values"
)

// hasValues holds for a joined row whose key the query gave.
const hasValues = valuesAlias + ".lakefill_found IS NOT NULL"

// Joined is a query for the old rows with their new values. Columns are all of the table's, in order.
// It gives each old row once only if [Fill.Faults] finds nothing.
func (f Fill) Joined(sides FillSides, columns []string) string {
	list := make([]string, len(columns))
	for i, name := range columns {
		column := f.Dialect.QuoteName(name)
		value := oldAlias + "." + column
		if f.Sets(name) {
			value = fmt.Sprintf("CASE WHEN %s THEN %s.%s ELSE %s END", hasValues, valuesAlias, column, value)
		}
		list[i] = value + " AS " + column
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + f.join(sides.Old, sides.Values)
}

// Unfilled is a query with a row for each slice that has any: its position lakefill_slice,
// and lakefill_unfilled, the number of its rows that get no value.
func (f Fill) Unfilled(sides FillSides) string {
	oldKeys := fmt.Sprintf("SELECT %s, %s AS lakefill_slice FROM (%s\n) AS lakefill_stored", f.keyList(), sides.Index, sides.Old)
	return fmt.Sprintf("SELECT lakefill_slice, sum(CASE WHEN %s THEN 0 ELSE 1 END) AS lakefill_unfilled FROM %s GROUP BY lakefill_slice",
		hasValues, f.join(oldKeys, sides.Values))
}

// join is a FROM clause in which each old row stands beside its values, or beside NULLs.
func (f Fill) join(old, values string) string {
	marked := fmt.Sprintf("(SELECT *, 1 AS lakefill_found FROM (%s\n) AS lakefill_given) AS %s", values, valuesAlias)
	if f.Dialect != token.Postgres {
		return fmt.Sprintf("(%s\n) AS %s LEFT JOIN %s ON %s", old, oldAlias, marked, f.sameKey(oldAlias, valuesAlias))
	}

	// Postgres may expect one old row where its statistics are stale, and then compare each row with each value.
	// It never does that for a full join, and a condition that holds for NULL keeps it from making that a left one.
	markedOld := fmt.Sprintf("(SELECT *, 1 AS lakefill_is_old FROM (%s\n) AS lakefill_stored) AS %s", old, oldAlias)
	return fmt.Sprintf("%s FULL JOIN %s ON %s WHERE coalesce(lakefill_is_old, 0) = 1",
		markedOld, marked, f.sameKey(oldAlias, valuesAlias))
}

// postgresSameValue compares two values of one type. Postgres cannot hash IS NOT DISTINCT FROM, and its arrays take two NULLs for equal.
const postgresSameValue = "ARRAY[%[1]s] = ARRAY[%[2]s] AND (%[1]s IS NULL) = (%[2]s IS NULL)"

// sameKey holds for two rows with equal keys, in a form that the engine can join by a hash.
func (f Fill) sameKey(left, right string) string {
	switch f.Dialect {
	case token.Spark:
		return f.eachKey(left, right, "%s <=> %s")
	case token.Postgres:
		return f.eachKey(left, right, postgresSameValue)
	default:
		return f.eachKey(left, right, "%s IS NOT DISTINCT FROM %s")
	}
}

// eachKey holds if a comparison does for each of the key's columns in two relations.
func (f Fill) eachKey(left, right, comparison string) string {
	conditions := make([]string, len(f.Key))
	for i, name := range f.Key {
		column := f.Dialect.QuoteName(name)
		conditions[i] = fmt.Sprintf(comparison, left+"."+column, right+"."+column)
	}
	return strings.Join(conditions, " AND ")
}

// Faults is a relation with a row for each key whose values cannot be used.
// Its column lakefill_fault is one of the faults above, with the key.
//
// A key that several slices have is a fault because the query, run for each slice alone, may give it for only one of them.
func (f Fill) Faults(sides FillSides) string {
	const cause = `CASE WHEN max(lakefill_is_given) = 0 THEN NULL
  WHEN min(lakefill_is_given) = 1 THEN '` + LackedKey + `'
  WHEN count(lakefill_slice) > 0 AND sum(lakefill_is_given) > 1 THEN '` + RepeatedKey + `'
  WHEN min(lakefill_slice) < max(lakefill_slice) THEN '` + SharedKey + `' END`
	judged := fmt.Sprintf("SELECT %[1]s, %[2]s AS lakefill_cause\n  FROM %[3]s GROUP BY %[1]s", f.keyList(), cause, f.allKeys(sides))
	worded := fmt.Sprintf("SELECT lakefill_cause || %s AS lakefill_fault FROM (%s) AS lakefill_judged", f.keyText(), judged)
	return "(" + worded + "\n  WHERE lakefill_cause IS NOT NULL) AS lakefill_faults"
}

// allKeys is a relation with the key of each row of each side. Only an old row has a lakefill_slice.
func (f Fill) allKeys(sides FillSides) string {
	keysOf := func(rows, isGiven, slice string) string {
		return fmt.Sprintf("SELECT %s, %s AS lakefill_is_given, %s AS lakefill_slice FROM (%s\n) AS lakefill_side",
			f.keyList(), isGiven, slice, rows)
	}
	branches := []string{keysOf(sides.Old, "0", sides.Index), keysOf(sides.Values, "1", "NULL")}
	if sides.Whole != "" {
		branches = append(branches, keysOf(sides.Whole, "0", "NULL"))
	}
	return "(" + strings.Join(branches, "\n  UNION ALL ") + ") AS lakefill_keys"
}

// WholeKeys is a query for [FillSides.Whole]. It takes the quoted table, and the predicate of whole slices.
func (f Fill) WholeKeys(table, predicate string) string {
	return "SELECT " + f.keyList() + " FROM " + table + " WHERE " + predicate
}

func (f Fill) keyList() string { return f.Dialect.QuoteNames(f.Key) }

// keyText is an expression that shows a row's key to the user, as in "order_id = 7, line = 2".
func (f Fill) keyText() string {
	var parts []string
	separator := ""
	for _, name := range f.Key {
		value := "coalesce(" + f.Dialect.CastToText(f.Dialect.QuoteName(name)) + ", 'NULL')"
		parts = append(parts, f.Dialect.QuoteText(separator+name+" = "), value)
		separator = ", "
	}
	return strings.Join(parts, " || ")
}
