package intent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/layout"
)

// DeleteUnused deletes the data files of these names that no snapshot mentions.
func DeleteUnused(ctx context.Context, tbl *table.Table, names []string) error {
	var locations []string
	for _, name := range names {
		locations = append(locations, placesOf(tbl, filepath.Base(name))...)
	}
	unused, err := Unused(ctx, tbl, locations, nil)
	if err != nil {
		return err
	}
	storage := lake.FilesOf(ctx, tbl)
	for _, location := range unused {
		if err := storage.Remove(location); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// placesOf lists where a commit may have put a file. An earlier release, or one before the table changed, used no hash.
func placesOf(tbl *table.Table, name string) []string {
	return slices.Compact([]string{layout.PlacementOf(tbl).Of(name), layout.DataDirOf(tbl) + "/" + name})
}

// Unused picks the files that no snapshot mentions, apart from the ignored ones.
// It goes by base names, since whole paths can be spelled in several ways.
func Unused(ctx context.Context, tbl *table.Table, files []string, ignored []*table.Snapshot) ([]string, error) {
	search := search{storage: lake.FilesOf(ctx, tbl), notFound: map[string]bool{}, isRead: map[string]bool{}}
	for _, file := range files {
		search.notFound[filepath.Base(file)] = true
	}
	// The newest snapshots are the likeliest to have the files, and the search ends once it has found them all.
	for _, snapshot := range slices.Backward(tbl.Metadata().Snapshots()) {
		isIgnored := slices.ContainsFunc(ignored, func(other *table.Snapshot) bool { return other.SnapshotID == snapshot.SnapshotID })
		if isIgnored || len(search.notFound) == 0 {
			continue
		}
		if err := search.lookIn(snapshot); err != nil {
			return nil, fmt.Errorf("listing the files that snapshots need: %w", err)
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !search.notFound[filepath.Base(file)] }), nil
}

// search looks for files in manifests.
type search struct {
	storage  iceio.IO
	notFound map[string]bool // by base name
	isRead   map[string]bool // by a manifest's location
}

func (s search) lookIn(snapshot table.Snapshot) error {
	manifests, err := snapshot.Manifests(s.storage)
	if err != nil {
		return err
	}
	for _, manifest := range manifests {
		if s.isRead[manifest.FilePath()] || len(s.notFound) == 0 {
			continue
		}
		s.isRead[manifest.FilePath()] = true
		const skipsDeleted = false
		for entry, err := range manifest.Entries(s.storage, skipsDeleted) {
			if err != nil {
				return err
			}
			delete(s.notFound, filepath.Base(entry.DataFile().FilePath()))
		}
	}
	return nil
}
