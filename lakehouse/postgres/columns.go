package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
)

// attribute is a column as the catalog has it.
type attribute struct {
	rowcheck.Column
	number    int64 // from 1; a rename keeps it, and no later column of the table gets it
	notNull   bool
	generated bool
	// expression gives the value that the table would: a default, the next identity or a generated value. It may be "".
	expression string
	collation  string // "" for a type that has none
	sequence   string // of an identity or serial column
	identity   bool
	mayDraw    bool // this role may call nextval on the identity's sequence, which an INSERT does not need
}

const attributesQuery = `SELECT attname, format_type(atttypid, atttypmod), attnum, attnotnull OR typnotnull, attgenerated <> '',
		CASE WHEN identity IS NULL THEN coalesce(pg_get_expr(adbin, adrelid), pg_get_expr(typdefaultbin, 0))
			ELSE format('nextval(%L)', identity::regclass) END,
		nullif(attcollation, 0)::regcollation, coalesce(identity, serial)::regclass,
		identity IS NOT NULL, has_sequence_privilege(identity, 'USAGE, UPDATE')
	FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
	LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum,
	LATERAL (SELECT min(objid) FROM pg_depend JOIN pg_sequence ON seqrelid = objid
		WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass
		AND refobjid = attrelid AND refobjsubid = attnum AND deptype = 'i') AS owned (identity),
	LATERAL (SELECT min(refobjid) FROM pg_depend JOIN pg_sequence ON seqrelid = refobjid
		WHERE classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid
		AND pg_get_expr(adbin, adrelid) LIKE 'nextval(%::regclass)') AS drawn (serial)
	WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`

// attributesOf lists all of a table's columns.
func attributesOf(ctx context.Context, s *session, table string) ([]attribute, error) {
	rows, err := s.query(ctx, attributesQuery, table)
	var attributes []attribute
	for _, row := range rows {
		attributes = append(attributes, attribute{
			Column:     columnOf(row.Text(0), row.Text(1)),
			number:     number(row, 2),
			notNull:    isTrue(row, 3),
			generated:  isTrue(row, 4),
			expression: row.Text(5),
			collation:  row.Text(6),
			sequence:   row.Text(7),
			identity:   isTrue(row, 8),
			mayDraw:    isTrue(row, 9),
		})
	}
	return attributes, err
}

// collateClause gives an expression or a declaration the column's collation.
func (a attribute) collateClause() string {
	if a.collation == "" {
		return ""
	}
	return " COLLATE " + a.collation
}

func findAttribute(attributes []attribute, name string) (attribute, bool) {
	for _, candidate := range attributes {
		if candidate.Name == name {
			return candidate, true
		}
	}
	return attribute{}, false
}

// typeName is as format_type spells it, such as "timestamp(3) with time zone".
type typeName string

func (t typeName) String() string { return string(t) }

// base is the name up to its length or precision. It is "" for an array.
func (t typeName) base() string {
	if strings.HasSuffix(string(t), "]") {
		return ""
	}
	base, _, _ := strings.Cut(string(t), "(")
	return base
}

// kind says how a column of the type is added up.
func (t typeName) kind() rowcheck.Kind {
	switch t.base() {
	case "smallint", "integer", "bigint":
		return rowcheck.Integer
	case "numeric", "real", "double precision":
		return rowcheck.Fraction
	}
	return rowcheck.Other
}

// slicing says how a column of the type cuts slices. It gives UnknownColumn if it cannot.
func (t typeName) slicing() sqlgen.ColumnType {
	base := t.base()
	isTimestamp := strings.HasPrefix(base, "timestamp")
	switch {
	case t.kind() == rowcheck.Integer:
		return sqlgen.IntegerColumn
	case base == "date":
		return sqlgen.DateColumn
	case isTimestamp && strings.HasSuffix(string(t), "without time zone"):
		return sqlgen.WallClockColumn
	case isTimestamp:
		return sqlgen.InstantColumn
	case base == "text" || strings.HasPrefix(base, "character"):
		return sqlgen.TextColumn
	}
	return sqlgen.UnknownColumn
}

func (t typeName) hasZone() bool { return strings.Contains(string(t), "with time zone") }

func columnOf(name, spelledType string) rowcheck.Column {
	return rowcheck.Column{Name: name, Type: spelledType, Kind: typeName(spelledType).kind()}
}

func namesOf(columns []rowcheck.Column) []string {
	var names []string
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}

// hasName ignores letter case, as the matching of a job's names does.
func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// declarationOf is a column's entry in a CREATE TABLE.
func declarationOf(column rowcheck.Column) string { return quote(column.Name) + " " + column.Type }
