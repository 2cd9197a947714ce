package iceberg

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// target is one table, open for one backfill.
type target struct {
	driver  *driver
	job     *sqlgen.Job
	query   *sqlgen.Query
	session *duck.Session
	sources *duck.Sources

	layout      layout
	slicer      *slicer
	description engine.Description
	fitted      string // the SELECT list for every slice, or "" if each has files, and so types, of its own

	writer  *writer
	tracker *tracker
}

func (d *driver) Open(ctx context.Context, request engine.Request) (engine.Target, error) {
	session, err := duck.Open(ctx, request.Job.Timezone)
	if err != nil {
		return nil, err
	}
	t := &target{driver: d, job: request.Job, query: request.Query, session: session}
	if err := t.open(ctx, request); err != nil {
		return nil, errors.Join(t.inJob(ctx, err), session.Close())
	}
	return t, nil
}

func (t *target) inJob(ctx context.Context, err error) error {
	return t.driver.inputError(ctx, err, t.job.Path, t.query.Line())
}

func (t *target) open(ctx context.Context, request engine.Request) error {
	tbl, err := t.driver.catalog.Load(ctx, t.job.Table)
	if err != nil {
		return err
	}
	if tbl == nil && !request.Create && !t.driver.creates {
		return t.job.KeyError("table", fmt.Sprintf("no table %s in %s", t.job.TableName(), t.driver.location), "Check its name, or pass --create to create it from the query.")
	}
	allShared, err := t.openSources(ctx, request.Slices)
	if err != nil {
		return err
	}
	_, returned, err := t.describe(ctx, request.Slices[:1])
	if err != nil {
		return err
	}
	if tbl == nil {
		t.layout, err = newLayout(t.job, returned, t.driver.catalog.LocationFor(t.job.Table))
	} else {
		t.layout, err = layoutOf(t.job, tbl)
	}
	if err != nil {
		return err
	}
	if t.slicer, err = newSlicer(t.job, t.layout.schema, request.Slices); err != nil {
		return err
	}
	fitted, err := columns.Fit(returned, t.layout.schema)
	if err != nil {
		return err
	}
	if allShared {
		t.fitted = fitted
	}
	if t.writer, err = newWriter(ctx, t.session, t.layout); err != nil {
		return t.job.KeyError("table", err.Error(), "Backfill this table through Spark.")
	}
	if t.tracker, err = newTracker(ctx, t.session, t.slicer, tbl); err != nil {
		return err
	}
	t.description.Slices, t.description.RowsBefore = t.slicer.slices, t.tracker.rowsBySlice()
	t.description.Exists, t.description.Strategy = tbl != nil, "native Iceberg commits"
	return nil
}

// openSources reports whether every slice reads the same sources.
func (t *target) openSources(ctx context.Context, all []sqlgen.Slice) (bool, error) {
	dir, err := filepath.Abs(filepath.Dir(t.job.Path))
	if err != nil {
		return false, err
	}
	find := t.driver.tableFinder(t.session)
	t.sources = duck.NewSources(t.session, dir, func(ctx context.Context, name []string) (*duck.Scan, error) {
		scan, err := find(ctx, name)
		if scan != nil && t.isTarget(name) {
			t.description.ReadsTarget = true
		}
		return scan, err
	})
	allShared, err := t.sources.Share(ctx, t.query.Bind(all[0]), t.query.Bind(all[len(all)-1]))
	if err != nil || allShared {
		return allShared, err
	}
	for _, batch := range t.job.Batches(all) {
		if err := t.sources.CheckFiles(ctx, t.query.Bind(batch...)); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (t *target) isTarget(name []string) bool {
	return slices.EqualFunc(lake.Qualify(name), lake.Qualify(t.job.Table), strings.EqualFold)
}

// describe gives the query for a batch, and its columns.
func (t *target) describe(ctx context.Context, batch []sqlgen.Slice) (string, []duck.Column, error) {
	sql, err := t.sources.Resolve(ctx, t.query.Bind(batch...))
	if err != nil {
		return "", nil, err
	}
	returned, err := t.session.Describe(ctx, sql)
	seen := map[string]bool{}
	for _, column := range returned {
		if seen[strings.ToLower(column.Name)] {
			return "", nil, &duck.Error{Message: "the query returns two columns named " + column.Name, Remedy: "Leave one out, or rename it with AS."}
		}
		seen[strings.ToLower(column.Name)] = true
	}
	return sql, returned, err
}

func (t *target) Describe() engine.Description { return t.description }

func (t *target) Close() error { return errors.Join(t.session.Close(), t.writer.close()) }
