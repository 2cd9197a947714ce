package lakehouse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// This file has the first half of a staged run, which puts its slices on a shelf. publish.go has the second.

// shelfLife is the least time for which staged rows are kept.
const shelfLife = 30 * 24 * time.Hour

// validateStaging refuses the options that staging contradicts.
func (o Options) validateStaging(conn *Connection) error {
	switch {
	case !o.Stage:
		return nil
	case engine.CapabilitiesOf(conn).Shelver == nil:
		return badOption(option.Stage+": the connection "+conn.Name()+" has nowhere to keep staged rows", "Leave it out.")
	case o.Canary != nil:
		return badOption(option.Canary+" publishes a slice, and "+option.Stage+" none", "Keep one of the two.")
	case o.NoStaging:
		return badOption(option.NoStaging+" stores no rows, and "+option.Stage+" keeps them all", "Keep one of the two.")
	case o.NoWait:
		return badOption(option.Stage+" must wait for its slices, to note what they hold", "Leave out "+option.NoWait+".")
	}
	return nil
}

// checkStageable refuses a job whose rows cannot all be computed before any is published.
func (p planner) checkStageable() error {
	table := p.table.Describe()
	switch {
	case !p.options.Stage:
		return nil
	case table.CannotRead:
		return badOption(option.Stage+" reads the table, and this connection cannot", table.ReadRemedy)
	case table.ReadsItself && len(table.Slices) > 1 && !job.ReadsNoEarlierSlice(p.compute.Query):
		return &sqlgen.InputError{
			Path:   p.table.Job.Path,
			Cause:  "the query reads its own table, so each slice must be published before the next is computed",
			Remedy: "Leave out " + option.Stage + ", or stage one slice at a time.",
		}
	}
	return nil
}

// decideStaging looks for a shelf that an earlier attempt left unfinished, and keeps those of its slices that are still good.
func (p planner) decideStaging(ctx context.Context) error {
	d := p.draft
	d.phase = engine.Staging
	d.summary.Stages = true
	if p.options.Restart || !p.table.Describe().Exists {
		return nil
	}
	ownID := p.role.runID()
	if live := p.table.Describe().Live; live != "" {
		p.joinStaging(live, ownID)
		return nil
	}
	shelves, err := p.ledger().Shelves(ctx, p.table.Job.Table, ownID)
	if err != nil {
		return err
	}
	shelf := ledger.ShelfToContinue(shelves, p.runRef(ownID), d.summary.Columns)
	if shelf == nil {
		d.start.Discards = ownID != "" && len(shelves) > 0
		return nil
	}
	stale, err := p.staleOnShelf(ctx, *shelf)
	if err != nil {
		return err
	}
	if len(stale) > 0 {
		const message = "%s: changed, in the table or among the staged rows, since run %s staged it, and so staged again."
		d.warn(engine.Warning{Name: hazard.ChangedSince, Message: fmt.Sprintf(message, job.Describe(stale), shelf.ID)})
	}
	d.start = ledger.Decision{Resumes: shelf.ID, CommitsBefore: len(shelf.Parcels)}
	d.summary.Resumes = shelf.ID
	for i, planned := range d.slices {
		if shelved := shelf.Of(planned.slice); shelved.Parcel != nil && !slices.ContainsFunc(stale, isSlice(planned.slice)) {
			d.slices[i].state = ledger.MarkShelved(planned.state, shelved)
		}
	}
	return nil
}

// joinStaging follows a staging that a remote engine is still at work on, so that a retried command starts no second copy.
func (p planner) joinStaging(live, ownID string) {
	if ownID != "" && ownID != live {
		p.draft.start = ledger.Decision{Refusal: ledger.StillRunning(live)}
		return
	}
	p.draft.start = ledger.Decision{Resumes: live}
	p.draft.summary.Resumes = live
}

func isSlice(wanted sqlgen.Slice) func(sqlgen.Slice) bool {
	return func(slice sqlgen.Slice) bool { return slice.Start.Equal(wanted.Start) }
}

// staleOnShelf gives the slices of a shelf that its publishing would refuse, oldest first.
func (b *Backfill) staleOnShelf(ctx context.Context, shelf engine.Shelf) ([]sqlgen.Slice, error) {
	table, err := openShelf(ctx, b.conn, shelf, b.options)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	shelved := slicesOnShelf(table, shelf)
	since, err := table.CompareWithShelf(ctx, shelf, shelved)
	if err != nil {
		return nil, err
	}
	damage := table.DamageOnShelf(ctx, shelf, shelved, b.options.concurrencyFor(table.Describe()))
	isGood := func(slice sqlgen.Slice) bool {
		return !slices.ContainsFunc(since.Changed, isSlice(slice)) && !slices.ContainsFunc(damage.Slices, isSlice(slice))
	}
	return slices.DeleteFunc(shelved, isGood), ctx.Err()
}

// shelving gives what the work of a staging has besides, but for its marks. It gives nil for any other run.
func (b *Backfill) shelving() *engine.Shelving {
	if b.draft.phase != engine.Staging {
		return nil
	}
	table := b.table.Describe()
	selection := job.SelectionOf(table.Slices)
	// That a slice may have changed is for the one who publishes to accept.
	isOfPublishing := func(allowance string) bool {
		return strings.HasPrefix(strings.ToLower(strings.TrimSpace(allowance)), hazard.ChangedSince)
	}
	shelving := &engine.Shelving{Terms: engine.Terms{
		Table:     b.table.Job.Table,
		Dates:     selection.Dates,
		Values:    selection.Values,
		Columns:   b.draft.summary.Columns,
		Allow:     slices.DeleteFunc(slices.Clone(b.options.Allow), isOfPublishing),
		Atomic:    b.options.Atomic,
		Strategy:  b.options.Strategy,
		Keep:      b.options.Keep,
		KeptUntil: time.Now().Add(max(shelfLife, b.options.Keep)).UTC().Truncate(time.Second),
	}}
	for _, column := range table.Adds {
		shelving.Terms.Adds = append(shelving.Terms.Adds, column.Name)
	}
	if table.Evidence == nil {
		shelving.SealedColumns = table.Columns
	}
	return shelving
}

// performStaging notes what the slices hold before it computes any, so that no later write to them goes unseen.
func (e *execution) performStaging(ctx context.Context) (err error) {
	if len(e.work.Batches) == 0 {
		return e.closeShelf(ctx)
	}
	e.work.Shelving.Marks, err = e.table.Marks(ctx, e.draft.slicesToWrite())
	if err != nil {
		return fmt.Errorf("reading the slices as they are: %w", err)
	}
	return e.perform(ctx, e.work)
}

// closeShelf notes on the shelf that nothing is left to stage. Another machine could not otherwise tell that from a killed run.
func (e *execution) closeShelf(ctx context.Context) error {
	if !e.isComplete() || !e.table.Describe().Exists {
		return nil
	}
	parcel := e.work.ParcelOf(engine.Stamp{RunRef: e.work.Run, Origin: e.work.Origin}, nil, nil)
	return engine.CapabilitiesOf(e.conn).Shelver.NoteParcel(ctx, parcel)
}
