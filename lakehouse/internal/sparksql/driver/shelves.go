package driver

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
)

// This file finds and clears shelves, with no table open.

var _ engine.Shelver = (*Driver)(nil)

// catalogCallsAtOnce bounds the listings or drops that run side by side.
const catalogCallsAtOnce = 4

// Parcels looks where a table's rows are staged. With no table it looks in the connection's staging schema,
// and searches the catalogs only for a run that is named.
func (d *Driver) Parcels(ctx context.Context, table sqlgen.TableName, run string) ([]engine.Parcel, error) {
	if table == nil && run == "" && d.staging.Schema == nil {
		return nil, nil
	}
	session, err := d.newSession(ctx, time.UTC)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	tables, err := d.listShelves(ctx, session, table, run)
	if err != nil {
		return nil, err
	}
	if table == nil && run != "" && len(tables) == 0 {
		tables = searchForShelves(ctx, session, run)
	}
	skipsForbidden := run == ""
	parcels, err := sparksql.ReadParcels(ctx, session, tables, skipsForbidden)
	if err != nil || table == nil {
		return parcels, errors.Join(err, ctx.Err())
	}
	return parcelsOf(ctx, session, table, parcels)
}

// listShelves looks in the table's own schema too, where a connection with no staging schema would have put them.
func (d *Driver) listShelves(ctx context.Context, session Session, table sqlgen.TableName, run string) ([]sparksql.ShelfTable, error) {
	var schemas []sparksql.Schema
	if d.staging.Schema != nil {
		schemas = append(schemas, d.staging.Schema)
	}
	if table != nil {
		schemas = append(schemas, sparksql.Staging{}.SchemaFor(table))
	}
	var all []sparksql.ShelfTable
	for i, schema := range schemas {
		found, err := schema.ListShelves(ctx, session, table, run)
		// A user with a staging schema may have no right to list the table's.
		if err != nil && (i == 0 || !sparksql.IsException(err)) {
			return nil, err
		}
		all = append(all, found...)
	}
	return withoutRepeats(all), nil
}

// withoutRepeats is for one schema that was listed under two names.
func withoutRepeats(tables []sparksql.ShelfTable) []sparksql.ShelfTable {
	slices.SortStableFunc(tables, func(a, b sparksql.ShelfTable) int { return strings.Compare(a.Bare(), b.Bare()) })
	return slices.CompactFunc(tables, func(a, b sparksql.ShelfTable) bool { return a.Bare() == b.Bare() })
}

// parcelsOf leaves out those of another schema's table of the same name, which share a staging schema with this one's.
func parcelsOf(ctx context.Context, session Session, name sqlgen.TableName, parcels []engine.Parcel) ([]engine.Parcel, error) {
	if !slices.ContainsFunc(parcels, func(parcel engine.Parcel) bool { return !name.EqualFold(parcel.Table) }) {
		return parcels, nil
	}
	table, err := sparksql.Inspect(ctx, session, name)
	if err != nil {
		return nil, err
	}
	isWanted := map[string]bool{}
	for _, parcel := range parcels {
		hasFullName := table != nil && table.FullName.EqualFold(sparksql.PlaceOf(&parcel).Table)
		if hasFullName || name.EqualFold(parcel.Table) {
			isWanted[parcel.ID] = true
		}
	}
	return slices.DeleteFunc(parcels, func(parcel engine.Parcel) bool { return !isWanted[parcel.ID] }), nil
}

// mostSchemasToSearch keeps a mistyped id from costing minutes. A catalog with more is passed over, and the user names the table.
const mostSchemasToSearch = 100

// searchForShelves lists the current schema, and those of every catalog. It passes over whatever cannot be listed.
func searchForShelves(ctx context.Context, session Session, run string) []sparksql.ShelfTable {
	var current sparksql.Schema
	schemas := []sparksql.Schema{current}
	for _, catalog := range sparksql.ListCatalogs(ctx, session) {
		if more := sparksql.ListSchemas(ctx, session, catalog); len(more) <= mostSchemasToSearch {
			schemas = append(schemas, more...)
		}
	}
	found := make([][]sparksql.ShelfTable, len(schemas))
	var listers errgroup.Group
	listers.SetLimit(catalogCallsAtOnce)
	for i, schema := range schemas {
		listers.Go(func() error {
			found[i], _ = schema.ListShelves(ctx, session, nil, run)
			return nil
		})
	}
	_ = listers.Wait() // none fails
	return withoutRepeats(slices.Concat(found...))
}

// NoteParcel stores a record beside the run's others.
func (d *Driver) NoteParcel(ctx context.Context, parcel engine.Parcel) error {
	session, err := d.newSession(ctx, time.UTC)
	if err != nil {
		return err
	}
	defer session.Close()
	area := newStagingArea(session, d.staging, parcel.Table)
	return newShelfWriter(area, parcel.Table, parcel.ID).record(ctx, parcel, nil)
}

// Discard drops the records last, so that a shelf which is half cleared is still found.
func (d *Driver) Discard(ctx context.Context, shelf engine.Shelf) error {
	session, err := d.newSession(ctx, time.UTC)
	if err != nil {
		return err
	}
	defer session.Close()
	var tables []sparksql.ShelfTable
	var listed []sparksql.Schema
	for _, parcel := range shelf.Parcels {
		schema := sparksql.PlaceOf(&parcel).Schema
		if slices.ContainsFunc(listed, func(other sparksql.Schema) bool { return slices.Equal(other, schema) }) {
			continue
		}
		listed = append(listed, schema)
		found, err := schema.ListShelves(ctx, session, shelf.Table, shelf.ID)
		if err != nil {
			return err
		}
		tables = append(tables, found...)
	}
	return dropShelfTables(ctx, session, slices.DeleteFunc(tables, func(t sparksql.ShelfTable) bool { return !t.IsOf(shelf.ID) }))
}

// dropShelfTables drops those of rows, and then the records.
func dropShelfTables(ctx context.Context, session Session, tables []sparksql.ShelfTable) error {
	area := stagingArea{session: session}
	for _, content := range []sparksql.ShelfContent{sparksql.ShelfRows, sparksql.ShelfRecord} {
		var droppers errgroup.Group
		droppers.SetLimit(catalogCallsAtOnce)
		for _, table := range tables {
			if table.Content == content {
				droppers.Go(func() error { return area.drop(ctx, table.Quoted()) })
			}
		}
		if err := droppers.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// dropUnrecordedRows drops the rows that a dead attempt had computed for a shelf, and that no parcel has taken.
func dropUnrecordedRows(ctx context.Context, session Session, dead handle) error {
	tables, err := dead.Schema.ListShelves(ctx, session, nil, "")
	if err != nil {
		return err
	}
	own := slices.DeleteFunc(tables, func(t sparksql.ShelfTable) bool { return t.Attempt != dead.attempt() })
	const skipsForbidden = false
	parcels, err := sparksql.ReadParcels(ctx, session, own, skipsForbidden)
	if err != nil {
		return err
	}
	isRecorded := map[string]bool{}
	for _, parcel := range parcels {
		for _, bare := range sparksql.PlaceOf(&parcel).Rows {
			isRecorded[bare] = true
		}
	}
	isNeeded := func(t sparksql.ShelfTable) bool { return t.Content == sparksql.ShelfRecord || isRecorded[t.Bare()] }
	return dropShelfTables(ctx, session, slices.DeleteFunc(own, isNeeded))
}

// unrecordedRowsLife is how long after a run's start its rows are spared with no record. It may be at work on another machine.
const unrecordedRowsLife = 7 * 24 * time.Hour

// unrecordedShelves lists the runs that have rows on a shelf and no record at all, so that only their tables' names tell of them.
func (d *Driver) unrecordedShelves(ctx context.Context, session Session, table sqlgen.TableName) ([]engine.Leftover, error) {
	tables, err := d.listShelves(ctx, session, table, "")
	if err != nil {
		return nil, err
	}
	byRun := map[string][]sparksql.ShelfTable{}
	var runs []string
	for _, found := range tables {
		if byRun[found.Run] == nil {
			runs = append(runs, found.Run)
		}
		byRun[found.Run] = append(byRun[found.Run], found)
	}

	var leftovers []engine.Leftover
	for _, run := range runs {
		own := byRun[run]
		if slices.ContainsFunc(own, func(t sparksql.ShelfTable) bool { return t.Content == sparksql.ShelfRecord }) {
			continue
		}
		leftovers = append(leftovers, engine.Leftover{
			Table:     table.String(),
			What:      "the rows that run " + run + " had begun to stage",
			Run:       run,
			IsStaged:  true,
			KeptUntil: own[0].RunStarted().Add(unrecordedRowsLife),
			Remove:    func(ctx context.Context) error { return d.dropInNewSession(ctx, own) },
		})
	}
	return leftovers, nil
}

func (d *Driver) dropInNewSession(ctx context.Context, tables []sparksql.ShelfTable) error {
	session, err := d.newSession(ctx, time.UTC)
	if err != nil {
		return err
	}
	defer session.Close()
	return dropShelfTables(ctx, session, tables)
}
