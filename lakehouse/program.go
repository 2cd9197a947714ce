package lakehouse

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/program"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

// programPlanner drafts the backfill of a job whose own program writes the table.
type programPlanner struct {
	planner
	watched *program.Table
}

func prepareProgram(ctx context.Context, conn *Connection, job *sqlgen.Job, options Options, role role) (*Backfill, error) {
	if options.NoWait {
		return nil, badOption(option.NoWait+": a program's run needs lakefill until it ends, to check each slice", "Leave it out.")
	}
	s, err := newSetup(ctx, conn, options)
	if err != nil {
		return nil, err
	}
	job, asked, err := options.selectIn(job)
	if err != nil {
		return nil, err
	}
	allowed, err := hazard.ParseAllowances(job, options.Allow)
	if err != nil {
		return nil, err
	}
	checks, err := rowcheck.ChecksOf(job, dialectOf(conn))
	if err != nil {
		return nil, err
	}
	watched, err := s.watchTable(ctx, job, asked, program.Fingerprint(job))
	if err != nil {
		return nil, err
	}

	b := &Backfill{setup: s, draft: newDraft(s)}
	p := programPlanner{planner: planner{Backfill: b, role: role, allowed: allowed}, watched: watched}
	if err := p.plan(ctx, checks); err != nil {
		_ = b.Close() // the first error says more
		return nil, err
	}
	return b, nil
}

// watchTable opens a table that a program writes, or has written.
func (s *setup) watchTable(ctx context.Context, job *sqlgen.Job, some []sqlgen.Slice, fingerprint string) (*program.Table, error) {
	s.remote = engine.CapabilitiesOf(s.conn).Remote
	s.conn = program.Connection(s.conn)
	err := s.openTable(ctx, engine.Request{
		Job:         job,
		Producer:    engine.Restore{},
		Fingerprint: fingerprint,
		Slices:      some,
		MemoryLimit: s.options.MemoryLimit,
		Restart:     true,
	})
	if mistake, isInput := errors.AsType[*sqlgen.InputError](err); isInput && strings.Contains(mistake.Remedy, option.Create) {
		mistake.Remedy = "Check its name, or create it first, as by running the program once."
	}
	if err != nil {
		return nil, err
	}
	watched := program.Watch(s.table.Table, job)
	s.table.Table = watched
	return watched, nil
}

func (p programPlanner) plan(ctx context.Context, checks rowcheck.Checks) (err error) {
	if err := p.checkOptionsFitTable(); err != nil {
		return err
	}
	p.draft.checks, err = p.table.FitChecks(ctx, checks)
	if err != nil {
		return err
	}
	if err := p.lookForEarlierAttempt(ctx); err != nil {
		return err
	}
	found, err := p.watched.PlanRun(ctx, program.Run{
		Backfill:    p.runRef(p.role.runID()),
		Restart:     p.options.Restart,
		Allowed:     p.allowed,
		Journals:    p.journals,
		Store:       p.store,
		Scheduler:   engine.CapabilitiesOf(p.conn).Scheduler,
		HideSecrets: p.options.HideSecrets,
	}, &p.draft.start)
	if err != nil {
		return err
	}
	p.followStart()
	p.assignTasks()

	p.draft.summary.Strategy = p.table.Describe().Strategy
	timing := hazard.OfTiming(p.table.Job, p.draft.slicesToWrite(), time.Now())
	if err := p.finishDraft(ctx, append(found.Hazards, timing...), p.allowed); err != nil {
		return err
	}
	p.draft.summary.Hazards = withoutRepeatedNames(p.draft.summary.Hazards)
	p.draft.summary.Refusals = slices.Compact(p.draft.summary.Refusals)
	p.draft.summary.OwnWrite = true
	p.draft.note(found)
	p.judgeOptions()
	p.judgeProgramsSelection()

	spelling, err := p.table.Spelling(ctx)
	p.draft.note(spelling)
	return err
}

// followStart makes the draft agree with how the run begins, once that has been corrected for the program's launches.
func (p programPlanner) followStart() {
	p.draft.summary.Resumes = p.draft.start.Resumes
	for i, planned := range p.draft.slices {
		state := pendingState(planned.slice)
		state.RowsBefore = p.table.Describe().RowsBefore[i]
		p.draft.slices[i].state = p.draft.start.Kept.Mark(state, Skipped)
	}
}

// withoutRepeatedNames keeps the first of each. That a program cannot be undone is a hazard whether or not Keep was set.
func withoutRepeatedNames(hazards []Hazard) []Hazard {
	var distinct []Hazard
	for _, found := range hazards {
		if !slices.ContainsFunc(distinct, func(known Hazard) bool { return known.Name == found.Name }) {
			distinct = append(distinct, found)
		}
	}
	return distinct
}

// judgeOptions refuses the guards that would need the program's rows before it has written them, and warns of idle options.
func (p programPlanner) judgeOptions() {
	o := p.options
	refuseIf := func(isAsked bool, name, cause string) {
		if isAsked {
			p.draft.refuse(name + ": " + cause + ".\n  Leave it out. To try one slice first, use " + option.Canary + ".")
		}
	}
	refuseIf(o.Atomic, option.Atomic, "the program commits each slice by itself")
	refuseIf(o.Twice, option.Twice, "a program cannot be tried without writing the table")
	refuseIf(o.MaxCost > 0, option.MaxCost, "what a program costs is not known")

	warnIf := func(isAsked bool, name, cause string) {
		if isAsked {
			p.draft.warn(engine.Warning{Name: hazard.OwnWrite, Message: name + " has no effect, because " + cause + "."})
		}
	}
	if isAlone := p.role.runID() == ""; isAlone {
		for _, name := range jobmodel.ProgramOf(p.table.Job).UnusedVars() {
			message := option.Var + " " + name + " has no effect, because the job has no template {{ params." + name + " }}."
			p.draft.warn(engine.Warning{Name: "unused-var", Message: message})
		}
	}
	warnIf(o.Sample, option.Sample, "a program cannot be tried without writing the table")
	warnIf(o.Concurrency > 1, option.Concurrency, "the commits of programs that run side by side could not be told apart")

	if p.draft.checks.ReadOld() && p.table.Describe().Timeline == nil {
		p.draft.refuse("a check reads the old rows, and this table no longer has them once the program has run.\n" +
			"  Remove totals, and the checks that read old.")
	}
}

// judgeProgramsSelection is [planner.judgeSelection] with no result to look at, so that a typo can only be suspected.
func (p programPlanner) judgeProgramsSelection() {
	table := p.table.Describe()
	if table.ReadsItself {
		p.draft.refuse(refusalsOfHoles(nil, p.draft.allSlices())...)
	}
	if len(table.Scope) > 0 && slices.Max(table.RowsBefore) == 0 {
		message := "these slices have no row where " + table.Scope.String() + ". Check for a typo."
		p.draft.warn(engine.Warning{Name: "empty-selection", Message: message})
	}
}

// prepareProgramUndo is [PrepareUndo] for a run whose journal has launches.
func (s *setup) prepareProgramUndo(ctx context.Context, past *ledger.Past, allowed hazard.Allowances) (*Backfill, error) {
	slicesInAll := len(past.Writes)
	if err := past.Narrow(s.options.selection()); err != nil {
		return nil, err
	}
	isNarrowed := len(past.Writes) < slicesInAll
	replaced, err := past.Slices()
	if err != nil {
		return nil, err
	}
	watched, err := s.watchTable(ctx, past.Job, replaced, program.UndoFingerprint(past.ID, isNarrowed))
	if err != nil {
		return nil, err
	}

	b := &Backfill{setup: s, draft: newDraft(s)}
	undo, err := watched.PlanUndo(ctx, past, engine.CapabilitiesOf(s.conn).Scheduler, isNarrowed)
	if err == nil {
		err = b.draftProgramUndo(ctx, past, undo, allowed)
	}
	if err != nil {
		_ = b.Close() // the first error says more
		return nil, err
	}
	return b, nil
}

func (b *Backfill) draftProgramUndo(ctx context.Context, past *ledger.Past, undo program.Undo, allowed hazard.Allowances) error {
	d := b.draft
	d.summary.Undoes = past.ID
	d.summary.Strategy = b.table.Describe().Strategy
	d.slices = slices.DeleteFunc(d.slices, func(planned plannedSlice) bool { return !past.Writes.Has(planned.slice) })
	d.note(undo.Findings)
	if len(undo.Refusals) > 0 {
		return nil
	}
	for i := range d.slices {
		planned := &d.slices[i]
		gain, hasWork := undo.Gains[planned.state.Start]
		planned.state.RowsAfter = new(planned.state.RowsBefore + gain)
		if hasWork {
			planned.task = &engine.Task{Slice: planned.slice, RowsBefore: planned.state.RowsBefore}
		} else {
			planned.state.Status = Skipped
		}
	}
	err := b.finishDraft(ctx, undo.Hazards, allowed)
	d.summary.Commits = min(d.summary.Commits, 1)
	d.summary.CommitsExact = true
	return err
}
