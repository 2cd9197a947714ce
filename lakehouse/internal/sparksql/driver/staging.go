package driver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
)

// handle finds one attempt's statements and staging tables. It is kept in the journal.
type handle struct {
	Session string          `json:"session"`
	Schema  sparksql.Schema `json:"schema"`
}

func (h handle) encode() string {
	encoded, _ := json.Marshal(h) // strings cannot fail
	return string(encoded)
}

// attempt tells the tables that it made from those of others.
func (h handle) attempt() string { return strings.ReplaceAll(h.Session, "-", "")[:12] }

// prefix starts the name of each of the attempt's staging tables.
func (h handle) prefix() string {
	return sparksql.StagingPrefix + h.attempt() + "_"
}

// stagingArea makes a table for each batch. Concurrent writes to one file table would share a temporary folder.
type stagingArea struct {
	session    Session
	handle     handle
	config     sparksql.Staging
	namesGiven atomic.Int64

	// reusesTables is set where a dropped table keeps its files, and may count against a quota, for days.
	reusesTables bool
	mutex        sync.Mutex
	spare        []string // the tables whose rows have been published
}

func newStagingArea(session Session, config sparksql.Staging, table sqlgen.TableName) *stagingArea {
	return &stagingArea{session: session, handle: handle{Session: session.ID(), Schema: config.SchemaFor(table)}, config: config}
}

// fitTo decides whether tables are used again. Delta tables in a catalog with a name of its own are Unity Catalog's.
func (s *stagingArea) fitTo(table *sparksql.Table) {
	s.reusesTables = s.config.Format == sparksql.Delta && s.config.IsInNamedCatalog(table) && table.Provider != sparksql.Iceberg
}

func (s *stagingArea) wasUsed() bool { return s.namesGiven.Load() > 0 }

func (s *stagingArea) nextName() string {
	return s.handle.Schema.QuoteTable(fmt.Sprint(s.handle.prefix(), s.namesGiven.Add(1)))
}

// create stores a query's rows, and gives the quoted name of their table.
func (s *stagingArea) create(ctx context.Context, query string) (string, error) {
	verb := "CREATE OR REPLACE"
	name := s.takeSpare()
	if name == "" {
		verb = "CREATE"
		name = s.nextName()
	}
	return name, s.store(ctx, verb, name, query)
}

// store makes a table of this quoted name from a query, in the connection's format.
func (s *stagingArea) store(ctx context.Context, verb, name, query string) error {
	return withStagingRemedy(s.session.Exec(ctx, fmt.Sprintf("%s TABLE %s USING %s AS %s", verb, name, s.config.Format, query)))
}

// These match the errors of a catalog that cannot hold staging tables as the connection asks for them.
var (
	refusesStagedCreate = regexp.MustCompile(`(?i)stage-create is (currently )?not supported`) // S3 Tables
	refusesFormat       = regexp.MustCompile(`MANAGED_TABLE_FORMAT`)                           // Unity Catalog
)

// withStagingRemedy keeps such an error from being taken for a fault of the query, and from being tried again.
func withStagingRemedy(err error) error {
	var remedy string
	switch {
	case sparksql.Mentions(err, refusesStagedCreate):
		remedy = "This catalog cannot make a table from a query. " +
			"In the connection, set staging to a schema of another catalog, such as spark_catalog.default"
	case sparksql.Mentions(err, refusesFormat):
		remedy = "In the connection, set staging_format to delta"
	default:
		return err
	}
	return pace.Final{Err: fmt.Errorf("a staging table cannot be made: %w\n  %s", err, remedy)}
}

// takeSpare gives "" if there is none.
func (s *stagingArea) takeSpare() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.spare) == 0 {
		return ""
	}
	name := s.spare[0]
	s.spare = s.spare[1:]
	return name
}

// release is for a table whose rows are no longer needed. What it does not drop, dropAll does.
func (s *stagingArea) release(ctx context.Context, name string) {
	if !s.reusesTables {
		_ = s.drop(ctx, name)
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.spare = append(s.spare, name)
}

func (s *stagingArea) drop(ctx context.Context, name string) error {
	// Without PURGE, Iceberg keeps the files. Some catalogs do not know it.
	err := s.session.Exec(ctx, "DROP TABLE IF EXISTS "+name+" PURGE")
	if sparksql.IsException(err) {
		return s.session.Exec(ctx, "DROP TABLE IF EXISTS "+name)
	}
	return err
}

func (s *stagingArea) list(ctx context.Context) ([]string, error) {
	return s.handle.Schema.ListTables(ctx, s.session, s.handle.prefix())
}

// checkSchema makes sure of a schema that the connection names. The table's own may be yet to be created.
func (s *stagingArea) checkSchema(ctx context.Context) error {
	if s.config.Schema == nil {
		return nil
	}
	_, err := s.list(ctx)
	if exception, isFromSpark := errors.AsType[*sparksql.Error](err); isFromSpark {
		return &sqlgen.InputError{
			Cause:  "the connection's staging schema cannot be used: " + exception.Message,
			Remedy: "Create it, or correct staging in lakefill.yaml.",
		}
	}
	return err
}

func (s *stagingArea) dropAll(ctx context.Context) error {
	names, err := s.list(ctx)
	if sparksql.IsMissingTable(err) {
		return nil
	}
	for _, name := range names {
		err = errors.Join(err, s.drop(ctx, name))
	}
	return err
}

// Stop ends the statements of a dead run, and drops its staging tables. It spares the parcels on its shelf.
func (d *Driver) Stop(ctx context.Context, encodedHandle string) error {
	var dead handle
	if json.Unmarshal([]byte(encodedHandle), &dead) != nil || uuid.Validate(dead.Session) != nil {
		return errors.New("its journal is damaged: remove it from the state folder")
	}
	if err := d.transport.Stop(ctx, dead.Session); err != nil {
		return err
	}
	session, err := d.newSession(ctx, time.UTC)
	if err != nil {
		return err
	}
	defer session.Close()
	left := stagingArea{session: session, handle: dead}
	_ = left.dropAll(ctx) // litter must not keep a backfill from starting
	_ = dropUnrecordedRows(ctx, session, dead)
	return nil
}
