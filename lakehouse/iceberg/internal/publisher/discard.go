package publisher

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/intent"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/shelf"
	"github.com/lakefill/lakefill/sqlgen"
)

// Discard removes a staged run's tags and snapshots from a table, and then deletes those of its files that no snapshot has.
func Discard(ctx context.Context, catalog *lake.Catalog, name sqlgen.TableName, run string) error {
	tbl, err := catalog.Load(ctx, name)
	if tbl == nil {
		return err
	}
	parcels := parcelsOfRun(tbl, run)
	dataFiles, metadataFiles := filesOf(ctx, tbl, parcels)
	unpublished, err := intent.Unused(ctx, tbl, dataFiles, parcels)
	if err != nil {
		return err
	}
	if len(unpublished) == 0 {
		err = removeParcels(ctx, catalog, name, run)
	} else {
		err = removeParcelsAndFiles(ctx, catalog, tbl, run, unpublished)
	}
	if err != nil {
		return err
	}
	for _, location := range metadataFiles {
		_ = lake.FilesOf(ctx, tbl).Remove(location) // what is left is small, and goes with the table's orphan files
	}
	return nil
}

func parcelsOfRun(tbl *table.Table, run string) []*table.Snapshot {
	var parcels []*table.Snapshot
	for _, tag := range shelf.TagsOfRun(tbl, run) {
		if tagged := tbl.SnapshotByName(tag); shelf.RecordIn(tagged) != "" && !isNeededOtherwise(tbl, tagged, tag) {
			parcels = append(parcels, tagged)
		}
	}
	return parcels
}

// isNeededOtherwise reports whether somebody has given a parcel's snapshot another name, or built on it.
func isNeededOtherwise(tbl *table.Table, parcel *table.Snapshot, ownTag string) bool {
	for name, ref := range tbl.Metadata().Refs() {
		if ref.SnapshotID == parcel.SnapshotID && name != ownTag {
			return true
		}
	}
	return slices.ContainsFunc(tbl.Metadata().Snapshots(), func(other table.Snapshot) bool {
		return other.ParentSnapshotID != nil && *other.ParentSnapshotID == parcel.SnapshotID
	})
}

// filesOf gives the names of some snapshots' data files, and the locations of their manifests and lists.
// It passes over what it cannot read, so that a damaged shelf can be discarded too.
func filesOf(ctx context.Context, tbl *table.Table, parcels []*table.Snapshot) (dataFiles, metadataFiles []string) {
	storage := lake.FilesOf(ctx, tbl)
	for _, parcel := range parcels {
		metadataFiles = append(metadataFiles, parcel.ManifestList)
		manifests, _ := parcel.Manifests(storage)
		for _, manifest := range manifests {
			metadataFiles = append(metadataFiles, manifest.FilePath())
			for entry, err := range manifest.Entries(storage, true) {
				if err != nil {
					break
				}
				dataFiles = append(dataFiles, path.Base(entry.DataFile().FilePath()))
			}
		}
	}
	return dataFiles, metadataFiles
}

func removeParcels(ctx context.Context, catalog *lake.Catalog, name sqlgen.TableName, run string) error {
	return Change(ctx, catalog, name, func(tbl *table.Table) error {
		var updates []table.Update
		for _, tag := range shelf.TagsOfRun(tbl, run) {
			updates = append(updates, table.NewRemoveSnapshotRefUpdate(tag))
		}
		const deletesFiles = false
		for _, parcel := range parcelsOfRun(tbl, run) { // older catalogs take only one snapshot in an update
			updates = append(updates, table.NewRemoveSnapshotsUpdate([]int64{parcel.SnapshotID}, deletesFiles))
		}
		if len(updates) == 0 {
			return nil
		}
		return catalog.Update(ctx, tbl, updates)
	})
}

// removeParcelsAndFiles reads the table again once the parcels have gone, when no commit can add their files any more.
// Its intent lets clean finish the job if it is cut off.
func removeParcelsAndFiles(ctx context.Context, catalog *lake.Catalog, tbl *table.Table, run string, names []string) error {
	const noFence = ""
	declared, err := intent.Declare(tbl, lake.StoreOf(ctx, tbl), noFence)
	if err != nil {
		return err
	}
	err = declared.Add(ctx, names)
	if err == nil {
		err = removeParcels(ctx, catalog, tbl.Identifier(), run)
	}
	if err == nil {
		err = deleteUnused(ctx, catalog, tbl, names)
	}
	if err != nil {
		declared.Abandon(ctx)
		return err
	}
	declared.Remove(ctx)
	return nil
}

func deleteUnused(ctx context.Context, catalog *lake.Catalog, before *table.Table, names []string) error {
	now, err := catalog.Load(ctx, before.Identifier())
	if err != nil {
		return err
	}
	if now == nil || now.Metadata().TableUUID() != before.Metadata().TableUUID() {
		return fmt.Errorf("%s has been dropped or replaced", lake.NameOf(before))
	}
	return intent.DeleteUnused(ctx, now, names)
}
