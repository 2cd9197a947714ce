package iceberg

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/history"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/resolver"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// sources are the tables and files that a job reads. Each table is read at the snapshot that it has when it is first named.
type sources struct {
	*resolver.Sources
	tables   *tableFinder
	ownTable sqlgen.TableName
	standIn  emptyTable     // for the job's own table while that is missing; "" if the query does not need one
	shelves  []engine.Shelf // of a pipeline's earlier jobs

	// What the queries were found to read.
	readsOwnTable bool
	pinned        []string // each other table, with its snapshot
}

func (d *driver) openSources(session *duck.Session, job *sqlgen.Job) (*sources, error) {
	jobDir, err := filepath.Abs(filepath.Dir(job.Path))
	if err != nil {
		return nil, err
	}
	s := &sources{tables: d.newTableFinder(session), ownTable: job.Table}
	s.Sources = resolver.NewSources(session, jobDir, d.catalog.Objects, s.find)
	return s, nil
}

// find gives a table to a query, and notes that it is read.
func (s *sources) find(ctx context.Context, name sqlgen.TableName) (resolver.Table, error) {
	found, err := s.tables.load(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case found == nil && s.standIn != "" && s.isOwnTable(name):
		s.readsOwnTable = true
		return s.standIn, nil
	case found == nil:
		return nil, nil
	case s.isOwnTable(name):
		s.readsOwnTable = true
	default:
		s.notePinned(found.table)
	}
	return asIfPublished(ctx, found, s.shelves)
}

func (s *sources) notePinned(tbl *table.Table) {
	if tbl.CurrentSnapshot() == nil {
		return
	}
	pinned := fmt.Sprintf("%s at snapshot %s", lake.NameOf(tbl), history.Current(tbl))
	if !slices.Contains(s.pinned, pinned) {
		s.pinned = append(s.pinned, pinned)
	}
}

func (s *sources) isOwnTable(name sqlgen.TableName) bool {
	return s.ownTable.WithoutDefaultSchema().EqualFold(name.WithoutDefaultSchema())
}

// standInForOwnTable has queries read a query with no rows for as long as the job's table is missing.
func (s *sources) standInForOwnTable(ctx context.Context, noRows string) error {
	s.standIn = emptyTable(noRows)
	return s.Redefine(ctx, s.ownTable)
}

// emptyTable is a query with no rows, which is read as a table.
type emptyTable string

func (e emptyTable) Empty() string { return string(e) }

func (emptyTable) Files(context.Context, prune.Condition) (map[string]int64, error) { return nil, nil }

func (e emptyTable) Scan(context.Context, prune.Condition, func(string) bool) (*duck.Scan, error) {
	return &duck.Scan{SQL: string(e)}, nil
}

// tableFinder loads the catalog's tables for queries.
type tableFinder struct {
	catalog *lake.Catalog
	session *duck.Session
	known   map[string]sourceTable // by name and UUID
}

func (d *driver) newTableFinder(session *duck.Session) *tableFinder {
	return &tableFinder{catalog: d.catalog, session: session, known: map[string]sourceTable{}}
}

// find is a [resolver.TableFinder].
func (f *tableFinder) find(ctx context.Context, name sqlgen.TableName) (resolver.Table, error) {
	found, err := f.load(ctx, name)
	if found == nil {
		return nil, err
	}
	return found, nil
}

// load gives a table with its present rows, or nil if there is none. One that was loaded before keeps the columns
// that it had then, so a query that adds a column to the table that it reads means the same for every slice.
func (f *tableFinder) load(ctx context.Context, name sqlgen.TableName) (*sourceTable, error) {
	tbl, err := f.catalog.Load(ctx, name)
	if tbl == nil {
		return nil, err
	}
	id := lake.NameOf(tbl) + tbl.Metadata().TableUUID().String()
	source, isKnown := f.known[id]
	if !isKnown {
		source = sourceTable{session: f.session, schema: tbl.Schema()}
		source.noRows, err = snapshot.Empty(lake.NameOf(tbl), source.schema)
		if err != nil {
			return nil, err
		}
	}
	source.table = tbl
	source.snapshot, err = snapshot.Open(ctx, tbl, tbl.CurrentSnapshot(), source.snapshot)
	if err != nil {
		return nil, err
	}
	f.known[id] = source
	return &source, nil
}

// sourceTable is a table that a query reads, at one snapshot.
type sourceTable struct {
	session  *duck.Session
	table    *table.Table
	schema   *ice.Schema
	snapshot *snapshot.Snapshot
	noRows   string
}

func (s *sourceTable) Empty() string { return s.noRows }

func (s *sourceTable) Files(ctx context.Context, where prune.Condition) (map[string]int64, error) {
	tasks, err := s.snapshot.Plan(ctx, s.schema, where)
	if err != nil {
		return nil, err
	}
	sizes := map[string]int64{}
	for _, task := range tasks {
		sizes[task.File.FilePath()] = task.File.FileSizeBytes()
	}
	return sizes, snapshot.Check(s.table, tasks)
}

func (s *sourceTable) Scan(ctx context.Context, where prune.Condition, isWanted func(location string) bool) (*duck.Scan, error) {
	tasks, err := s.snapshot.Plan(ctx, s.schema, where)
	if err != nil {
		return nil, err
	}
	tasks = slices.DeleteFunc(tasks, func(task snapshot.Task) bool { return !isWanted(task.File.FilePath()) })
	return snapshot.Scan(ctx, s.session, s.table, s.schema, tasks)
}
