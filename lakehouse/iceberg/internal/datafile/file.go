// Package datafile writes a table's new Parquet files, and moves them into its folder.
//
// A file starts in a staging folder beside the table's data. So publishing is a rename, and what a killed run leaves
// is easy to tell and remove.
package datafile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/scratch"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
)

// File is a data file that the main branch does not have yet.
type File struct {
	ice.DataFile        // in the table's data folder; see [File.PlacedIn]
	Slice        int    // the value of the expression by which its rows were grouped
	staged       string // where it is until then
	isInPlace    bool   // it is in the table's folder already, and is never moved or deleted
}

// IsInPlace reports whether the file is from [InPlace].
func (f File) IsInPlace() bool { return f.isInPlace }

// InPlace stages a file that the table keeps for a staged run, and that its main branch has never had.
func InPlace(tbl *table.Table, kept ice.DataFile, slice int) (File, error) {
	data, err := renamed(tbl, kept, kept.FilePath())
	return File{DataFile: data, Slice: slice, isInPlace: true}, err
}

// RowsIn counts the files' rows.
func RowsIn(files []File) int64 {
	var rows int64
	for _, file := range files {
		rows += file.Count()
	}
	return rows
}

// Query reads staged files. Empty is a query with no rows, which gives the columns their order and types.
func Query(empty string, files []File) string {
	if len(files) == 0 {
		return empty
	}
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = duck.Text(file.staged)
	}
	return fmt.Sprintf("%s UNION ALL BY NAME FROM read_parquet([%s], union_by_name = true, hive_partitioning = false, %s)",
		empty, strings.Join(paths, ", "), duck.SeeNaN)
}

// Link stages an old data file under a second name: a hard link on a disk, and in an object store a copy that its server
// makes at the commit. The old name must not come back, because the snapshot that replaced the file lists it as deleted,
// and Java's expiry removes such files without looking further.
func (w *Writer) Link(tbl *table.Table, old ice.DataFile, slice int) (File, error) {
	isLocal := lake.IsLocal(old.FilePath())
	if isLocal != lake.IsLocal(w.layout.DataDir) {
		return File{}, errors.New("the table has moved between a disk and an object store")
	}
	name := scratch.RandomName() + filepath.Ext(old.FilePath())
	data, err := renamed(tbl, old, w.layout.DataDir+"/"+name)
	if err != nil {
		return File{}, err
	}
	if !isLocal {
		return File{DataFile: data, Slice: slice, staged: old.FilePath()}, nil
	}
	// The new name must stand for the data, and not for a symbolic link to it.
	original, err := filepath.EvalSymlinks(lake.LocalPath(old.FilePath()))
	if err != nil {
		return File{}, err
	}
	link := filepath.Join(w.staging.Path, name)
	return File{DataFile: data, Slice: slice, staged: link}, os.Link(original, link)
}

// renamed describes the same data under another name.
func renamed(tbl *table.Table, old ice.DataFile, location string) (ice.DataFile, error) {
	spec := tbl.Metadata().PartitionSpecByID(int(old.SpecID()))
	builder, err := snapshot.BuilderOf(old, *spec, old.Partition(), location)
	if err != nil {
		return nil, err
	}
	return builder.Build(), nil
}
