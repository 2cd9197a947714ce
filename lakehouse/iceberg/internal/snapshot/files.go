package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	ice "github.com/apache/iceberg-go"
	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/table/dv"
	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
)

type fileSystem func() (iceio.IO, error)

func opener(ctx context.Context, tbl *table.Table) fileSystem {
	return sync.OnceValues(func() (iceio.IO, error) { return tbl.FS(ctx) })
}

func unsupported(tbl *table.Table, what string) error {
	return &duck.Error{Message: fmt.Sprintf("%s %s, which the native engine cannot read", lake.NameOf(tbl), what), Remedy: "Use this table through Spark."}
}

func refuseEncrypted(tbl *table.Table) error {
	if tbl.Properties()["encryption.key-id"] != "" {
		return unsupported(tbl, "uses encryption")
	}
	return nil
}

// entriesOf lists each data file and delete file once.
func entriesOf(tasks []Task) (entries []*Entry) {
	seen := map[*Entry]bool{}
	for _, task := range tasks {
		for _, e := range slices.Concat([]*Entry{task.Entry}, task.Deletes) {
			if !seen[e] {
				seen[e], entries = true, append(entries, e)
			}
		}
	}
	return entries
}

// Check refuses files that cannot be read.
func Check(tbl *table.Table, tasks []Task) error {
	for _, e := range entriesOf(tasks) {
		switch format := e.File.FileFormat(); {
		case len(e.File.KeyMetadata()) > 0:
			return unsupported(tbl, "uses encryption for "+e.File.FilePath())
		case format != ice.ParquetFile && !e.isVector():
			return unsupported(tbl, fmt.Sprintf("has the %s file %s", format, e.File.FilePath()))
		}
	}
	return nil
}

// fetch gives a local path for each file, and reads the footers.
func fetch(ctx context.Context, session *duck.Session, tbl *table.Table, entries []*Entry) (map[*Entry]string, error) {
	open, paths := opener(ctx, tbl), make([]string, len(entries))
	fetching, failed := errgroup.WithContext(ctx)
	fetching.SetLimit(filesAtOnce)
	for i, e := range entries {
		fetching.Go(func() (err error) {
			if failed.Err() != nil {
				return failed.Err()
			}
			if paths[i], err = e.localPath(ctx, session, open); err == nil && !e.isVector() {
				err = e.readFooter(paths[i])
			}
			if err != nil {
				return fmt.Errorf("reading %s of %s: %w", e.File.FilePath(), lake.NameOf(tbl), err)
			}
			return nil
		})
	}
	err := fetching.Wait()
	byEntry := make(map[*Entry]string, len(entries))
	for i, e := range entries {
		byEntry[e] = paths[i]
	}
	return byEntry, err
}

// localPath gives a deletion vector as a list of positions, one a line.
func (e *Entry) localPath(ctx context.Context, session *duck.Session, open fileSystem) (string, error) {
	location := e.File.FilePath()
	key, write := location, e.download
	if e.isVector() {
		key, write = location+"\n"+e.reach().file, e.listPositions
	} else if lake.IsLocal(location) && !strings.ContainsAny(location, "*?[") { // which DuckDB would take for a pattern
		return lake.LocalPath(location), nil
	}
	return session.Copy(ctx, key, func(out io.Writer) error {
		files, err := open()
		if err != nil {
			return err
		}
		return write(files, out)
	})
}

func (e *Entry) download(files iceio.IO, out io.Writer) error {
	file, err := files.Open(e.File.FilePath())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, file)
	return errors.Join(err, file.Close())
}

func (e *Entry) listPositions(files iceio.IO, out io.Writer) error {
	vector, err := dv.ReadDV(files, e.File)
	if err != nil {
		return err
	}
	for position := range vector.Positions() {
		if _, err := fmt.Fprintln(out, position); err != nil {
			return err
		}
	}
	return nil
}
