package lakehouse

import (
	"context"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/dag"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

// rebuilder is the duty of a member that rebuilds a range, and the role of its backfill.
type rebuilder struct {
	member  *member
	rebuild *dag.Rebuild
	// unusedVars are those that no member takes. The first member alone has them, to warn of them once.
	unusedVars []string
	before     []*rebuilder // those whose turns come first
	hasItsTurn bool
	hasStaged  bool // a slice
}

var (
	_ duty = (*rebuilder)(nil)
	_ role = (*rebuilder)(nil)
)

func (r *rebuilder) prepare(ctx context.Context, options Options) (*Backfill, error) {
	return prepare(ctx, r.member.conn, r.rebuild.Job, options, r)
}

// beginTurn keeps a member from being prepared while all that it reads is missing, when its query may not even compile.
func (r *rebuilder) beginTurn() string {
	r.hasItsTurn = true
	r.rebuild.Unfinished = r.rebuild.Slices // until endTurn says otherwise
	return r.rebuild.WhollyHeldBack()
}

func (r *rebuilder) endTurn(all []sqlgen.Slice, states []SliceState) {
	r.rebuild.Changed = slicesWhere(all, states, SliceState.isChanged)
	r.rebuild.Unfinished = slicesWhere(all, states, SliceState.isUnfinished)
	r.hasStaged = slices.ContainsFunc(states, func(state SliceState) bool { return state.Status == Staged })
}

func (r *rebuilder) runID() string { return r.member.id }

// isDue holds for a needy slice of the user's selection, and for every slice that reads one that the run writes.
func (r *rebuilder) isDue(slice sqlgen.Slice, isNeedy bool) bool {
	return isNeedy && r.rebuild.WasAskedFor(slice) || r.rebuild.ReadsChange(slice)
}

func (r *rebuilder) awaitsOthers() bool { return len(r.rebuild.After) > 0 }

func (r *rebuilder) seesItsSources() bool { return r.hasItsTurn || !r.awaitsOthers() }

func (r *rebuilder) heldBack(slice sqlgen.Slice) string { return r.rebuild.HeldBack(slice) }

func (r *rebuilder) queryWarnings(query *sqlgen.Query, around sqlgen.Surroundings) []lint.Finding {
	around.Upstream = r.rebuild.Upstream()
	return hazard.QueryWarnings(r.rebuild.Job, query, around, r.unusedVars)
}

// planUnchecked plans from the job alone, with no look at its table.
func (r *rebuilder) planUnchecked() error {
	m := r.member
	job, all := r.rebuild.Job, r.rebuild.Slices
	query, err := job.Query(dialectOf(m.conn))
	if err != nil {
		return err
	}
	allowed, err := hazard.ParseAllowances(job, m.options.Allow)
	if err != nil {
		return err
	}
	hazards, warnings := hazard.OfJob(job, dialectOf(m.conn), all)
	judged := judge(hazards, allowed, all)

	m.plan.Unchecked = true
	m.plan.Plan = Plan{
		Connection:  m.conn.Name(),
		Location:    m.conn.Location(),
		Table:       job.TableName(),
		Where:       jobmodel.ScopeOf(job),
		Fingerprint: query.Fingerprint(),
		Hazards:     judged,
		Warnings:    append(warnings, r.queryWarnings(query, sqlgen.Surroundings{Slices: all})...),
		Refusals:    refusalsOf(judged),
		Columns:     []string{},
		Gaps:        []string{},
		InOrder:     r.rebuild.Table.ReadsItself(),
	}
	for _, slice := range all {
		m.plan.Slices = append(m.plan.Slices, SliceState(pendingState(slice)))
	}
	return nil
}

// varsUnusedByAll lists the variables that no member's query takes.
func varsUnusedByAll(rebuilders []*rebuilder) []string {
	var unused []string
	for i, r := range rebuilders {
		query, err := r.rebuild.Job.Query(dialectOf(r.member.conn))
		if err != nil {
			return nil // its own plan reports that
		}
		own := query.UnusedVars()
		if i == 0 {
			unused = own
		}
		unused = slices.DeleteFunc(unused, func(name string) bool { return !slices.Contains(own, name) })
	}
	return unused
}

// slicesWhere picks slices by their states.
func slicesWhere(all []sqlgen.Slice, states []SliceState, holds func(SliceState) bool) []sqlgen.Slice {
	var picked []sqlgen.Slice
	for i, state := range states {
		if holds(state) {
			picked = append(picked, all[i])
		}
	}
	return picked
}
