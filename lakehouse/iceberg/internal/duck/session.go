// Package duck runs SQL in an embedded DuckDB. It knows nothing of jobs, sources or tables.
//
//   - session.go opens a [Session], statements.go runs statements in it, and describe.go tells a query's columns.
//   - quote.go and scan.go spell pieces of SQL, and errors.go turns DuckDB's errors into an [Error] for the user.
//   - scope.go ties temporary tables and files to a piece of work, and copies.go keeps local copies of remote files.
//   - memory.go and workers.go tune the session, and function.go lets SQL call Go.
package duck

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/scratch"
)

// OwnPrefix starts every name that lakefill makes up in a session.
const OwnPrefix = "lakefill_"

// Session is a private database in memory, which spills to a temporary folder.
type Session struct {
	pool    *sql.DB
	scratch *scratch.Dir
	zone    *time.Location
	copies  copies
	probe   *Session // nil until it is needed
	// settings are those that were given to Set.
	settings []string

	lastName         atomic.Int64 // the number in the last name that was made up
	workersDismissed atomic.Bool  // DuckDB has no threads of its own
}

// Open starts a session whose dates are cut in the given zone. It never downloads or loads an extension.
func Open(ctx context.Context, zone *time.Location) (*Session, error) {
	dir, err := scratch.New(os.TempDir())
	if err != nil {
		return nil, fmt.Errorf("making a temporary folder: %w", err)
	}
	connector, err := duckdb.NewConnector("?autoinstall_known_extensions=false&autoload_known_extensions=false", nil)
	if err != nil {
		return nil, errors.Join(err, dir.Remove())
	}
	s := &Session{
		pool:    sql.OpenDB(connector),
		scratch: dir,
		zone:    zone,
		copies:  copies{byKey: map[string]*localCopy{}},
	}
	s.pool.SetMaxIdleConns(64)

	settings := []string{
		"TimeZone = " + Text(zone.String()),
		"Calendar = 'gregorian'", // otherwise it follows the machine's locale
		"temp_directory = " + Text(filepath.Join(dir.Path, "spill")),
		"parquet_metadata_cache = true",
	}
	for _, setting := range settings {
		if err := s.Exec(ctx, "SET GLOBAL "+setting); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// Set changes a setting, given as name = value, for every statement of the session and of its probe. It comes before any of them.
func (s *Session) Set(ctx context.Context, settings ...string) error {
	for _, setting := range settings {
		if err := s.Exec(ctx, "SET GLOBAL "+setting); err != nil {
			return err
		}
	}
	s.settings = append(s.settings, settings...)
	return nil
}

// Close ends the session and its probe, and removes their temporary files.
func (s *Session) Close() error {
	var probeErr error
	if s.probe != nil {
		probeErr = s.probe.Close()
	}
	return errors.Join(probeErr, s.pool.Close(), s.scratch.Remove())
}

// UniqueName makes up a name for a table, a catalog or a function.
func (s *Session) UniqueName() string { return fmt.Sprint(OwnPrefix, s.lastName.Add(1)) }

// TempFile names a file that is removed with the session.
func (s *Session) TempFile(extension string) string {
	return filepath.Join(s.scratch.Path, s.UniqueName()+extension)
}

// filterOptimisers are those that move filters towards the scans.
var filterOptimisers = []string{
	"'expression_rewriter'", "'filter_pullup'", "'filter_pushdown'", "'cte_filter_pusher'", "'cte_inlining'",
	"'deliminator'", "'outer_join_simplification'",
}

// Probe gives a second database, in which queries are planned over empty tables and never run. It ends with the session.
// Only the optimisers that move filters are on in it, since the others would conclude something from its tables being empty.
//
// The first call opens it, and must not run beside another.
func (s *Session) Probe(ctx context.Context) (*Session, error) {
	if s.probe != nil {
		return s.probe, nil
	}
	probe, err := Open(ctx, s.zone)
	if err != nil {
		return nil, err
	}
	probe.lastName.Store(1 << 40) // so that none of its names is also one of the session's
	if err := probe.Set(ctx, s.settings...); err != nil {
		return nil, errors.Join(err, probe.Close())
	}
	if err := probe.keepOnlyOptimisers(ctx, filterOptimisers); err != nil {
		return nil, errors.Join(err, probe.Close())
	}
	s.probe = probe
	return probe, nil
}

// keepOnlyOptimisers turns off all others, and leaves the session one thread. The names are quoted.
func (s *Session) keepOnlyOptimisers(ctx context.Context, kept []string) error {
	var others string
	query := "SELECT string_agg(name, ',') FROM duckdb_optimizers() WHERE name NOT IN (" + strings.Join(kept, ", ") + ")"
	if err := s.Row(ctx, query, &others); err != nil {
		return err
	}
	return s.Exec(ctx, "SET disabled_optimizers = "+Text(others)+"; SET threads = 1")
}
