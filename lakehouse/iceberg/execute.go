package iceberg

import (
	"context"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/publisher"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
)

// slicesPerCommit keeps a packed stamp to some hundred kB, which a REST catalog takes in one request.
// Below it, time alone decides when to commit. Each commit repeats the stamps of all earlier ones, so they must be few.
const slicesPerCommit = 50_000

func (t *openTable) Execute(ctx context.Context, work engine.Work, report func([]engine.Outcome)) error {
	if err := t.writer.Begin(); err != nil {
		return fmt.Errorf("making a staging folder: %w", err)
	}
	if err := t.producer.begin(ctx, work); err != nil {
		return err
	}
	if work.Shelving == nil { // a parcel's record is not packed
		work.SlicesPerCommit = slicesPerCommit
	}
	t.publisher.Work = work
	executor.Run(ctx, work, t, report)
	return nil
}

// Stage writes a batch's rows as data files. The guards sit in the stream that is written,
// so the rows that are checked are the rows that are published.
func (t *openTable) Stage(ctx context.Context, batch []engine.Task) ([]publisher.StagedSlice, error) {
	ctx, end := duck.Scope(ctx)
	defer end()
	stopWatching := t.session.RecallWorkersIfSlow(ctx)
	defer stopWatching()

	files, err := t.producer.stage(ctx, batch)
	if message, isRaised := duck.Raised(err); isRaised {
		return nil, explainRaised(message, t.job.Grain)
	}
	if err != nil {
		return nil, t.producer.explain(ctx, err)
	}
	staged := make([]publisher.StagedSlice, len(batch))
	for i, task := range batch {
		staged[i].Task = task
		staged[i].Unfilled = t.unfilledIn(task.Slice)
	}
	for _, file := range files {
		slice := &staged[file.Slice]
		slice.Rows += file.Count()
		slice.Result = append(slice.Result, file)
	}
	return staged, nil
}

func (t *openTable) RowsOf(staged publisher.StagedSlice) string {
	return datafile.Query(t.noRows, staged.Result)
}

func (t *openTable) Publish(ctx context.Context, staged []publisher.StagedSlice, stamp engine.Stamp) (engine.Receipt, error) {
	return t.publisher.Publish(ctx, staged, stamp)
}
