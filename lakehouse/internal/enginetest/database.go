package enginetest

import (
	"crypto/sha256"
	"database/sql"
	sqldriver "database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// lakeDialect is the one that is nearest to SQLite's. [toSQLite] and [addFunctions] close the gap.
const lakeDialect = token.DuckDB

var rowDialect = rowcheck.Dialect{
	Dialect:    lakeDialect,
	Text:       "TEXT",
	RowsAsJSON: "group_concat('{}', chr(9))", // SQLite cannot spell a row whose columns it is not told
	RowHash:    func(columns []string) string { return "row_hash(" + strings.Join(columns, ", ") + ")" },
}

// database is one connection to SQLite, which lives as long as its tables.
type database struct {
	*sql.DB
	copies atomic.Int64
}

func openDatabase() (*database, error) {
	addFunctions()
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return &database{DB: db}, nil
}

var createsInSchema = regexp.MustCompile(`(?i)^\s*CREATE TABLE "?(\w+)"?\.`)

func (d *database) exec(statement string) error {
	if match := createsInSchema.FindStringSubmatch(statement); match != nil {
		_, _ = d.Exec("ATTACH ':memory:' AS " + lakeDialect.QuoteName(match[1])) // it fails if the schema is there
	}
	_, err := d.Exec(toSQLite(statement))
	return err
}

// store copies a query's rows into a new table, and gives its name.
func (d *database) store(query string) (string, error) {
	name := fmt.Sprint("lakefill_copy_", d.copies.Add(1))
	return name, d.exec("CREATE TABLE " + name + " AS " + query)
}

// result is all that a query gave.
type result struct {
	columns []rowcheck.Column
	rows    []rowcheck.Row
}

func (d *database) query(query string) (result, error) {
	rows, err := d.Query(toSQLite(query))
	if err != nil {
		return result{}, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return result{}, err
	}
	var all result
	for _, column := range types {
		all.columns = append(all.columns, columnOf(column.Name(), column.DatabaseTypeName()))
	}
	for rows.Next() {
		row, err := scanRow(rows, all.columns)
		if err != nil {
			return result{}, err
		}
		all.rows = append(all.rows, row)
	}
	return all, rows.Err()
}

// columnOf takes a computed column for an integer. SQLite lets it hold text all the same.
func columnOf(name, typeName string) rowcheck.Column {
	switch typeName {
	case "", "INT", "INTEGER":
		return rowcheck.Column{Name: name, Type: "INT", Kind: rowcheck.Integer}
	case "REAL":
		return rowcheck.Column{Name: name, Type: typeName, Kind: rowcheck.Fraction}
	}
	return rowcheck.Column{Name: name, Type: typeName}
}

func scanRow(rows *sql.Rows, columns []rowcheck.Column) (rowcheck.Row, error) {
	values := make([]any, len(columns))
	pointers := make([]any, len(columns))
	for i := range values {
		pointers[i] = &values[i]
	}
	if err := rows.Scan(pointers...); err != nil {
		return nil, err
	}
	row := make(rowcheck.Row, len(columns))
	for i, value := range values {
		instant, isTime := value.(time.Time)
		switch {
		case value == nil:
		case isTime && columns[i].Type == "DATE":
			row[i] = new(instant.Format(time.DateOnly))
		case isTime:
			row[i] = new(instant.Format(time.DateTime))
		default:
			row[i] = new(fmt.Sprint(value))
		}
	}
	return row, nil
}

func lineOf(row rowcheck.Row) string {
	texts := make([]string, len(row))
	for i := range row {
		texts[i] = row.Text(i)
	}
	return strings.Join(texts, ",")
}

// toSQLite drops the type before a literal such as DATE '2025-03-01'. SQLite keeps dates as text, which sorts rightly.
func toSQLite(statement string) string {
	var out strings.Builder
	copied := 0
	tokens := token.Scan(statement, lakeDialect)
	for i := 1; i < len(tokens); i++ {
		typeName := tokens[i-1]
		if tokens[i].Kind == token.String && typeName.Is("DATE", "TIMESTAMP", "TIMESTAMPTZ") {
			out.WriteString(statement[copied:typeName.Offset])
			copied = typeName.End()
		}
	}
	out.WriteString(statement[copied:])
	return out.String()
}

// addFunctions gives SQLite those that the core's SQL calls, and error.
var addFunctions = sync.OnceFunc(func() {
	add := func(name string, arguments int32, body func(args []sqldriver.Value) (sqldriver.Value, error)) {
		call := func(_ *sqlite.FunctionContext, args []sqldriver.Value) (sqldriver.Value, error) { return body(args) }
		sqlite.MustRegisterScalarFunction(name, arguments, call)
	}
	add("error", 1, func(args []sqldriver.Value) (sqldriver.Value, error) {
		return nil, errors.New(fmt.Sprint(args[0]))
	})
	add("chr", 1, func(args []sqldriver.Value) (sqldriver.Value, error) {
		return fmt.Sprintf("%c", args[0]), nil
	})
	add("left", 2, func(args []sqldriver.Value) (sqldriver.Value, error) {
		length, _ := args[1].(int64)
		return fmt.Sprintf("%.*v", int(length), args[0]), nil
	})
	add("date_diff", 3, func(args []sqldriver.Value) (sqldriver.Value, error) { // in days
		from, fromErr := time.Parse(time.DateOnly, fmt.Sprintf("%.10s", args[1]))
		to, toErr := time.Parse(time.DateOnly, fmt.Sprintf("%.10s", args[2]))
		return int64(to.Sub(from).Hours() / 24), errors.Join(fromErr, toErr)
	})
	add("regexp_matches", 2, func(args []sqldriver.Value) (sqldriver.Value, error) {
		if args[0] == nil {
			return nil, nil
		}
		return regexp.MatchString(fmt.Sprint(args[1]), fmt.Sprint(args[0]))
	})
	add("row_hash", -1, func(args []sqldriver.Value) (sqldriver.Value, error) {
		hash := sha256.Sum256(fmt.Appendf(nil, "%#v", args))      // with a weaker one, like changes to two rows cancel out
		return int64(binary.BigEndian.Uint64(hash[:]) >> 24), nil // short enough that a sum does not overflow
	})
})
