package lakehouse

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/dag"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

// PreparePublish plans to publish what every job has staged, in the order of running, as [PreparePublish] does for one.
// If any of them would be refused, none starts.
func (r *PipelineRun) PreparePublish(ctx context.Context, connect func(Run) (*Connection, error), options Options) (*Pipeline, error) {
	if r.Status == RunRunning {
		return nil, refusal(ledger.StillRunning(r.ID))
	}
	options.Stage = false
	p, err := newPipeline(ctx, options)
	if err != nil {
		return nil, err
	}
	p.plan.Publishes = r.ID
	if err := p.addPublishers(ctx, r, connect); err != nil {
		return nil, err
	}
	if err := p.planAndRecordAll(ctx); err != nil {
		_ = p.Close() // the first error says more
		return nil, err
	}
	return p, nil
}

// publisher is the duty of a member that publishes one job's staged rows.
type publisher struct {
	conn *Connection
	run  string
	// before is the member whose turn comes first, or nil. These rows may have been built on its.
	before *publisher
	isDone bool
}

func (p *publisher) prepare(ctx context.Context, options Options) (*Backfill, error) {
	return PreparePublish(ctx, p.conn, p.run, "", options)
}

func (p *publisher) beginTurn() string {
	if p.before != nil && !p.before.isDone {
		return "the job before it has not been published"
	}
	return ""
}

func (p *publisher) endTurn(_ []sqlgen.Slice, states []SliceState) {
	p.isDone = !slices.ContainsFunc(states, SliceState.isUnfinished)
}

// addPublishers adds a member for each job of the run, with its share of the allowances.
func (p *Pipeline) addPublishers(ctx context.Context, run *PipelineRun, connect func(Run) (*Connection, error)) (err error) {
	p.record, err = ledger.ReadPipeline(ctx, p.store, run.ID)
	if err != nil {
		return err
	}
	if p.record == nil { // it was staged with another state
		p.startRecord("")
		p.record.ID = run.ID
	}
	p.record.Key = "" // a staging does not go on with it any more
	p.record.Jobs = nil
	p.record.Started = time.Now().UTC()

	var jobs []*sqlgen.Job
	var before *publisher
	for _, job := range run.Jobs {
		conn, err := connect(job.Run)
		if err != nil {
			return err
		}
		cut, err := stagedJob(ctx, ledger.Ledger{Conn: conn, Store: p.store}, job.ID)
		if err != nil {
			return err
		}
		jobs = append(jobs, cut)
		duty := &publisher{conn: conn, run: job.ID, before: before}
		p.members = append(p.members, &member{conn: conn, options: p.options, plan: JobPlan{Job: job.Job, Reads: []string{}}, duty: duty})
		before = duty
	}
	allowed, err := dag.ShareAllowances(jobs, p.options.Allow)
	for i, m := range p.members {
		m.options.Allow = allowed[jobs[i]]
		if len(engine.CapabilitiesOf(m.conn).Strategies) == 0 && i > 0 {
			m.options.Strategy = ""
		}
	}
	return err
}

// stagedJob gives the table and the slicing of a run that is staged, or has been published.
func stagedJob(ctx context.Context, records ledger.Ledger, id string) (*sqlgen.Job, error) {
	shelf, record, err := records.Shelf(ctx, id, nil)
	switch {
	case err != nil:
		return nil, err
	case shelf != nil:
		return jobmodel.WithoutQuery(shelf.Table, *shelf.Slicing)
	case record.Slicing != nil:
		return jobmodel.WithoutQuery(record.Table, *record.Slicing)
	}
	past, err := findPast(ctx, records, id, "")
	if wroteNothing(err) {
		return nil, refusal(fmt.Sprintf("run %s, one of the pipeline's jobs, has staged nothing on the connection %s.\n"+
			"  Run the command that staged the pipeline again, or pass the %s that it had.", id, records.Conn.Name(), option.State))
	}
	if err != nil {
		return nil, err
	}
	return past.Job, nil
}
