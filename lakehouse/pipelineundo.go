package lakehouse

import (
	"context"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/dag"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/sqlgen"
)

// PrepareUndo plans to put back what every job replaced, the last first, as [PrepareUndo] does for one.
// If any of them would be refused, none starts.
func (r *PipelineRun) PrepareUndo(ctx context.Context, connect func(Run) (*Connection, error), options Options) (*Pipeline, error) {
	if options.From != "" || options.To != "" || options.Dates != nil || options.Values != nil {
		return nil, badOption("an undo of only some slices would leave the pipeline's tables at odds with one another",
			"Undo the whole run, or one of its jobs by the id that lakefill status "+r.ID+" shows.")
	}
	if r.Status == RunRunning {
		return nil, refusal(ledger.StillRunning(r.ID))
	}
	p, err := newPipeline(ctx, options)
	if err != nil {
		return nil, err
	}
	p.plan.Undoes = r.ID
	p.startRecord("")
	if err := p.addUndoers(ctx, r, connect); err != nil {
		return nil, err
	}
	if err := p.planAndRecordAll(ctx); err != nil {
		_ = p.Close() // the first error says more
		return nil, err
	}
	return p, nil
}

// undoer is the duty of a member that undoes one job's run. An undo reads no other table, so it waits for nothing.
type undoer struct {
	conn *Connection
	run  string
}

func (u undoer) prepare(ctx context.Context, options Options) (*Backfill, error) {
	return PrepareUndo(ctx, u.conn, u.run, "", options)
}

func (undoer) beginTurn() string { return "" }

func (undoer) endTurn([]sqlgen.Slice, []SliceState) {}

// addUndoers adds a member for each job of the run that published anything, with its share of the allowances.
func (p *Pipeline) addUndoers(ctx context.Context, run *PipelineRun, connect func(Run) (*Connection, error)) error {
	var jobs []*sqlgen.Job
	for _, job := range slices.Backward(run.Jobs) {
		conn, err := connect(job.Run)
		if err != nil {
			return err
		}
		past, err := findPast(ctx, ledger.Ledger{Conn: conn, Store: p.store}, job.ID, "")
		if wroteNothing(err) {
			continue
		}
		if err != nil {
			return err
		}
		jobs = append(jobs, past.Job)
		p.members = append(p.members, &member{
			conn:    conn,
			options: p.options,
			plan:    JobPlan{Job: job.Job, Reads: []string{}},
			duty:    undoer{conn: conn, run: job.ID},
		})
	}
	if len(jobs) == 0 {
		return ledger.PublishedNothing(run.ID)
	}
	allowed, err := dag.ShareAllowances(jobs, p.options.Allow)
	for i, m := range p.members {
		m.options.Allow = allowed[jobs[i]]
	}
	return err
}
