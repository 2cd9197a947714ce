package databricks

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// assessFill refuses a fill whose task could not tell that another writer has changed the rows which it read.
func (t *table) assessFill() {
	switch {
	case !t.description.Fills:
	case t.driver.usesPipeline():
		t.description.Refuse("a pipeline's flow gives whole rows, and this job is a fill", "Add the column to the flow's own query.")
	case t.comparedVersion() == "":
		t.description.Refuse("a task finds other writers by an earlier version of the table, which this one does not keep, "+
			"so a fill could lose their writes", "Use a spark connection, or a Delta table that keeps its versions for an hour or more.")
	}
}

// countUnfilled notes in these records how many rows a fill will give no value. A task can report nothing but an error,
// so the warehouse counts them before the run is submitted. A slice that it cannot count is left to its task, and has no count.
func (t *table) countUnfilled(ctx context.Context, work engine.Work, records []engine.SliceRecord) {
	// In a serial run, the keys that a slice's query gives may depend on the slices before it.
	if !job.IsFill(t.request.Job) || work.Serial {
		return
	}
	if err := t.countBatches(ctx, work, records); err != nil && ctx.Err() == nil {
		work.Notice("The warehouse could not count all the rows that get no value, and the run goes on without that: " + err.Error())
	}
}

// countBatches goes on after an error, and gives the first.
func (t *table) countBatches(ctx context.Context, work engine.Work, records []engine.SliceRecord) error {
	session, err := t.driver.zones.sessionFor(ctx, t.request.Job)
	if err != nil {
		return err
	}
	byName := map[string]*engine.SliceRecord{}
	for i := range records {
		byName[records[i].Name] = &records[i]
	}

	var counting errgroup.Group
	counting.SetLimit(max(work.Concurrency, 1))
	for _, tasks := range work.Batches {
		batch := engine.SlicesOf(tasks)
		count := func(ctx context.Context) error {
			counts, err := script.CountUnfilled(ctx, t.producer, session, batch)
			for i := range counts {
				byName[batch[i].String()].RowsUnfilled = &counts[i]
			}
			return err
		}
		counting.Go(func() error { return work.Pace.Bounded(ctx, len(batch), count) })
	}
	return counting.Wait()
}
