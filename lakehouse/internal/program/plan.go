package program

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lakehouse/internal/inspect"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Run is what a program's run is planned from.
type Run struct {
	// Backfill has its selection and fingerprint, and its ID if that is given in advance.
	Backfill engine.RunRef
	Restart  bool
	Allowed  hazard.Allowances
	// Journals are the table's, oldest first.
	Journals  []engine.RunRecord
	Store     state.Store
	Scheduler engine.Scheduler // nil if the engine has none
	// HideSecrets is applied to the program's output, and to its command where that is shown.
	HideSecrets func(string) string
}

// PlanRun gives the table its writer, and says what stands in the way. It starts nothing.
// Start is how the journals alone would have the run begin. It is corrected for launches, of which they know nothing.
func (t *Table) PlanRun(ctx context.Context, run Run, start *ledger.Decision) (inspect.Findings, error) {
	launcher, err := t.starterFor(run)
	if err != nil {
		return inspect.Findings{}, err
	}
	first := t.description.Slices[0]
	if err := launcher.check(ctx, first); err != nil {
		return inspect.Findings{}, err
	}
	earlier := run.unfinished()
	run.correct(start, earlier)

	t.allowed = run.Allowed
	t.writer = &writer{
		table:   t,
		starter: launcher,
		logs:    logsIn(run.Store, run.HideSecrets),
		earlier: earlier,
		keeper:  newKeeper(t.description.Timeline),
	}
	t.description.Strategy = fmt.Sprintf("its own program, started for one slice at a time, as for %s: %s",
		first, run.HideSecrets(launcher.spell(first)))

	found := inspect.Findings{Hazards: t.hazards()}
	if last := t.description.Slices[len(t.description.Slices)-1]; last != first && launcher.spell(last) == launcher.spell(first) {
		message := `the program is started in the same way for every slice. Tell it which one to write, as with "{{ ds }}".`
		found.Warnings = append(found.Warnings, engine.Warning{Name: hazard.OwnWrite, Message: message})
	}
	return found, run.findOtherRuns(ctx, *start, &found)
}

func (t *Table) starterFor(run Run) (starter, error) {
	program := job.ProgramOf(t.job)
	switch {
	case t.description.CannotRead:
		return nil, &sqlgen.InputError{
			Cause:  "what a program writes is checked by reading the table, and this connection cannot",
			Remedy: t.description.ReadRemedy,
		}
	case !t.hasVersions() && t.description.WholeTable == nil:
		return nil, t.job.KeyError("table", "this connection cannot show what a program changes in "+t.job.TableName(),
			"Use a connection that reads the table's history.")
	case program.ScheduledJob == 0:
		return newCommand(t.job), nil
	case run.Scheduler == nil:
		return nil, program.Error("this connection has no such jobs",
			"Use the connection of the job's workspace, or start it with command.")
	}
	return scheduled{program: program, scheduler: run.Scheduler}, nil
}

func (t *Table) hazards() []engine.Hazard {
	hazards := []engine.Hazard{{
		Name: hazard.OwnWrite,
		Message: "the program does its own write, so its rows are checked only once readers can see them, " +
			"and nothing keeps it inside its slice. The run stops at the first slice that goes wrong.",
	}}
	if impossible := t.description.Undo.Impossible; impossible != "" {
		hazards = append(hazards, engine.Hazard{Name: hazard.NoUndo, Message: impossible})
	}
	return hazards
}

func (t *Table) mayAppend(slice sqlgen.Slice) bool { return t.allowed.Cover(hazard.AppendRerun, slice) }

// unfinished gives the last run of the same selection if that has slices left to do, and otherwise the zero record.
func (r Run) unfinished() engine.RunRecord {
	for _, run := range slices.Backward(r.Journals) {
		if !run.SameSelection(r.Backfill) || len(run.Launches) == 0 {
			continue
		}
		isUnfinished := slices.ContainsFunc(run.Slices, engine.SliceRecord.IsUnfinished)
		if isUnfinished && run.Undoes == "" && !r.Restart && !hasUndo(r.Journals, run.ID) {
			return run
		}
		break
	}
	return engine.RunRecord{}
}

// correct continues a run whose program may have written, even if no slice is done, so that one undo covers it all.
// It never continues one that has been undone, whose versions would then no longer tell what it replaced.
func (r Run) correct(start *ledger.Decision, earlier engine.RunRecord) {
	if start.Refusal != "" {
		return
	}
	if start.Resumes != earlier.ID && start.Resumes != "" {
		*start = ledger.Decision{Discards: true}
	}
	isOwn := r.Backfill.ID == earlier.ID || r.Backfill.ID == "" && earlier.PipelineRuns == 0
	mayContinue := isOwn && earlier.Fingerprint == r.Backfill.Fingerprint && !start.Discards
	if mayContinue && slices.ContainsFunc(earlier.Launches, engine.Launch.MayHaveWritten) {
		start.Resumes = earlier.ID
	}
}

// findOtherRuns looks for programs that are still at work on the table, and for what the last one has broken.
func (r Run) findOtherRuns(ctx context.Context, start ledger.Decision, found *inspect.Findings) error {
	standing := standingRuns(r.Journals)
	for _, run := range standing {
		if run.Live && !run.SameSelection(r.Backfill) {
			found.Refusals = append(found.Refusals, fmt.Sprintf("run %s has a program at work on this table, "+
				"and the commits of two programs cannot be told apart.\n  Wait for it, or stop it and run again.", run.ID))
		}
		if run.Live || run.ID == start.Resumes {
			continue
		}
		refusal, err := refusalBesideLost(ctx, r.Scheduler, run.ID, run.Launches)
		if err != nil {
			return err
		}
		if refusal != "" {
			found.Refusals = append(found.Refusals, refusal)
		}
	}
	if len(standing) > 0 {
		r.findDamage(standing[len(standing)-1], start, found)
	}
	return nil
}

// findDamage keeps a table that a program has broken from being built on, and reported as done.
func (r Run) findDamage(last engine.RunRecord, start ledger.Decision, found *inspect.Findings) {
	launch := last.Launches[len(last.Launches)-1]
	damage := fmt.Sprintf("the program of run %s %s, outside its slice, and that has not been undone.", last.ID, launch.Outside)
	remedy := "Run lakefill undo " + last.ID + ", or pass " + option.Restart + " to go on from the table as it is."
	if launch.Before == engine.Now {
		remedy = "Mend those rows, and pass " + option.Restart + "."
	}
	switch {
	case launch.Outside != "" && !r.Restart:
		found.Refusals = append(found.Refusals, damage+"\n  "+remedy)
	case launch.Outside != "":
		found.Warnings = append(found.Warnings, engine.Warning{Name: hazard.OwnWrite, Message: damage})
	case !launch.Ended && !last.Live && last.ID != start.Resumes:
		message := fmt.Sprintf("the program of run %s was not seen to end, so the table may have changed.", last.ID)
		found.Warnings = append(found.Warnings, engine.Warning{Name: hazard.OwnWrite, Message: message})
	}
}
