package duck

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/references"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Scan reads a table of the lake.
type Scan struct {
	SQL    string
	Files  string // a list of the Parquet files behind it, or "" if there are none
	Bytes  int64  // of the table's own files
	Pinned string // names the table and its snapshot
}

// TableFinder returns nil for a name that is no table of the lake.
type TableFinder func(ctx context.Context, name []string) (*Scan, error)

// Sources points a query's references at its files and at the lake's tables.
type Sources struct {
	session   *Session
	dir       string
	parses    bool // the query takes text apart
	findTable TableFinder
	shared    map[string]*sharedSource // by the reference's text
}

// sharedSource is read by every slice, so it is looked up, and perhaps loaded, only once.
type sharedSource struct {
	relation string // what the query reads
	alias    string // given unless the query has one
	view     string // set for a table of the lake
	files    string // set while it is read from Parquet files
	loaded   bool
	bytes    int64 // of a table of the lake
}

// NewSources resolves relative paths against dir, which is absolute.
func NewSources(session *Session, dir string, findTable TableFinder) *Sources {
	return &Sources{session: session, dir: dir, findTable: findTable, shared: map[string]*sharedSource{}}
}

// Share prepares the sources that two bindings of one query have in common. CSV and JSON files are
// read here, once. It reports whether that was every source.
func (s *Sources) Share(ctx context.Context, first, last string) (all bool, err error) {
	others := referencesOf(last)
	s.parses = parsesText(first)
	// A reader's filename column is lost when its rows are loaded.
	needsReader := slices.ContainsFunc(token.Scan(first, token.DuckDB), func(t token.Token) bool { return t.Is("filename") })
	all = true
	for _, ref := range referencesOf(first) {
		if !slices.ContainsFunc(others, func(other reference) bool { return other.Text == ref.Text }) {
			all = false
		} else if s.shared[ref.Text] == nil {
			if s.shared[ref.Text], err = s.share(ctx, ref, needsReader); err != nil {
				return false, atReference(err, ref)
			}
		}
	}
	return all, nil
}

func (s *Sources) share(ctx context.Context, ref reference, needsReader bool) (*sharedSource, error) {
	if !ref.IsCall() && ref.Tokens[0].Kind != token.String {
		if source, err := s.shareTable(ctx, ref); source != nil || err != nil {
			return source, err
		}
	}
	f, isFile, err := s.fileSource(ctx, ref)
	if !isFile {
		return &sharedSource{relation: ref.Text}, err
	}
	source := &sharedSource{relation: f.call(), alias: f.alias}
	switch {
	case needsReader:
	case f.format == parquetFile:
		source.files = f.paths
	case f.format == csvFile || f.format == jsonFile:
		source.relation, err = s.session.loadText(ctx, f)
		source.loaded = true
		return source, unreadable(err, f)
	}
	return source, unreadable(s.session.checkGuesses(ctx, f), f)
}

func (s *Sources) shareTable(ctx context.Context, ref reference) (*sharedSource, error) {
	name := ref.Name()
	scan, err := s.findTable(ctx, name)
	if scan == nil {
		return nil, err
	}
	// A view under the table's own name lets DuckDB decide whether a WITH clause hides it.
	view := Name(name...)
	if last := len(name) - 1; last > 0 {
		schema := strings.Join(name[:last], ".")
		if slices.Contains([]string{"temp", "system", "memory"}, strings.ToLower(schema)) {
			schema += "." // DuckDB has catalogs of these names
		}
		view = Name(schema, name[last])
		if err := s.session.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+Name(schema)); err != nil {
			return nil, err
		}
	}
	return &sharedSource{relation: view, view: view, files: scan.Files, bytes: scan.Bytes}, s.session.Exec(ctx, "CREATE OR REPLACE VIEW "+view+" AS "+scan.SQL)
}

// load copies a source into the session, where it spills to disk if need be.
func (s *Sources) load(ctx context.Context, source *sharedSource, orderBy string) error {
	table := s.session.uniqueName()
	if err := s.session.Exec(ctx, fmt.Sprintf("CREATE TABLE %s AS FROM %s %s", table, source.relation, orderBy)); err != nil {
		return err
	}
	if source.view != "" {
		return s.session.Exec(ctx, "CREATE OR REPLACE VIEW "+source.view+" AS FROM "+table)
	}
	old, wasLoaded := source.relation, source.loaded
	source.relation, source.loaded = table, true
	if wasLoaded {
		return s.session.Exec(ctx, "DROP TABLE "+old)
	}
	return nil
}

// Refresh makes the query see the present rows of the tables that match.
func (s *Sources) Refresh(ctx context.Context, query string, matches func(name []string) bool) error {
	for _, ref := range referencesOf(query) {
		if source := s.shared[ref.Text]; source != nil && source.view != "" && matches(ref.Name()) {
			if _, err := s.shareTable(ctx, ref); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckFiles makes sure that the files which this binding alone names are there.
func (s *Sources) CheckFiles(ctx context.Context, query string) error {
	for _, ref := range referencesOf(query) {
		if s.shared[ref.Text] == nil {
			if _, _, err := s.fileSource(ctx, ref); err != nil {
				return atReference(err, ref)
			}
		}
	}
	return nil
}

// Resolve rewrites a query to read its sources. It may be called concurrently.
func (s *Sources) Resolve(ctx context.Context, query string) (string, error) {
	return references.Rewrite(query, referencesOf(query), func(ref reference) (string, error) {
		source := s.shared[ref.Text]
		if source == nil {
			f, isFile, err := s.fileSource(ctx, ref)
			if !isFile {
				return ref.Text, atReference(err, ref)
			}
			source = &sharedSource{relation: f.call(), alias: f.alias}
			if err := s.session.checkGuesses(ctx, f); err != nil {
				return "", atReference(unreadable(err, f), ref)
			}
		}
		return source.spell(ref), nil
	})
}

// ResolveShared rewrites only the references to shared sources, so it suits a query that is in part resolved.
func (s *Sources) ResolveShared(query string) (string, error) {
	return references.Rewrite(query, referencesOf(query), func(ref reference) (string, error) {
		if source := s.shared[ref.Text]; source != nil {
			return source.spell(ref), nil
		}
		return ref.Text, nil
	})
}

func (s *sharedSource) spell(ref reference) string {
	if s.alias == "" || ref.HasAlias {
		return s.relation
	}
	return s.relation + " AS " + Name(s.alias)
}

func atReference(err error, ref reference) error {
	if explained, ok := errors.AsType[*Error](err); ok {
		explained.Line = ref.Line
	}
	return err
}

// unreadable names the file in an error of its reader.
func unreadable(err error, f fileSource) error {
	explained, ok := errors.AsType[*Error](err)
	if !ok || explained.Remedy != "" {
		return err
	}
	path := f.paths
	if f.barePath != "" {
		path = Text(f.barePath)
	}
	explained.Message = fmt.Sprintf("cannot read %s: %s", path, explained.Message)
	explained.Remedy = fmt.Sprintf("Correct the file, or give its layout as options of %s(%s, ...).", f.function, path)
	if f.format == csvFile && strings.Contains(explained.Message, "unicode") {
		explained.Remedy = fmt.Sprintf("Save it as UTF-8, or name its encoding, as in read_csv(%s, encoding = 'windows-1252').", path)
	}
	if f.format == csvFile && strings.Contains(explained.Message, "parsing dialect") {
		explained.Remedy = "Look for lines that end in both CRLF and LF, or a quote that is never closed. " + explained.Remedy
	}
	return explained
}
