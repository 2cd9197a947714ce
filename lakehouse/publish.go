package lakehouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

const stageAgain = "\n  Stage it again, as a new run."

// PreparePublish plans to publish the very rows that the run of this id has staged, under that same id. The table is as in
// [DiffOptions]. The options add to those with which it was staged; those that choose slices or concern a query have no effect.
// It reads the staged rows first, so a run whose rows are not intact is refused before anything is written.
func PreparePublish(ctx context.Context, conn *Connection, id, table string, options Options) (*Backfill, error) {
	options.Stage = false
	s, err := newSetup(ctx, conn, options)
	if err != nil {
		return nil, err
	}
	name, err := sqlgen.ParseTableOption(table)
	if err != nil {
		return nil, err
	}
	s.options.OnStep("Looking for the staged rows of run " + id)
	shelf, record, err := s.ledger().Shelf(ctx, id, name)
	if err != nil {
		return nil, err
	}
	if shelf == nil {
		return s.prepareRepeatedPublish(ctx, id, table, record)
	}
	if err := checkWhole(*shelf, record); err != nil {
		return nil, err
	}

	s.options = s.options.keepingTo(shelf.Terms)
	request, err := requestFor(*shelf, s.options)
	if err != nil {
		return nil, err
	}
	request.Job.Path = record.Job // by which its connection is found again
	allowed, err := hazard.ParseAllowances(request.Job, s.options.Allow)
	if err != nil {
		return nil, err
	}
	if err := s.openTable(ctx, request); err != nil {
		return nil, err
	}
	b := &Backfill{setup: s, draft: newDraft(s)}
	if err := b.planPublish(ctx, shelf, allowed); err != nil {
		_ = b.Close() // the first error says more
		return nil, err
	}
	return b, nil
}

// checkWhole refuses a shelf that does not hold all that its run was asked for.
func checkWhole(shelf engine.Shelf, record engine.RunRecord) error {
	switch {
	case record.Live && record.Phase == engine.Staging:
		return refusal("run " + shelf.ID + " is still being staged.\n  Wait for it to end.")
	case shelf.LacksParcels():
		return refusal("some of the rows that run " + shelf.ID + " staged are gone." + stageAgain)
	case shelf.Remaining > 0:
		return refusal(fmt.Sprintf("run %s has staged only a part of its slices, or the rest are gone.\n"+
			"  Run the command that staged it again, which goes on where it stopped.", shelf.ID))
	}
	return nil
}

// keepingTo adds what a run was staged with.
func (o Options) keepingTo(terms engine.Terms) Options {
	o.Allow = slices.Concat(terms.Allow, o.Allow)
	o.Atomic = o.Atomic || terms.Atomic
	o.Strategy = cmp.Or(o.Strategy, terms.Strategy)
	o.Keep = cmp.Or(o.Keep, terms.Keep)
	o.Restart = false
	return o
}

// publishes makes the draft that of a staged run's second half.
func (d *draft) publishes(id string, pipelineRuns int) {
	d.phase = engine.Publishing
	d.identity = identity{id: id, siblings: pipelineRuns}
	d.summary.Publishes = id
}

func (b *Backfill) planPublish(ctx context.Context, shelf *engine.Shelf, allowed hazard.Allowances) error {
	d := b.draft
	d.publishes(shelf.ID, shelf.PipelineRuns)
	d.shelf = shelf
	if reason := columnsChangedSince(*shelf, b.table); reason != "" {
		d.refuse(reason)
		return nil
	}
	isShelved := func(planned plannedSlice) bool { return shelf.Of(planned.slice).Parcel != nil }
	b.options.OnStep("Looking for later writes to " + b.table.Job.TableName())
	if err := b.decideStart(ctx, shelf.ID, isShelved); err != nil {
		return err
	}
	var unpublished []sqlgen.Slice
	for _, planned := range d.slices {
		if planned.state.Status == Pending && isShelved(planned) {
			unpublished = append(unpublished, planned.slice)
		}
	}
	since, err := b.table.CompareWithShelf(ctx, *shelf, unpublished)
	if err != nil {
		return err
	}
	b.assignShelvedTasks(since.Published, since.Changed)

	b.options.OnStep("Checking the staged rows of " + b.table.Job.TableName())
	damage := b.table.DamageOnShelf(ctx, *shelf, d.slicesToWrite(), cmp.Or(b.options.Concurrency, DefaultConcurrency))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if damage.Cause != nil {
		d.refuse(fmt.Sprintf("the staged rows of %s are no longer intact: %v", job.Describe(damage.Slices), damage.Cause) + stageAgain)
	}
	return b.finishDraft(ctx, changedSinceStaging(shelf.ID, since.Changed), allowed)
}

// assignShelvedTasks gives a task to each pending slice of the shelf, unless the table holds its staged rows already.
func (b *Backfill) assignShelvedTasks(isPublished map[string]bool, changed []sqlgen.Slice) {
	for i := range b.draft.slices {
		planned := &b.draft.slices[i]
		if planned.state.Status != Pending {
			continue
		}
		shelved := b.draft.shelf.Of(planned.slice)
		if shelved.Parcel == nil || isPublished[planned.state.Start] {
			planned.state.Status = Skipped
			planned.state.RowsAfter = new(planned.state.RowsBefore)
			continue
		}
		planned.state.RowsAfter = new(shelved.RowsAfter)
		planned.task = &engine.Task{
			Slice:      planned.slice,
			RowsBefore: planned.state.RowsBefore,
			// The guards passed these rows as they were staged.
			Checks:       sqlgen.Checks{MinRows: shelved.RowsAfter, MaxShrink: 1},
			AllowEmpty:   shelved.RowsAfter == 0,
			Restore:      engine.Version(shelved.Parcel.Place),
			Shelved:      &shelved.ShelvedSlice,
			ChangedSince: slices.ContainsFunc(changed, isSlice(planned.slice)),
		}
	}
}

func changedSinceStaging(id string, changed []sqlgen.Slice) []engine.Hazard {
	if len(changed) == 0 {
		return nil
	}
	message := fmt.Sprintf("%s: written since run %s was staged, and publishing would discard that write. "+
		"See it with lakefill diff %[2]s, or stage the run again.", job.Describe(changed), id)
	return []engine.Hazard{{Name: hazard.ChangedSince, Message: message, Slices: changed}}
}

// prepareRepeatedPublish is for a run with no shelf. If that is because all of it has been published, the plan skips every slice.
func (s *setup) prepareRepeatedPublish(ctx context.Context, id, table string, record engine.RunRecord) (*Backfill, error) {
	past, err := findPast(ctx, s.ledger(), id, table)
	isGone := refusal("the rows that run " + id + " staged are gone: they were discarded, or their time was up." + stageAgain)
	neverStaged := badOption("run "+id+" has no staged rows", "Only a run with "+option.Stage+" is published afterwards.")
	switch {
	case wroteNothing(err) && record.Phase == engine.Publishing && record.Status == ledger.StatusDone:
		past, err = ledger.PastOfSkips(record)
	case wroteNothing(err) && record.Phase != "":
		return nil, isGone
	case wroteNothing(err) && record.ID != "":
		return nil, neverStaged
	}
	switch {
	case err != nil:
		return nil, err
	case past.Phase != engine.Publishing:
		return nil, neverStaged
	case !past.IsComplete:
		return nil, isGone
	}
	written, err := past.Slices()
	if err != nil {
		return nil, err
	}
	request := engine.Request{Job: past.Job, Producer: engine.Restore{}, Fingerprint: past.Fingerprint, Slices: written, Restart: true}
	if err := s.openTable(ctx, request); err != nil {
		return nil, err
	}
	b := &Backfill{setup: s, draft: newDraft(s)}
	b.planRepeatedPublish(ctx, past)
	return b, nil
}

// planRepeatedPublish refuses if a slice has changed again, since the run could then not be called done.
func (b *Backfill) planRepeatedPublish(ctx context.Context, past *ledger.Past) {
	d := b.draft
	d.publishes(past.ID, past.PipelineRuns)
	d.summary.Refusals = []string{}
	d.summary.CommitsExact = true
	verified := b.table.VerifyWrites(ctx, past.ID, past.Writes)
	var changed []sqlgen.Slice
	for i, planned := range d.slices {
		d.slices[i].state = past.Writes.Mark(planned.state, Skipped)
		if slices.Contains(verified.Changed, planned.state.Start) {
			changed = append(changed, planned.slice)
		}
	}
	if len(changed) > 0 {
		const reason = "run %s has been published already, and %s has been undone or written again since."
		d.refuse(fmt.Sprintf(reason, past.ID, job.Describe(changed)) + stageAgain)
	}
}

// clearShelf frees the staged rows of a run that has published them all. If that fails they are left to clean.
func (e *execution) clearShelf(ctx context.Context) {
	if e.draft.shelf == nil {
		return
	}
	if err := engine.CapabilitiesOf(e.conn).Shelver.Discard(context.WithoutCancel(ctx), *e.draft.shelf); err != nil {
		e.options.Notice(fmt.Sprintf("warning: the staged rows are published, and their copy is left to lakefill clean: %v", err))
	}
}
