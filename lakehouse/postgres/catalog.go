package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/audit"
	"github.com/lakefill/lakefill/sqlgen"
)

// relation is a table or a view, which may not exist yet.
type relation struct {
	schema, name string
	sql          string // its full name, quoted where it must be
	kind         string // as in pg_class, or "" if it is missing
}

const relationFields = "n.nspname, c.relname, format('%I.%I', n.nspname, c.relname), c.relkind FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"

func relationOf(row audit.Row) relation {
	return relation{row.Text(0), row.Text(1), row.Text(2), row.Text(3)}
}

// resolve takes a name as it is spelled or, failing that, in lower case as Postgres would.
func resolve(ctx context.Context, s *session, name []string) (relation, error) {
	spelled := quote(name...)
	rows, err := s.rows(ctx, "SELECT "+relationFields+" WHERE c.oid = coalesce(to_regclass($1), to_regclass($2))", spelled, strings.ToLower(spelled))
	if err == nil && len(rows) == 0 {
		schema := slices.Concat([]string{""}, name)[len(name)-1]
		rows, err = s.rows(ctx, `SELECT schema, $2::text, format('%I.%I', schema, $2::text), '' FROM coalesce(nullif($1, ''), current_schema(), 'public') AS schema`,
			strings.ToLower(schema), strings.ToLower(name[len(name)-1]))
	}
	if err != nil {
		return relation{}, err
	}
	return relationOf(rows[0]), nil
}

// typeName is as format_type spells it.
type typeName string

func (t typeName) String() string { return string(t) }

func (t typeName) family() (audit.Kind, sqlgen.ColumnType) {
	switch base, _, _ := strings.Cut(string(t), "("); {
	case strings.HasSuffix(string(t), "]"):
	case base == "smallint" || base == "integer" || base == "bigint":
		return audit.Integer, sqlgen.IntegerColumn
	case base == "numeric" || base == "real" || base == "double precision":
		return audit.Fraction, sqlgen.UnknownColumn
	case base == "date":
		return audit.Other, sqlgen.DateColumn
	case strings.HasPrefix(base, "timestamp") && strings.HasSuffix(string(t), "without time zone"):
		return audit.Other, sqlgen.WallClockColumn
	case strings.HasPrefix(base, "timestamp"):
		return audit.Other, sqlgen.InstantColumn
	case base == "text" || strings.HasPrefix(base, "character"):
		return audit.Other, sqlgen.TextColumn
	}
	return audit.Other, sqlgen.UnknownColumn
}

func columnOf(name, spelled string) audit.Column {
	kind, _ := typeName(spelled).family()
	return audit.Column{Name: name, Type: spelled, Kind: kind}
}

// columnsOf leaves out generated columns, which no write names.
func columnsOf(ctx context.Context, s *session, table string) (columns []audit.Column, err error) {
	rows, err := s.rows(ctx, `SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
		WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum`, table)
	for _, row := range rows {
		columns = append(columns, columnOf(row.Text(0), row.Text(1)))
	}
	return columns, err
}

func namesOf(columns []audit.Column) (names []string) {
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}

func listOf(columns []audit.Column) string {
	quoted := make([]string, len(columns))
	for i, column := range columns {
		quoted[i] = quote(column.Name)
	}
	return strings.Join(quoted, ", ")
}

// ties lists what a new table in the place of this one would lose, bypass or break.
func ties(ctx context.Context, s *session, table string) ([]string, error) {
	return s.texts(ctx, `SELECT 'the foreign key ' || conname FROM pg_constraint, pg_class c WHERE c.oid = $1::regclass AND contype = 'f' AND c.oid IN (conrelid, confrelid)
		UNION ALL SELECT 'the trigger ' || tgname FROM pg_trigger WHERE tgrelid = $1::regclass AND NOT tgisinternal
		UNION ALL SELECT 'the rule ' || rulename FROM pg_rewrite WHERE ev_class = $1::regclass
		UNION ALL SELECT 'row security' FROM pg_class WHERE oid = $1::regclass AND relrowsecurity
		UNION ALL SELECT 'the publication ' || pubname FROM pg_publication_tables WHERE format('%I.%I', schemaname, tablename)::regclass = $1::regclass
		UNION ALL SELECT 'a grant on the column ' || attname FROM pg_attribute WHERE attrelid = $1::regclass AND attacl IS NOT NULL AND NOT attisdropped
		UNION ALL SELECT 'another owner' FROM pg_class WHERE oid = $1::regclass AND NOT pg_has_role(relowner, 'USAGE')`, table)
}

// dependents lists the views, materialized or not, that read a table directly.
func dependents(ctx context.Context, s *session, table string) (views []relation, err error) {
	rows, err := s.rows(ctx, "SELECT "+relationFields+` WHERE c.oid <> $1::regclass AND c.oid IN
		(SELECT ev_class FROM pg_rewrite r JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid WHERE d.refobjid = $1::regclass) ORDER BY 3`, table)
	for _, row := range rows {
		views = append(views, relationOf(row))
	}
	return views, err
}

// cloneShape makes an empty table like another, with its settings, owner and grants and none of its indexes.
func cloneShape(ctx context.Context, s *session, from, to string) error {
	rows, err := s.rows(ctx, `SELECT coalesce(' WITH (' || array_to_string(reloptions, ', ') || ')', '') || coalesce(' TABLESPACE ' || quote_ident(spcname), ''),
		CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' END FROM pg_class LEFT JOIN pg_tablespace t ON t.oid = reltablespace WHERE pg_class.oid = $1::regclass`, from)
	if err == nil {
		err = s.exec(ctx, fmt.Sprintf("CREATE %sTABLE %s (LIKE %s INCLUDING ALL EXCLUDING INDEXES EXCLUDING IDENTITY)%s", rows[0].Text(1), to, from, rows[0].Text(0)))
	}
	if err != nil {
		return err
	}
	// Default privileges may have given the new table grants that the old one does not have.
	statements, err := s.texts(ctx, `WITH grants AS (
			SELECT c.oid, a.*, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS who
			FROM pg_class c, aclexplode(relacl) a WHERE c.oid IN ($1::regclass, $2::regclass) AND grantee <> relowner)
		SELECT statement FROM (
			SELECT 1, format('REVOKE ALL ON %s FROM %s', $2::regclass, who) FROM grants WHERE oid = $2::regclass
			UNION SELECT 2, format('ALTER TABLE %s OWNER TO %s', $2::regclass, relowner::regrole) FROM pg_class WHERE oid = $1::regclass
			UNION SELECT 3, format('GRANT %s ON %s TO %s%s', privilege_type, $2::regclass, who, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END) FROM grants WHERE oid = $1::regclass
			UNION SELECT 4, format('COMMENT ON TABLE %s IS %L', $2::regclass, obj_description($1::regclass, 'pg_class'))
		) AS steps (step, statement) ORDER BY step`, from, to)
	if err != nil {
		return err
	}
	return s.exec(ctx, statements...)
}

// cloneIndexes builds a table's indexes and keys on another. It gives the statements that would give them the first one's names.
func cloneIndexes(ctx context.Context, s *session, from string, to relation) (renames []string, err error) {
	rows, err := s.rows(ctx, `SELECT c.relname, pg_get_constraintdef(k.oid), CASE WHEN indisunique THEN 'UNIQUE ' END,
			substring(pg_get_indexdef(indexrelid) FROM ' USING \w+ \(.*$')
		FROM pg_index JOIN pg_class c ON c.oid = indexrelid LEFT JOIN pg_constraint k ON conindid = indexrelid AND conrelid = indrelid AND contype <> 'f'
		WHERE indrelid = $1::regclass AND indisvalid ORDER BY indexrelid`, from)
	for i := 0; err == nil && i < len(rows); i++ {
		name := fmt.Sprint(strings.Replace(to.name, "_new", "", 1), "_", i)
		if rows[i][1] != nil {
			err = s.exec(ctx, fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s %s", to.sql, name, rows[i].Text(1)))
		} else {
			err = s.exec(ctx, fmt.Sprintf("CREATE %sINDEX %s ON %s%s", rows[i].Text(2), name, to.sql, rows[i].Text(3)))
		}
		renames = append(renames, fmt.Sprintf("ALTER INDEX %s RENAME TO %s", quote(to.schema, name), quote(rows[i].Text(0))))
	}
	return renames, err
}
