package lakehouse

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/journal"
	"github.com/lakefill/lakefill/sqlgen"
)

// FindPipeline reads a pipeline's run from the state. It gives nil if the id is of none.
func FindPipeline(ctx context.Context, stateDir, id string) (*PipelineRun, error) {
	store, err := openState(ctx, stateDir)
	if err != nil || !runIDShape.MatchString(id) {
		return nil, err
	}
	record, err := journal.ReadPipeline(ctx, store, id)
	if record == nil {
		return nil, err
	}
	journals, err := journal.List(ctx, store)
	run := pipelineRunOf(record)
	run.Status = cmp.Or(run.Status, RunInterrupted)
	for _, entry := range record.Steps {
		job := unstarted(entry)
		if i := slices.IndexFunc(journals, func(j journal.Run) bool { return j.ID == entry.Run }); i >= 0 {
			job.Run = runOf(journals[i])
		}
		if run.Jobs = append(run.Jobs, job); job.Status == RunRunning {
			run.Status = RunRunning
		}
	}
	return run, err
}

// stepsSought is how many of a pipeline's first steps may have published nothing, for its tables still to tell of it.
const stepsSought = 3

// FindPipelineOn needs no state: it finds a pipeline's run by the commits of its steps on one connection, and knows only their ids.
// It gives nil if it finds none.
func FindPipelineOn(ctx context.Context, conn *Connection, stateDir, id string) *PipelineRun {
	store, err := openState(ctx, stateDir)
	if err != nil {
		return nil
	}
	run := &PipelineRun{ID: id}
	for number, steps := 1, 0; number <= cmp.Or(steps, stepsSought); number++ {
		if p, err := findPast(ctx, conn, store, stepID(id, number), ""); err == nil {
			steps = max(steps, p.steps)
		}
		run.Jobs = append(run.Jobs, unstarted(journal.Step{Run: stepID(id, number), Connection: conn.Name(), Location: conn.Location()}))
		if number == steps {
			return run
		}
	}
	return nil
}

// Diffs compares each job that published anything, as [DiffRun] does. The caller closes the connections that it gives.
func (r *PipelineRun) Diffs(ctx context.Context, connect func(Run) (*Connection, error), stateDir string) (diffs []Diff, err error) {
	for _, job := range r.Jobs {
		conn, err := connect(job.Run)
		if err != nil {
			return nil, err
		}
		diff, err := DiffRun(ctx, conn, job.ID, DiffOptions{StateDir: stateDir})
		if err == nil {
			diffs = append(diffs, *diff)
		} else if _, idle := errors.AsType[nothingWritten](err); !idle {
			return nil, err
		}
	}
	if len(diffs) == 0 {
		return nil, publishedNothing(r.ID)
	}
	return diffs, nil
}

// PrepareUndo plans to put back what every job replaced, the last first, as [PrepareUndo] does for one.
// If any of them would be refused, none starts.
func (r *PipelineRun) PrepareUndo(ctx context.Context, connect func(Run) (*Connection, error), options Options) (*Pipeline, error) {
	if options.From != "" || options.To != "" {
		return nil, &sqlgen.InputError{
			Cause:  "--from and --to would leave the pipeline's tables at odds with one another",
			Remedy: "Undo the whole run, or one of its steps by the id that lakefill status " + r.ID + " shows.",
		}
	} else if r.Status == RunRunning {
		return nil, &RefusalError{Reasons: []string{stillRunning(r.ID)}}
	}
	p, err := newPipeline(ctx, options)
	if err != nil {
		return nil, err
	}
	p.plan.Undoes = r.ID
	p.record = p.newRecord("")
	if err = p.planUndo(ctx, r, connect); err != nil {
		_ = p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Pipeline) planUndo(ctx context.Context, r *PipelineRun, connect func(Run) (*Connection, error)) error {
	var jobs []*sqlgen.Job
	for _, job := range slices.Backward(r.Jobs) {
		conn, err := connect(job.Run)
		if err != nil {
			return err
		}
		past, err := findPast(ctx, conn, p.store, job.ID, "")
		if _, idle := errors.AsType[nothingWritten](err); idle {
			continue
		} else if err != nil {
			return err
		}
		s := &step{conn: conn, options: p.options, plan: JobPlan{Job: job.Job, Reads: []string{}}}
		s.prepare = func(ctx context.Context, options Options) (*Backfill, error) {
			return prepareUndo(ctx, conn, job.ID, "", options, s)
		}
		p.steps, jobs = append(p.steps, s), append(jobs, past.job)
	}
	if len(jobs) == 0 {
		return publishedNothing(r.ID)
	}
	allowed, err := shareAllowances(jobs, p.options.Allow)
	if err != nil {
		return err
	}
	for i, s := range p.steps {
		s.id, s.options.Allow = stepID(p.record.ID, i+1), allowed[i]
		b, err := p.try(ctx, s)
		if err != nil {
			return err
		}
		s.plan.Range = b.claim().Range
		p.record.Steps = append(p.record.Steps, journal.Step{Run: s.id, Connection: s.conn.Name(), Location: s.conn.Location(), Table: s.plan.Table, Job: s.plan.Job, Range: s.plan.Range})
	}
	return p.finishPlan(ctx)
}
