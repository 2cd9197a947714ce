package driver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
)

// This file is the first half of a staged run. Each batch is computed straight into a table of its shelf, so no row is written twice.

var _ executor.Shelver[sqlengine.Part[*stagedBatch]] = (*table)(nil)

// shelfWriter makes the tables of one run's shelf.
type shelfWriter struct {
	area *stagingArea

	mutex sync.Mutex
	last  sparksql.ShelfTable // the latest that was named
	// unrecorded has the quoted names of the tables of rows that no parcel has taken.
	unrecorded map[string]bool
}

func newShelfWriter(area *stagingArea, table sqlgen.TableName, run string) *shelfWriter {
	pattern := sparksql.ShelfTable{Schema: area.handle.Schema, Owner: sparksql.ShelfOwner(table), Run: run, Attempt: area.handle.attempt()}
	return &shelfWriter{area: area, last: pattern, unrecorded: map[string]bool{}}
}

// create stores a query's rows in a new table.
func (w *shelfWriter) create(ctx context.Context, content sparksql.ShelfContent, query string) (sparksql.ShelfTable, error) {
	w.mutex.Lock()
	w.last.Content = content
	w.last.Number++
	created := w.last
	if content == sparksql.ShelfRows {
		w.unrecorded[created.Quoted()] = true
	}
	w.mutex.Unlock()
	return created, w.area.store(ctx, "CREATE", created.Quoted(), query)
}

// record stores a parcel, whose rows are in these tables. Those are kept even if it fails, since the record may have landed.
func (w *shelfWriter) record(ctx context.Context, parcel engine.Parcel, rows []string) error {
	w.mutex.Lock()
	for _, name := range rows {
		delete(w.unrecorded, name)
	}
	w.mutex.Unlock()
	_, err := w.create(ctx, sparksql.ShelfRecord, sparksql.RecordQuery(parcel))
	return err
}

// dropUnrecorded drops the rows of the batches that failed, were refused or came too late.
func (w *shelfWriter) dropUnrecorded(ctx context.Context) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var failures error
	for _, name := range slices.Sorted(maps.Keys(w.unrecorded)) {
		if err := w.area.drop(ctx, name); err != nil {
			failures = errors.Join(failures, fmt.Errorf("the table %s is left: %w", name, err))
		}
	}
	return failures
}

// assessShelving warns where the shelf may not last as long as its table.
func (t *table) assessShelving(ctx context.Context, description *engine.Description) error {
	if !t.request.Shelve {
		return nil
	}
	kind, err := t.session.Setting(ctx, "spark.sql.catalogImplementation")
	if err != nil || kind != "in-memory" {
		return err
	}
	catalog, _, err := findCatalog(ctx, t.session, append(sqlgen.TableName(slices.Clone(t.staging.handle.Schema)), sparksql.ShelfPrefix))
	if err != nil {
		return err
	}
	const sessionCatalog = "spark_catalog"
	if strings.EqualFold(catalog[0], sessionCatalog) && !strings.EqualFold(t.Table.FullName[0], sessionCatalog) {
		description.Warn("passing-catalog", "the staged rows go to a catalog that is only in this Spark's memory, "+
			"so they cannot be published from another Spark, or after its restart. Set staging to a schema of a lasting catalog.")
	}
	return nil
}

// beginShelving takes the place of all that a commit would need.
func (t *table) beginShelving(work *engine.Work, wasCreated bool) {
	if t.shelf == nil {
		t.shelf = newShelfWriter(t.staging, t.request.Job.Table, work.Run.ID)
	}
	if !wasCreated {
		return
	}
	// The catalog may have moved the partition columns to the end, or widened a type.
	work.Shelving.SealedColumns = t.Table.ColumnsToCheck()
	work.Shelving.Terms.Columns = nil
	for _, column := range work.Shelving.SealedColumns {
		work.Shelving.Terms.Columns = append(work.Shelving.Terms.Columns, column.Name+" "+column.Type)
	}
}

// Shelve only stores the record, since the rows are in their place already.
func (t *table) Shelve(ctx context.Context, staged []stagedSlice, parcel engine.Parcel) error {
	place := t.Table.NewShelfPlace()
	var tables []string
	for _, s := range staged {
		start, _ := s.Task.Slice.Bounds()
		place.Rows[start] = s.Result.Handle.onShelf
		tables = append(tables, s.Result.Handle.table)
	}
	parcel.Place = place.Encode()
	return t.shelf.record(ctx, parcel, tables)
}
