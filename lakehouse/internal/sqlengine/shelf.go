package sqlengine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// ShelfReader is the part of a format that reads a staged run's rows.
// They are fitted, assessed and cast like a job's query, by FitQuery, AssessQuery and Computed.
type ShelfReader interface {
	// RowsAt gives a query for all the rows at a parcel's Place, under the table's column names. It asks the engine nothing.
	// The query lacks the columns that the table is to fill. Any other has the values that were checked.
	RowsAt(parcel engine.Parcel) (string, error)
}

// Unshelver takes the place of a [ShelfReader] in a format that finds each slice on its shelf, with no need to fit its rows.
type Unshelver interface {
	Unshelving(shelf engine.Shelf) Producer
}

// Shelver is the part of a [Format] that puts rows on a shelf.
type Shelver[H any] interface {
	ShelfReader
	executor.Shelver[Part[H]]
}

// Shelve is asked only of an engine with an [engine.Shelver].
func (t *table[H]) Shelve(ctx context.Context, staged []StagedSlice[H], parcel engine.Parcel) error {
	return t.producer.Explain(t.format.(executor.Shelver[Part[H]]).Shelve(ctx, staged, parcel))
}

// unshelving gets the rows from a staged run's shelf.
type unshelving struct {
	shelf  engine.Shelf
	format ReadableFormat
	places ShelfReader

	fitted *engine.Compute // the query of one parcel, which stands for all; nil if none could be read
	misfit error           // why none could
}

// Fit opens the table even if no parcel's rows are there or fit it. Reading them then fails.
func (u *unshelving) Fit(ctx context.Context) error {
	const mayCreate = false
	for _, parcel := range u.shelf.Parcels {
		if len(parcel.Slices) == 0 {
			continue
		}
		if err := u.format.Inspect(ctx, mayCreate); err != nil {
			return err
		}
		if u.misfit = u.fitParcel(ctx, parcel); u.misfit == nil {
			return nil
		}
	}
	return restoring{format: u.format}.Fit(ctx)
}

func (u *unshelving) fitParcel(ctx context.Context, parcel engine.Parcel) error {
	query, err := u.queryOf(parcel)
	if err != nil {
		return err
	}
	compute := engine.Compute{Query: query, AddColumns: len(u.shelf.Adds) > 0}
	err = u.format.FitQuery(ctx, compute)
	if mistake, isMistake := errors.AsType[*sqlgen.InputError](err); isMistake {
		return errors.New(mistake.Cause) // its line and its remedy would concern a job's query
	}
	if err == nil {
		u.fitted = &compute
	}
	return err
}

func (u *unshelving) queryOf(parcel engine.Parcel) (*sqlgen.Query, error) {
	text, err := u.places.RowsAt(parcel)
	if err != nil {
		return nil, err
	}
	return job.Verbatim(text, u.format.Dialect().Dialect), nil
}

func (u *unshelving) Assess(ctx context.Context, description *engine.Description) error {
	if u.fitted == nil {
		return nil
	}
	if err := u.format.AssessQuery(ctx, *u.fitted, description); err != nil {
		return err
	}
	description.ReadsItself = false
	for _, column := range description.Adds {
		if !slices.Contains(u.shelf.Adds, column.Name) {
			cause := fmt.Sprintf("the column %s has been dropped since run %s was staged", column.Name, u.shelf.ID)
			description.Refuse(cause, "Stage it again, as a new run.")
		}
	}
	return nil
}

// Rows takes slices of one parcel.
func (u *unshelving) Rows(ctx context.Context, batch []engine.Task) (Rows, error) {
	some := engine.SlicesOf(batch)
	parcel := u.shelf.Of(some[0]).Parcel
	switch {
	case parcel == nil:
		return Rows{}, fmt.Errorf("run %s has not staged %s", u.shelf.ID, sqlgen.Range(some))
	case u.fitted == nil:
		return Rows{}, u.misfit
	}
	query, err := u.queryOf(*parcel)
	if err != nil {
		return Rows{}, err
	}
	rows, err := u.format.Computed(ctx, query, some)
	rows.Query = "SELECT * FROM (" + rows.Query + ") AS lakefill_shelved WHERE " + u.format.Slicer().Predicate(some...)
	return rows, err
}

func (*unshelving) BytesRead(context.Context, []sqlgen.Slice) (int64, string) {
	return engine.Uncounted, ""
}

func (*unshelving) Explain(err error) error { return err }

// NewRows gives a batch's new rows to an engine that does its own writing. Those of a shelf are all of one parcel.
func (r *Reader) NewRows(ctx context.Context, batch []engine.Task) (Rows, error) {
	rows, err := r.producer.Rows(ctx, batch)
	return rows, r.producer.Explain(err)
}

// RequestToRead asks for the table of an earlier job's shelf, for [Reader.AsPublished].
func RequestToRead(shelf engine.Shelf) (engine.Request, error) {
	cut, all, err := shelf.Selection()
	return engine.Request{Job: cut, Producer: engine.Unshelve{Shelf: shelf}, Slices: all, Strategy: shelf.Strategy, Restart: true}, err
}

// AsPublished gives all the rows that a table would have if the shelf for which it was opened were published.
// The columns in the result's LeftOut are NULL in the staged rows, since only the publishing fills them.
func (r *Reader) AsPublished(ctx context.Context, table engine.Description) (Rows, error) {
	shelf := r.producer.(*unshelving).shelf
	var whole Rows
	var branches []string
	for i := range shelf.Parcels {
		var ofParcel []engine.Task
		for _, slice := range table.Slices {
			if shelf.Of(slice).Parcel == &shelf.Parcels[i] {
				ofParcel = append(ofParcel, engine.Task{Slice: slice})
			}
		}
		if len(ofParcel) == 0 {
			continue
		}
		rows, err := r.NewRows(ctx, ofParcel)
		if err != nil {
			return Rows{}, fmt.Errorf("reading the rows that run %s has staged: %w", shelf.ID, err)
		}
		branches = append(branches, rows.Query)
		whole.LeftOut = rows.LeftOut
	}
	whole.Query = strings.Join(append(branches, r.rowsOutside(shelf, table)), " UNION ALL ")
	return whole, nil
}

// rowsOutside selects the table's rows that are in none of a shelf's slices.
func (r *Reader) rowsOutside(shelf engine.Shelf, table engine.Description) string {
	slicer := r.format.Slicer()
	var list []string
	for _, column := range table.Columns {
		name := slicer.Dialect.QuoteName(column.Name)
		if slices.Contains(table.Adds, column) {
			name = "NULL AS " + name
		}
		list = append(list, name)
	}
	query := "SELECT " + strings.Join(list, ", ") + " FROM " + r.format.Name()

	isNotShelved := func(slice sqlgen.Slice) bool { return shelf.Of(slice).Parcel == nil }
	shelved := slices.DeleteFunc(slices.Clone(table.Slices), isNotShelved)
	if len(shelved) == 0 {
		return query
	}
	return query + " WHERE NOT coalesce(" + slicer.Predicate(shelved...) + ", false)"
}
