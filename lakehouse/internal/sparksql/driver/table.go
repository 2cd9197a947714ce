package driver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// table is one table, open for one backfill, in a session of its own. It does what is the same for every format.
type table struct {
	*sparksql.TableReader
	request engine.Request
	session Session
	checks  *checkSession
	staging *stagingArea

	checkpoints checkpoints

	// These are known once it has been described.
	server    server
	format    format
	publisher *publisher

	shelf     *shelfWriter  // set for the first half of a staged run
	unshelves *engine.Shelf // set for the second
}

var _ sqlengine.Format[*stagedBatch] = (*table)(nil)

func (d *Driver) newTable(session Session, request engine.Request) *table {
	design := func(ctx context.Context, returned []sparksql.Field) (*sparksql.Table, error) {
		return designTable(ctx, session, request.Job, returned)
	}
	return &table{
		TableReader: sparksql.NewTableReader(session, request, d.transport.Location(), design),
		request:     request,
		session:     session,
		checks:      &checkSession{session: session},
		staging:     newStagingArea(session, d.staging, request.Job.Table),
	}
}

// server is what a session's Spark can do, and is set to do, that bears on a write.
type server struct {
	takesWriteOptions bool
	usesBranch        bool // it reads and writes an Iceberg branch in the place of main
}

// Inspect looks at the server before the table.
func (t *table) Inspect(ctx context.Context, mayCreate bool) error {
	branch, err := t.session.Setting(ctx, "spark.wap.branch")
	if err != nil {
		return err
	}
	if err := keepMicroseconds(ctx, t.session); err != nil {
		return err
	}
	if err := keepValuesFromMetastore(ctx, t.session, t.request); err != nil {
		return err
	}
	version, err := t.session.Version(ctx)
	if err != nil {
		return err
	}
	t.server = server{takesWriteOptions: replace.TakesWriteOptions(version), usesBranch: branch != ""}
	if err := t.readShelves(ctx); err != nil {
		return err
	}
	return t.TableReader.Inspect(ctx, mayCreate)
}

// keepMicroseconds overrides a setting by which Parquet files would cut every timestamp short.
func keepMicroseconds(ctx context.Context, session Session) error {
	const timestampType = "spark.sql.parquet.outputTimestampType"
	unit, err := session.Setting(ctx, timestampType)
	if err != nil || !strings.EqualFold(unit, "TIMESTAMP_MILLIS") {
		return err
	}
	return session.Set(ctx, map[string]string{timestampType: "TIMESTAMP_MICROS"})
}

// Describe chooses the table's format, and has it note the state of the slices.
func (t *table) Describe(ctx context.Context) (engine.Description, error) {
	description, err := t.TableReader.Describe(ctx)
	if err != nil {
		return description, err
	}
	t.format, err = t.chooseFormat(ctx)
	if err != nil {
		return description, err
	}
	t.format.assess(&description)
	t.describeTimeline(&description)
	t.publisher = &publisher{
		session: t.session,
		checks:  t.checks,
		table:   t.Table,
		format:  t.format,
		columns: t.Table.OriginalColumns(),
	}

	t.staging.fitTo(t.Table)
	description.Handle = t.staging.handle.encode()
	if t.request.NoStaging {
		description.Hazards = append(description.Hazards, engine.Unstaged)
	} else if err := t.staging.checkSchema(ctx); err != nil {
		return description, err
	}
	if err := t.assessShelving(ctx, &description); err != nil {
		return description, err
	}
	if !t.Exists {
		return description, nil
	}
	description.RowsBefore, err = t.format.noteBase(ctx, description.Slices)
	description.Version = t.format.baseVersion()
	if err == nil && t.Table.Policies.Any() {
		err = t.assessPolicies(ctx, &description)
	}
	return description, err
}

// assessPolicies is for a table with a row filter or a column mask. Every write reads the table at a version,
// which Databricks refuses for most such tables.
func (t *table) assessPolicies(ctx context.Context, description *engine.Description) error {
	description.Hazards = append(description.Hazards, t.Table.Policies.Hazards()...)
	if description.Version == engine.Now || description.Version == engine.NoRows {
		return nil
	}
	_, err := t.session.Columns(ctx, "SELECT * FROM "+t.Table.AsOf(string(description.Version)))
	if !sparksql.IsException(err) {
		return err
	}
	description.Refuse("the table's row filter or column mask forbids time travel, by which a write on this connection finds other writers",
		"Use a databricks connection.")
	return nil
}

// AssessQuery adds what needs a session in the job's time zone, and pins the query's sources.
func (t *table) AssessQuery(ctx context.Context, compute engine.Compute, description *engine.Description) error {
	if err := t.TableReader.AssessQuery(ctx, compute, description); err != nil {
		return err
	}
	if err := t.AssessGeneratedZones(ctx, description); err != nil {
		return err
	}
	if err := t.refuseStaleReads(ctx, description.Slices[:1]); err != nil {
		return err
	}
	if !t.server.usesBranch {
		description.Pinned = t.PinSources(ctx, compute.Query)
	}
	t.format.shortenUndo(&description.Undo)
	return nil
}

// queriesPerCommit bounds the UNION that one write reads.
const queriesPerCommit = 64

// Begin creates a missing table, and keeps the session alive until the work's end.
func (t *table) Begin(ctx context.Context, work *engine.Work) (end func(), err error) {
	// The plan may have waited a long time for its answer.
	if err := t.session.Restore(ctx); err != nil {
		return nil, err
	}
	wasMissing := !t.Exists
	if wasMissing {
		if err := t.create(ctx); err != nil {
			return nil, err
		}
	}
	if work.Shelving != nil {
		t.beginShelving(work, wasMissing)
	} else if len(work.Batches) > 0 {
		if err := t.format.renewBase(ctx); err != nil {
			return nil, fmt.Errorf("keeping the table's version for an undo: %w", err)
		}
		if work.Old != engine.NoRows {
			work.Old = t.format.baseVersion()
		}
	}
	slicesPerQuery := min(t.request.Job.Batch, engine.MostPlainSlices)
	work.SlicesPerCommit = min(queriesPerCommit*slicesPerQuery, engine.MostPlainSlices)
	if t.unshelves != nil {
		work.SlicesPerCommit = shelvedSlicesPerCommit
	}
	t.beginCheckpoints(ctx, work)
	t.publisher.keepFor = work.Keep
	t.publisher.notice = work.Notice

	working, stop := context.WithCancel(ctx)
	go keepAlive(working, t.session)
	return stop, nil
}

// keepAlive saves a session from the server's idle limit, while the run waits for its window.
func keepAlive(ctx context.Context, session Session) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(5 * time.Minute):
			_, _ = session.Setting(ctx, timeZoneSetting) // the next statement reports any trouble
		}
	}
}

// Close drops the staged rows that are left, and ends the session.
func (t *table) Close() error {
	defer t.session.Close()
	t.checkpoints.dropAll(context.Background())
	var leftOnShelf error
	if t.shelf != nil {
		leftOnShelf = t.shelf.dropUnrecorded(context.Background())
	}
	if !t.staging.wasUsed() {
		return leftOnShelf
	}
	if err := t.staging.dropAll(context.Background()); err != nil {
		return errors.Join(fmt.Errorf("the staging tables %s* are left", t.staging.handle.prefix()), err, leftOnShelf)
	}
	return leftOnShelf
}
