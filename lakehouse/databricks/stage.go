package databricks

import (
	"context"
	"errors"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
)

// This file has what the two halves of a staged run add to an attempt.

// phaseOf gives the phase that a request's work will have.
func phaseOf(request engine.Request) engine.Phase {
	if _, publishes := request.Producer.(engine.Unshelve); publishes {
		return engine.Publishing
	}
	if request.Shelve {
		return engine.Staging
	}
	return ""
}

// checkStageable refuses a staged run on a connection whose runs are a declarative pipeline's updates.
func (d *driver) checkStageable(request engine.Request) error {
	if !d.usesPipeline() || phaseOf(request) == "" {
		return nil
	}
	remedy := "Leave out " + option.Stage + ". To see the change first, use lakefill diff with the job."
	if !request.Shelve {
		remedy = "Use the connection that staged the run."
	}
	return &sqlgen.InputError{
		Cause:  "a declarative pipeline computes and writes its rows in one update, so this connection cannot stage or publish any",
		Remedy: remedy,
	}
}

// shelvingOf gives what an attempt's record needs for this work, or nil if that does not stage.
func (s *submitter) shelvingOf(work engine.Work) *store.Shelving {
	if work.Shelving == nil {
		return nil
	}
	t := s.table
	name := t.request.Job.Table
	shelving := &store.Shelving{
		Place:   script.NewPlace(t.driver.staging.SchemaFor(name), work.Run.ID, s.lease.attemptID, t.definition),
		Terms:   work.Shelving.Terms,
		Marks:   work.Shelving.Marks,
		Columns: work.Shelving.SealedColumns,
	}
	shelving.Terms.Table = name // in full
	return shelving
}

// createShelf makes the table that a staging's tasks fill. It comes after the attempt's record, by which clean finds that table.
func (s *submitter) createShelf(ctx context.Context) error {
	shelving := s.watcher.Attempt.Shelving
	if shelving == nil {
		return nil
	}
	model, err := s.table.format.Stored(ctx, engine.NoRows, s.table.description.Slices[:1])
	if err == nil {
		_, err = s.table.driver.warehouse.Rows(ctx, shelving.Place.CreateStatement(model.Query))
	}
	if err == nil {
		return nil
	}
	const remedy = "Set staging to a schema in which you may create tables"
	err = fmt.Errorf("creating %s for the staged rows: %w\n  %s", shelving.Place.Table, err, remedy)
	if s.hasJoined { // its lease is another process's
		return err
	}
	return errors.Join(err, s.watcher.Abandon(ctx))
}

// noteShelvedCounts gives a publishing's attempt the figures with which its slices were staged.
func noteShelvedCounts(attempt *store.Attempt, work engine.Work) {
	if attempt.Phase != engine.Publishing {
		return
	}
	attempt.CheckedRows = map[string]int64{}
	unfilled := map[string]*int64{}
	for _, batch := range work.Batches {
		for _, task := range batch {
			attempt.CheckedRows[task.Slice.String()] = task.Shelved.RowsAfter
			unfilled[task.Slice.String()] = task.Shelved.Unfilled
		}
	}
	for i, slice := range attempt.Slices {
		if count := unfilled[slice.Name]; count != nil {
			attempt.Slices[i].RowsUnfilled = count
		}
	}
}
