package program

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/sqlgen"
)

// This file is about what earlier attempts have left: launches that failed, and those whose end nobody saw.

// lastLaunchOf finds the latest launch for a slice.
func lastLaunchOf(launches []engine.Launch, slice sqlgen.Slice) (engine.Launch, bool) {
	for _, launch := range slices.Backward(launches) {
		if slices.Contains(launch.Slices, ledger.StartOf(slice)) {
			return launch, true
		}
	}
	return engine.Launch{}, false
}

// earlierStatusOf gives a slice's status as the earlier run left it, or "".
func (w *writer) earlierStatusOf(slice sqlgen.Slice) engine.Status {
	for _, record := range w.earlier.Slices {
		if record.Start == ledger.StartOf(slice) {
			return record.Status
		}
	}
	return ""
}

// failedLaunchOf finds the launch that left a slice unfinished, in this run or in the earlier one.
func (w *writer) failedLaunchOf(slice sqlgen.Slice) (engine.Launch, bool) {
	if status := w.earlierStatusOf(slice); status == engine.Done || status == engine.Skipped {
		return engine.Launch{}, false
	}
	return lastLaunchOf(slices.Concat(w.earlier.Launches, w.launches), slice)
}

// launchToAdopt finds a run of a scheduler's job that was asked for and never judged. It is followed, and not started again.
func (w *writer) launchToAdopt(slice sqlgen.Slice) (engine.Launch, bool) {
	last, found := lastLaunchOf(w.launches, slice)
	if !found || last.Token == "" || last.Number > len(w.earlier.Launches) {
		return engine.Launch{}, false
	}
	awaitsVerdict := last.Succeeded && w.earlierStatusOf(slice) == engine.Pending
	return last, !last.Ended || awaitsVerdict
}

// settleLost completes the record of a slice's launch whose end nobody saw, and says what it changed outside the slice.
func (w *writer) settleLost(ctx context.Context, a *attempt) (damage string, err error) {
	lost, found := lastLaunchOf(w.launches, a.task.Slice)
	if !found || lost.Ended {
		return "", nil
	}
	a.launch = lost
	(&logFile{path: lost.Log, hide: w.logs.hide}).finish(func(engine.Warning) {}) // it may be on another machine
	if w.table.hasVersions() {
		left, err := a.effectOfLost(ctx, lost)
		if err != nil {
			return "", fmt.Errorf("reading what the program did to %s before this run was resumed: %w", a.task.Slice, err)
		}
		left.noteIn(&a.launch)
		w.keeper.keepCommits(ctx, a.work, a.launch, left.own)
	} else {
		a.warn("%s: the program's last start was not seen to end, so what that changed outside the slice is not known.", a.task.Slice)
		a.launch.Ended = true
		a.launch.Wrote = true
	}
	w.remember(&a.launch)
	return a.launch.Outside, a.note()
}

// StopLost ends the commands that dead runs have left going on this machine. One could otherwise write after a plan is made.
func StopLost(ctx context.Context, runs []engine.RunRecord) error {
	for _, run := range runs {
		for _, launch := range run.Launches {
			if launch.Ended || run.Live || run.Stalled {
				continue
			}
			if err := stopLostCommand(ctx, launch); err != nil {
				return fmt.Errorf("stopping the program of run %s: %w", run.ID, err)
			}
		}
	}
	return nil
}

// refusalBesideLost names a run of a scheduler's job that a dead run has left going, or gives "".
func refusalBesideLost(ctx context.Context, scheduler engine.Scheduler, run string, launches []engine.Launch) (string, error) {
	for _, launch := range launches {
		if launch.Ended || launch.Token == "" || scheduler == nil {
			continue
		}
		active, err := scheduler.ActiveRuns(ctx, launch.Job)
		if err != nil {
			return "", fmt.Errorf("looking for the job that run %s started: %w", run, err)
		}
		for _, other := range active {
			// If the reply to the start was never noted, any run of the job may be the one.
			if launch.JobRun == other.ID || launch.JobRun == 0 {
				const remedy = "Wait for it or cancel it there, or resume that run."
				return fmt.Sprintf("the job that run %s started is still going on at %s\n  %s", run, other.URL, remedy), nil
			}
		}
	}
	return "", nil
}

// standingRuns picks, from a table's journals, the runs of programs that no undo has taken back whole.
func standingRuns(journals []engine.RunRecord) []engine.RunRecord {
	isUndone := map[string]bool{}
	var standing []engine.RunRecord
	for _, run := range slices.Backward(journals) {
		switch {
		case isUndone[run.ID]:
		case run.Status == ledger.StatusDone && run.Fingerprint == UndoFingerprint(run.Undoes, false):
			isUndone[run.Undoes] = true
		case run.Undoes == "" && len(run.Launches) > 0:
			standing = append(standing, run)
		}
	}
	slices.Reverse(standing)
	return standing
}

// UndoFingerprint tells the undo of a whole run from that of some of its slices.
func UndoFingerprint(run string, isNarrowed bool) string {
	if isNarrowed {
		return "undo-part-of-" + run
	}
	return "undo-" + run
}

func hasUndo(journals []engine.RunRecord, id string) bool {
	return slices.ContainsFunc(journals, func(run engine.RunRecord) bool { return run.Undoes == id })
}
