package enginetest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
	"github.com/lakefill/lakefill/sqlgen"
)

var _ executor.Shelver[string] = stager{}

// Shelve copies the slices into one table of SQLite's, which is their place.
func (s stager) Shelve(ctx context.Context, staged []stagedSlice, parcel engine.Parcel) (err error) {
	var queries []string
	for _, one := range staged {
		queries = append(queries, s.RowsOf(one))
	}
	parcel.Place, err = s.lake.db.store(strings.Join(queries, " UNION ALL "))
	if err != nil {
		return err
	}
	if !s.exists() {
		if err := s.createColumns(); err != nil {
			return err
		}
	}
	return driver{s.lake}.NoteParcel(ctx, parcel)
}

// NoteParcel keeps a parcel in its stored form, as on a real engine.
func (d driver) NoteParcel(_ context.Context, parcel engine.Parcel) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	stored, err := engine.DecodeParcel(parcel.Encode())
	d.parcels = append(d.parcels, stored)
	return err
}

func (d driver) Parcels(_ context.Context, table sqlgen.TableName, _ string) ([]engine.Parcel, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	isOfOtherTable := func(parcel engine.Parcel) bool { return table != nil && !table.EqualFold(parcel.Table) }
	return slices.DeleteFunc(slices.Clone(d.parcels), isOfOtherTable), nil
}

func (d driver) Discard(_ context.Context, shelf engine.Shelf) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.parcels = slices.DeleteFunc(d.parcels, func(parcel engine.Parcel) bool { return parcel.ID == shelf.ID })
	return nil
}

// Places names the tables of SQLite's that hold staged rows, oldest first.
func (l *Lake) Places() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var places []string
	for _, parcel := range l.parcels {
		if parcel.Place != "" {
			places = append(places, parcel.Place)
		}
	}
	return places
}

// LoseParcel drops the record of the oldest parcel, as maintenance might.
func (l *Lake) LoseParcel() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.parcels = l.parcels[1:]
}

// unshelving gets the rows from a shelf.
type unshelving struct {
	table *table
	shelf engine.Shelf
}

func (u unshelving) fit() error {
	d := &u.table.description
	if !d.Exists {
		return u.table.missingError()
	}
	for _, described := range u.shelf.Columns {
		name, sqlType, _ := strings.Cut(described, " ")
		if slices.Contains(u.shelf.Adds, name) && !hasColumn(d.Columns, name) {
			d.Adds = append(d.Adds, columnOf(name, sqlType))
		}
	}
	d.Columns = append(d.Columns, d.Adds...)
	return nil
}

func (u unshelving) rows(_ context.Context, batch []engine.Task) (string, error) {
	neighbours := engine.SlicesOf(batch)
	place := u.shelf.Of(neighbours[0]).Parcel.Place
	return fmt.Sprintf("SELECT * FROM %s WHERE %s", place, u.table.slicer.Predicate(neighbours...)), nil
}
