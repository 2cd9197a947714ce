package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/history"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/layout"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/publisher"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/tracker"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// openTable is one table, open for one backfill.
type openTable struct {
	driver   *driver
	job      *sqlgen.Job
	session  *duck.Session
	sources  *sources
	producer producer

	layout      layout.Layout
	noRows      string // a query with the layout's columns
	slicer      *tracker.Slicer
	writer      *datafile.Writer
	tracker     *tracker.Tracker
	reader      *reader
	publisher   *publisher.Publisher
	description engine.Description

	hasMemoryLimit bool // that the user gave
}

var _ engine.Table = (*openTable)(nil)

func (d *driver) Open(ctx context.Context, request engine.Request) (engine.Table, error) {
	session, err := duck.Open(ctx, request.Job.Timezone)
	if err != nil {
		return nil, err
	}
	t := &openTable{driver: d, job: request.Job, session: session}
	t.producer = engine.Produce[producer](request.Producer, producers{t})
	if err := t.applyScriptSettings(ctx, request); err != nil {
		return nil, errors.Join(err, session.Close())
	}
	if err := t.open(ctx, request); err != nil {
		return nil, errors.Join(t.producer.explain(ctx, err), session.Close())
	}
	return t, nil
}

func (t *openTable) open(ctx context.Context, request engine.Request) error {
	t.hasMemoryLimit = request.MemoryLimit > 0
	if t.hasMemoryLimit {
		if err := t.session.LimitMemory(ctx, request.MemoryLimit); err != nil {
			return err
		}
	}
	tbl, err := t.load(ctx)
	if err != nil {
		return err
	}
	if t.sources, err = t.driver.openSources(t.session, t.job); err != nil {
		return err
	}
	if compute, isQuery := request.Producer.(engine.Compute); isQuery {
		t.sources.shelves = compute.Shelves
	}
	typedSlices, err := withTypedValues(t.job, tbl, request.Slices)
	if err != nil {
		return err
	}
	if t.layout, err = t.producer.fit(ctx, tbl, typedSlices); err != nil {
		return err
	}
	if t.slicer, err = tracker.NewSlicer(t.job, t.layout.Schema, request.Slices); err != nil {
		return err
	}
	if t.noRows, err = snapshot.Empty(t.job.TableName(), t.layout.Schema); err != nil {
		return err
	}
	if t.writer, err = datafile.NewWriter(ctx, t.session, t.layout, request.MemoryLimit); err != nil {
		return t.job.KeyError("table", err.Error(), "Backfill this table through Spark.")
	}
	if t.tracker, err = tracker.New(ctx, t.session, t.slicer, tbl); err != nil {
		return err
	}
	t.description = t.describe(tbl)
	t.description.Sweeper = &sweeper{table: t}
	if request.Shelve {
		refuseShelfWithoutTags(t.driver.catalog.ServiceOf(tbl), &t.description)
	}
	t.reader = newReader(t)
	t.publisher = &publisher.Publisher{
		Catalog: t.driver.catalog,
		Name:    t.job.Table,
		Session: t.session,
		Layout:  t.layout,
		Slicer:  t.slicer,
		Tracker: t.tracker,
		Writer:  t.writer,
	}
	return nil
}

// load gives the job's table, or nil if it is missing and the run will create it.
func (t *openTable) load(ctx context.Context) (*table.Table, error) {
	tbl, err := t.driver.catalog.Load(ctx, t.job.Table)
	if err != nil || tbl != nil || t.producer.mayCreate() {
		return tbl, err
	}
	cause := fmt.Sprintf("no table %s in %s", t.job.TableName(), t.driver.location)
	return nil, t.job.KeyError("table", cause, "Check its name, or pass "+option.Create+" to create it from the query.")
}

func (t *openTable) describe(tbl *table.Table) engine.Description {
	service := t.driver.catalog.ServiceOf(tbl)
	description := engine.Description{
		Exists:      tbl != nil,
		Slices:      t.slicer.Slices,
		RowsBefore:  t.tracker.RowsBySlice(),
		Version:     history.Current(tbl),
		Columns:     t.layout.Columns(),
		Adds:        t.layout.AddedColumns(),
		Scope:       job.ScopeOfKey(t.slicer.Key),
		Strategy:    "native Iceberg commits",
		Undo:        undoOn(service, tbl),
		Pinned:      t.sources.pinned,
		ReadsItself: t.sources.readsOwnTable,
		Fills:       job.IsFill(t.job),
		Evidence:    evidence{t},
	}
	description.Partitions, description.Clustering = t.layout.ArrangingColumns()
	if description.Exists {
		description.Streaming = streamingNote(description.RowsBefore)
	}
	if service.ShowsHistory() {
		description.Timeline = timeline{t}
	} else {
		description.Checksums = t.tracker.FileChecksums
	}
	if !service.ShowsHistory() && description.Exists {
		description.Version = engine.Now
	}
	return description
}

// streamingNote goes by which slices have rows, because a commit that removes no file is an append.
func streamingNote(rowsBefore []int64) string {
	overwriting := sparksql.StreamingNote("stops Spark's streaming readers of this table", "streaming-skip-overwrite-snapshots")
	switch {
	case !slices.Contains(rowsBefore, 0):
		return overwriting
	case slices.Max(rowsBefore) == 0:
		return "These slices are empty, so their rows are appended, and streaming readers of this table get them."
	}
	return overwriting + " They do get those of a commit that only fills empty slices, so replace what they feed, and do not add to it."
}

func (t *openTable) Describe() engine.Description { return t.description }

func (t *openTable) Reader() engine.Reader { return t.reader }

func (t *openTable) Writer() engine.Writer { return engine.Writer{Driven: t} }

func (t *openTable) Close() error { return errors.Join(t.session.Close(), t.writer.Close()) }
