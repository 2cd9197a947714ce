package sqlengine

import (
	"context"
	"errors"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/guard"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Producer is where a slice's new rows come from.
type Producer interface {
	// Fit has the format inspect its table, and checks that the rows can go into it.
	Fit(ctx context.Context) error
	// Assess adds to the table's description what concerns only these rows.
	Assess(ctx context.Context, description *engine.Description) error
	// Rows gives a batch's new rows.
	Rows(ctx context.Context, batch []engine.Task) (Rows, error)
	// BytesRead estimates what is read to produce these slices, or gives engine.Uncounted.
	BytesRead(ctx context.Context, some []sqlgen.Slice) (bytes int64, basis string)
	// Explain tells the user what to do about a fault of the rows. It returns any other error as it is.
	Explain(err error) error
}

// LossyCastError is for a value that its column cannot hold exactly.
type LossyCastError struct {
	Cause string // names the column and the value
}

func (e *LossyCastError) Error() string { return e.Cause }

// QueryError is an engine's error that is the job's fault, if the job's query was run.
type QueryError struct {
	Err error
	// Line is where in the query the engine found the fault, from 1. It is 0 if that is not known.
	Line int
	// Remedy is set for a fault that trying again cannot mend.
	Remedy string
}

func (e *QueryError) Error() string { return e.Err.Error() }

func (e *QueryError) Unwrap() error { return e.Err }

// producers makes the producers for one open table.
type producers struct {
	job     *sqlgen.Job
	format  ReadableFormat
	session Session
}

func (p producers) Computing(compute engine.Compute) Producer {
	query := computing{Compute: compute, job: p.job, format: p.format}
	if filler, canFill := p.format.(Filler); canFill && job.IsFill(p.job) {
		return &filling{computing: query, filler: filler, session: p.session}
	}
	return query
}

func (p producers) Restoring(engine.Restore) Producer { return restoring{format: p.format} }

// Unshelving is asked only of an engine with an [engine.Shelver].
func (p producers) Unshelving(unshelve engine.Unshelve) Producer {
	if format, hasItsOwn := p.format.(Unshelver); hasItsOwn {
		return format.Unshelving(unshelve.Shelf)
	}
	return &unshelving{shelf: unshelve.Shelf, format: p.format, places: p.format.(ShelfReader)}
}

// computing gets the rows from the job's query.
type computing struct {
	engine.Compute
	job    *sqlgen.Job
	format ReadableFormat
}

func (c computing) Fit(ctx context.Context) error {
	if err := c.format.Inspect(ctx, c.Create); err != nil {
		return err
	}
	return c.format.FitQuery(ctx, c.Compute)
}

func (c computing) Assess(ctx context.Context, description *engine.Description) error {
	return c.format.AssessQuery(ctx, c.Compute, description)
}

func (c computing) Rows(ctx context.Context, batch []engine.Task) (Rows, error) {
	rows, err := c.format.Computed(ctx, c.Query, engine.SlicesOf(batch))
	// They are filtered once they have the table's types, in which the scope's values are given.
	slicer := c.format.Slicer()
	rows.Query = job.FilterToScope(slicer.Key, slicer.Dialect, rows.Query)
	return rows, err
}

// BytesRead asks about the batch in the middle, and takes it that the others read as much.
func (c computing) BytesRead(ctx context.Context, some []sqlgen.Slice) (int64, string) {
	batches := c.job.Batches(some)
	middle := batches[len(batches)/2]
	each, basis := c.format.BytesRead(ctx, c.Query, middle)
	if each == engine.Uncounted {
		return engine.Uncounted, ""
	}
	return each * int64(len(batches)), fmt.Sprintf("%s %s, for every query", basis, sqlgen.Range(middle))
}

func (c computing) Explain(err error) error {
	if lossy, isLossy := errors.AsType[*LossyCastError](err); isLossy {
		return guard.LossyCast(lossy.Cause)
	}
	fault, isInQuery := errors.AsType[*QueryError](err)
	switch {
	case isInQuery && fault.Remedy != "":
		return pace.Final{Err: fmt.Errorf("%w\n  %s", fault.Err, fault.Remedy)}
	case isInQuery && fault.Line > 0:
		return fmt.Errorf("%s:%d: %w", c.job.Path, c.Query.Line()+fault.Line-1, fault.Err)
	}
	return err
}

// restoring gets the rows from earlier versions of the table.
type restoring struct {
	format ReadableFormat
}

func (r restoring) Fit(ctx context.Context) error {
	const mayCreate = false
	if err := r.format.Inspect(ctx, mayCreate); err != nil {
		return err
	}
	return r.format.FitOldRows(ctx)
}

func (r restoring) Assess(ctx context.Context, description *engine.Description) error {
	return r.format.AssessOldRows(ctx, description)
}

func (r restoring) Rows(ctx context.Context, batch []engine.Task) (Rows, error) {
	rows, err := r.format.Stored(ctx, batch[0].Restore, engine.SlicesOf(batch))
	rows.AreOld = true
	return rows, err
}

func (restoring) BytesRead(context.Context, []sqlgen.Slice) (int64, string) {
	return engine.Uncounted, ""
}

func (restoring) Explain(err error) error {
	if lossy, isLossy := errors.AsType[*LossyCastError](err); isLossy {
		return pace.Final{Err: errors.New(lossy.Cause + "\n  Give the column a type that holds its old values")}
	}
	return err
}
