package lakehouse

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/dag"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

// PipelineOptions choose which jobs of a pipeline run. Their Options apply to each, except that
// Canary concerns the first alone, MaxCost the sum, and every job keeps going past a bad slice.
// A value of Allow may start with TABLE: to concern one table.
type PipelineOptions struct {
	Options
	// Table is the one whose slices and scope the Options choose. If it is nil, the slices are for every job, widened to its
	// whole ones, and the scope is for the jobs that read no other.
	Table      []string
	Downstream bool // with Table, also rebuild what the change reaches
	// Connect gives a job's connection, and its price. The caller closes it after the pipeline.
	Connect func(*sqlgen.Job) (*Connection, Price, error)
}

// PipelinePlan says what a pipeline's run would do.
type PipelinePlan struct {
	Fingerprint string    `json:"fingerprint"`
	Resumes     string    `json:"resumes,omitempty"`
	Undoes      string    `json:"undoes,omitempty"`
	Stages      bool      `json:"stages,omitempty"` // as in [Plan]
	Publishes   string    `json:"publishes,omitempty"`
	Jobs        []JobPlan `json:"jobs"` // in the order of running
	Stale       []Stale   `json:"stale"`
	Refusals    []string  `json:"refusals"` // those of every job, each with its table's name
}

// JobPlan is the plan of one job in a pipeline.
type JobPlan struct {
	Plan
	Job   string   `json:"job"`
	Range string   `json:"range"`
	Reads []string `json:"reads"`           // the tables of the run that it waits for
	Notes []string `json:"notes,omitempty"` // why its range ends where it does
	// Unchecked means that its query cannot be tried until a job before it has made a table or a column.
	// Its rows were then not counted.
	Unchecked bool `json:"unchecked,omitempty"`
}

// Pipeline is a plan for several jobs. Close it when done.
type Pipeline struct {
	options Options
	store   state.Store
	record  *ledger.Pipeline
	members []*member // in the order of running
	plan    PipelinePlan
	// first is the first member's backfill. The others are prepared again in their turn, to see what it wrote.
	first  *Backfill
	ran    bool
	paused bool // after its canary
}

// member is one job of a pipeline's run. It is a run itself, whose id is the pipeline's with a number.
type member struct {
	id      string
	conn    *Connection
	options Options
	plan    JobPlan
	duty    duty
}

// duty is what a member does: it rebuilds a range, publishes a staged run, or undoes one.
type duty interface {
	prepare(ctx context.Context, options Options) (*Backfill, error)
	// beginTurn says why none of its slices can be done now, or gives "".
	beginTurn() (problem string)
	// endTurn notes for later members what has become of these slices.
	endTurn(slices []sqlgen.Slice, states []SliceState)
}

// Plan says what Run would do.
func (p *Pipeline) Plan() PipelinePlan { return p.plan }

// Close releases whatever the plan holds open.
func (p *Pipeline) Close() error {
	if p.first == nil {
		return nil
	}
	first := p.first
	p.first = nil
	return first.Close()
}

func newPipeline(ctx context.Context, options Options) (*Pipeline, error) {
	if options.NoWait {
		return nil, badOption(option.NoWait+": a pipeline needs lakefill until it ends, to start each job in its turn", "Leave it out.")
	}
	store, err := openState(ctx, options.StateDir)
	if err != nil {
		return nil, err
	}
	plan := PipelinePlan{Stages: options.Stage, Stale: []Stale{}, Refusals: []string{}}
	return &Pipeline{options: options, store: store, plan: plan}, nil
}

// startRecord begins that of a new run. It is saved when the run starts.
func (p *Pipeline) startRecord(key string) {
	now := time.Now().UTC()
	p.record = &ledger.Pipeline{ID: ledger.NewID(now), Key: key, Started: now, By: whoAmI(), Undoes: p.plan.Undoes}
}

// planMember prepares a member, and keeps its plan. Only the first member's table stays open.
func (p *Pipeline) planMember(ctx context.Context, m *member) (*draft, error) {
	b, err := m.duty.prepare(ctx, m.options)
	if err != nil {
		return nil, err
	}
	m.plan.Plan = b.Plan()
	m.plan.Unchecked = false
	// What the run rebuilds will be read at a later version.
	m.plan.Pinned = slices.DeleteFunc(slices.Clone(m.plan.Pinned), func(source string) bool {
		return slices.ContainsFunc(m.plan.Reads, func(table string) bool { return strings.Contains(source, table+" ") })
	})
	if m == p.members[0] {
		p.first = b
		return b.draft, nil
	}
	return b.draft, b.Close()
}

// planAndRecord plans a member whose slices only its plan can tell, and records it under the next id.
func (p *Pipeline) planAndRecord(ctx context.Context, m *member) error {
	planned, err := p.planMember(ctx, m)
	if err != nil {
		return err
	}
	m.plan.Range = jobmodel.Describe(planned.allSlices())
	m.id = p.record.Append(ledger.PipelineJob{
		Connection: m.conn.Name(),
		Location:   m.conn.Location(),
		Table:      m.plan.Table,
		Job:        m.plan.Job,
		Range:      m.plan.Range,
		Where:      m.plan.Where,
	})
	return nil
}

// planAndRecordAll does so for every member, and completes the plan.
func (p *Pipeline) planAndRecordAll(ctx context.Context) error {
	for _, m := range p.members {
		if err := p.planAndRecord(ctx, m); err != nil {
			return err
		}
	}
	p.sumUp()
	return nil
}

// sumUp completes the pipeline's plan from those of its members.
func (p *Pipeline) sumUp() {
	var fingerprints []string
	for _, m := range p.members {
		p.plan.Jobs = append(p.plan.Jobs, m.plan)
		fingerprints = append(fingerprints, m.plan.Table+" "+m.plan.Fingerprint)
		for _, reason := range m.plan.Refusals {
			p.plan.Refusals = append(p.plan.Refusals, m.plan.Table+": "+reason)
		}
	}
	p.plan.Fingerprint = dag.Digest(fingerprints)
	p.plan.Refusals = append(p.plan.Refusals, overBudgetTogether(p.plan.Jobs, p.options.MaxCost)...)
}

// overBudgetTogether gives a refusal unless the sum of the jobs' costs is known to be within the limit.
func overBudgetTogether(jobs []JobPlan, limit float64) []string {
	if limit <= 0 {
		return nil
	}
	var total float64
	for _, job := range jobs {
		if job.Unchecked {
			return []string{option.MaxCost + ": the cost of " + job.Table + " is not known until the jobs before it have run.\n" +
				"  Run those first, or leave out " + option.MaxCost + "."}
		}
		if job.Estimate != nil && job.Estimate.Cost != nil {
			total += *job.Estimate.Cost
		}
	}
	if total > limit {
		return []string{tooCostly("all the jobs together are", total, limit)}
	}
	return nil
}
