package spark

import (
	"context"
	"errors"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/pipeline"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/spark/internal/connect"
	"github.com/lakefill/lakefill/sqlgen"
)

// queriesPerCommit bounds the UNION that one write reads.
const queriesPerCommit = 64

// target is one table, open for one backfill, in a session of its own.
type target struct {
	engine.Request
	driver  *driver
	session *connect.Session
	version string

	table       *table
	slicer      *sparksql.Slicer
	format      format
	fitted      []string // the table's columns, computed from the query's
	staging     *staging
	description engine.Description
}

func (d *driver) Open(ctx context.Context, request engine.Request) (engine.Target, error) {
	session, err := d.session(ctx, request.Job.Timezone)
	if err != nil {
		return nil, err
	}
	t := &target{Request: request, driver: d, session: session}
	if err := t.open(ctx); err != nil {
		session.Close()
		return nil, err
	}
	return t, nil
}

func (t *target) inJob(err error) error { return sparksql.InFile(err, t.Job.Path, t.Query.Line()) }

func (t *target) open(ctx context.Context) (err error) {
	if t.version, err = t.session.Version(ctx); err != nil {
		return err
	}
	if t.table, err = inspect(ctx, t.session, t.Job.Table); err != nil {
		return err
	}
	t.description.Exists = t.table != nil
	if t.table == nil && !t.Create {
		return t.Job.KeyError("table", fmt.Sprintf("no table %s on %s", t.Job.TableName(), t.driver.client.Location()), "Check its name, or pass --create to create it from the query.")
	}
	sample := sparksql.Subquery(t.Query.Bind(t.Slices[0]))
	returned, err := t.session.Columns(ctx, sample)
	if err != nil {
		return t.inJob(err)
	}
	if t.table == nil {
		if t.table, err = t.design(ctx, returned); err != nil {
			return err
		}
	}
	if err := t.chooseFormat(ctx); err != nil {
		return err
	}
	if t.fitted, err = sparksql.Fit(returned, t.table.Columns); err != nil {
		return t.inJob(err)
	}
	if err := t.chooseStaging(ctx); err != nil {
		return err
	}
	t.description.RowsBefore = make([]int64, len(t.description.Slices))
	if !t.description.Exists {
		return nil
	}
	if t.description.ReadsTarget, err = t.table.IsReadBy(ctx, t.session, sample); err != nil {
		return t.inJob(err)
	}
	tallies, err := t.format.begin(ctx, t.description.Slices)
	for i, before := range tallies {
		t.description.RowsBefore[i] = before.Rows
	}
	return err
}

func (t *target) chooseFormat(ctx context.Context) (err error) {
	if t.slicer, err = sparksql.NewSlicer(t.session, t.Job, t.table.Columns); err != nil {
		return err
	}
	if t.format, err = formatOf(ctx, t.Job, t.table, t.slicer, t.version); err != nil {
		return err
	}
	t.description.Slices = t.slicer.Key.Align(t.Slices)
	t.format.assess(&t.description)
	return nil
}

func (t *target) chooseStaging(ctx context.Context) error {
	t.staging = &staging{session: t.session, format: t.driver.staging.Format, handle: handle{Session: t.session.ID, Schema: t.driver.staging.SchemaFor(t.Job.Table)}}
	t.description.Handle = t.staging.handle.String()
	if t.NoStaging {
		t.description.Hazards = append(t.description.Hazards, engine.Unstaged)
	} else if t.driver.staging.Schema != nil {
		return t.staging.checkSchema(ctx)
	}
	return nil
}

func (t *target) Describe() engine.Description { return t.description }

func (t *target) Execute(ctx context.Context, work engine.Work, report func([]engine.Outcome)) error {
	// The plan may have waited a long time for its answer.
	if err := t.session.Restore(ctx); err != nil {
		return err
	}
	if !t.description.Exists {
		if err := t.create(ctx); err != nil {
			return err
		}
	}
	work.SlicesPerCommit = queriesPerCommit * min(t.Job.Batch, sqlgen.MaxSlices)
	pipeline.Run(ctx, work, t, report)
	return nil
}

func (t *target) Close() error {
	defer t.session.Close()
	if t.staging.count.Load() == 0 {
		return nil
	}
	if err := t.staging.dropAll(context.Background()); err != nil {
		return errors.Join(fmt.Errorf("the staging tables %s* are left", t.staging.handle.prefix()), err)
	}
	return nil
}
