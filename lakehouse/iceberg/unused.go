package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// intentsLeft lists the commits that were cut off, and may have left files that nothing uses.
func (d *driver) intentsLeft(ctx context.Context, tbl *table.Table) (left []engine.Leftover, err error) {
	locations, err := intentsOf(ctx, tbl)
	for _, location := range locations {
		if i, ok := abandoned(ctx, location, tbl); ok {
			what := "the unused files of the cut-off commit " + strings.TrimPrefix(path.Base(location), intentPrefix)
			left = append(left, engine.Leftover{Table: lake.NameOf(tbl), What: what, Remove: func(ctx context.Context) error { return d.removeUnused(ctx, tbl.Identifier(), i, location) }})
		}
	}
	return left, err
}

// removeUnused reads the table only once the intent's commit can no longer land, so one that did is seen.
func (d *driver) removeUnused(ctx context.Context, name []string, i intent, location string) error {
	if i.Fence != "" {
		if err := d.Fence(ctx, name, []string{i.Fence}); err != nil {
			return fmt.Errorf("making sure that it cannot land: %w", err)
		}
	}
	tbl, err := d.catalog.Load(ctx, name)
	if tbl == nil || tbl.Metadata().TableUUID().String() != i.Table {
		return errors.Join(errors.New("the table is no longer the one that they were written for"), err)
	}
	if i.Fence != "" && tbl.SnapshotByName(fencePrefix+i.Fence) == nil {
		return errors.New("the catalog does not yet show the tag that shuts it out\n  Try again")
	}
	used, err := fileNamesOf(ctx, tbl)
	if err != nil {
		return fmt.Errorf("listing the files that snapshots need: %w", err)
	}
	files := lake.FilesOf(ctx, tbl)
	for _, file := range i.Files {
		if file = filepath.Base(file); !used[file] {
			if err := files.Remove(dataDirOf(tbl) + "/" + file); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return files.Remove(location)
}

// fileNamesOf gives the base name of every file that any snapshot mentions. Whole paths can be spelled in several ways.
func fileNamesOf(ctx context.Context, tbl *table.Table) (map[string]bool, error) {
	files, err := tbl.FS(ctx)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, snapshot := range tbl.Metadata().Snapshots() {
		manifests, err := snapshot.Manifests(files)
		if err != nil {
			return nil, err
		}
		for _, manifest := range manifests {
			if names[manifest.FilePath()] {
				continue
			}
			names[manifest.FilePath()] = true
			for entry, err := range manifest.Entries(files, false) {
				if err != nil {
					return nil, err
				}
				names[filepath.Base(entry.DataFile().FilePath())] = true
			}
		}
	}
	return names, nil
}
