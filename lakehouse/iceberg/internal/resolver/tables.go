package resolver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen"
)

// Table is a table of the lake at one snapshot. It may be used concurrently.
type Table interface {
	// Empty gives a query with the table's columns and no rows.
	Empty() string
	// Files gives the size of each data file that may hold rows which meet a condition, by its location.
	Files(ctx context.Context, where prune.Condition) (map[string]int64, error)
	// Scan reads the wanted ones of those files.
	Scan(ctx context.Context, where prune.Condition, wanted func(location string) bool) (*duck.Scan, error)
}

// TableFinder gives nil for a name that is no table of the lake.
type TableFinder func(ctx context.Context, name sqlgen.TableName) (Table, error)

// outlineCatalog has a view with no rows of each table, both in the session and in the probe.
const outlineCatalog = duck.OwnPrefix + "outline"

// lakeTable is a table that queries name. Each query gets a view of it with only the files that it needs.
type lakeTable struct {
	Table
	name    sqlgen.TableName
	standIn string // its table in the probe

	excerpt      *excerpt         // a copy of the files that every query reads; may be nil
	excerptFiles map[string]int64 // the sizes of those, by their locations
}

// tableKey is equal for names that differ only in letter case.
func tableKey(name sqlgen.TableName) string { return strings.ToLower(strings.Join(name, "\x00")) }

// tableOf gives nil unless a reference names a table or a dataset that has been shared.
func (s *Sources) tableOf(ref sqltext.Reference) *lakeTable {
	if sqltext.IsName(ref) {
		return s.tables[tableKey(ref.Name())]
	}
	return s.tables[ref.Text]
}

// tablesOf lists once each table that a query names.
func (s *Sources) tablesOf(query string) []*lakeTable {
	var tables []*lakeTable
	for _, ref := range sqltext.References(query) {
		if table := s.tableOf(ref); table != nil && !slices.Contains(tables, table) {
			tables = append(tables, table)
		}
	}
	return tables
}

// shareTable looks a name up in the lake unless it is known, and reports whether it is a table's.
func (s *Sources) shareTable(ctx context.Context, name sqlgen.TableName) (bool, error) {
	if s.tables[tableKey(name)] != nil {
		return true, nil
	}
	found, err := s.findTable(ctx, name)
	if found == nil {
		return false, err
	}
	return true, s.addTable(ctx, tableKey(name), name, found)
}

// addTable gives a table its stand-in and its outlines.
func (s *Sources) addTable(ctx context.Context, key string, name sqlgen.TableName, found Table) error {
	if err := s.openProbe(ctx); err != nil {
		return err
	}
	table := &lakeTable{Table: found, name: name, standIn: s.probe.session.UniqueName()}
	createStandIn := "CREATE TABLE " + table.standIn + " AS " + found.Empty()
	if err := s.probe.session.Exec(ctx, createStandIn+"; "+table.createOutline("FROM memory.main."+table.standIn)); err != nil {
		return err
	}
	s.tables[key] = table
	return s.session.Exec(ctx, table.createOutline(found.Empty()))
}

// hasBareName reports whether the name has no schema. A WITH clause may hide such a table.
func (t *lakeTable) hasBareName() bool { return len(t.name) == 1 }

func (t *lakeTable) createOutline(rows string) string {
	if t.hasBareName() {
		return "CREATE OR REPLACE VIEW " + duck.Name(t.name...) + " AS " + rows
	}
	return "ATTACH IF NOT EXISTS ':memory:' AS " + outlineCatalog + "; " + t.createView(outlineCatalog, rows)
}

func (t *lakeTable) createView(catalog, rows string) string {
	schema := duck.Name(catalog, t.viewSchema())
	return fmt.Sprintf("CREATE SCHEMA IF NOT EXISTS %s; CREATE OR REPLACE VIEW %s AS %s", schema, t.viewIn(catalog), rows)
}

// viewIn names the table's view in a catalog. It keeps the table's schema and name, by which a query may qualify its columns.
func (t *lakeTable) viewIn(catalog string) string {
	return duck.Name(catalog, t.viewSchema(), t.name.Bare())
}

func (t *lakeTable) viewSchema() string {
	if t.hasBareName() {
		return "main"
	}
	return t.name[:len(t.name)-1].String()
}

// spell gives the text that takes a reference's place.
// A bare name stays as it is, so that DuckDB decides whether a WITH clause hides the table.
func (t *lakeTable) spell(ref sqltext.Reference, catalog string) string {
	if t.hasBareName() {
		return ref.Text
	}
	return t.viewIn(catalog)
}

// spellTables points a query at its tables' views in a catalog.
func (s *Sources) spellTables(query, catalog string) string {
	return sqltext.Rewrite(query, func(ref sqltext.Reference) string {
		if table := s.tableOf(ref); table != nil {
			return table.spell(ref, catalog)
		}
		return ref.Text
	})
}

// resolveTables points a query, whose files are resolved, at the rows that it needs of its tables.
// Their views are in a new catalog, which lasts as long as the context's scope.
func (s *Sources) resolveTables(ctx context.Context, query string) (string, error) {
	tables := s.tablesOf(query)
	if len(tables) == 0 {
		return query, nil
	}
	needed := s.needsOf(ctx, query)
	catalog := s.session.UniqueName()
	statements := []string{"ATTACH ':memory:' AS " + catalog}
	var withEntries []string
	for _, table := range tables {
		rows, err := table.rowsFor(ctx, needed.ofTables[table])
		if err != nil {
			return "", err
		}
		statements = append(statements, table.createView(catalog, rows))
		if table.hasBareName() {
			entry := fmt.Sprintf("%s AS NOT MATERIALIZED (FROM %s)", duck.Name(table.name...), table.viewIn(catalog))
			withEntries = append(withEntries, entry)
		}
	}
	s.session.DetachAtScopeEnd(ctx, catalog)

	query = s.spellTables(query, catalog)
	if len(withEntries) > 0 {
		query = fmt.Sprintf("WITH %s FROM (%s\n)", strings.Join(withEntries, ", "), query)
	}
	return query, s.session.Exec(ctx, strings.Join(statements, "; "))
}

// rowsFor gives a query with all rows that may meet a condition. It reads the excerpt in the place of its files if it can.
func (t *lakeTable) rowsFor(ctx context.Context, where prune.Condition) (string, error) {
	usesExcerpt := t.excerpt.serves(where)
	scan, err := t.Scan(ctx, where, func(location string) bool {
		_, isInExcerpt := t.excerptFiles[location]
		return !usesExcerpt || !isInExcerpt
	})
	if err != nil {
		return "", err
	}
	if usesExcerpt {
		return fmt.Sprintf("FROM memory.main.%s UNION ALL (%s)", t.excerpt.table, scan.SQL), nil
	}
	return scan.SQL, nil
}

// chosenFiles are the files of a table that may meet a condition.
type chosenFiles struct {
	where prune.Condition
	sizes map[string]int64 // by location
}

// chooseFiles lists the data files that a binding reads of each of its tables.
func (s *Sources) chooseFiles(ctx context.Context, query string) (map[*lakeTable]chosenFiles, error) {
	tables := s.tablesOf(query)
	if len(tables) == 0 {
		return nil, nil
	}
	ctx, end := duck.Scope(ctx)
	defer end()
	query, err := s.resolveBinding(ctx, query)
	if err != nil {
		return nil, err
	}
	needed := s.needsOf(ctx, query)
	chosen := map[*lakeTable]chosenFiles{}
	for _, table := range tables {
		where := needed.ofTables[table]
		sizes, err := table.Files(ctx, where)
		if err != nil {
			return nil, err
		}
		chosen[table] = chosenFiles{where: where, sizes: sizes}
	}
	return chosen, nil
}

// Refresh makes a query see the present rows of those of its tables that match. No query may be under way.
func (s *Sources) Refresh(ctx context.Context, query string, matches func(sqlgen.TableName) bool) error {
	for _, table := range s.tablesOf(query) {
		if !matches(table.name) {
			continue
		}
		found, err := s.findTable(ctx, table.name)
		if err != nil {
			return err
		}
		if found != nil {
			table.Table = found
			table.excerpt = nil
			table.excerptFiles = nil
		}
	}
	return nil
}

// Redefine looks a table up anew, with its columns.
func (s *Sources) Redefine(ctx context.Context, name sqlgen.TableName) error {
	delete(s.tables, tableKey(name))
	_, err := s.shareTable(ctx, name)
	return err
}

// ReadsAmongOthers reports whether a query names a table, and some other source too.
func ReadsAmongOthers(query string, name sqlgen.TableName) bool {
	readsTable, readsOther := false, false
	for _, ref := range sqltext.References(query) {
		if sqltext.IsName(ref) && name.EqualFold(ref.Name()) {
			readsTable = true
		} else {
			readsOther = true
		}
	}
	return readsTable && readsOther
}
