// Package resolver points a query's references at what DuckDB can read: files, loaded tables, and views of the lake's
// tables that have only the files which the query needs.
//
// A job's query is run once for each batch, with other dates in it. Each such text is a binding. A source that every binding
// names is shared, and is opened once by [Sources.Share]. Any other is a binding's own.
//
//   - sources.go opens the sources, and resolve.go rewrites a binding to read them.
//   - text.go has CSV and JSON sources keep their values, and dataset.go reads remote Parquet files as a table.
//   - tables.go makes the views of tables, by what probe.go learns of the query's filters.
//   - cluster.go copies a source in the slices' order (excerpt.go) if costs.go finds that worthwhile. windows.go tells which
//     of its rows the run needs.
//   - bytes.go adds up what is read.
package resolver

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/files"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lineage"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/parquetfiles"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/sqltext"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/textfiles"
)

// Sources are those of one job's queries.
type Sources struct {
	session   *duck.Session
	finder    *files.Finder
	parquet   *parquetfiles.Reader
	findTable TableFinder
	probe     *probe // nil until it is needed

	// What is known of the queries.
	mainQuery   string // the first that was shared
	mainCasts   textfiles.Casts
	columnsRead sqltext.ColumnsRead
	parsesText  bool                // of the last query that was shared
	destination lineage.Destination // nil if no table is written
	narrowing   string              // a condition on the main query's result; may be ""
	knownNeeds  map[string]needs    // of some bindings, by their text once their files are resolved

	shared   openSources
	tables   map[string]*lakeTable // by tableKey
	ownFiles sync.Map              // has the text of each reference to files that only some bindings read
}

// source is what a query reads in the place of a reference.
type source struct {
	relation string
	alias    string // is given unless the query has one; may be ""

	isLoaded     bool     // the relation is a table of the session
	parquetFiles string   // spells the Parquet files behind the relation, if a copy of their rows could take its place
	guessedTable string   // has the rows with their guessed types, if the relation has others; checks read this one
	excerpt      *excerpt // is read instead by the queries that it serves; may be nil
}

// openSources are sources by the text of their references.
type openSources map[string]*source

// NewSources takes relative paths to start at dir, which is absolute.
func NewSources(session *duck.Session, dir string, store *objects.Store, findTable TableFinder) *Sources {
	s := &Sources{
		session:    session,
		finder:     files.NewFinder(session, dir, store),
		findTable:  findTable,
		knownNeeds: map[string]needs{},
		shared:     openSources{},
		tables:     map[string]*lakeTable{},
	}
	s.parquet = parquetfiles.NewReader(session, s.finder, s.columnsRead.MayRead)
	return s
}

// Share opens the sources that two bindings of one query have in common, and reports whether those are all.
// CSV and JSON files are read here, once.
func (s *Sources) Share(ctx context.Context, first, last string) (areAllShared bool, err error) {
	// This comes before DuckDB sees any part of the query. Even to describe a PIVOT, it runs the statements in its WITH clause.
	if write := sqltext.FindWrite(first); write != nil {
		return false, &duck.Error{Line: write.Line, Message: write.Reason, Remedy: "A query may only read. Keep one SELECT."}
	}
	if s.mainQuery == "" {
		s.mainQuery = first
	}
	s.columnsRead.Add(first)
	s.parsesText = sqltext.ParsesText(first)

	isInLast := map[string]bool{}
	for _, ref := range sqltext.References(last) {
		isInLast[ref.Text] = true
	}
	areAllShared = true
	var texts []*textSource
	for _, ref := range sqltext.References(first) {
		if !isInLast[ref.Text] {
			areAllShared = false
			continue
		}
		if s.shared[ref.Text] != nil {
			continue
		}
		opened, text, err := s.openShared(ctx, ref, first)
		if err != nil {
			return false, atReference(err, ref)
		}
		s.shared[ref.Text] = opened
		if text != nil {
			texts = append(texts, text)
		}
	}

	writesTable := first == s.mainQuery && s.destination != nil
	if !writesTable {
		return areAllShared, refuseDoubts(texts, nil)
	}
	return areAllShared, s.keepSharedValues(ctx, texts, areAllShared)
}

// openShared opens any kind of source. It gives a textSource too for CSV and JSON.
// A table's reference is left as it is, until a binding tells which of its files are needed.
func (s *Sources) openShared(ctx context.Context, ref sqltext.Reference, query string) (*source, *textSource, error) {
	unchanged := &source{relation: ref.Text}
	if sqltext.IsName(ref) {
		isTable, err := s.shareTable(ctx, ref.Name())
		if isTable || err != nil {
			return unchanged, nil, err
		}
	}
	found, isFiles, err := s.findFiles(ctx, ref)
	switch {
	case !isFiles:
		return unchanged, nil, err
	case parquetfiles.IsDataset(found):
		return unchanged, nil, found.Explain(s.shareDataset(ctx, ref, found))
	}
	return s.openFiles(ctx, ref, found, query)
}

// openOwn opens the files that only this binding names, for as long as the context's scope.
func (s *Sources) openOwn(ctx context.Context, query string) (openSources, []*textSource, error) {
	own := openSources{}
	var texts []*textSource
	for _, ref := range sqltext.References(query) {
		if s.shared[ref.Text] != nil || own[ref.Text] != nil {
			continue
		}
		found, isFiles, err := s.findFiles(ctx, ref)
		if err != nil {
			return nil, nil, atReference(err, ref)
		}
		if !isFiles {
			continue
		}
		opened, text, err := s.openFiles(ctx, ref, found, query)
		if err != nil {
			return nil, nil, atReference(err, ref)
		}
		own[ref.Text] = opened
		if text != nil {
			texts = append(texts, text)
		}
	}
	return own, texts, nil
}

// IsReadBy reports whether a query names any of the shared files.
func (s *Sources) IsReadBy(query string) bool {
	return slices.ContainsFunc(sqltext.References(query), func(ref sqltext.Reference) bool {
		shared := s.shared[ref.Text]
		return shared != nil && shared.mayGetExcerpt()
	})
}

// CheckFiles makes sure that the files which only this binding names are there.
func (s *Sources) CheckFiles(ctx context.Context, query string) error {
	for _, ref := range sqltext.References(query) {
		if s.shared[ref.Text] != nil {
			continue
		}
		_, isFiles, err := s.findFiles(ctx, ref)
		if err != nil {
			return atReference(err, ref)
		}
		if isFiles {
			s.ownFiles.Store(ref.Text, true)
		}
	}
	return nil
}

// findFiles fetches nothing. It reports false after an error, and for a reference to anything but files.
func (s *Sources) findFiles(ctx context.Context, ref sqltext.Reference) (files.Source, bool, error) {
	found, isFiles, err := s.finder.Find(ctx, ref)
	if !isFiles || s.destination == nil {
		return found, isFiles, err
	}
	found, err = s.finder.KeepFolderText(ctx, found, s.goesIntoString)
	return found, err == nil, err
}

// openFiles makes files ready to be read, for as long as the context's scope. It gives a textSource too for CSV and JSON.
func (s *Sources) openFiles(ctx context.Context, ref sqltext.Reference, found files.Source, query string) (*source, *textSource, error) {
	local, err := s.finder.Fetch(ctx, found)
	if err != nil {
		return nil, nil, err
	}
	if local.Format.IsText() {
		text, err := s.loadText(ctx, ref, local, query)
		if err != nil {
			return nil, nil, err
		}
		return text.opened, text, nil
	}
	if local.Format != files.Parquet {
		return &source{relation: local.Relation(), alias: local.Alias}, nil, nil
	}

	exact, err := s.parquet.Exact(ctx, local)
	if err != nil {
		return nil, nil, local.Explain(err)
	}
	opened := &source{relation: exact.Relation(), alias: exact.Alias}
	// A copy of the rows would lack the reader's own columns.
	if len(sqltext.ReaderColumnsIn(query)) == 0 {
		opened.parquetFiles = exact.Paths
	}
	return opened, nil, nil
}

// spell gives the text that takes a reference's place.
func (s *source) spell(ref sqltext.Reference) string {
	if s.alias == "" || ref.HasAlias {
		return s.relation
	}
	return s.relation + " AS " + duck.Name(s.alias)
}

// atReference gives an error in a source the line of its reference.
func atReference(err error, ref sqltext.Reference) error {
	if explained, ok := errors.AsType[*duck.Error](err); ok {
		explained.Line = ref.Line
	}
	return err
}
