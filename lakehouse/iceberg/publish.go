package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/cenkalti/backoff/v5"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/pipeline"
)

const commitPatience = 5 * time.Minute

var errLostRace = errors.New("other writers kept committing to the table first")

// Publish swaps the slices' old files for the new ones in one snapshot. The commit names the
// snapshot that it was checked against, so a race is lost cleanly, and then checked and tried again.
func (t *target) Publish(ctx context.Context, staged []stagedSlice, stamp engine.Stamp) error {
	return retryRaces(ctx, func() error { return t.tryPublish(ctx, staged, stamp) })
}

func retryRaces(ctx context.Context, commit func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 20*time.Millisecond, 2*time.Second
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := commit()
		if err != nil && !errors.Is(err, errLostRace) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(commitPatience))
	return err
}

func (t *target) tryPublish(ctx context.Context, staged []stagedSlice, stamp engine.Stamp) error {
	tbl, err := t.loadOrCreate(ctx)
	if err != nil {
		return err
	}
	if err := t.tracker.catchUp(ctx, tbl); err != nil {
		return err
	}
	replaced := map[int]bool{}
	old := map[string]*placedFile{}
	var added []newFile
	for i, s := range staged {
		index := t.slicer.indexOf(s.Task.Slice)
		if t.tracker.changed[index] {
			return &pipeline.ConflictError{Index: i}
		}
		replaced[index], added = true, append(added, s.Result...)
		for _, file := range t.tracker.files[index] {
			old[file.id] = file
		}
	}
	removed := slices.Collect(maps.Values(old))
	kept, err := t.rewriteNeighbours(ctx, tbl, removed, replaced)
	if err != nil {
		return err
	}
	added = append(added, kept...)
	if err := ctx.Err(); err != nil {
		return err
	}

	// No slice that is still to publish has changed since the plan, so one snapshot has the old rows of all.
	stamp.Base = cmp.Or(t.base, versionOf(tbl))
	guarded, err := t.guarded(tbl, stamp)
	if err != nil {
		return err
	}
	release, err := declare(tbl, added)
	if err != nil {
		return err
	}

	// From here on Ctrl-C waits: a commit cut short would leave its outcome unknown.
	ctx = context.WithoutCancel(ctx)
	var committed *table.Table
	if err = moveIn(added); err == nil {
		committed, err = commit(ctx, guarded, removed, added, stamp.Encode())
	}
	if err == nil {
		t.tracker.committed(ctx, committed, replaced, len(kept) > 0)
	} else {
		err = t.settle(ctx, tbl, added, replaced, stamp.Encode(), err)
	}
	if release(!errors.Is(err, engine.ErrUncertain)); err == nil {
		t.base = stamp.Base
	}
	return err
}

func (t *target) loadOrCreate(ctx context.Context) (*table.Table, error) {
	catalog, known := t.driver.catalog, t.tracker.table
	if known == nil {
		if err := catalog.Create(context.WithoutCancel(ctx), t.job.Table, t.layout.schema, t.layout.spec); err != nil {
			return nil, fmt.Errorf("creating the table: %w", err)
		}
	}
	tbl, err := catalog.Load(ctx, t.job.Table)
	switch {
	case err != nil:
		return nil, err
	case tbl == nil || known != nil && tbl.Metadata().TableUUID() != known.Metadata().TableUUID():
		return nil, errors.New("the table was dropped or replaced during the run\n  Run again to plan against it as it is now")
	case !tbl.Schema().Equals(t.layout.schema) || !tbl.Spec().Equals(t.layout.spec):
		return nil, errors.New("the table's columns or partitioning changed during the run\n  Run again to plan against it as it is now")
	}
	return tbl, nil
}

// rewriteNeighbours saves the rows of other slices from files that are about to go. It gives each
// slice of the run its own files, so no row is rewritten twice.
func (t *target) rewriteNeighbours(ctx context.Context, tbl *table.Table, removed []*placedFile, replaced map[int]bool) ([]newFile, error) {
	var shared []*placedFile
	var expected int64
	first, last := len(t.slicer.slices), 0
	for _, file := range removed {
		before := expected
		for index, rows := range file.rows {
			if !replaced[index] {
				expected += rows
			}
			if index != outside {
				first, last = min(first, index), max(last, index)
			}
		}
		if expected > before {
			shared = append(shared, file)
		}
	}
	if len(shared) == 0 {
		return nil, nil
	}
	scan, err := scanOf(ctx, t.session, tbl, tasksOf(shared))
	if err != nil {
		return nil, err
	}
	var going []string
	for index := range replaced {
		going = append(going, fmt.Sprint(index))
	}
	index := t.slicer.indexSQL(first, last)
	kept, err := t.writer.write(ctx, fmt.Sprintf("FROM (%s) WHERE %s NOT IN (%s)", scan.SQL, index, strings.Join(going, ", ")), index)
	if err != nil {
		return nil, fmt.Errorf("rewriting files that also hold other slices: %w", err)
	}
	if written := rowsIn(kept); written != expected {
		return nil, fmt.Errorf("rewriting files that also hold other slices kept %d rows of %d, so nothing was committed", written, expected)
	}
	return kept, nil
}

func commit(ctx context.Context, tbl *table.Table, removed []*placedFile, added []newFile, stamp string) (*table.Table, error) {
	var gone, come []ice.DataFile
	for _, file := range removed {
		gone = append(gone, file.task.File)
	}
	for _, file := range added {
		come = append(come, file.DataFile)
	}
	summary := ice.Properties{engine.StampProperty: stamp}
	tx := tbl.NewTransaction()
	if err := tx.AssertRefSnapshotID(table.MainBranch); err != nil {
		return nil, err
	}
	var err error
	if len(gone)+len(come) > 0 {
		err = tx.ReplaceDataFilesWithDataFiles(ctx, gone, come, summary, table.WithoutAutoNameMapping(), table.WithoutDuplicateCheck())
	} else {
		err = appendNothing(ctx, tx, tbl.Schema(), summary)
	}
	if err != nil {
		return nil, err
	}
	return tx.Commit(ctx)
}

// appendNothing makes a snapshot for the sake of its stamp, when slices were empty and stay so.
func appendNothing(ctx context.Context, tx *table.Transaction, schema *ice.Schema, summary ice.Properties) error {
	arrowSchema, err := table.SchemaToArrowSchema(schema, nil, true, false)
	if err != nil {
		return err
	}
	noRows, err := array.NewRecordReader(arrowSchema, nil)
	if err != nil {
		return err
	}
	defer noRows.Release()
	return tx.Append(ctx, noRows, summary)
}

// settle looks at the table to learn what became of a commit that returned an error.
func (t *target) settle(ctx context.Context, base *table.Table, added []newFile, replaced map[int]bool, stamp string, cause error) error {
	now, err := t.driver.catalog.Load(ctx, t.job.Table)
	if now == nil {
		return fmt.Errorf("%w: %w\n  Run again: the table's own record settles it", engine.ErrUncertain, errors.Join(cause, err))
	}
	landed := slices.ContainsFunc(now.Metadata().Snapshots(), func(s table.Snapshot) bool {
		return stampOf(s) == stamp && base.SnapshotByID(s.SnapshotID) == nil
	})
	if landed {
		maps.Copy(t.tracker.published, replaced)
		return nil
	}
	moveOut(added)
	if now.MetadataLocation() != base.MetadataLocation() {
		return errLostRace
	}
	return fmt.Errorf("committing: %w", cause)
}
