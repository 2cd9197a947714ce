// Package pyspark is the engine that backfills tables through the SparkSession of a Python program, classic or Connect.
//
// It is a transport of the Spark driver. The program, a [Client], runs statements and builds DataFrames, and decides nothing.
// Each of the driver's sessions is a copy of the program's own, so that lakefill's settings reach no other statement. Where a
// statement must run in the program's own session, the client lends it those settings for that statement alone.
package pyspark

import (
	"context"
	"regexp"
	"strings"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/driver"
	"github.com/lakefill/lakefill/sqlgen"
)

// Client is the Python program. It may be used concurrently.
type Client interface {
	// Ask sends a request as JSON, and decodes the reply. Cancelling the context interrupts the client's work,
	// and Ask still waits for the reply. It fails only if the client has gone.
	Ask(ctx context.Context, kind string, request, reply any) error
}

// Config says how the session is used.
type Config struct {
	Staging       string    // the schema for staging tables; default: that of the job's table
	StagingFormat string    // parquet, delta or iceberg; default: checkpoints, or else delta where that is the session's own default, or parquet
	Function      *Function // nil unless the job is one
}

// Session is a Python program's SparkSession.
type Session struct {
	client  Client
	server  server
	staging sparksql.Staging
	config  Config
}

// server is what the client says of its session.
type server struct {
	Version string
	Zone    string
	// Remote is the host and port of a Spark Connect server. It is "" for any other session, and for one whose
	// address changes from kernel to kernel.
	Remote        string
	Warehouse     string
	DefaultFormat string `json:"default_format"`
	IsDatabricks  bool   `json:"is_databricks"`
}

// Join checks the configuration, and asks the client about its session.
func Join(ctx context.Context, client Client, config Config) (*Session, error) {
	s := &Session{client: client, config: config}
	if err := ask(ctx, client, "server", struct{}{}, &s.server); err != nil {
		return nil, err
	}
	format := "parquet"
	if s.server.IsDatabricks || strings.EqualFold(s.server.DefaultFormat, sparksql.Delta) {
		format = sparksql.Delta // Unity Catalog has no managed Parquet tables
	}
	var err error
	s.staging, err = sparksql.ParseStaging(config.Staging, config.StagingFormat, format)
	return s, err
}

// Open gives a connection through the session.
func (s *Session) Open(name string) *lakehouse.Connection {
	carrier := newTransport(s.client, s.server)
	spark := &notebookDriver{Driver: driver.New(carrier, nil, s.staging), transport: carrier, function: s.config.Function}
	return engine.NewConnection(name, carrier.Location(), spark)
}

var majorAndMinor = regexp.MustCompile(`^\d+\.\d+`)

// Version is Spark's, such as 4.1.
func (s *Session) Version() string { return majorAndMinor.FindString(s.server.Version) }

// Target gives the target for which a table's statements are generated.
func (s *Session) Target(ctx context.Context, name sqlgen.TableName) (sqlgen.Target, error) {
	table, err := sparksql.Inspect(ctx, newTransport(s.client, s.server).callersOwn(), name)
	switch {
	case err != nil:
		return "", err
	case table == nil:
		return "", &sqlgen.InputError{Cause: "the session has no table " + name.String(), Remedy: "Check its name, or give a target."}
	case table.Provider == sparksql.Delta && s.server.IsDatabricks:
		return sqlgen.Databricks, nil
	case table.Provider == sparksql.Delta:
		return sqlgen.Delta, nil
	case table.Provider == sparksql.Iceberg:
		return sqlgen.Iceberg, nil
	}
	return sqlgen.Spark, nil
}
