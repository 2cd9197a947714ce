package publisher

import (
	"context"
	"errors"
	"fmt"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/history"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/shelf"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/sqlgen"
)

// Shelve moves the slices' files into the table's folder, and commits their parcel. The main branch stays as it is.
func (p *Publisher) Shelve(ctx context.Context, staged []StagedSlice, parcel engine.Parcel) error {
	var files *delivery
	err := retryRaces(ctx, func() error {
		tbl, err := p.loadOrCreate(ctx)
		if err != nil {
			return err
		}
		if files == nil {
			files = p.newDelivery(p.Catalog.ServiceOf(tbl))
		}
		return p.tryShelving(ctx, tbl, staged, parcel, files)
	})
	if files != nil {
		files.finish(ctx)
	}
	if errors.Is(err, engine.ErrUncertain) { // another try would take back files that this one may yet commit
		return pace.Final{Err: err}
	}
	return err
}

func (p *Publisher) tryShelving(ctx context.Context, tbl *table.Table, staged []StagedSlice, parcel engine.Parcel, files *delivery) error {
	if p.Tracker.Table == nil { // it has just been created
		if err := p.Tracker.CatchUp(ctx, tbl); err != nil {
			return err
		}
	}
	fences, err := p.fenceRequirements(ctx, tbl, files.fence)
	if err != nil {
		return err
	}
	var unplaced []datafile.File
	for _, slice := range staged {
		unplaced = append(unplaced, slice.Result...)
	}
	placed, err := files.place(ctx, tbl, unplaced)
	if err != nil {
		return err
	}
	if err := sealSlices(ctx, tbl, staged, placed, parcel.Slices); err != nil {
		return err
	}

	// From here on Ctrl-C waits: a commit cut short would leave its outcome unknown.
	ctx = context.WithoutCancel(ctx)
	next, extras, err := commitOfParcel(ctx, tbl, parcel, p.Layout.Schema, placed)
	if err != nil {
		return err
	}
	extras.Requirements = append(extras.Requirements, fences...)
	if _, err := p.advance(ctx, request{base: tbl, next: next, extras: extras}, files); err != nil {
		return err
	}
	files.markCommitted(placed)
	return nil
}

// sealSlices sets each slice's seal. The placed files are those of the staged slices, in their order.
func sealSlices(ctx context.Context, tbl *table.Table, staged []StagedSlice, placed []datafile.File, records []engine.ShelvedSlice) error {
	var sealing errgroup.Group
	sealing.SetLimit(objects.Transfers)
	for i, slice := range staged {
		var locations []string
		for _, file := range placed[:len(slice.Result)] {
			locations = append(locations, file.FilePath())
		}
		placed = placed[len(slice.Result):]
		sealing.Go(func() (err error) {
			records[i].Seal, err = shelf.Seal(ctx, tbl, locations)
			return err
		})
	}
	return sealing.Wait()
}

// commitOfParcel writes the manifests of a parcel's snapshot, and gives that with the tags that keep it.
func commitOfParcel(ctx context.Context, tbl *table.Table, parcel engine.Parcel, schema *ice.Schema, files []datafile.File) (
	*table.Snapshot, lake.Extras, error,
) {
	parcel.Place = shelf.TagOf(parcel)
	if tbl.SnapshotByName(parcel.Place) != nil {
		return nil, lake.Extras{}, fmt.Errorf("another process has gone on with run %s\n  Run again", parcel.ID)
	}
	summary, err := shelf.Summary(parcel, schema)
	if err != nil {
		return nil, lake.Extras{}, err
	}
	var listed []ice.DataFile
	for _, file := range files {
		listed = append(listed, file.DataFile)
	}
	next, err := snapshot.Aside(ctx, tbl, listed, summary)
	if err != nil {
		return nil, lake.Extras{}, fmt.Errorf("committing: %w", err)
	}

	lifetime := time.Until(parcel.KeptUntil)
	extras := lake.Extras{
		Requirements: []table.Requirement{table.AssertRefSnapshotID(parcel.Place, nil)},
		After:        []table.Update{setTag(parcel.Place, next, lifetime)},
		LeavesMain:   true,
	}
	if base := history.SnapshotAt(tbl, parcel.Base); base != nil && len(parcel.Slices) > 0 {
		extras.After = append(extras.After, setTag(shelf.BaseTagOf(parcel), base, lifetime))
	}
	return next, extras, nil
}

// NoteParcel commits a parcel that has no slices.
func NoteParcel(ctx context.Context, catalog *lake.Catalog, parcel engine.Parcel) error {
	return Change(ctx, catalog, sqlgen.TableName(parcel.Table), func(tbl *table.Table) error {
		if tbl.SnapshotByName(shelf.TagOf(parcel)) != nil {
			return nil
		}
		next, extras, err := commitOfParcel(ctx, tbl, parcel, tbl.Schema(), nil)
		if err != nil {
			return err
		}
		_, err = catalog.Advance(ctx, tbl, next, extras)
		return withAdviceOnTags(err)
	})
}

// shelfRequirements shut a commit out once the shelf whose files it adds has been discarded, since those are then deleted.
func shelfRequirements(tbl *table.Table, staged []StagedSlice) ([]table.Requirement, error) {
	var requirements []table.Requirement
	isRequired := map[string]bool{}
	for _, slice := range staged {
		place := string(slice.Task.Restore)
		if slice.Task.Shelved == nil || isRequired[place] {
			continue
		}
		parcel, err := shelf.SnapshotAt(tbl, place)
		if err != nil {
			return nil, err
		}
		isRequired[place] = true
		requirements = append(requirements, table.AssertRefSnapshotID(place, &parcel.SnapshotID))
	}
	return requirements, nil
}
