package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Reading is the profile of a slice at one version, or why that could not be read.
type Reading struct {
	rowcheck.Profile
	Err error
}

// Add takes in the reading of another slice.
func (r *Reading) Add(more Reading) {
	r.Profile.Add(more.Profile)
	if r.Err == nil {
		r.Err = more.Err
	}
}

// versionOf says at which version each slice is to be read.
type versionOf func(sqlgen.Slice) engine.Version

func before(writes ledger.Writes) versionOf {
	return func(slice sqlgen.Slice) engine.Version { return writes.Of(slice).Before }
}

// beforeOrEmpty takes a slice whose old version is not known for one that had no rows.
func beforeOrEmpty(writes ledger.Writes) versionOf {
	return func(slice sqlgen.Slice) engine.Version {
		if version := writes.Of(slice).Before; version != engine.Now {
			return version
		}
		return engine.NoRows
	}
}

func after(writes ledger.Writes) versionOf {
	return func(slice sqlgen.Slice) engine.Version { return writes.Of(slice).After }
}

// batches cuts slices, given oldest first, into neighbours that one query can read.
func (at versionOf) batches(some []sqlgen.Slice) [][]sqlgen.Slice {
	var batches [][]sqlgen.Slice
	start := 0
	for next := 1; next <= len(some); next++ {
		if next == len(some) || at(some[next]) != at(some[start]) {
			batches = append(batches, sqlgen.Neighbours(some[start:next], slicesPerQuery)...)
			start = next
		}
	}
	return batches
}

// strictProfiler counts every column. It tells whether a slice has been written, and a write to an audit column is a write too.
func (t Table) strictProfiler() rowcheck.Profiler {
	return rowcheck.Profiler{Runner: t.Reader(), Key: t.Reader().Key(), Columns: t.Describe().Columns}
}

// jobProfiler leaves out the job's audit columns, which may differ between two runs of its query. Its checksums are not stored.
func (t Table) jobProfiler() rowcheck.Profiler {
	profiler := t.strictProfiler()
	profiler.Ignored = t.Job.Audit
	profiler.RowKey = t.RowKey()
	profiler.Quick = true
	return profiler
}

// RowKey gives the job's key as the table spells it. It gives nil if there is none, or the table lacks a column of it.
func (t Table) RowKey() []string {
	var key []string
	for _, name := range job.RowKeyOf(t.Job) {
		columns := t.Describe().Columns
		at := slices.IndexFunc(columns, func(column rowcheck.Column) bool { return strings.EqualFold(column.Name, name) })
		if at < 0 {
			return nil
		}
		key = append(key, columns[at].Name)
	}
	return key
}

// read gives a reading for each slice, at its own version.
func (t Table) read(ctx context.Context, profiler rowcheck.Profiler, some []sqlgen.Slice, at versionOf) []Reading {
	var readings []Reading
	for _, batch := range at.batches(some) {
		readings = append(readings, t.readBatch(ctx, profiler, batch, at(batch[0]))...)
	}
	return readings
}

func (t Table) readBatch(ctx context.Context, profiler rowcheck.Profiler, batch []sqlgen.Slice, version engine.Version) []Reading {
	var readings []Reading
	query, err := t.Reader().Stored(ctx, version, batch)
	if errors.Is(err, engine.ErrSliceGone) && len(batch) > 1 {
		// The version may still be there for some of the slices.
		for i := range batch {
			readings = append(readings, t.readBatch(ctx, profiler, batch[i:i+1], version)...)
		}
		return readings
	}
	var profiles []rowcheck.Profile
	if err == nil {
		profiles, err = profiler.Slices(ctx, query, batch)
	}
	if err != nil {
		return slices.Repeat([]Reading{{Err: err}}, len(batch))
	}
	for _, profile := range profiles {
		readings = append(readings, Reading{Profile: profile})
	}
	return readings
}

// ReadSlice profiles one slice at a version, as a diff shows it.
func (t Table) ReadSlice(ctx context.Context, slice sqlgen.Slice, version engine.Version) Reading {
	return t.readBatch(ctx, t.jobProfiler(), []sqlgen.Slice{slice}, version)[0]
}

// Change is a slice before and after it was written.
type Change struct {
	Slice         sqlgen.Slice
	Before, After Reading
	Rows          *RowChanges // nil unless they were compared one by one
	RowsErr       error       // why they could not be, though both sides were read
}

var errNotKept = errors.New("the table did not keep them")

// Changes reads what a run did to each of these slices. Where rows cannot be read, it gives the counts that the run recorded.
func (t Table) Changes(ctx context.Context, written []sqlgen.Slice, writes ledger.Writes) []Change {
	oldRows := t.read(ctx, t.jobProfiler(), written, beforeOrEmpty(writes))
	newRows := t.read(ctx, t.jobProfiler(), written, after(writes))

	changes := make([]Change, len(written))
	for i, slice := range written {
		change := Change{Slice: slice, Before: oldRows[i], After: newRows[i]}
		write := writes.Of(slice)
		if write.Before == engine.Now && write.RowsBefore > 0 {
			change.Before.Err = errNotKept
		}
		if change.Before.Err != nil {
			change.Before.Rows = write.RowsBefore
		}
		if change.After.Err != nil && write.RowsAfter != nil {
			change.After.Rows = *write.RowsAfter
		}
		changes[i] = change
	}
	return changes
}

// drift is how a slice's present rows compare with those that a run wrote.
type drift struct {
	differs bool
	present Reading // read only if the table has moved on since
	err     error   // why one of the two could not be read; the slice then counts as different
}

// driftsSince compares each slice as a run left it with the version that is being planned on.
// It compares rows and not files, so a compaction is no change.
func (t Table) driftsSince(ctx context.Context, written []sqlgen.Slice, writes ledger.Writes) []drift {
	present := t.Describe().Version
	var drifts []drift
	for _, batch := range after(writes).batches(written) {
		then := writes.Of(batch[0]).After
		if t.isSameQuery(ctx, batch, then, present) {
			drifts = append(drifts, make([]drift, len(batch))...)
			continue
		}
		wrote := t.readBatch(ctx, t.strictProfiler(), batch, then)
		for i, holds := range t.readBatch(ctx, t.strictProfiler(), batch, present) {
			err := cmp.Or(holds.Err, wrote[i].Err)
			drifts = append(drifts, drift{differs: err != nil || !holds.Same(wrote[i].Profile), present: holds, err: err})
		}
	}
	return drifts
}

// isSameQuery reports whether two versions give a batch the same query, which shows without a read that they hold the same rows.
func (t Table) isSameQuery(ctx context.Context, batch []sqlgen.Slice, a, b engine.Version) bool {
	first, firstErr := t.Reader().Stored(ctx, a, batch)
	second, secondErr := t.Reader().Stored(ctx, b, batch)
	return firstErr == nil && secondErr == nil && first == second
}

// Checksums gives a text for the rows that each of these slices holds now.
func (t Table) Checksums(ctx context.Context, some []sqlgen.Slice) ([]string, error) {
	if ownWay := t.Describe().Checksums; ownWay != nil {
		return ownWay(ctx, some)
	}
	return engine.Checksums(ctx, t.Reader(), t.Describe().Columns, some)
}
