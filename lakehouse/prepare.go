package lakehouse

import (
	"context"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

// Prepare lints the job, looks at its table and plans the backfill. It writes nothing to the table, and stops whatever
// a killed run on it left going on a remote engine. Mistakes in the job or the options are a [*sqlgen.InputError].
func Prepare(ctx context.Context, conn *Connection, job *sqlgen.Job, options Options) (*Backfill, error) {
	b, err := prepare(ctx, conn, job, options, alone{job})
	if err != nil {
		return nil, err
	}
	if err := b.findStale(ctx); err != nil {
		_ = b.Close() // the first error says more
		return nil, err
	}
	return b, nil
}

// role is how a backfill fits in with other work. Whoever prepares it decides these things.
type role interface {
	// runID gives the id under which it must run, or "" if it is free to continue any unfinished run of its range.
	runID() string
	// isDue reports whether a slice is to be rebuilt when only some of those that were asked for are: the needy ones.
	isDue(slice sqlgen.Slice, isNeedy bool) bool
	// heldBack says why a slice must wait for a later attempt, or gives "".
	heldBack(slice sqlgen.Slice) string
	// awaitsOthers reports whether its query reads what other work writes first.
	awaitsOthers() bool
	// seesItsSources is false while that work is still to come.
	seesItsSources() bool
	// shelvesBefore gives what that work has staged, and its query must read.
	shelvesBefore(ctx context.Context, records ledger.Ledger) ([]engine.Shelf, error)
	queryWarnings(query *sqlgen.Query, around sqlgen.Surroundings) []lint.Finding
}

// alone is the role of a backfill that depends on no other.
type alone struct{ job *sqlgen.Job }

func (alone) runID() string                           { return "" }
func (alone) isDue(_ sqlgen.Slice, isNeedy bool) bool { return isNeedy }
func (alone) awaitsOthers() bool                      { return false }
func (alone) seesItsSources() bool                    { return true }
func (alone) heldBack(sqlgen.Slice) string            { return "" }

func (alone) shelvesBefore(context.Context, ledger.Ledger) ([]engine.Shelf, error) { return nil, nil }

func (a alone) queryWarnings(query *sqlgen.Query, around sqlgen.Surroundings) []lint.Finding {
	return hazard.QueryWarnings(a.job, query, around, query.UnusedVars())
}

// planner drafts the backfill of a job's query.
type planner struct {
	*Backfill
	role    role
	script  fittedScript
	compute engine.Compute
	allowed hazard.Allowances
}

func prepare(ctx context.Context, conn *Connection, job *sqlgen.Job, options Options, role role) (*Backfill, error) {
	if jobmodel.ProgramOf(job) != nil && options.OnlyChanged {
		cause := option.OnlyChanged + " compares a slice's rows before they are written, and a program does its own write"
		return nil, &sqlgen.InputError{Path: job.Path, Cause: cause, Remedy: "Leave it out."}
	}
	if jobmodel.ProgramOf(job) != nil && options.Stage {
		cause := option.Stage + " keeps a slice's rows before they are written, and a program does its own write"
		return nil, &sqlgen.InputError{Path: job.Path, Cause: cause, Remedy: "Leave it out."}
	}
	if jobmodel.ProgramOf(job) != nil {
		return prepareProgram(ctx, conn, job, options, role)
	}
	s, err := newSetup(ctx, conn, options)
	if err != nil {
		return nil, err
	}
	script, err := fitScript(ctx, conn, job)
	if err != nil {
		return nil, err
	}
	job, asked, err := options.selectIn(script.job)
	if err != nil {
		return nil, err
	}
	allowed, err := hazard.ParseAllowances(job, options.Allow)
	if err != nil {
		return nil, err
	}
	compute, err := computeOf(conn, job, options)
	if err != nil {
		return nil, err
	}
	if options.Stage {
		compute.Shelves, err = role.shelvesBefore(ctx, s.ledger())
		if err != nil {
			return nil, err
		}
	}
	err = s.openTable(ctx, engine.Request{
		Job:         job,
		Producer:    compute,
		Fingerprint: compute.Query.Fingerprint(),
		Slices:      asked,
		MemoryLimit: options.MemoryLimit,
		Atomic:      options.Atomic,
		NoStaging:   options.NoStaging,
		Shelve:      options.Stage,
		Restart:     options.Restart,
		Strategy:    options.Strategy,
	})
	if err != nil {
		return nil, err
	}

	b := &Backfill{setup: s, draft: newDraft(s)}
	p := planner{Backfill: b, role: role, script: script, compute: compute, allowed: allowed}
	if err := p.plan(ctx); err != nil {
		_ = b.Close() // the first error says more
		return nil, err
	}
	return b, nil
}

// computeOf reads the job's query and checks in the connection's dialect.
func computeOf(conn *Connection, job *sqlgen.Job, options Options) (engine.Compute, error) {
	query, err := job.Query(dialectOf(conn))
	if err != nil {
		return engine.Compute{}, err
	}
	checks, err := rowcheck.ChecksOf(job, dialectOf(conn))
	return engine.Compute{Query: query, Checks: checks, Create: options.Create, AddColumns: options.AddColumns}, err
}

func (p planner) plan(ctx context.Context) (err error) {
	if err := p.checkOptionsFitTable(); err != nil {
		return err
	}
	if err := p.checkStageable(); err != nil {
		return err
	}
	if err := p.planFill(); err != nil {
		return err
	}
	p.draft.checks, err = p.table.FitChecks(ctx, p.compute.Checks)
	if err != nil {
		return err
	}
	p.options.OnStep("Looking for an unfinished run on " + p.table.Job.TableName())
	if err := p.lookForEarlierAttempt(ctx); err != nil {
		return err
	}
	p.assignTasks()
	if err := p.script.check(p.table.Describe()); err != nil {
		return err
	}
	if err := p.skipUnchanged(ctx); err != nil {
		return err
	}
	p.options.OnStep("Checking the job against " + p.table.Job.TableName())
	hazards, err := p.findHazards(ctx)
	if err != nil {
		return err
	}
	if err := p.finishDraft(ctx, hazards, p.allowed); err != nil {
		return err
	}
	if err := p.planScript(ctx); err != nil {
		return err
	}
	spelling, err := p.table.Spelling(ctx)
	if err != nil {
		return err
	}
	p.draft.note(spelling)
	if err := p.judgeSelection(ctx); err != nil {
		return err
	}
	return p.tryAndPrice(ctx)
}

func (p planner) checkOptionsFitTable() error {
	table, o := p.table.Describe(), p.options
	readsRows := o.OnlyMissing || o.Sample || o.Twice || o.MaxCost > 0 || o.Canary != nil
	switch {
	case table.ReadsItself && o.NewestFirst:
		return &sqlgen.InputError{
			Path:   p.table.Job.Path,
			Cause:  "the query reads its own table, so slices must go oldest first",
			Remedy: "Leave out " + option.NewestFirst + ".",
		}
	case table.ReadsItself && o.Atomic && len(table.Slices) > 1:
		return &sqlgen.InputError{
			Path:   p.table.Job.Path,
			Cause:  "the query reads its own table, so each slice must be published before the next is computed",
			Remedy: "Leave out " + option.Atomic + ".",
		}
	case table.CannotRead && o.OnlyChanged:
		return &sqlgen.InputError{Cause: option.OnlyChanged + " reads the table, and this connection cannot", Remedy: table.ReadRemedy}
	case table.CannotRead && readsRows:
		const readers = option.OnlyMissing + ", " + option.Sample + ", " + option.Twice + ", " + option.MaxCost + " and " + option.Canary
		return &sqlgen.InputError{Cause: readers + " read the table, and this connection cannot", Remedy: table.ReadRemedy}
	}
	return nil
}

// wants reports whether a slice is to be rebuilt, unless that has been done.
func (p planner) wants(planned plannedSlice) bool {
	if p.options.OnlyChanged {
		return p.role.isDue(planned.slice, true) // until it has been compared
	}
	return !p.options.OnlyMissing || p.role.isDue(planned.slice, planned.state.RowsBefore == 0)
}

func (p planner) lookForEarlierAttempt(ctx context.Context) error {
	if p.options.Stage {
		return p.decideStaging(ctx)
	}
	return p.decideStart(ctx, p.role.runID(), p.wants)
}

// decideStart gathers what [ledger.Decide] needs, and skips the slices that an unfinished run has done.
// With an id of its own, the backfill continues only the run of that id.
func (b *Backfill) decideStart(ctx context.Context, ownID string, wants func(plannedSlice) bool) (err error) {
	table := b.table.Describe()
	situation := ledger.Situation{
		Backfill:    b.runRef(ownID),
		Restart:     b.options.Restart,
		TableExists: table.Exists,
		InOrder:     table.ReadsItself,
		Journals:    b.journals,
		Submitted:   table.Live,
	}
	for _, planned := range b.draft.slices {
		situation.Slices = append(situation.Slices, ledger.Candidate{Start: planned.state.Start, Wanted: wants(planned)})
	}
	if situation.NeedsHistory() {
		situation.History, err = b.ledger().History(ctx, b.table.Job.Table)
		if err != nil {
			return err
		}
	}
	unfinished, writes := situation.Unfinished()
	verified := b.table.VerifyWrites(ctx, unfinished.ID, writes)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	b.draft.note(verified.Findings)
	situation.Changed = verified.Changed
	situation.Unverified = verified.Failed

	start := ledger.Decide(situation)
	b.draft.start = start
	b.draft.summary.Resumes = start.Resumes
	for i, planned := range b.draft.slices {
		b.draft.slices[i].state = start.Kept.Mark(planned.state, Skipped)
	}
	return nil
}

// assignTasks gives a task to each pending slice that is wanted, and that nothing holds back.
func (p planner) assignTasks() {
	for i := range p.draft.slices {
		planned := &p.draft.slices[i]
		switch {
		case planned.state.Status != Pending:
		case p.wants(*planned):
			planned.state.Message = p.role.heldBack(planned.slice)
		default:
			planned.state.Status = Skipped
			planned.state.RowsAfter = new(planned.state.RowsBefore)
		}
	}
	if p.options.Atomic && !p.options.Stage && p.draft.countHeldBack() > 0 {
		return // it is all or nothing
	}
	for i, planned := range p.draft.slices {
		if planned.state.Status != Pending || planned.state.Message != "" {
			continue
		}
		p.draft.slices[i].task = &engine.Task{
			Slice:       planned.slice,
			RowsBefore:  planned.state.RowsBefore,
			Checks:      p.table.Job.Checks,
			AllowEmpty:  p.allowed.Cover(hazard.EmptySlice, planned.slice),
			AllowShrink: p.allowed.Cover(hazard.Shrink, planned.slice),
		}
	}
}

// findHazards gives those of the job and its query, and adds their warnings to the draft.
func (p planner) findHazards(ctx context.Context) ([]engine.Hazard, error) {
	hazards, warnings := hazard.OfJob(p.table.Job, dialectOf(p.conn), p.draft.slicesToWrite())
	p.draft.addWarnings(warnings...)
	p.draft.addWarnings(p.role.queryWarnings(p.compute.Query, p.table.Surroundings(ctx))...)

	lostValues, err := p.table.LostValues(ctx, p.compute.Query, p.draft.tasks(), p.pace)
	p.draft.note(lostValues)
	return append(hazards, lostValues.Hazards...), err
}

// finishDraft completes the draft of a backfill or an undo, once it has its tasks: it judges the hazards, and lists the refusals.
func (b *Backfill) finishDraft(ctx context.Context, hazards []engine.Hazard, allowed hazard.Allowances) (err error) {
	table, summary := b.table.Describe(), &b.draft.summary
	for _, planned := range b.draft.slices {
		if planned.state.Status == Pending && planned.state.RowsBefore == 0 && !table.CannotRead {
			summary.Gaps = append(summary.Gaps, planned.state.Name)
		}
	}
	summary.Commits = b.countCommits()
	summary.CommitsExact = summary.Commits <= 1 || table.ReadsItself || Submits(b.conn)

	hazards = slices.Concat(hazards, table.Hazards, b.pacingHazards())
	summary.Hazards = judge(hazards, allowed, b.draft.slicesToWrite())
	b.judgeUndo(allowed)

	otherRuns, err := b.runsInTheWay(ctx)
	if err != nil {
		return err
	}
	summary.Refusals = append(refusalsOf(summary.Hazards), summary.Refusals...)
	b.draft.refuse(table.Refusals...)
	b.draft.refuse(otherRuns...)

	if writer := b.table.Writer().Submitted; writer != nil {
		summary.Submission, err = writer.Preview(ctx, b.work(identity{}))
	}
	return err
}

// countCommits gives the most that the run may make.
func (b *Backfill) countCommits() int {
	batches := b.batches()
	switch {
	case len(batches) == 0:
		return 0
	case b.options.Atomic:
		return 1
	case b.options.Canary != nil && len(batches[0]) > 1:
		return len(batches) + 1
	}
	return len(batches)
}
