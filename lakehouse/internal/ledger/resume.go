package ledger

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
)

// Situation is all that decides whether a backfill continues an unfinished run. Its methods and [Decide] do no I/O.
//
// The caller fills it in three stages, so that it reads no more than is needed: first what it knows already, then History
// if [Situation.NeedsHistory], and then Changed or Unverified for the writes that [Situation.Unfinished] gives.
type Situation struct {
	// Backfill has the range and the fingerprint of the backfill that is being planned. Its ID is set if that is given in
	// advance. It then continues only the run of that ID: any other may have read its sources before they were rebuilt.
	Backfill    engine.RunRef
	Slices      []Candidate // oldest first
	Restart     bool
	TableExists bool
	// InOrder means that each slice is built on the one before it.
	InOrder  bool
	Journals []engine.RunRecord // of the table, oldest first
	// Submitted is the id of a run of this range and fingerprint that a remote engine is still at work on.
	Submitted string

	History engine.History

	// Changed lists the starts of the slices that no longer hold what the unfinished run wrote.
	Changed []string
	// Unverified means that its writes could not be compared with the table.
	Unverified bool
}

// Candidate is a slice of the backfill's range.
type Candidate struct {
	Start  string
	Wanted bool // it is to be rebuilt, unless that has been done
}

// Decision says how a backfill starts. The zero value is a new run.
type Decision struct {
	// Refusal says why it must not start at all.
	Refusal string
	// Resumes is the id of the run that it continues, and Kept holds the slices that it need not do again.
	Resumes string
	Kept    Writes
	// CommitsBefore counts the commits that have been made under the id that it will have.
	CommitsBefore int
	// Discards means that an earlier attempt has written slices, or may yet, which cannot be built on.
	Discards bool
}

// StillRunning words the refusal to start beside a live run.
func StillRunning(id string) string {
	return fmt.Sprintf("run %s is backfilling this range in another process.\n  Wait for it, or stop it and run again to resume.", id)
}

// Decide says whether the backfill is refused, continues a run, or starts afresh.
func Decide(s Situation) Decision {
	if decision, isDecided := s.decideWithoutHistory(); isDecided {
		return decision
	}
	if s.Submitted != "" {
		return s.followSubmitted()
	}

	run, written := s.Unfinished()
	kept := maps.Clone(written)
	for _, start := range s.Changed {
		delete(kept, start)
	}
	hasWorkToKeep := len(kept) > 0 && IsID(run.ID)
	if hasWorkToKeep && run.Fingerprint != s.Backfill.Fingerprint {
		return Decision{Refusal: jobHasChanged(run, s.Backfill)}
	}

	// In each of these cases a slice that the run has written could be redone needlessly or built on wrongly. Redone under
	// the same id, it would have its own new rows put back by an undo. So the whole range is redone as a new run.
	commits, firstAreForgotten := commitsOf(s.History, run.ID)
	discards := s.Unverified || firstAreForgotten || s.InOrder && s.hasHoleBefore(kept)

	switch {
	case hasWorkToKeep && !discards:
		return Decision{Resumes: run.ID, Kept: kept, CommitsBefore: commits}
	case s.Backfill.ID != "": // it keeps its id all the same
		return Decision{Discards: discards, CommitsBefore: commits}
	}
	return Decision{Discards: discards}
}

// NeedsHistory reports whether the decision depends on the table's stamps.
func (s Situation) NeedsHistory() bool {
	_, isDecided := s.decideWithoutHistory()
	return !isDecided
}

func (s Situation) decideWithoutHistory() (decision Decision, isDecided bool) {
	runs := s.journalsOfRange()
	for _, run := range runs {
		// Refuse a live run that holds no lease in the state. One that does is refused later by its lease, which names its holder.
		if run.Live && !run.Leased {
			return Decision{Refusal: StillRunning(run.ID)}, true
		}
	}
	if len(runs) > 0 {
		// A process that is still there keeps its journal locked, so its range can only be redone as a new run.
		last := runs[len(runs)-1]
		if last.Live || last.Stalled {
			return Decision{Discards: true}, true
		}
	}
	return Decision{}, s.Restart || !s.TableExists
}

// followSubmitted joins a run that a remote engine is at work on, so that a retried command never starts a second copy.
func (s Situation) followSubmitted() Decision {
	isAnothers := s.Backfill.ID != "" && s.Backfill.ID != s.Submitted
	if isAnothers {
		return Decision{Refusal: StillRunning(s.Submitted)}
	}
	return Decision{Resumes: s.Submitted, Kept: StillStanding(s.History, s.Submitted)}
}

// Unfinished gives the run that the backfill could continue, and the slices that it was the last of lakefill's runs to write.
// It gives no writes if there is nothing to verify.
func (s Situation) Unfinished() (engine.RunRef, Writes) {
	switch {
	case !s.NeedsHistory() || s.Submitted != "":
		return engine.RunRef{}, nil
	case s.Backfill.ID != "":
		return s.ownAttempts()
	case s.History.Kept:
		return s.unfinishedInTable()
	}
	return s.unfinishedInJournals()
}

// ownAttempts gives what has been written under the backfill's own id.
func (s Situation) ownAttempts() (engine.RunRef, Writes) {
	for _, stamp := range slices.Backward(s.History.Stamps) {
		if stamp.ID == s.Backfill.ID {
			return stamp.RunRef, StillStanding(s.History, stamp.ID)
		}
	}
	for _, run := range s.Journals {
		if run.ID == s.Backfill.ID && !s.History.Kept {
			return run.RunRef, writesInJournal(run)
		}
	}
	return engine.RunRef{}, nil
}

// unfinishedInTable looks at the last commit of the range. It needs no journal, so it is right after a crash between a commit
// and its line in the journal, after a rollback, and on a CI runner that starts empty.
func (s Situation) unfinishedInTable() (engine.RunRef, Writes) {
	for _, stamp := range slices.Backward(s.History.Stamps) {
		if !stamp.SameSelection(s.Backfill) {
			continue
		}
		if stamp.Remaining == 0 || !isLoneBackfill(stamp.Origin) {
			break
		}
		return stamp.RunRef, StillStanding(s.History, stamp.ID)
	}
	return engine.RunRef{}, nil
}

// unfinishedInJournals is for a table with no stamps. It passes over the runs that wrote nothing.
func (s Situation) unfinishedInJournals() (engine.RunRef, Writes) {
	for _, run := range slices.Backward(s.journalsOfRange()) {
		isComplete := !slices.ContainsFunc(run.Slices, engine.SliceRecord.IsUnfinished)
		if isComplete || !isLoneBackfill(run.Origin) {
			break
		}
		if writes := writesInJournal(run); len(writes) > 0 {
			return run.RunRef, writes
		}
	}
	return engine.RunRef{}, nil
}

// isLoneBackfill is false for an undo, for a part of a pipeline's run, and for the publishing of staged rows.
func isLoneBackfill(origin engine.Origin) bool {
	return origin.Undoes == "" && origin.PipelineRuns == 0 && origin.Phase == ""
}

// journalsOfRange leaves out the stagings, which write nothing to the table.
func (s Situation) journalsOfRange() []engine.RunRecord {
	isOther := func(run engine.RunRecord) bool { return !run.SameSelection(s.Backfill) || run.Phase == engine.Staging }
	return slices.DeleteFunc(slices.Clone(s.Journals), isOther)
}

// commitsOf counts a run's commits, and reports whether the table has forgotten the first of them.
func commitsOf(history engine.History, id string) (count int, firstAreForgotten bool) {
	own := slices.DeleteFunc(slices.Clone(history.Stamps), func(stamp engine.Stamp) bool { return stamp.ID != id })
	if len(own) == 0 {
		return 0, false
	}
	return own[len(own)-1].CommitsBefore + 1, own[0].CommitsBefore > 0
}

// hasHoleBefore reports whether a slice is still to do before one that is kept.
func (s Situation) hasHoleBefore(kept Writes) bool {
	hasHole := false
	for _, slice := range s.Slices {
		_, isKept := kept[slice.Start]
		if isKept && hasHole {
			return true
		}
		if !isKept && slice.Wanted {
			hasHole = true
		}
	}
	return false
}

func jobHasChanged(unfinished, present engine.RunRef) string {
	return fmt.Sprintf("the job has changed since run %s built part of this range (fingerprint %s, now %s), "+
		"and one range must not be built by two versions.\n  Pass %s to redo the whole range with the present job.",
		unfinished.ID, unfinished.Fingerprint, present.Fingerprint, option.Restart)
}
