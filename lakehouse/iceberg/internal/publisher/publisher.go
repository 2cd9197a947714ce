// Package publisher commits a run's staged files to an Iceberg table, and makes the commits that shut dead runs out.
package publisher

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/history"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/layout"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/tracker"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
	"github.com/lakefill/lakefill/lakehouse/internal/icebergtag"
	"github.com/lakefill/lakefill/sqlgen"
)

// StagedSlice is a slice with its new files.
type StagedSlice = executor.Staged[[]datafile.File]

// Publisher makes one run's commits to one table, one at a time.
type Publisher struct {
	Catalog *lake.Catalog
	Name    sqlgen.TableName
	Session *duck.Session
	Layout  layout.Layout
	Slicer  *tracker.Slicer
	Tracker *tracker.Tracker
	Writer  *datafile.Writer
	Work    engine.Work

	hasFreshBase bool
	hasCommitted bool
	base         engine.Version // the snapshot under the first commit
}

// Publish swaps the slices' old files for the new ones in one snapshot. The commit names the snapshot that it was
// checked against, so a race is lost cleanly, and the commit is then checked and tried again.
func (p *Publisher) Publish(ctx context.Context, staged []StagedSlice, stamp engine.Stamp) (engine.Receipt, error) {
	if err := p.freshenBase(ctx); err != nil {
		return engine.Receipt{}, err
	}
	var files *delivery
	var commit tracker.Commit
	err := retryRaces(ctx, func() error {
		tbl, err := p.loadOrCreate(ctx)
		if err != nil {
			return err
		}
		if files == nil { // only the table itself tells what keeps it
			files = p.newDelivery(p.Catalog.ServiceOf(tbl))
		}
		commit, err = p.tryCommit(ctx, tbl, staged, stamp, files)
		return err
	})
	if files != nil {
		files.finish(ctx)
	}
	if err != nil {
		return engine.Receipt{}, err
	}
	// Ctrl-C waits for this too, so that a slice which has landed is reported as it is.
	return p.Tracker.ReadBack(context.WithoutCancel(ctx), commit), nil
}

func (p *Publisher) tryCommit(ctx context.Context, tbl *table.Table, staged []StagedSlice, stamp engine.Stamp, files *delivery) (
	tracker.Commit, error,
) {
	if err := p.Tracker.CatchUp(ctx, tbl); err != nil {
		return tracker.Commit{}, err
	}
	change, err := p.swapOf(staged)
	if err != nil {
		return tracker.Commit{}, err
	}
	neighbours, err := p.rewriteNeighbours(ctx, tbl, change)
	if err != nil {
		return tracker.Commit{}, err
	}
	fences, err := p.fenceRequirements(ctx, tbl, files.fence)
	if err != nil {
		return tracker.Commit{}, err
	}
	shelves, err := shelfRequirements(tbl, staged)
	if err != nil {
		return tracker.Commit{}, err
	}
	change.added, err = files.place(ctx, tbl, append(change.added, neighbours...))
	if ctx.Err() != nil {
		return tracker.Commit{}, ctx.Err()
	}
	if err != nil {
		return tracker.Commit{}, err
	}

	// From here on Ctrl-C waits: a commit cut short would leave its outcome unknown.
	ctx = context.WithoutCancel(ctx)
	stamp.Base = p.baseFor(tbl)
	next, newColumns, err := p.writeManifests(ctx, tbl, change, stamp)
	if err != nil {
		return tracker.Commit{}, fmt.Errorf("committing: %w", err)
	}
	extras := lake.Extras{Requirements: append(fences, shelves...), Before: newColumns, After: p.undoTags(tbl, stamp, next)}
	sent := request{base: tbl, next: next, extras: extras, change: change}
	commit, err := p.advance(ctx, sent, files)
	if err != nil {
		return tracker.Commit{}, err
	}
	files.markCommitted(change.added)
	p.hasCommitted = true
	p.base = stamp.Base
	commit.Run = stamp.ID
	commit.Replaced = change.slices
	commit.RewroteOthers = len(neighbours) > 0
	return commit, nil
}

// baseFor gives the snapshot from which an undo takes the old rows. No slice that is still to publish has changed
// since the plan, so the one under the first commit has the old rows of all.
func (p *Publisher) baseFor(tbl *table.Table) engine.Version {
	if p.hasCommitted {
		return p.base
	}
	return history.Current(tbl)
}

// loadOrCreate gives the table as it is now, and fails unless that is the table of the plan.
func (p *Publisher) loadOrCreate(ctx context.Context) (*table.Table, error) {
	lastSeen := p.Tracker.Table
	if lastSeen == nil {
		if err := p.Catalog.Create(context.WithoutCancel(ctx), p.Name, p.Layout.Schema, p.Layout.Spec); err != nil {
			return nil, fmt.Errorf("the catalog did not create %s: %w", p.Name, err)
		}
	}
	tbl, err := p.Catalog.Load(ctx, p.Name)
	switch {
	case err != nil:
		return nil, err
	case tbl == nil, lastSeen != nil && tbl.Metadata().TableUUID() != lastSeen.Metadata().TableUUID():
		return nil, errors.New("the table was dropped or replaced during the run\n  Run again to plan against it as it is now")
	case !p.Layout.Suits(tbl):
		return nil, layout.ErrReshaped
	}
	return tbl, nil
}

// swap is the files that one commit exchanges.
type swap struct {
	slices  []int // in the order of the stamp
	removed []*tracker.File
	added   []datafile.File
}

// swapOf pairs the staged files with those that hold their slices now. It fails if another writer has changed one of the slices.
func (p *Publisher) swapOf(staged []StagedSlice) (swap, error) {
	var change swap
	removedByID := map[string]*tracker.File{} // a file may hold several of the slices
	for position, slice := range staged {
		index := p.Slicer.IndexOf(slice.Task.Slice)
		if p.Tracker.IsChanged(index) {
			return swap{}, &executor.ConflictError{Index: position}
		}
		// Another process that publishes the same staged run leaves rows that may not differ from the old ones.
		isPublished := func(file datafile.File) bool {
			return file.IsInPlace() && tracker.HasFileAt(p.Tracker.Files[index], file.FilePath())
		}
		if slices.ContainsFunc(slice.Result, isPublished) {
			return swap{}, &executor.ConflictError{Index: position}
		}
		change.slices = append(change.slices, index)
		change.added = append(change.added, slice.Result...)
		for _, file := range p.Tracker.Files[index] {
			removedByID[file.ID] = file
		}
	}
	change.removed = slices.Collect(maps.Values(removedByID))
	return change, nil
}

// writeManifests gives the commit's snapshot, and the updates that add the run's columns.
// Slices that were empty and stay so get a snapshot too, for the sake of its stamp.
func (p *Publisher) writeManifests(ctx context.Context, tbl *table.Table, files swap, stamp engine.Stamp) (
	next *table.Snapshot, newColumns []table.Update, err error,
) {
	schema, newColumns, err := p.Layout.Evolve(tbl)
	if err != nil {
		return nil, nil, err
	}
	change := snapshot.Change{
		Schema:     schema,
		Remove:     tracker.TasksOf(files.removed),
		Within:     p.Slicer.Filter(),
		Properties: ice.Properties{icebergtag.StampProperty: stamp.EncodeCompactly()},
	}
	for _, file := range files.added {
		change.Add = append(change.Add, file.DataFile)
	}
	current, err := p.Tracker.List(ctx, tbl, tbl.CurrentSnapshot())
	if err != nil {
		return nil, nil, err
	}
	next, err = current.Next(ctx, change)
	return next, newColumns, err
}
