package databricks

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
)

// A staged run's rows are in tables of the staging schema, and the records of its parcels are in the state folder.

const readsAtOnce = 8

// Parcels reads the first parcel of every staged run, which names its table, and the rest only of those that are wanted.
func (d *driver) Parcels(ctx context.Context, table sqlgen.TableName, run string) ([]engine.Parcel, error) {
	state, err := d.store(ctx)
	if err != nil {
		return nil, err
	}
	ids, err := state.ShelvedRuns(ctx)
	if err != nil {
		return nil, err
	}
	var all []engine.Parcel
	for _, id := range ids {
		if run != "" && !ledger.IsPartOf(id, run) {
			continue
		}
		parcels, err := parcelsOf(ctx, state, id, d.FullName(table))
		if err != nil {
			return nil, err
		}
		all = append(all, parcels...)
	}
	return all, nil
}

// parcelsOf gives those of one run. With a table, it gives none of a run on another.
func parcelsOf(ctx context.Context, state store.Store, run string, table sqlgen.TableName) ([]engine.Parcel, error) {
	numbers, err := state.ParcelNumbers(ctx, run)
	if err != nil || len(numbers) == 0 {
		return nil, err
	}
	if table != nil {
		first, err := state.Parcel(ctx, run, numbers[0])
		if first == nil || !table.EqualFold(first.Table) {
			return nil, err
		}
	}

	found := make([]*engine.Parcel, len(numbers))
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(readsAtOnce)
	for i, number := range numbers {
		readers.Go(func() (err error) {
			found[i], err = state.Parcel(ctx, run, number)
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	var parcels []engine.Parcel
	for _, parcel := range found {
		if parcel != nil { // it was discarded after it was listed
			parcels = append(parcels, *parcel)
		}
	}
	return parcels, nil
}

// NoteParcel stores a parcel that no task has made.
func (d *driver) NoteParcel(ctx context.Context, parcel engine.Parcel) error {
	state, err := d.storeOfIdleRun(ctx, parcel.ID)
	if err != nil {
		return err
	}
	parcel.Table = d.FullName(parcel.Table)
	return state.AddParcel(ctx, parcel)
}

// Discard refuses while a task may be reading or writing the shelf.
func (d *driver) Discard(ctx context.Context, shelf engine.Shelf) error {
	state, err := d.storeOfIdleRun(ctx, shelf.ID)
	if err != nil {
		return err
	}
	return d.removeShelf(ctx, state, shelf)
}

// storeOfIdleRun fails if the workspace is still at work on the run.
func (d *driver) storeOfIdleRun(ctx context.Context, run string) (store.Store, error) {
	state, err := d.store(ctx)
	if err != nil {
		return store.Store{}, err
	}
	record, err := d.watchAttempt(ctx, state, run, engine.Look)
	if err == nil && record != nil && record.Live {
		err = fmt.Errorf("run %s is still going on\n  Wait for it, or stop it with lakefill cancel %[1]s", run)
	}
	return state, err
}

// removeShelf drops the rows before their records, so that a second try still finds what is left.
func (d *driver) removeShelf(ctx context.Context, state store.Store, shelf engine.Shelf) error {
	if d.warehouseOfRecords == nil {
		return errNoWarehouse
	}
	schemas := []sparksql.Schema{d.staging.SchemaFor(shelf.Table)}
	for _, parcel := range shelf.Parcels {
		place, err := script.PlaceOf(parcel)
		if err != nil { // it has no rows
			continue
		}
		if !slices.ContainsFunc(schemas, func(known sparksql.Schema) bool { return slices.Equal(known, place.Schema()) }) {
			schemas = append(schemas, place.Schema())
		}
	}
	for _, schema := range schemas {
		names, err := schema.ListTables(ctx, d.warehouseOfRecords, script.ShelfPrefixOf(shelf.ID))
		if err != nil && !sparksql.IsMissingTable(err) {
			return err
		}
		for _, name := range names {
			if _, err := d.warehouseOfRecords.Rows(ctx, "DROP TABLE IF EXISTS "+name); err != nil {
				return err
			}
		}
	}
	return d.client.Delete(ctx, state.ShelfPath(shelf.ID))
}

// clearPublishedShelf is for a publishing that nobody waited for. If it fails, the shelf is left to clean.
func (d *driver) clearPublishedShelf(ctx context.Context, state store.Store, run string) {
	if parcels, _ := parcelsOf(ctx, state, run, nil); len(parcels) > 0 {
		_ = d.removeShelf(ctx, state, engine.NewShelf(parcels))
	}
}

// updateFromShelf corrects the record of a staging that has ended, since its shelf may have been cleared or completed since.
func updateFromShelf(ctx context.Context, state store.Store, record *engine.RunRecord) error {
	numbers, err := state.ParcelNumbers(ctx, record.ID)
	if err != nil {
		return err
	}
	isStaged := func(slice engine.SliceRecord) bool { return slice.Status == engine.Staged }
	switch {
	case len(numbers) == 0 && slices.ContainsFunc(record.Slices, isStaged):
		record.Status = string(lakehouse.RunDiscarded)
	case len(numbers) > 0 && record.Status != string(lakehouse.RunStaged):
		last, err := state.Parcel(ctx, record.ID, numbers[len(numbers)-1])
		if last != nil && len(last.Slices) == 0 {
			record.Status = string(lakehouse.RunStaged)
		}
		return err
	}
	return nil
}

// recordOfShelf is for a staging that found no slice to compute, and so submitted nothing. It gives nil for any other run.
func (d *driver) recordOfShelf(ctx context.Context, state store.Store, run string) (*engine.RunRecord, error) {
	parcels, err := parcelsOf(ctx, state, run, nil)
	if len(parcels) == 0 {
		return nil, err
	}
	record := ledger.RecordOfShelf(engine.NewShelf(parcels))
	record.Location = d.location
	return &record, nil
}

// addUnrecordedShelves lists the tables of stagings that ended before any of their rows got a parcel.
func (s *leftoverSearch) addUnrecordedShelves(ctx context.Context, attempts []*store.Attempt) error {
	warehouse := s.driver.warehouseOfRecords
	stagings := slices.DeleteFunc(slices.Clone(attempts), func(attempt *store.Attempt) bool { return attempt.Shelving == nil })
	if warehouse == nil || len(stagings) == 0 {
		return nil
	}
	existing, err := s.driver.staging.SchemaFor(s.table).ListTables(ctx, warehouse, script.ShelfPrefix)
	if err != nil && !sparksql.IsMissingTable(err) {
		return err
	}
	for _, attempt := range stagings {
		name := attempt.Shelving.Place.SQL()
		if !slices.Contains(existing, name) {
			continue
		}
		numbers, err := s.store.ParcelNumbers(ctx, attempt.ID)
		if err != nil {
			return err
		}
		if len(numbers) == 0 { // or it goes with the rest of its run's shelf
			s.addStagingTable(name)
		}
	}
	return nil
}
