package lake

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	sqlcatalog "github.com/apache/iceberg-go/catalog/sql"
	"github.com/apache/iceberg-go/table"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // the catalog's driver

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
	"github.com/lakefill/lakefill/sqlgen"
)

// DefaultName is that of a SQL catalog whose properties give none.
const DefaultName = "default"

// New describes a catalog in SQLite by its name, its database file and the folder for new tables, both absolute.
func New(name, database, warehouse string) *Catalog {
	return &Catalog{Location: database, Objects: objects.New(nil, nil), kind: sqlite(database, objects.Properties{"name": name}), warehouse: warehouse}
}

func sqlite(database string, p objects.Properties) kind {
	return kind{connect: func(_ context.Context, create bool) (*session, error) {
		if _, err := os.Stat(database); errors.Is(err, fs.ErrNotExist) && !create {
			return nil, nil
		}
		if err := os.MkdirAll(filepath.Dir(database), 0o755); err != nil {
			return nil, err
		}
		// Writers take the lock up front: SQLite cannot wait for it halfway through a transaction.
		dsn := url.URL{Scheme: "file", Path: filepath.ToSlash(database), RawQuery: "_pragma=busy_timeout(60000)&_txlock=immediate"}
		db, err := sql.Open("sqlite", dsn.String())
		if err != nil {
			return nil, err
		}
		return sqlSession(db, sqlcatalog.SQLite, p, true)
	}}
}

// SQLAlchemy and JDBC name their drivers in the scheme.
var postgresScheme = regexp.MustCompile(`(?i)^(jdbc:)?postgres(ql)?(\+\w+)?://`)

func postgres(p objects.Properties) (k kind, location string, err error) {
	config, err := pgx.ParseConfig(postgresScheme.ReplaceAllString(p["uri"], "postgres://"))
	if err != nil { // which may quote the password
		return k, "", &sqlgen.InputError{Cause: "the catalog's uri is not one of Postgres", Remedy: "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any @, / or # in the password escaped as in a URL."}
	}
	config.User, config.Password = cmp.Or(p["jdbc.user"], config.User), cmp.Or(p["jdbc.password"], config.Password)
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, objects.DefaultTimeouts.Connect)
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // a pooler may not keep prepared statements
	k.remedy = "Check the catalog's uri, and that the server can be reached"
	k.refused = func(err error) bool {
		// A server that shuts down or loses its client (classes 57 and 08) may have committed first.
		reply, replied := errors.AsType[*pgconn.PgError](err)
		return errors.Is(err, table.ErrCommitFailed) || replied && !strings.HasPrefix(reply.Code, "57") && !strings.HasPrefix(reply.Code, "08")
	}
	k.connect = func(ctx context.Context, create bool) (*session, error) {
		db := stdlib.OpenDB(*config)
		var exists bool
		if err := db.QueryRowContext(ctx, "SELECT to_regclass('iceberg_tables') IS NOT NULL").Scan(&exists); err != nil || !exists && !create {
			return nil, errors.Join(err, db.Close())
		}
		return sqlSession(db, sqlcatalog.Postgres, p, !exists)
	}
	k.timeout, err = p.Duration("sql.request-timeout", time.Second, objects.DefaultTimeouts.Silence)
	return k, fmt.Sprintf("postgresql://%s:%d/%s, catalog %s", config.Host, config.Port, config.Database, cmp.Or(p["name"], DefaultName)), err
}

func sqlSession(db *sql.DB, dialect sqlcatalog.SupportedDialect, p objects.Properties, makeTables bool) (*session, error) {
	properties := iceberg.Properties(maps.Clone(p))
	properties["init_catalog_tables"] = fmt.Sprint(makeTables)
	opened, err := sqlcatalog.NewCatalog(cmp.Or(p["name"], DefaultName), db, dialect, properties)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &session{Catalog: opened, db: db, name: opened.Name(), close: func() error { return errors.Join(opened.Close(), db.Close()) }}, nil
}

func (s *session) listRows(ctx context.Context) (ids []table.Identifier, err error) {
	rows, err := s.db.QueryContext(ctx, "SELECT table_namespace, table_name FROM iceberg_tables WHERE catalog_name = $1", s.name)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var namespace, name string
		if err := rows.Scan(&namespace, &name); err != nil {
			return nil, err
		}
		ids = append(ids, append(strings.Split(namespace, "."), name))
	}
	return ids, rows.Err()
}
