package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
)

// jobQuery asks the server about the job's query, bound to one slice. It has the query parsed, and never run.
type jobQuery struct {
	path    string // of the job's file
	query   *sqlgen.Query
	slice   sqlgen.Slice
	overlay overlay
}

// columns asks for the columns that the query returns.
func (q jobQuery) columns(ctx context.Context, s *session) ([]rowcheck.Column, error) {
	text := q.overlay.apply("SELECT * FROM " + asSubquery(q.query, q.slice))
	described, err := s.conn.Prepare(ctx, "", text, nil)
	if err != nil {
		return nil, q.placeError(err, text)
	}
	var columns []rowcheck.Column
	for _, field := range described.Fields {
		spelled, err := s.text(ctx, "SELECT format_type($1, $2)", fmt.Sprint(field.DataTypeOID), fmt.Sprint(field.TypeModifier))
		if err != nil {
			return nil, err
		}
		columns = append(columns, columnOf(field.Name, spelled))
	}
	return columns, nil
}

// placeError puts a mistake that the server found in this text on its line of the job's file.
func (q jobQuery) placeError(err error, text string) error {
	const syntaxOrAccessClass = "42"
	cause, isFromServer := errors.AsType[*pgconn.PgError](err)
	isMistake := isFromServer && (cause.Position > 0 || strings.HasPrefix(cause.Code, syntaxOrAccessClass))
	if !isMistake {
		return err
	}
	characters := []rune(text) // which is what the server counts
	upToFault := string(characters[:min(int(cause.Position), len(characters))])
	return &sqlgen.InputError{
		Path:   q.path,
		Line:   q.query.Line() + strings.Count(upToFault, "\n"),
		Cause:  cause.Message,
		Remedy: cmp.Or(cause.Hint, "Correct the query."),
	}
}

// reads reports whether the query reads a table. It asks which tables the query locks as it is parsed, which sees
// through views. So it needs a transaction that has taken no lock yet.
func (q jobQuery) reads(ctx context.Context, s *session, table relation) (bool, error) {
	if _, err := s.conn.Prepare(ctx, "", q.overlay.apply(q.query.Bind(q.slice)), nil); err != nil {
		return false, err
	}
	return s.finds(ctx, withFamily+"SELECT 1 FROM pg_locks JOIN family ON relation = member WHERE pid = pg_backend_pid()", table.sql)
}

// asSubquery binds a query for a FROM clause. It starts on the statement's first line, so the lines of errors are its own.
func asSubquery(query *sqlgen.Query, batch ...sqlgen.Slice) string {
	return "(" + query.Bind(batch...) + "\n) AS lakefill_query"
}
