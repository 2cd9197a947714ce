// Package driver is the engine that backfills tables through Spark sessions, whatever carries their statements.
//
// A [Transport] gives it sessions. For each backfill it opens a table, which sqlengine drives: a batch is computed into a
// checkpoint or a staging table, counted there, and published with one statement. What that statement is, and how its effect
// is read back, is up to the table's format: plain files, Delta or Iceberg.
package driver

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// Transport is a way to reach Spark.
type Transport interface {
	// Location says where it leads. It holds no secret.
	Location() string
	// NewSession starts a session with these settings, which no other session shares.
	NewSession(ctx context.Context, settings map[string]string) (Session, error)
	// Stop ends the statements of a session whose client has gone, and waits until they have ended.
	Stop(ctx context.Context, sessionID string) error
	Close() error
}

// Session is a Spark session with settings of its own.
//
// A statement has ended in Spark when its call returns, unless the error is [sparksql.ErrConnectionLost].
// Cancelling the context interrupts it.
type Session interface {
	sparksql.Session
	// ID is a UUID.
	ID() string
	// Exec runs a statement whose result is not needed.
	Exec(ctx context.Context, statement string) error
	// Version is Spark's, such as 4.1.2.
	Version(ctx context.Context) (string, error)
	// Setting gives a setting's value, or "".
	Setting(ctx context.Context, key string) (string, error)
	// Set changes settings. Their values are not parsed as SQL, so they need no quoting.
	Set(ctx context.Context, settings map[string]string) error
	// Restore makes sure that the session still has every setting that it was given.
	Restore(ctx context.Context) error
	Close()
}
