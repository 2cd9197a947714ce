package lakehouse

import (
	"context"
	"errors"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
)

// FindPipeline reads a pipeline's run from the state. It gives nil if the id is of none.
func FindPipeline(ctx context.Context, stateDir, id string) (*PipelineRun, error) {
	store, err := openState(ctx, stateDir)
	if err != nil || !ledger.IsID(id) {
		return nil, err
	}
	record, err := ledger.ReadPipeline(ctx, store, id)
	if record == nil {
		return nil, err
	}
	journals, err := ledger.AllJournals(ctx, store)
	return storedPipelineRun(record, journals), err
}

// PipelineRuns reads every pipeline's run from the state, oldest first.
func PipelineRuns(ctx context.Context, stateDir string) ([]PipelineRun, error) {
	store, err := openState(ctx, stateDir)
	if err != nil {
		return nil, err
	}
	records, err := ledger.AllPipelines(ctx, store)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	journals, err := ledger.AllJournals(ctx, store)
	runs := make([]PipelineRun, len(records))
	for i, record := range records {
		runs[i] = *storedPipelineRun(record, journals)
	}
	return runs, err
}

// storedPipelineRun joins a pipeline's record with the journals of its jobs.
func storedPipelineRun(record *ledger.Pipeline, journals []engine.RunRecord) *PipelineRun {
	run := pipelineRunOf(record)
	if run.Status == "" {
		run.Status = RunInterrupted
	}
	for _, entry := range record.Jobs {
		job := unstartedJob(entry)
		if i := slices.IndexFunc(journals, func(journal engine.RunRecord) bool { return journal.ID == entry.Run }); i >= 0 {
			job.Run = runOf(journals[i])
		}
		if job.Status == RunRunning || job.Status == RunDiscarded {
			run.Status = job.Status
		}
		run.Jobs = append(run.Jobs, job)
	}
	return run
}

// FindPipelineOn needs no state: it finds a pipeline's run by the commits or the staged rows of its jobs on one connection, and knows only their ids.
// It gives nil if it finds none.
func FindPipelineOn(ctx context.Context, conn *Connection, stateDir, id string) *PipelineRun {
	records, err := openLedger(ctx, conn, stateDir)
	if err != nil {
		return nil
	}
	count := records.CountPipelineJobs(ctx, id)
	if count == 0 {
		return nil
	}
	run := &PipelineRun{ID: id}
	for number := 1; number <= count; number++ {
		entry := ledger.PipelineJob{Run: ledger.JobID(id, number), Connection: conn.Name(), Location: conn.Location()}
		run.Jobs = append(run.Jobs, unstartedJob(entry))
	}
	return run
}

// Diffs compares each job that published or staged anything, as [DiffRun] does. The caller closes the connections that it gives.
func (r *PipelineRun) Diffs(ctx context.Context, connect func(Run) (*Connection, error), stateDir string) (diffs []Diff, err error) {
	return r.DiffsWith(ctx, connect, DiffOptions{StateDir: stateDir})
}

// DiffsWith is [PipelineRun.Diffs] with more options. Their Table has no effect.
func (r *PipelineRun) DiffsWith(
	ctx context.Context, connect func(Run) (*Connection, error), options DiffOptions,
) (diffs []Diff, err error) {
	options.Table = ""
	for _, job := range r.Jobs {
		conn, err := connect(job.Run)
		if err != nil {
			return nil, err
		}
		diff, err := DiffRun(ctx, conn, job.ID, options)
		if wroteNothing(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		diffs = append(diffs, *diff)
	}
	if len(diffs) == 0 {
		return nil, ledger.PublishedNothing(r.ID)
	}
	return diffs, nil
}

func wroteNothing(err error) bool {
	_, found := errors.AsType[ledger.NothingWrittenError](err)
	return found
}
