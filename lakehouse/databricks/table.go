package databricks

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// maxSlices keeps a run's journal inside the size of one workspace file.
const maxSlices = 20_000

// table is one table, open for one backfill.
type table struct {
	driver  *driver
	request engine.Request
	writer  engine.SubmittedWriter
	owner   string // who its tasks run as; "" if that is not known

	description engine.Description
	definition  *sparksql.Table
	slicer      replace.Slicer
	producer    script.Producer
	base        base
	shape       string // the result of script.ShapeQuery; "" if it is not known
	merges      bool   // REPLACE WHERE cannot name its rows
	// shelf is where the tasks of the attempt that was drafted last put their rows. It is nil unless they only stage.
	shelf *script.Place

	// These are nil if the table cannot be read.
	format *warehouseFormat
	reader engine.Reader
	// checkSession runs the job's query before an update. It is nil if nothing can.
	checkSession sparksql.Session
}

func (d *driver) Open(ctx context.Context, request engine.Request) (engine.Table, error) {
	t, err := d.newTable(request)
	if err != nil {
		return nil, err
	}
	state, err := d.store(ctx)
	if err != nil {
		return nil, err
	}
	t.owner, err = d.ownerOfStaging(ctx)
	if err != nil {
		return nil, err
	}
	writer := newSubmitter(t, state)
	t.writer = writer

	// This comes first, so that the table is read after whatever is found to have ended.
	live, err := writer.lease.peekAtHolder(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.open(ctx); err != nil {
		return nil, err
	}
	// Other attempts hold their scopes as the table spells them, which may not be as the job does.
	if scope := t.description.Scope; scope.String() != jobmodel.ScopeOf(t.request.Job).String() {
		writer.lease.setClaim(t.request, scope)
		live, err = writer.lease.peekAtHolder(ctx)
		if err != nil {
			return nil, err
		}
	}
	if live != nil {
		writer.joinOrRefuse(live)
	}
	return t, nil
}

// ownerOfStaging names the identity that the tasks run as, or gives "" if the workspace does not tell.
func (d *driver) ownerOfStaging(ctx context.Context) (string, error) {
	if runAs := d.compute.Settings.RunAs; runAs != nil {
		return cmp.Or(runAs.UserName, runAs.ServicePrincipalName, runAs.GroupName), nil
	}
	return d.userIfKnown(ctx)
}

func (d *driver) newTable(request engine.Request) (*table, error) {
	if len(request.Slices) > maxSlices {
		return nil, &sqlgen.InputError{
			Cause:  fmt.Sprintf("the range is %d slices, over the limit of 20,000 on Databricks", len(request.Slices)),
			Remedy: "Split it over several runs.",
		}
	}
	if err := checkScript(request); err != nil {
		return nil, err
	}
	if err := d.checkStageable(request); err != nil {
		return nil, err
	}
	request.Job = d.withFullName(request.Job)
	return &table{driver: d, request: request}, nil
}

// open looks at the table as far as the connection can, and describes how its compute would write it.
func (t *table) open(ctx context.Context) error {
	var err error
	if t.driver.warehouse == nil {
		err = t.openByJobAlone()
	} else {
		err = t.openOnWarehouse(ctx)
	}
	if err != nil {
		return err
	}

	t.assessVariables()
	d := &t.description
	if t.driver.usesPipeline() {
		d.Strategy = "an update of its REPLACE WHERE flow, with the predicate overridden"
		d.Hazards = append(t.hazardsOfUpdate(), t.definition.Policies.Hazards()...)
		d.Undo = engine.Undo{Impossible: "a pipeline owns this table, and only its flow may write to it."}
	} else {
		d.Strategy += ", on " + string(t.driver.compute.Kind)
		if t.request.NoStaging {
			d.Hazards = append(d.Hazards, engine.Unstaged)
		} else {
			t.assessStaging()
		}
	}
	if t.request.Shelve { // each task writes only its own part of the shelf
		d.Conflicts = false
	}
	t.assessFill()
	t.assessScriptSettings()
	d.NoRetries = t.whyNoRetries()
	t.warnOfWhatIsNotReadBack()
	return nil
}

// assessStaging refuses a format in which every task would fail to stage its rows.
func (t *table) assessStaging() {
	staging := t.driver.staging
	if staging.Format == "parquet" && staging.IsInNamedCatalog(t.definition) {
		t.description.Refuse("staging_format is parquet, and Unity Catalog has no managed tables of that format",
			"Take that key out of the connection, or set staging to a schema of hive_metastore.")
	}
}

func (t *table) openOnWarehouse(ctx context.Context) error {
	format := newWarehouseFormat(t.driver, t.request)
	reader, description, err := sqlengine.OpenToRead(ctx, t.request, t.driver.warehouse, format)
	if err != nil {
		return err
	}
	t.description = description
	t.definition = format.Table
	t.slicer = format.Slicer()
	t.producer = script.ProducerFor(t.request, format.TableReader)
	t.base = format.base
	t.shape = format.shape
	t.format = format
	t.reader = reader
	if phaseOf(t.request) != engine.Publishing { // staged rows are read, and were sealed, in the warehouse's own zone
		t.reader = zonedReader{Reader: reader, zones: &t.driver.zones, job: t.request.Job}
	}
	if t.driver.usesPipeline() {
		return t.findSessionForCheck(ctx)
	}
	return nil
}

// openByJobAlone is for a table that cannot be read. REPLACE WHERE is safe whatever the table is: where it cannot work, it fails.
func (t *table) openByJobAlone() error {
	job := t.request.Job
	t.definition = sparksql.TableNamed(job.Table)
	for _, name := range job.Columns {
		t.definition.Columns = append(t.definition.Columns, sparksql.Field{Name: name})
	}
	t.description = engine.Description{
		Exists:     true,
		Slices:     t.request.Slices,
		RowsBefore: make([]int64, len(t.request.Slices)),
		Scope:      jobmodel.ScopeOf(job),
		CannotRead: true,
		ReadRemedy: "Give it a warehouse_id.",
	}
	d := &t.description
	t.definition.AssessDelta(d)
	d.Strategy = "REPLACE WHERE"
	d.Undo = engine.Undo{Impossible: "the table's version cannot be read without a warehouse_id, so there is none to go back to."}
	if len(job.Columns) == 0 {
		d.Hazards = []engine.Hazard{{
			Name: "positional",
			Message: "REPLACE WHERE matches columns by position, and the table's are not known. " +
				"List them in order under columns: in " + job.Path + ", or give the connection a warehouse_id to read them with.",
		}}
	}

	if err := engine.Produce[error](t.request.Producer, producerByJobAlone{t}); err != nil {
		return err
	}
	key, err := job.Key()
	t.slicer = replace.Slicer{Key: key, Dialect: token.Spark}
	return err
}

// producerByJobAlone sets the producer of a table that cannot be read.
type producerByJobAlone struct{ *table }

func (t producerByJobAlone) Computing(compute engine.Compute) error {
	if compute.Create {
		return errNoWarehouse
	}
	if compute.AddColumns {
		t.description.Refuse(option.AddColumns+" cannot be used here: the table's columns cannot be read without a warehouse_id",
			"Give the connection one, or add them yourself: ALTER TABLE "+t.definition.SQL+" ADD COLUMNS (<name> <type>)")
	}
	isNamed := t.definition.IsNamedIn(compute.Query.Bind(t.request.Slices[0]))
	t.description.ReadsItself = isNamed || t.driver.namesOwnTable(t.request.Job)
	t.producer = script.UnfittedQuery(t.request.Job, compute, t.definition)
	return nil
}

func (t producerByJobAlone) Restoring(engine.Restore) error {
	t.producer = script.OldRows(nil)
	return nil
}

func (producerByJobAlone) Unshelving(engine.Unshelve) error { return errNoWarehouse }

// makeReady creates the table, renews its base and adds its new columns, as far as each is needed.
// That comes before the tasks, which run side by side and may take no settings.
func (t *table) makeReady(ctx context.Context, work engine.Work) error {
	warehouse := t.driver.warehouse
	if !t.description.Exists {
		if err := t.definition.Create(ctx, warehouse, t.request.Job.Table); err != nil {
			return err
		}
		if err := t.open(ctx); err != nil {
			return err
		}
	}
	if work.Shelving != nil { // the rest is for its publishing
		return nil
	}
	if t.base.isTooOld {
		if err := t.renewBase(ctx, work); err != nil {
			return err
		}
	}
	if !t.definition.LacksColumns() {
		return nil
	}
	if _, err := t.definition.AddColumns(ctx, warehouse); err != nil {
		return err
	}
	var err error
	t.shape, err = readShape(ctx, warehouse, t.definition)
	return err
}

func (t *table) Describe() engine.Description { return t.description }

func (t *table) Reader() engine.Reader { return t.reader }

func (t *table) Writer() engine.Writer { return engine.Writer{Submitted: t.writer} }

func (*table) Close() error { return nil }
