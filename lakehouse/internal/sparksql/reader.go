package sparksql

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// TableReader reads one table of any format for one request. A writer embeds it, and adds to its description
// how the slices would be replaced and how many rows they hold.
type TableReader struct {
	// These are known once it has been fitted.
	Table      *Table
	Exists     bool
	KeyColumns []Field
	Fill       jobmodel.Fill // as the table spells it; empty unless the job is a fill

	session  Session
	request  engine.Request
	location string
	design   Designer
	inspect  func(context.Context, Session, sqlgen.TableName) (*Table, error)

	slicer  replace.Slicer
	fitting fitting
	pins    pins
	staged  stagedSources
	past    *pastVersions
}

var _ sqlengine.ReadableFormat = (*TableReader)(nil)

// Designer describes a missing table from the columns that the query returns.
type Designer func(ctx context.Context, returned []Field) (*Table, error)

// NewTableReader asks nothing yet. The location is the connection's, for messages. Without a designer, a missing table is an error.
func NewTableReader(session Session, request engine.Request, location string, design Designer) *TableReader {
	return &TableReader{session: session, request: request, location: location, design: design, inspect: Inspect}
}

// Inspect reads the table's description. It starts afresh, so a table can be opened again once it has been created.
func (r *TableReader) Inspect(ctx context.Context, mayCreate bool) error {
	job := r.request.Job
	table, err := r.inspect(ctx, r.session, job.Table)
	if err != nil {
		return err
	}
	r.Table = table
	r.Exists = table != nil
	r.pins = nil
	switch {
	case r.Exists:
		return table.readDefinitions(ctx, r.session)
	case mayCreate && r.design != nil:
		return nil
	}
	cause := fmt.Sprintf("no table %s on %s", job.TableName(), r.location)
	return job.KeyError("table", cause, "Check its name, or pass "+option.Create+" to create it from the query.")
}

// FitQuery matches the columns that the query returns for the first slice with the table's.
func (r *TableReader) FitQuery(ctx context.Context, compute engine.Compute) error {
	// The query gets a value in its column's type, which the key tells.
	if r.Exists && r.request.Job.Grain == sqlgen.Value {
		if err := r.fitKey(); err != nil {
			return err
		}
	}
	returned, err := r.session.Columns(ctx, r.firstSliceOf(compute.Query))
	if err != nil {
		return r.inJob(err, compute.Query)
	}
	switch {
	case !r.Exists:
		r.Table, err = r.design(ctx, returned)
	case compute.AddColumns:
		err = r.Table.planNewColumns(returned)
	}
	if err != nil {
		return r.inJob(err, compute.Query)
	}
	if err := r.fitKey(); err != nil {
		return err
	}
	r.Table.takesNulls = jobmodel.OmitsColumns(r.request.Job, token.Spark)
	r.fitting, err = r.Table.fitQuery(returned)
	if err != nil {
		return r.inJob(err, compute.Query)
	}
	r.Table.identities = r.fitting.identities
	return nil
}

// FitOldRows only needs the key, since Stored gives every version the table's present columns.
func (r *TableReader) FitOldRows(context.Context) error { return r.fitKey() }

func (r *TableReader) fitKey() error {
	key, columns, err := r.Table.FindKey(r.request.Job)
	if err != nil {
		return err
	}
	r.KeyColumns = columns
	r.slicer = replace.Slicer{
		Key:         key,
		Dialect:     token.Spark,
		AvoidsLists: r.Table.Provider == Iceberg && slices.ContainsFunc(columns, isText),
	}
	if r.request.Job.Grain == sqlgen.Value {
		r.request.Slices = key.Align(r.request.Slices)
	}
	r.Table.pickedBy = r.pickedValues().Columns()
	r.past = newPastVersions(r.session, r.Table)
	return nil
}

// Describe gives the table's columns and layout. It leaves the rows to be counted by the writer, which must first note a version.
func (r *TableReader) Describe(ctx context.Context) (engine.Description, error) {
	aligned := r.slicer.Key.Align(r.request.Slices)
	description := engine.Description{
		Exists:     r.Exists,
		Slices:     aligned,
		RowsBefore: make([]int64, len(aligned)),
		Columns:    columnsToCheck(r.Table.Columns),
		Scope:      jobmodel.ScopeOfKey(r.slicer.Key),
	}
	if len(r.staged.all) > 0 {
		description.RewriteCheck = r.AsPublished
	}
	if !r.Exists {
		description.Version = engine.NoRows
	}
	r.Table.assessNewColumns(&description)
	r.Table.describeLayout(&description)
	err := r.assessSelection(ctx, &description)
	return description, err
}

// AssessQuery finds whether the query reads its own table, and whether its rows would go beside the old ones and not over them.
func (r *TableReader) AssessQuery(ctx context.Context, compute engine.Compute, description *engine.Description) error {
	if !r.Exists {
		return nil
	}
	readsItself, err := r.Table.isReadBy(ctx, r.session, r.firstSliceOf(compute.Query))
	if err != nil {
		return r.inJob(err, compute.Query)
	}
	description.ReadsItself = readsItself
	return r.AssessNewRows(ctx, description)
}

// AssessNewRows finds whether rows that are written would go beside the old ones and not over them.
func (r *TableReader) AssessNewRows(ctx context.Context, description *engine.Description) error {
	if r.Table.IsFiles() {
		return r.assessFolders(ctx, description)
	}
	return nil
}

// AssessOldRows warns where old rows can be matched with the present columns only by their names.
func (r *TableReader) AssessOldRows(ctx context.Context, description *engine.Description) error {
	if r.Table.Provider != Iceberg {
		return nil
	}
	return r.past.warnOfMissingFieldIDs(ctx, description)
}

// Dialect is Spark's.
func (*TableReader) Dialect() rowcheck.Dialect { return CheckDialect() }

// Slicer is the table's.
func (r *TableReader) Slicer() replace.Slicer { return r.slicer }

// Name is the table's, quoted.
func (r *TableReader) Name() string { return r.Table.SQL }

func (r *TableReader) firstSliceOf(query *sqlgen.Query) string {
	return Subquery(r.bind(query, r.request.Slices[:1]))
}

func (r *TableReader) bind(query *sqlgen.Query, batch []sqlgen.Slice) string {
	return r.AsPublished(r.pins.apply(query.Bind(batch...)))
}

func (r *TableReader) inJob(err error, query *sqlgen.Query) error {
	return InFile(err, r.request.Job.Path, query.Line())
}
