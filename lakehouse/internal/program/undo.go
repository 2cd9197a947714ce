package program

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lakehouse/internal/inspect"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
)

// Undo is the plan to take a program's run back.
type Undo struct {
	inspect.Findings
	// Gains holds, by the start of each slice that has work in it, how many rows it gains. That may be negative.
	Gains map[string]int64
}

// fate is what has become of a cell since the run first changed it.
type fate struct {
	// original is a version in which it has its old rows.
	original engine.Version
	// difference is between those and its present ones.
	difference tally
	// isDisturbed means that another writer has changed it too.
	isDisturbed bool
}

// undoPlanner works out an [Undo].
type undoPlanner struct {
	grid
	Undo
	past       *ledger.Past
	isNarrowed bool
}

// PlanUndo finds every cell that a run's program changed, and gives the table a writer that puts them back in one commit.
// If the undo is narrowed to some of the run's slices, it leaves all else as it is.
func (t *Table) PlanUndo(ctx context.Context, past *ledger.Past, scheduler engine.Scheduler, isNarrowed bool) (Undo, error) {
	p := &undoPlanner{
		grid:       grid{table: t, watched: past.WrittenAmong(t.description.Slices)},
		Undo:       Undo{Gains: map[string]int64{}},
		past:       past,
		isNarrowed: isNarrowed,
	}
	refusal, err := p.refusal(ctx, scheduler)
	if err != nil {
		return Undo{}, err
	}
	if refusal == "" {
		if err := p.plan(ctx); err != nil {
			refusal = fmt.Sprintf("the undo has expired, or what run %s changed cannot be read: %v\n  Use the table's own history.",
				past.ID, err)
		}
	}
	if refusal != "" {
		p.Refusals = append(p.Refusals, refusal)
	}
	return p.Undo, ctx.Err()
}

func (p *undoPlanner) refusal(ctx context.Context, scheduler engine.Scheduler) (string, error) {
	if p.past.Live {
		return ledger.StillRunning(p.past.ID), nil
	}
	if impossible := p.table.description.Undo.Impossible; impossible != "" {
		return hazard.NoUndo + ": " + impossible + "\n  Backfill the range with the earlier job instead.", nil
	}
	first := p.past.Launches[0]
	present := p.table.columnNames()
	lost := slices.DeleteFunc(slices.Clone(first.Columns), func(name string) bool { return slices.Contains(present, name) })
	if len(lost) > 0 {
		return fmt.Sprintf("the table no longer has %s, so its old rows would not fit.\n  They are in its version %s: use its own history.",
			listOf(lost), first.Before), nil
	}
	return refusalBesideLost(ctx, scheduler, p.past.ID, p.past.Launches)
}

func (p *undoPlanner) plan(ctx context.Context) error {
	log, err := p.table.logSince(ctx, p.past.Launches[0])
	if err != nil {
		return err
	}
	present := log[len(log)-1].Version
	spans, err := p.spans(ctx)
	if err != nil {
		return err
	}
	fates, err := p.follow(ctx, spans, present)
	if err != nil {
		return err
	}

	for at, found := range fates {
		isRestored := found.difference.isZero()
		if isRestored || p.isNarrowed && at.slice == outside {
			delete(fates, at)
		}
	}
	p.assess(fates)
	p.table.writer = &restorer{grid: p.grid, fates: fates, planned: present, keeper: newKeeper(p.table.description.Timeline)}
	return nil
}

// spans gives the commits of all launches, oldest first.
func (p *undoPlanner) spans(ctx context.Context) ([]engine.Span, error) {
	var spans []engine.Span
	for _, launch := range p.past.Launches {
		if !launch.Ended {
			if err := p.settle(ctx, &launch); err != nil {
				return nil, err
			}
		}
		if len(launch.Doubtful) > 0 && !p.isNarrowed {
			p.warn("the table's history does not tell who made %s, while the program ran. "+
				"If that was another writer, the undo takes its work back too.", listOfVersions(launch.Doubtful))
		}
		if launch.Outside != "" && p.isNarrowed {
			p.warn("the program also %s. Leave out %s and %s to put that back.", launch.Outside, option.From, option.To)
		}
		for _, span := range launch.Commits {
			spans = appendSpan(spans, span)
		}
	}
	return spans, nil
}

// settle asks the table what a launch did whose end nobody saw.
func (p *undoPlanner) settle(ctx context.Context, launch *engine.Launch) error {
	isOfLaunch := func(slice sqlgen.Slice) bool { return slices.Contains(launch.Slices, ledger.StartOf(slice)) }
	own := slices.DeleteFunc(slices.Clone(p.watched), func(slice sqlgen.Slice) bool { return !isOfLaunch(slice) })
	if len(own) == 0 { // the undo is narrowed to other slices
		return nil
	}
	found, err := grid{table: p.table, watched: own}.effectOfLost(ctx, *launch)
	if err != nil {
		return err
	}
	found.noteIn(launch)
	if len(found.own) == 0 {
		p.warn("%s: the program was not seen to end, and no commit since has touched the slice.", sqlgen.Range(own))
		return nil
	}
	last := found.own[len(found.own)-1]
	p.warn("%s: the program was not seen to end. Its last commit is taken to be version %s, of %s, and later ones to be other writers'.",
		sqlgen.Range(own), last.Version, last.Time.UTC().Format(time.DateTime+" UTC"))
	return nil
}

// follow takes each cell through the run's commits, and those of other writers between and after them.
func (p *undoPlanner) follow(ctx context.Context, spans []engine.Span, present engine.Version) (map[cell]fate, error) {
	fates := map[cell]fate{}
	for i, span := range spans {
		own, err := p.changeBetween(ctx, span.Before, span.After)
		if err != nil {
			return nil, err
		}
		noteOwn(fates, own, span.Before)

		next := present
		if i+1 < len(spans) {
			next = spans[i+1].Before
		}
		others, err := p.changeBetween(ctx, span.After, next)
		if err != nil {
			return nil, err
		}
		noteOthers(fates, others)
	}
	return fates, nil
}

func noteOwn(fates map[cell]fate, own change, before engine.Version) {
	for at, part := range own {
		if part.difference.isZero() {
			continue
		}
		found, isKnown := fates[at]
		if !isKnown {
			found.original = before
		}
		found.difference = found.difference.plus(part.difference)
		fates[at] = found
	}
}

func noteOthers(fates map[cell]fate, others change) {
	for at, part := range others {
		if found, isKnown := fates[at]; isKnown && !part.difference.isZero() {
			found.difference = found.difference.plus(part.difference)
			found.isDisturbed = true
			fates[at] = found
		}
	}
}

// assess says what putting these cells back does, and whose work it would discard.
func (p *undoPlanner) assess(fates map[cell]fate) {
	toPutBack := change{}
	var disturbedSlices []sqlgen.Slice
	var disturbedNames []string
	isDisturbedOutside := false
	for _, at := range sortedCells(fates) {
		found := fates[at]
		toPutBack.add(at, cellChange{difference: found.difference})
		if at.slice != outside {
			p.Gains[ledger.StartOf(p.watched[at.slice])] = -found.difference.rows
		}
		switch {
		case !found.isDisturbed:
		case at.slice == outside:
			isDisturbedOutside = true
			disturbedNames = append(disturbedNames, at.String())
		default:
			disturbedSlices = append(disturbedSlices, p.watched[at.slice])
			disturbedNames = append(disturbedNames, p.watched[at.slice].String())
		}
	}

	p.table.description.Strategy = "one commit from the table's old versions"
	if damage := toPutBack.spellOutside(); damage != "" {
		p.table.description.Strategy += ". It also takes back that the run " + damage
		// That work goes with the last slice, even if its own rows are the old ones.
		p.Gains[ledger.StartOf(p.watched[len(p.watched)-1])] += 0
	}
	if isDisturbedOutside {
		disturbedSlices = append(disturbedSlices, sqlgen.Slice{}) // which no allowance for some dates covers
	}
	if len(disturbedNames) > 0 {
		message := fmt.Sprintf("%s: written again since the program of run %s changed it. The undo would discard that later write. "+
			"Undo the later run first, or repeat its write afterwards.", listOf(disturbedNames), p.past.ID)
		p.Hazards = append(p.Hazards, engine.Hazard{Name: hazard.ChangedSince, Message: message, Slices: disturbedSlices})
	}
}

func (p *undoPlanner) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, engine.Warning{Name: hazard.OwnWrite, Message: fmt.Sprintf(format, args...)})
}
