package driver

import (
	"context"
	"errors"

	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
)

// stagedBatch is the rows of one run of the query.
type stagedBatch struct {
	slices      []sqlgen.Slice
	table       string // where they are staged; "" if they are not, so that the write reads a query or a shelf
	onShelf     string // that table's bare name, if it is a part of the run's shelf
	unpublished int    // how many of its slices are still to publish
}

type (
	staging     = sqlengine.Staging[*stagedBatch]
	stagedSlice = sqlengine.StagedSlice[*stagedBatch]
)

// Computed marks the faults of the job's query, for the producer to word.
func (t *table) Computed(ctx context.Context, query *sqlgen.Query, batch []sqlgen.Slice) (sqlengine.Rows, error) {
	if err := t.refuseStaleReads(ctx, batch); err != nil {
		return sqlengine.Rows{}, markFaultOfRows(err)
	}
	rows, err := t.TableReader.Computed(ctx, query, batch)
	return rows, markFaultOfRows(err)
}

// Stage computes a batch into a checkpoint or a staging table. If the request wants neither, or they are on a shelf, the rows stay a query.
func (t *table) Stage(ctx context.Context, rows sqlengine.Rows, batch []sqlgen.Slice) (staging, error) {
	defer t.holdOffAlter()()
	handle := &stagedBatch{slices: batch, unpublished: len(batch)}
	numbered := t.Table.WithNumberedNames(rows.Query)
	relation := "(" + numbered + ")"
	switch {
	case t.shelf != nil:
		created, err := t.shelf.create(ctx, sparksql.ShelfRows, numbered)
		if err != nil {
			return staging{}, markFaultOfRows(err)
		}
		handle.table = created.Quoted()
		handle.onShelf = created.Bare()
		relation = handle.table
	case !t.request.NoStaging && t.unshelves == nil:
		name, err := t.keepRows(ctx, numbered)
		if err != nil {
			return staging{}, markFaultOfRows(err)
		}
		handle.table = name
		relation = name
	}
	return staging{Relation: t.Table.WithColumnNames(relation), Columns: "*", Handle: handle}, nil
}

// Count counts a batch's staged rows, and looks for a stray among them.
func (t *table) Count(ctx context.Context, staged staging, batch []sqlgen.Slice) ([]sqlengine.Count, string, error) {
	counts, stray, err := t.format.counter().CountResult(ctx, staged.Relation, batch)
	return counts, stray, markFaultOfRows(err)
}

// Prepare tries the rows in a copy of a table whose files may not hold them.
func (t *table) Prepare(ctx context.Context, batch []stagedSlice) error {
	if !t.Table.StoresText() || t.request.NoStaging {
		return nil
	}
	return t.rehearse(ctx, batch[0].Result.Relation)
}

// markFaultOfRows turns the errors that the rows are to blame for into those that sqlengine knows.
func markFaultOfRows(err error) error {
	if _, isMisfit := errors.AsType[*sqlgen.InputError](err); isMisfit {
		return pace.Final{Err: err}
	}
	exception, isFromSpark := errors.AsType[*sparksql.Error](err)
	_, hasRemedy := errors.AsType[pace.Final](err)
	switch {
	case !isFromSpark || hasRemedy || errors.Is(err, sparksql.ErrConnectionLost):
		return err
	case sparksql.IsLossyCast(err):
		return &sqlengine.LossyCastError{Cause: exception.Message}
	}
	return &sqlengine.QueryError{Err: err, Line: exception.Line}
}
