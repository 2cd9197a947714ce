package ledger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Past is what a run wrote, by its table's own record where there is one. Diffs and undos start from it.
type Past struct {
	ID     string
	Job    *sqlgen.Job // cuts the run's slices again, and has no query
	Writes Writes      // never empty
	// Partial means that the table's record of some of the run's commits is gone.
	Partial bool
	Live    bool
	// PipelineRuns counts the jobs of the pipeline's run that it is a part of, or is 0.
	PipelineRuns int
	// Launches is set for a run whose commits carry no stamp.
	Launches []engine.Launch

	Fingerprint string
	Phase       engine.Phase
	IsComplete  bool // it left no slice to do
}

// NothingWrittenError is for a run that is not known to have published a slice.
type NothingWrittenError struct{ *sqlgen.InputError }

func (e NothingWrittenError) Unwrap() error { return e.InputError }

// PublishedNothing gives the error for a run that is known, and has published no slice.
func PublishedNothing(id string) error {
	return NothingWrittenError{&sqlgen.InputError{
		Cause:  fmt.Sprintf("run %s published no slice", id),
		Remedy: "There is nothing to compare or to undo.",
	}}
}

// UnknownRunRemedy says what to do when a run is not found.
const UnknownRunRemedy = "List the runs with lakefill status, or pass the " +
	option.State + ", " + option.Connection + " or " + option.Table + " that the run had."

// Past finds a run. It needs no table's name if the run has a journal, or the connection can search its tables.
// For a run that has published nothing, the error is [ErrLive] if it still may, and otherwise a [NothingWrittenError].
func (l Ledger) Past(ctx context.Context, id string, table sqlgen.TableName) (*Past, error) {
	record, err := l.recordOf(ctx, id)
	if err != nil {
		return nil, err
	}
	hasJournal := record.ID != ""
	if len(record.Launches) > 0 {
		return pastOf(id, record.Table, record, nil)
	}
	if hasJournal {
		table = record.Table
	}
	stampedTable, stamps, err := engine.DriverOf(l.Conn).Commits(ctx, table, id)
	switch {
	case err != nil:
		return nil, err
	case len(stamps) > 0:
		table = stampedTable
	case !hasJournal:
		cause := fmt.Sprintf("no run %q on the connection %s", id, l.Conn.Name())
		return nil, NothingWrittenError{&sqlgen.InputError{Cause: cause, Remedy: UnknownRunRemedy}}
	case len(writesInJournal(record)) == 0 && mayLackCommit(record):
		if err := l.refuseIfHidden(ctx, id, table); err != nil {
			return nil, err
		}
	}
	return pastOf(id, table, record, stamps)
}

// mayLackCommit reports whether a run has ended without learning, or without noting, what became of a commit.
func mayLackCommit(record engine.RunRecord) bool {
	isUncertain := func(slice engine.SliceRecord) bool { return slice.Uncertain }
	return !record.Live && (record.Status == "" || slices.ContainsFunc(record.Slices, isUncertain))
}

// refuseIfHidden fails if the table would not show a commit of the run. That it shows none then proves nothing.
func (l Ledger) refuseIfHidden(ctx context.Context, id string, table sqlgen.TableName) error {
	history, err := l.History(ctx, table)
	if err != nil || history.Hidden == nil {
		return err
	}
	return &sqlgen.InputError{
		Cause:  fmt.Sprintf("run %s may or may not have published a slice: %v", id, history.Hidden),
		Remedy: "Look in the catalog's own history.",
	}
}

// recordOf gives a run's record from a remote engine or from the state, or the zero record if there is none.
func (l Ledger) recordOf(ctx context.Context, id string) (engine.RunRecord, error) {
	var submitted *engine.RunRecord
	if remote := engine.CapabilitiesOf(l.Conn).Remote; remote != nil && IsID(id) {
		var err error
		submitted, err = remote.Watch(ctx, id, engine.Look)
		if err != nil {
			return engine.RunRecord{}, err
		}
		if submitted != nil && submitted.Status != StatusDiscarded {
			return *submitted, nil
		}
	}
	runs, err := l.journalsWhere(ctx, func(run engine.RunRecord) bool { return run.ID == id })
	// A publishing that had no slice to write submits nothing, so the engine knows only that the shelf has gone.
	isPublished := len(runs) > 0 && runs[0].Status == StatusDone
	if submitted != nil && !isPublished {
		return *submitted, nil
	}
	if len(runs) == 0 {
		return engine.RunRecord{}, err
	}
	return runs[0], nil
}

// pastOf lays a run's stamps over its record. Either may be missing.
func pastOf(id string, table sqlgen.TableName, record engine.RunRecord, stamps []engine.Stamp) (*Past, error) {
	past := &Past{ID: id, Writes: writesInJournal(record), Live: record.Live, PipelineRuns: record.PipelineRuns}
	past.Fingerprint = record.Fingerprint
	past.Phase = record.Phase
	past.IsComplete = record.Status == StatusDone
	if len(record.Launches) > 0 {
		past.Launches = record.Launches
		past.Writes = writesOfLaunches(record)
	}
	slicing := record.Slicing
	for commitsSeen, stamp := range stamps {
		if stamp.Slicing != nil {
			slicing = stamp.Slicing
		}
		if stamp.CommitsBefore > commitsSeen {
			past.Partial = true
		}
		past.Fingerprint = stamp.Fingerprint
		past.Phase = stamp.Phase
		past.IsComplete = past.IsComplete || stamp.Remaining == 0
		past.PipelineRuns = max(past.PipelineRuns, stamp.PipelineRuns)
		for _, slice := range stamp.Slices {
			past.Writes[slice.Start] = writeOf(stamp, slice)
		}
	}

	switch {
	case len(past.Writes) == 0 && past.Live:
		return nil, ErrLive
	case len(past.Writes) == 0:
		return nil, PublishedNothing(id)
	case slicing == nil:
		return nil, &sqlgen.InputError{
			Cause:  fmt.Sprintf("run %s is from a release that did not record what it replaced", id),
			Remedy: "Use the table's own history.",
		}
	}
	var err error
	past.Job, err = job.WithoutQuery(table, *slicing)
	if err != nil {
		return nil, err
	}
	past.Job.Path = record.Job // by which its connection is found again
	return past, nil
}

// PastOfSkips is for a run that is done, and found no slice in need of writing. Its writes are the slices as it counted them.
func PastOfSkips(record engine.RunRecord) (*Past, error) {
	past := &Past{ID: record.ID, Writes: Writes{}, PipelineRuns: record.PipelineRuns}
	past.Fingerprint = record.Fingerprint
	past.Phase = record.Phase
	past.IsComplete = true
	for _, slice := range record.Slices {
		past.Writes[slice.Start] = Write{RowsBefore: slice.RowsBefore, RowsAfter: slice.RowsAfter}
	}
	var err error
	past.Job, err = job.WithoutQuery(record.Table, *record.Slicing)
	return past, err
}

// Slices gives those that the run wrote, oldest first.
func (p *Past) Slices() ([]sqlgen.Slice, error) {
	starts := slices.Collect(maps.Keys(p.Writes))
	if p.Job.Grain == sqlgen.Value {
		return job.Select(p.Job, job.Selection{Values: starts})
	}
	return job.Select(p.Job, job.Selection{Dates: starts})
}

// Narrow drops the writes outside a selection, unless that is empty. The end of a range that is "" stays where it is.
func (p *Past) Narrow(part job.Selection) error {
	isRange := part.From != "" || part.To != ""
	if !isRange && part.Dates == nil && part.Values == nil {
		return nil
	}
	all, err := p.Slices()
	if err != nil {
		return err
	}
	if isRange {
		part.From = cmp.Or(part.From, all[0].String())
		part.To = cmp.Or(part.To, all[len(all)-1].String())
	}
	chosen, err := job.Select(p.Job, part)
	if err != nil {
		return err
	}

	inRange := Writes{}
	for _, slice := range chosen {
		if p.Writes.Has(slice) {
			inRange[StartOf(slice)] = p.Writes.Of(slice)
		}
	}
	if len(inRange) == 0 {
		return &sqlgen.InputError{
			Cause:  fmt.Sprintf("run %s wrote no slice of %s", p.ID, job.Describe(chosen)),
			Remedy: fmt.Sprintf("Choose a part of %s.", job.Describe(all)),
		}
	}
	p.Writes = inRange
	return nil
}

// WrittenAmong picks the slices that the run wrote.
func (p *Past) WrittenAmong(all []sqlgen.Slice) []sqlgen.Slice {
	return slices.DeleteFunc(slices.Clone(all), func(slice sqlgen.Slice) bool { return !p.Writes.Has(slice) })
}

// jobsToSearch bounds the search for a pipeline's run among commits. If this many of its first jobs published nothing, it is not found.
const jobsToSearch = 3

// CountPipelineJobs tells from the commits or the shelves of any of its jobs how many a pipeline's run has.
// It gives 0 if it finds none.
func (l Ledger) CountPipelineJobs(ctx context.Context, pipeline string) int {
	count := 0
	shelves, _ := l.Shelves(ctx, nil, pipeline) // those that cannot be listed are not found
	for _, shelf := range shelves {
		if shelf.ID != pipeline {
			count = max(count, shelf.PipelineRuns)
		}
	}
	for number := 1; number <= jobsToSearch || number <= count; number++ {
		if past, err := l.Past(ctx, JobID(pipeline, number), nil); err == nil {
			// A later attempt may have had more jobs than the first.
			count = max(count, past.PipelineRuns)
		}
		if number == count {
			break
		}
	}
	return count
}
