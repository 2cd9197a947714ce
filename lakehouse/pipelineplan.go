package lakehouse

import (
	"context"
	"errors"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/dag"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

// PreparePipeline finds which jobs depend on which, spreads the range among them, and prepares each as [Prepare] does.
// The same request resumes an unfinished run whose record is in the state.
func PreparePipeline(ctx context.Context, jobs []*sqlgen.Job, options PipelineOptions) (*Pipeline, error) {
	p, err := newPipeline(ctx, options.Options)
	if err != nil {
		return nil, err
	}
	planner, jobs, err := newPipelinePlanner(ctx, p, jobs, options)
	if err != nil {
		return nil, err
	}
	if err := planner.planAll(ctx, jobs); err != nil {
		_ = p.Close() // the first error says more
		return nil, err
	}
	return p, nil
}

// pipelinePlanner plans a pipeline that rebuilds tables.
type pipelinePlanner struct {
	*Pipeline
	request dag.Request
	conns   map[*sqlgen.Job]*Connection
	prices  map[*sqlgen.Job]Price

	rebuilders []*rebuilder // the duty of each member
}

// newPipelinePlanner connects each job, and gives the jobs with their scripts fitted to their tables.
func newPipelinePlanner(
	ctx context.Context, p *Pipeline, jobs []*sqlgen.Job, options PipelineOptions,
) (*pipelinePlanner, []*sqlgen.Job, error) {
	scope, err := jobmodel.ParseScope(options.Where)
	if err != nil {
		return nil, nil, err
	}
	planner := &pipelinePlanner{
		Pipeline: p,
		request:  dag.Request{Table: options.Table, Selection: options.selection(), Scope: scope, Downstream: options.Downstream},
		conns:    map[*sqlgen.Job]*Connection{},
		prices:   map[*sqlgen.Job]Price{},
	}
	jobs = slices.Clone(jobs)
	for i, job := range jobs {
		conn, price, err := options.Connect(job)
		if err != nil {
			return nil, nil, err
		}
		job = withScriptFitted(ctx, conn, job)
		jobs[i] = job
		planner.conns[job] = conn
		planner.prices[job] = price
	}
	return planner, jobs, nil
}

func (p *pipelinePlanner) planAll(ctx context.Context, jobs []*sqlgen.Job) error {
	key, err := p.chooseMembers(ctx, jobs)
	if err != nil {
		return err
	}
	if p.options.Stage {
		key += " staged" // a staging and a run never continue one another
		if err := p.checkStageable(); err != nil {
			return err
		}
	}
	resumes, err := p.planToResume(ctx, key)
	if err != nil {
		return err
	}
	if !resumes {
		if err := p.planNewRun(ctx, key); err != nil {
			return err
		}
	}
	p.sumUp()
	return p.findStaleTails(ctx)
}

// chooseMembers spreads the request over the jobs, and gives the key that stands for it.
func (p *pipelinePlanner) chooseMembers(ctx context.Context, jobs []*sqlgen.Job) (key string, err error) {
	var placed []dag.Member
	for _, job := range jobs {
		placed = append(placed, dag.MemberOn(p.conns[job], job))
	}
	tables := dag.Link(placed)
	asked, err := p.request.Ranges(tables)
	if err != nil {
		return "", err
	}
	jobs, err = p.narrow(jobs, asked)
	if err != nil {
		return "", err
	}
	spreader := dag.NewSpreader(ctx, func(job *sqlgen.Job) *Connection { return p.conns[job] })
	rebuilds, err := spreader.Spread(tables, asked, !p.request.LeavesStale())
	if err != nil {
		return "", err
	}
	if err := p.request.CheckVersions(tables, asked); err != nil {
		return "", err
	}
	allowed, err := dag.ShareAllowances(jobs, p.options.Allow)
	if err != nil {
		return "", err
	}

	for _, rebuild := range rebuilds {
		p.addMember(rebuild, allowed[rebuild.Job])
	}
	if len(p.rebuilders) > 0 {
		p.rebuilders[0].unusedVars = varsUnusedByAll(p.rebuilders)
	}
	if p.request.LeavesStale() {
		stale, err := spreader.StaleAfter(tables, asked)
		if err != nil {
			return "", err
		}
		p.plan.Stale = appendStale(p.plan.Stale, stale)
	}
	return p.request.Key(asked), nil
}

// narrow gives the jobs with the request's scope on those that it is for.
func (p *pipelinePlanner) narrow(jobs []*sqlgen.Job, asked dag.Ranges) ([]*sqlgen.Job, error) {
	replaced, err := p.request.Narrow(asked)
	jobs = slices.Clone(jobs)
	for whole, narrowed := range replaced {
		jobs[slices.Index(jobs, whole)] = narrowed
		p.conns[narrowed] = p.conns[whole]
		p.prices[narrowed] = p.prices[whole]
	}
	return jobs, err
}

func (p *pipelinePlanner) addMember(rebuild *dag.Rebuild, allow []string) {
	m := &member{
		conn:    p.conns[rebuild.Job],
		options: p.optionsFor(rebuild, allow),
		plan: JobPlan{
			Job:   rebuild.Job.Path,
			Range: jobmodel.Describe(rebuild.Slices),
			Reads: rebuild.Sources(),
			Notes: rebuild.Notes,
		},
	}
	r := &rebuilder{member: m, rebuild: rebuild, before: slices.Clone(p.rebuilders)}
	m.duty = r
	p.members = append(p.members, m)
	p.rebuilders = append(p.rebuilders, r)
}

// optionsFor adapts the pipeline's options to the next member.
func (p *pipelinePlanner) optionsFor(rebuild *dag.Rebuild, allow []string) Options {
	options := p.options.choosing(rebuild.Slices)
	options.Allow = allow
	options.Price = p.prices[rebuild.Job]
	options.KeepGoing = true
	if rebuild.Table.ReadsItself() {
		options.NewestFirst = false
	}

	isFirst := len(p.members) == 0
	options.Canary = nil
	if isFirst && p.options.Canary != nil {
		options.Canary = p.showCanary
	}
	// A strategy is meant for the first job, and for any other on an engine that takes one.
	if !isFirst && len(engine.CapabilitiesOf(p.conns[rebuild.Job]).Strategies) == 0 {
		options.Strategy = ""
	}
	return options
}

// showCanary pauses the whole pipeline if the user does not go on.
func (p *Pipeline) showCanary(diff Diff) bool {
	goesOn := p.options.Canary(diff)
	p.paused = !goesOn
	return goesOn
}

// planToResume plans to continue the last run with this key, and reports whether there is one that can be built on.
func (p *pipelinePlanner) planToResume(ctx context.Context, key string) (resumes bool, err error) {
	if p.options.Restart {
		return false, nil
	}
	p.record, err = ledger.LastPipeline(ctx, p.store, key)
	if err != nil || p.record == nil || RunStatus(p.record.Status).isFinished() {
		return false, err
	}
	var resumption dag.Resumption
	for _, r := range p.rebuilders {
		standing, err := p.planRebuild(ctx, r)
		if err != nil {
			return false, err
		}
		resumption.Add(r.rebuild, standing)
		if resumption.IsRuledOut() {
			break
		}
	}
	if !resumption.Continues() {
		return false, p.Close()
	}
	if slices.ContainsFunc(p.members, func(m *member) bool { return m.plan.Resumes != "" }) {
		p.plan.Resumes = p.record.ID
	}
	return true, nil
}

func (p *pipelinePlanner) planNewRun(ctx context.Context, key string) error {
	p.startRecord(key)
	for _, r := range p.rebuilders {
		r.member.options.Restart = true
		if _, err := p.planRebuild(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// planRebuild enters a member in the run's record, and plans it.
func (p *pipelinePlanner) planRebuild(ctx context.Context, r *rebuilder) (dag.Standing, error) {
	m, rebuild := r.member, r.rebuild
	validFrom, _ := rebuild.Job.Valid()
	m.id = p.record.Enter(ledger.PipelineJob{
		Connection: m.conn.Name(),
		Location:   m.conn.Location(),
		Table:      rebuild.Table.Name(),
		ValidFrom:  validFrom,
		Job:        absolutePath(rebuild.Job.Path),
		Range:      m.plan.Range,
		Where:      jobmodel.ScopeOf(rebuild.Job),
	})

	planned, err := p.planMember(ctx, m)
	hasQuery := jobmodel.ProgramOf(rebuild.Job) == nil
	if _, isInput := errors.AsType[*sqlgen.InputError](err); isInput && hasQuery && p.awaitsSchema(rebuild) {
		rebuild.Changed = rebuild.Slices
		return dag.Standing{Pending: rebuild.Slices}, r.planUnchecked()
	}
	if err != nil {
		return dag.Standing{}, err
	}
	all, states := planned.allSlices(), m.plan.Slices
	rebuild.Changed = slicesWhere(all, states, SliceState.isChanged)
	return dag.Standing{
		Refused:  len(m.plan.Refusals) > 0,
		Resumes:  m.plan.Resumes != "",
		Discards: planned.start.Discards,
		Kept:     slicesWhere(all, states, SliceState.isKept),
		Pending:  slicesWhere(all, states, SliceState.isUnfinished),
	}, nil
}

// awaitsSchema reports whether a member that this rebuild waits for makes a table or a column, which its query may need.
func (p *pipelinePlanner) awaitsSchema(rebuild *dag.Rebuild) bool {
	return slices.ContainsFunc(p.rebuilders, func(earlier *rebuilder) bool {
		plan := earlier.member.plan
		changesSchema := plan.Unchecked || !plan.TableExists || len(plan.AddsColumns) > 0
		return changesSchema && slices.Contains(rebuild.After, earlier.rebuild)
	})
}

// findStaleTails lists the later slices of each table that reads itself, after the range of its last version.
func (p *pipelinePlanner) findStaleTails(ctx context.Context) error {
	for i, r := range p.rebuilders {
		hasLaterVersion := i+1 < len(p.members) && p.rebuilders[i+1].rebuild.Table == r.rebuild.Table
		if hasLaterVersion || !r.member.plan.InOrder {
			continue
		}
		tail, err := dag.StaleTail(ctx, r.member.conn, r.rebuild.Job, r.rebuild.Slices)
		if err != nil {
			return err
		}
		p.plan.Stale = appendStale(p.plan.Stale, tail)
	}
	return nil
}
