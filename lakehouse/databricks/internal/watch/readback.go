package watch

import (
	"context"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/remote"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
)

// write is a step that the workspace reports as done, and what the table says of it. Its lists have an entry for each slice.
type write struct {
	records []*engine.SliceRecord // oldest first
	task    remote.TaskState
	slices  []sqlgen.Slice

	// commit made a version that has the write's rows. It is empty if the table has no versions.
	commit sparksql.DeltaCommit
	isOwn  bool // the commit is known to be this write
	change sparksql.Change

	before    []int64 // the rows that the write found
	overtaken []bool  // whether those were not the plan's
	holds     []int64 // the rows in the commit's version; nil until they are counted
}

func newWrite(records []*engine.SliceRecord, task remote.TaskState) *write {
	w := &write{records: records, task: task, change: sparksql.UnknownChange, overtaken: make([]bool, len(records))}
	for _, record := range records {
		w.before = append(w.before, record.RowsBefore)
	}
	return w
}

// recordWrites reads back what these writes did, and marks each of their slices as done or failed.
func (r *results) recordWrites(ctx context.Context, writes []*write) {
	if len(writes) == 0 {
		return
	}
	cannotRead := r.attempt.Unread
	readErr := r.readBack(ctx, writes)
	var checksums map[string]string
	if r.attempt.BaseVersion == "" && !cannotRead {
		checksums = r.checksumsOf(ctx, writes)
	}
	if ctx.Err() != nil {
		return // they are read at the next look
	}
	for _, w := range writes {
		r.markDone(w, checksums)
		switch {
		case cannotRead: // the plan has warned of it
		case readErr == nil:
			r.judge(w)
		case !r.attempt.TasksVerify:
			receipt := engine.Receipt{Unreadable: readErr}
			mismatches := receipt.Verify(make([]engine.StampedSlice, 1))
			fail(receipt, mismatches[0], w.records...)
		}
	}
}

func (r *results) markDone(w *write, checksums map[string]string) {
	for i, record := range w.records {
		record.Status = engine.Done
		record.WrittenAt = endOf(w.task)
		record.Checksum = checksums[record.Name]
		if w.holds != nil {
			record.RowsAfter = &w.holds[i]
		}
		if w.commit.Version != "" {
			r.commits[record.Name] = store.Commit{Version: w.commit.Version, Time: w.commit.Time}
		}
	}
}

// readBack costs a look at the history, and a count for every few writes.
func (r *results) readBack(ctx context.Context, writes []*write) error {
	for _, w := range writes {
		var err error
		w.slices, err = r.table.slicesOf(ctx, w.records)
		if err != nil {
			return err
		}
	}
	base := r.attempt.BaseVersion
	if base != "" {
		sinceBase, err := r.table.reader.Table.DeltaHistorySince(ctx, r.table.warehouse, base)
		if err != nil {
			return err
		}
		for _, w := range writes {
			r.findVersion(w, sinceBase)
		}
	}
	if err := r.table.countWritten(ctx, writes); err != nil {
		return err
	}
	for _, w := range writes {
		if r.mayHideAnotherWriter(w) {
			if err := r.compareReplacedRows(ctx, w); err != nil {
				return err
			}
		}
	}
	return nil
}

// mayHideAnotherWriter reports whether only the version before a write's commit can show that its slices were changed.
// An update does not compare them with the base. A task does, but Databricks lets an append that lands during the write stay
// beside the new rows. The task's verification finds those, and so does the commit's count of the rows that it added.
func (r *results) mayHideAnotherWriter(w *write) bool {
	if !w.isOwn || w.commit.Parent() == r.attempt.BaseVersion {
		return false
	}
	return r.attempt.Update != nil || !r.attempt.TasksVerify && !w.knowsRowsAdded()
}

// findVersion finds a write's version among the commits since the base, given newest first.
func (r *results) findVersion(w *write, sinceBase []sparksql.DeltaCommit) {
	base := sparksql.DeltaCommit{Version: r.attempt.BaseVersion}
	predicate := r.table.reader.Slicer().Predicate(w.slices...)
	w.commit, w.isOwn = ownCommit(sinceBase, testFor(predicate, r.table.picksByValues()), w.task.Start)
	if w.isOwn {
		w.change = w.commit.Change()
		return
	}
	if !MayChangeRows(sinceBase) { // which is right where an empty slice stays empty
		w.commit = base
		if r.attempt.Update == nil { // an update may find that nothing needs writing
			w.change = sparksql.Change{}
		}
		return
	}

	// The history spells the predicate in some other way, so the table is taken as it was when the task ended.
	latest, found := latestCommitBy(sinceBase, endOf(w.task))
	switch {
	case found:
		w.commit = latest
	case slices.Max(w.before) == 0: // it made no commit, and the later ones are another writer's
		w.commit = base
	default:
		w.commit = sinceBase[0]
	}
}

// compareReplacedRows compares the rows that a write replaced with those that the plan saw.
func (r *results) compareReplacedRows(ctx context.Context, w *write) error {
	replaced, err := r.table.reader.ChecksumsAt(ctx, engine.Version(w.commit.Parent()), w.slices)
	if err != nil {
		return err
	}
	w.before = sqlengine.RowsIn(replaced)
	planned, err := r.table.reader.ChecksumsAt(ctx, engine.Version(r.attempt.BaseVersion), w.slices)
	switch {
	case sparksql.IsBeyondRetention(err): // the table was idle, and the counts must do
		for i, record := range w.records {
			w.overtaken[i] = w.before[i] != record.RowsBefore
		}
	case err != nil:
		return err
	default:
		w.overtaken = sparksql.Differences(planned, replaced)
	}
	return nil
}

// judge fails the slices to which a write did something other than what was checked.
func (r *results) judge(w *write) {
	receipt := w.change.Receipt(w.before, w.holds)
	receipt.OldRows = r.oldRowsInBase()
	if w.isOwn {
		receipt.OldRows = r.table.reader.Table.OldRowsAt(w.commit.Parent())
	}
	checked := make([]engine.StampedSlice, len(w.records))
	for i, record := range w.records {
		receipt.Effects[i].Overtaken = w.overtaken[i]
		checked[i] = engine.StampedSlice{RowsBefore: record.RowsBefore, RowsAfter: r.rowsChecked(w, i)}
	}
	mismatches := receipt.Verify(checked)
	for _, mismatch := range mismatches {
		fail(receipt, mismatch, w.records[mismatch.Index])
	}
	if len(mismatches) == 0 && w.knowsRowsAdded() {
		judgeTotal(w, receipt.OldRows)
	}
}

func (w *write) knowsRowsAdded() bool { return w.isOwn && w.change.Added != engine.Uncounted }

// rowsChecked gives how many rows a write's slice should hold.
// A task cannot report what it staged. It compares that itself, and here the commit's own count stands in.
func (r *results) rowsChecked(w *write, i int) int64 {
	if rows, wasCounted := r.attempt.CheckedRows[w.records[i].Name]; wasCounted {
		return rows
	}
	if len(w.records) == 1 && w.knowsRowsAdded() {
		return w.change.Added
	}
	return w.holds[i]
}

// judgeTotal judges a batch as a whole, because a commit counts its rows only in all.
func judgeTotal(w *write, oldRows string) {
	var holdsInAll int64
	for _, holds := range w.holds {
		holdsInAll += holds
	}
	receipt := engine.Receipt{Effects: []engine.Effect{{Holds: holdsInAll, Removed: engine.Uncounted}}, OldRows: oldRows}
	for _, mismatch := range receipt.Verify([]engine.StampedSlice{{RowsAfter: w.change.Added}}) {
		mismatch.Cause = "together with the rest of its batch " + mismatch.Cause
		fail(receipt, mismatch, w.records...)
	}
}

// oldRowsInBase says how to get the rows that a write replaced, where its own commit is not known.
func (r *results) oldRowsInBase() string {
	table := sparksql.TableNamed(r.attempt.Table)
	if r.attempt.BaseVersion != "" {
		return table.OldRowsAt(r.attempt.BaseVersion)
	}
	return "If the table keeps its old rows, DESCRIBE HISTORY " + table.SQL + " shows the version that has them."
}

// fail marks slices whose write does not match what was checked.
func fail(receipt engine.Receipt, mismatch engine.Mismatch, records ...*engine.SliceRecord) {
	outcome := receipt.Failure(engine.Task{}, mismatch)
	for _, record := range records {
		record.Status = outcome.Status
		record.Message = outcome.Message
		record.Uncertain = outcome.Uncertain
		record.RowsAfter = nil
		record.Checksum = ""
		if !outcome.Landed {
			record.WrittenAt = time.Time{}
		}
	}
}

// justNow is how long ago a watcher may have looked last, to count as having seen a task end.
const justNow = 2 * time.Minute

// unknownChecksum matches no rows, so a resume redoes its slice.
const unknownChecksum = "unknown"

// checksumsOf gives them by the slices' names. It is for a table with no versions, where a resume has nothing else
// to tell that a slice still holds its rows.
func (r *results) checksumsOf(ctx context.Context, writes []*write) map[string]string {
	checksums := map[string]string{}
	var all []sqlgen.Slice
	for _, w := range writes {
		all = append(all, w.slices...)
		for _, record := range w.records {
			checksums[record.Name] = unknownChecksum
		}
	}
	// A watcher that did not see a task end cannot know that the rows it finds are still that task's.
	if len(all) == 0 || time.Since(r.lastLook) > justNow {
		return checksums
	}
	SortSlices(all)
	found, _ := r.table.checksums(ctx, all) // or they stay unknown
	for i, checksum := range found {
		checksums[all[i].String()] = checksum
	}
	return checksums
}
