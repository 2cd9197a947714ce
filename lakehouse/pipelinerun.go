package lakehouse

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
)

// PipelineRun is what a pipeline's run did.
type PipelineRun struct {
	ID      string    `json:"run"`
	Status  RunStatus `json:"status"`
	Started time.Time `json:"started"`
	By      string    `json:"by,omitempty"`
	Undoes  string    `json:"undoes,omitempty"`
	Command string    `json:"command,omitempty"`
	Jobs    []JobRun  `json:"jobs"`
}

// JobRun is one job of a pipeline's run.
type JobRun struct {
	Run
	Range   string `json:"range"`
	Problem string `json:"problem,omitempty"` // why it did not start, or what stopped it
}

// Run does the jobs in turn, once. As each starts it calls onJob, which may be nil, for the onSlice of [Backfill.Run].
// A slice that is not rebuilt holds back the slices that read it, and no others. Errors are as for [Backfill.Run].
func (p *Pipeline) Run(ctx context.Context, onJob func(Plan) (onSlice func(SliceState))) (*PipelineRun, error) {
	if p.ran {
		return nil, errors.New("this pipeline has run: prepare it again")
	}
	if len(p.plan.Refusals) > 0 {
		err := &RefusalError{Reasons: p.plan.Refusals}
		p.announceNoStart(p.members[0], p.plan.Resumes, err)
		return nil, err
	}
	p.ran = true
	p.record.Status = ""
	p.record.Command = p.options.Command
	if err := p.record.Save(ctx, p.store); err != nil {
		return nil, err
	}

	run := pipelineRunOf(p.record)
	for _, m := range p.members {
		entry := p.record.Job(m.id)
		job := unstartedJob(*entry)
		job.Warnings = m.plan.Warnings
		job.Slices = slices.Clone(m.plan.Slices)
		if ctx.Err() == nil && !p.paused {
			p.runMember(ctx, m, &job, onJob)
		}
		entry.Problem = job.Problem
		run.Jobs = append(run.Jobs, job)
	}

	var err error
	run.Status, err = p.statusAfter(ctx, run.Jobs)
	p.record.Status = string(run.Status)
	return run, errors.Join(err, p.record.Save(context.WithoutCancel(ctx), p.store))
}

func (p *Pipeline) statusAfter(ctx context.Context, jobs []JobRun) (RunStatus, error) {
	isComplete := !slices.ContainsFunc(jobs, func(job JobRun) bool { return !job.Status.isFinished() })
	switch {
	case isComplete && p.options.Stage:
		return RunStaged, nil
	case isComplete:
		return RunDone, nil
	case ctx.Err() != nil:
		return RunInterrupted, ctx.Err()
	case p.paused:
		return RunPaused, nil
	}
	return RunFailed, nil
}

// pipelineRunOf gives a run without its jobs.
func pipelineRunOf(record *ledger.Pipeline) *PipelineRun {
	return &PipelineRun{
		ID:      record.ID,
		Status:  RunStatus(record.Status),
		Started: record.Started.Truncate(time.Millisecond),
		By:      record.By,
		Undoes:  record.Undoes,
		Command: record.Command,
	}
}

func unstartedJob(entry ledger.PipelineJob) JobRun {
	return JobRun{
		Run: Run{
			ID:         entry.Run,
			Status:     RunPending,
			Connection: entry.Connection,
			Location:   entry.Location,
			Table:      entry.Table,
			Job:        entry.Job,
			Where:      entry.Where,
			Slices:     []SliceState{},
		},
		Range:   entry.Range,
		Problem: entry.Problem,
	}
}

// runMember gives a member its turn, and fills in its job's run.
func (p *Pipeline) runMember(ctx context.Context, m *member, job *JobRun, onJob func(Plan) func(SliceState)) {
	if problem := m.duty.beginTurn(); problem != "" {
		job.Problem = problem
		return
	}
	b, err := p.prepareForTurn(ctx, m)
	if err != nil {
		p.announceNoStart(m, m.id, err)
		job.failToStart(ctx, err)
		return
	}
	defer func() {
		if err := b.Close(); err != nil {
			b.options.Notice("warning: cleaning up: " + err.Error())
		}
	}()

	// The table as it is now may give cause for more warnings than the pipeline's plan showed.
	plan := b.Plan()
	for _, warning := range plan.Warnings {
		if !hasWarning(m.plan.Warnings, warning) {
			b.options.Notice(warning.String())
		}
	}
	job.Slices = slices.Clone(plan.Slices)
	var onSlice func(SliceState)
	if onJob != nil {
		onSlice = onJob(plan)
	}

	run, err := b.runAs(ctx, identity{id: m.id, siblings: len(p.record.Jobs)}, onSlice)
	if run == nil {
		job.failToStart(ctx, err)
	} else {
		job.Run = *run
		if err != nil && ctx.Err() == nil {
			job.Problem = err.Error()
		}
	}
	m.duty.endTurn(b.draft.allSlices(), job.Slices)
}

// prepareForTurn plans a member again, now that those before it have run. The caller closes the backfill.
func (p *Pipeline) prepareForTurn(ctx context.Context, m *member) (*Backfill, error) {
	if m == p.members[0] && p.first != nil {
		first := p.first
		p.first = nil
		return first, nil
	}
	options := m.options
	options.Measure = false
	if !m.plan.Unchecked { // the pipeline's plan has paid for these
		options.Sample = false
		options.Twice = false
		options.MaxCost = 0
	}
	return m.duty.prepare(ctx, options)
}

// failToStart marks the job, and each slice that it would have done, as failed or refused. An interrupted job stays pending.
func (j *JobRun) failToStart(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	j.Status = RunFailed
	j.Problem = err.Error()
	sliceStatus := Failed
	if refused, isRefusal := errors.AsType[*RefusalError](err); isRefusal {
		j.Problem = strings.Join(refused.Reasons, "\n")
		sliceStatus = Refused
	}
	for i, slice := range j.Slices {
		isHeldBack := slice.Message != ""
		if slice.Status == Pending && !isHeldBack {
			j.Slices[i].Status = sliceStatus
		}
	}
}

// announceNoStart tells of a failure that no member's own run will.
func (p *Pipeline) announceNoStart(m *member, id string, err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	about := Event{
		Run:        id,
		Connection: m.plan.Connection,
		Table:      m.plan.Table,
		Range:      m.plan.Range,
		By:         whoAmI(),
		Command:    p.options.Command,
	}
	announcer{onEvent: p.options.OnEvent, about: about}.didNotStart(err)
}
