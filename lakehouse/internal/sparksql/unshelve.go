package sparksql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// FitShelf gets an inspected table ready for a shelf's rows: it notes the columns to add, and those to leave to the table.
func (r *TableReader) FitShelf(ctx context.Context, shelf engine.Shelf) error {
	place := placeOfRows(shelf)
	if place.Table != nil && !place.Table.EqualFold(r.Table.FullName) {
		const otherTable = "run %s was staged for %s, and here %s means %s"
		return &sqlgen.InputError{
			Cause:  fmt.Sprintf(otherTable, shelf.ID, place.Table, r.request.Job.Table, r.Table.FullName),
			Remedy: "Use a session with the same current catalog and schema.",
		}
	}
	added, err := r.columnsToGain(ctx, shelf, place)
	if err != nil {
		return err
	}
	if err := r.Table.planNewColumns(slices.Concat(r.Table.Columns, added)); err != nil {
		return err
	}
	r.Table.identities = place.Identities
	return r.fitKey()
}

// ColumnsToCheck describes the table's columns for checks and seals.
func (t *Table) ColumnsToCheck() []rowcheck.Column { return columnsToCheck(t.Columns) }

// placeOfRows gives that of the last parcel that has rows. All agree on the table and its columns.
func placeOfRows(shelf engine.Shelf) ShelfPlace {
	for _, parcel := range slices.Backward(shelf.Parcels) {
		if len(parcel.Slices) > 0 {
			return PlaceOf(&parcel)
		}
	}
	return ShelfPlace{}
}

// columnsToGain has Spark read the types of the shelf's new columns that the table still lacks.
func (r *TableReader) columnsToGain(ctx context.Context, shelf engine.Shelf, place ShelfPlace) ([]Field, error) {
	var list []string
	for _, name := range shelf.Adds {
		if hasField(r.Table.Columns, name) {
			continue
		}
		spelled := place.Adds[name]
		for _, described := range shelf.Columns {
			if sqlType, isIt := strings.CutPrefix(described, name+" "); isIt && spelled == "" {
				spelled = sqlType
			}
		}
		list = append(list, fmt.Sprintf("CAST(NULL AS %s) AS %s", spelled, quoteName(name)))
	}
	if len(list) == 0 {
		return nil, nil
	}
	return r.session.Columns(ctx, "SELECT "+strings.Join(list, ", "))
}

// Shelved gives the rows that some slices, oldest first, have on a shelf.
func (r *TableReader) Shelved(_ context.Context, shelf engine.Shelf, some []sqlgen.Slice) (sqlengine.Rows, error) {
	var tables []string
	slicesIn := map[string][]sqlgen.Slice{}
	for _, slice := range some {
		shelved := shelf.Of(slice)
		place := PlaceOf(shelved.Parcel)
		bare := place.Rows[shelved.Start]
		if !strings.HasPrefix(bare, ShelfPrefix) {
			damage := fmt.Errorf("the record of run %s does not say where the rows of %s are", shelf.ID, slice)
			return sqlengine.Rows{}, pace.Final{Err: damage}
		}
		table := place.Schema.QuoteTable(bare)
		if slicesIn[table] == nil {
			tables = append(tables, table)
		}
		slicesIn[table] = append(slicesIn[table], slice)
	}

	queries := make([]string, len(tables))
	for i, table := range tables {
		queries[i] = "SELECT * FROM " + r.Table.WithColumnNames(table) + " WHERE " + r.slicer.Predicate(slicesIn[table]...)
	}
	return sqlengine.Rows{Query: strings.Join(queries, " UNION ALL "), LeftOut: r.Table.identities}, nil
}

// brokenSeal is the message with which a write fails whose rows are not those that were staged.
const brokenSeal = "the staged rows are no longer intact. Stage the run again"

// WithSealGuard makes a query of some slices' rows on a shelf fail unless they are those that were checked.
// A statement reads each table in one state, so the rows that it proves are the rows that it writes.
func (t *Table) WithSealGuard(rows string, shelf engine.Shelf, some []sqlgen.Slice) string {
	var count int64
	var checksum uint64 // which wraps around, as a seal's does
	for _, slice := range some {
		var ownCount int64
		var ownChecksum uint64
		_, _ = fmt.Sscanf(shelf.Of(slice).Seal, "%d:%x", &ownCount, &ownChecksum) // a damaged seal trips the guard
		count += ownCount
		checksum += ownChecksum
	}
	const twoToThe64 = "18446744073709551616"
	var columns []string
	for _, column := range t.Columns {
		columns = append(columns, quoteName(column.Name))
	}
	sum := "coalesce(" + CheckDialect().Checksum(columns) + ", 0)"
	isIntact := fmt.Sprintf("count(*) = %d AND pmod(%s, %s) = %d", count, sum, twoToThe64, checksum)
	guard := fmt.Sprintf("SELECT CASE WHEN %s THEN 0 ELSE %s END AS zero FROM (%s)", isIntact, replace.Raise(Literal(brokenSeal)), rows)
	return rows + replace.GuardBranch(len(t.Columns), "NULL", "FROM ("+guard+") WHERE zero <> 0")
}
