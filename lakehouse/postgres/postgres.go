// Package postgres is the engine that backfills PostgreSQL tables.
//
// It is a format of sqlengine: format.go has that contract, and leads to the rest. A batch is staged in a table of its
// own (staging.go). One transaction then replaces the slices, reads them back and records that (commit.go), in the way
// of one of four strategies (strategy.go). What an undo needs is kept in a schema of lakefill's own (ownschema.go),
// and so are the rows of a run that is published later (shelf.go).
package postgres

import (
	"cmp"
	"context"
	"net"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Config says how to reach a database.
type Config struct {
	DSN      string // a URL or key=value pairs, as libpq takes them
	Staging  string // the schema for stamps, leases, staged rows and old rows; default lakefill
	Strategy string // for backfills that choose none; by default the table's shape decides
}

// Open checks the configuration. It connects on first use.
func Open(name string, config Config) (*lakehouse.Connection, error) {
	parsed, err := parseDSN(config.DSN)
	if err != nil {
		return nil, err
	}
	server := &server{config: parsed}
	d := &driver{
		server:   server,
		own:      ownSchema{name: cmp.Or(config.Staging, "lakefill")},
		strategy: config.Strategy,
		pool:     newPool(server, time.UTC),
		leases:   &heldLeases{byToken: map[string]*lease{}},
	}
	if err := d.Capabilities().CheckStrategy(config.Strategy); err != nil {
		return nil, err
	}
	return engine.NewConnection(name, locationOf(parsed), d), nil
}

func parseDSN(dsn string) (*pgconn.Config, error) {
	server, err := pgconn.ParseConfig(dsn)
	if err != nil || dsn == "" {
		// The parser's own error is left out, because it would repeat the password.
		return nil, &sqlgen.InputError{
			Cause:  "dsn is missing or cannot be read",
			Remedy: "Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded.",
		}
	}
	// A context that ends sends a cancel request. To close the socket would leave the statement running on the server.
	server.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: 10 * time.Second}
	}
	if server.ConnectTimeout == 0 {
		server.ConnectTimeout = 30 * time.Second
	}
	return server, nil
}

func locationOf(server *pgconn.Config) string {
	database := server.Database
	if database == "" {
		database = server.User // as the server takes it
	}
	return "postgres://" + net.JoinHostPort(server.Host, strconv.Itoa(int(server.Port))) + "/" + database
}

// driver is one connection's database.
type driver struct {
	server   *server
	own      ownSchema
	strategy string // for a request that names none; may be ""
	pool     *pool  // in UTC; an open table has its own, in the job's zone
	leases   *heldLeases
}

var _ engine.Driver = (*driver)(nil)

func (*driver) Dialect() token.Dialect { return token.Postgres }

func (d *driver) Capabilities() engine.Capabilities {
	return engine.Capabilities{Strategies: strategyNames(), Leases: d, Doctor: d, Sandboxer: d, Shelver: d, ReadsShelves: true}
}

func (d *driver) newFormat(request engine.Request) *format {
	f := &format{driver: d, request: request, pool: newPool(d.server, request.Job.Timezone)}
	f.pool.script = scriptSettingsOf(request)
	return f
}

func (d *driver) Open(ctx context.Context, request engine.Request) (engine.Table, error) {
	f := d.newFormat(request)
	opened, err := sqlengine.Open(ctx, request, f.pool, f)
	if err != nil {
		f.pool.close()
		return nil, err
	}
	return opened, nil
}

func (d *driver) Close() error {
	d.pool.close()
	return nil
}
