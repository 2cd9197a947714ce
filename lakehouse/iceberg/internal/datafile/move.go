package datafile

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/layout"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
)

// Name is a staged file's random name. It gives the file its place in the table.
func (f File) Name() string { return path.Base(f.FilePath()) }

// PlacedIn gives a staged file its final location. It may have been written before a catalog chose the table's.
func (f File) PlacedIn(tbl *table.Table) (File, error) {
	location := layout.PlacementOf(tbl).Of(f.Name())
	if location == f.FilePath() {
		return f, nil
	}
	var err error
	f.DataFile, err = renamed(tbl, f.DataFile, location)
	return f, err
}

// MoveIn gives a staged file the name that a commit will refer to.
func (w *Writer) MoveIn(ctx context.Context, store *objects.Store, f File) error {
	if !lake.IsLocal(f.staged) { // it is an old object, which an undo puts back
		old := objects.Object{Location: f.staged, Size: f.FileSizeBytes()}
		return store.Copy(ctx, old, f.FilePath(), w.staging.Path)
	}
	if !lake.IsLocal(f.FilePath()) {
		return store.Upload(ctx, f.staged, f.FilePath())
	}
	final := lake.LocalPath(f.FilePath())
	if os.Rename(f.staged, final) == nil {
		return nil
	}
	// A hashed location has folders of its own.
	if err := os.MkdirAll(filepath.Dir(final), 0o755); err != nil {
		return err
	}
	if os.Rename(f.staged, final) == nil {
		return nil
	}
	// The file may be there already, left for a commit that was in doubt.
	if info, err := os.Stat(final); err == nil && info.Size() == f.FileSizeBytes() {
		return nil
	}
	// A new local table may be on another disk than the temporary files.
	return copyFile(f.staged, final)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Sync(), copied.Close())
}

// MoveOut takes a file out of the table's folder, and leaves it staged. No commit may refer to it.
func (f File) MoveOut(ctx context.Context, store *objects.Store) error {
	if !lake.IsLocal(f.FilePath()) {
		return store.Remove(ctx, f.FilePath())
	}
	placed := lake.LocalPath(f.FilePath())
	if _, err := os.Stat(f.staged); err == nil { // it was copied, or never moved
		return os.RemoveAll(placed)
	}
	return os.Rename(placed, f.staged)
}

// DropStagedCopy frees the disk of a file that has been committed. If that fails, the copy goes with the staging folder.
func (f File) DropStagedCopy() {
	if lake.IsLocal(f.staged) && !f.isInPlace {
		_ = os.Remove(f.staged)
	}
}
