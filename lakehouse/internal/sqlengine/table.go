package sqlengine

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
	"github.com/lakefill/lakefill/lakehouse/internal/guard"
	"github.com/lakefill/lakefill/sqlgen"
)

// table is an open table that lakefill writes step by step: it stages a batch, counts it, and later publishes it.
type table[H any] struct {
	reader      *Reader
	format      Format[H]
	producer    Producer
	description engine.Description
	grain       sqlgen.Grain
}

// Open fits a request to its table. It writes nothing. If it fails, the caller closes the format.
func Open[H any](ctx context.Context, request engine.Request, session Session, format Format[H]) (engine.Table, error) {
	reader, description, err := OpenToRead(ctx, request, session, format)
	if err != nil {
		return nil, err
	}
	return &table[H]{reader: reader, format: format, producer: reader.producer, description: description, grain: request.Job.Grain}, nil
}

func (t *table[H]) Describe() engine.Description { return t.description }

func (t *table[H]) Reader() engine.Reader { return t.reader }

func (t *table[H]) Writer() engine.Writer { return engine.Writer{Driven: t} }

func (t *table[H]) Close() error { return t.format.Close() }

func (t *table[H]) Execute(ctx context.Context, work engine.Work, report func([]engine.Outcome)) error {
	end, err := t.format.Begin(ctx, &work)
	if err != nil {
		return err
	}
	defer end()
	executor.Run(ctx, work, t, report)
	return nil
}

func (t *table[H]) Stage(ctx context.Context, batch []engine.Task) ([]StagedSlice[H], error) {
	staged, err := t.stage(ctx, batch)
	return staged, t.producer.Explain(err)
}

// stage stores a batch's rows and counts them there, so the rows that are checked are the rows that are published.
func (t *table[H]) stage(ctx context.Context, batch []engine.Task) ([]StagedSlice[H], error) {
	rows, release, err := t.rowsToStage(ctx, batch)
	defer release()
	if err != nil {
		return nil, err
	}
	slices := engine.SlicesOf(batch)
	staging, err := t.format.Stage(ctx, rows, slices)
	if err != nil {
		return nil, err
	}
	counts, stray, err := t.format.Count(ctx, staging, slices)
	if err != nil {
		return nil, err
	}
	if stray != "" {
		return nil, guard.StrayRow(stray, t.grain)
	}
	staged := make([]StagedSlice[H], len(batch))
	for i, task := range batch {
		part := Part[H]{Staging: staging, Source: rows, Count: counts[i]}
		staged[i] = StagedSlice[H]{Task: task, Rows: counts[i].Rows, Result: part}
		if rows.Unfilled != nil {
			staged[i].Unfilled = &rows.Unfilled[i]
		}
	}
	if err := t.format.Prepare(ctx, staged); err != nil {
		return nil, err
	}
	return staged, nil
}

func (t *table[H]) RowsOf(staged StagedSlice[H]) string {
	return staged.Result.Query(t.format.Slicer(), staged.Task.Slice)
}

// HasLostRows makes it an [executor.Forgetful] if its format is one.
func (t *table[H]) HasLostRows(err error) bool {
	forgetful, isForgetful := t.format.(executor.Forgetful)
	return isForgetful && forgetful.HasLostRows(err)
}

func (t *table[H]) Publish(ctx context.Context, staged []StagedSlice[H], stamp engine.Stamp) (engine.Receipt, error) {
	receipt, err := t.format.Replace(ctx, staged, stamp)
	return receipt, t.producer.Explain(err)
}
