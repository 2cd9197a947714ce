package iceberg

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/iceberg-go/table"
	"github.com/gofrs/flock"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

const (
	intentVersion = 1
	intentPrefix  = ".lakefill-commit-"
)

// intent lists the files that a commit moves into the table's data folder. It is locked for as long as
// that commit may land. If its process dies, it tells those files from everybody else's.
type intent struct {
	Version int      `json:"version"`
	Table   string   `json:"table_uuid"`
	Files   []string `json:"files"` // their names in that folder
}

func intentDir(tbl *table.Table) string {
	return filepath.Join(lake.LocalPath(tbl.Location()), "metadata")
}

// declare stores an intent. Once the commit's fate is known, release removes it.
func declare(tbl *table.Table, files []newFile) (release func(settled bool), err error) {
	i := intent{Version: intentVersion, Table: tbl.Metadata().TableUUID().String()}
	for _, file := range files {
		i.Files = append(i.Files, filepath.Base(file.FilePath()))
	}
	if err := os.MkdirAll(intentDir(tbl), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(intentDir(tbl), intentPrefix+strings.ToLower(rand.Text())), flock.SetPermissions(0o644))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	release = func(settled bool) {
		if settled {
			_ = os.Remove(lock.Path()) // or clean finds that its files are in use
		}
		_ = lock.Close()
	}
	content, _ := json.Marshal(i) // strings cannot fail
	if err := os.WriteFile(lock.Path(), content, 0o644); err != nil {
		release(true)
		return nil, err
	}
	return release, nil
}

// abandoned reads an intent whose process has gone. It is written only once it is locked, so a new one is never taken for such.
func abandoned(path string, tbl *table.Table) (i intent, ok bool) {
	content, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(content, &i) != nil || i.Version > intentVersion || i.Table != tbl.Metadata().TableUUID().String() {
		return i, false
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, _ := lock.TryRLock()
	return i, free
}

func (d *driver) intentsLeft(tbl *table.Table) (left []engine.Leftover) {
	entries, _ := os.ReadDir(intentDir(tbl))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), intentPrefix) {
			continue
		}
		path := filepath.Join(intentDir(tbl), entry.Name())
		if i, ok := abandoned(path, tbl); ok {
			what := "the unused files of the cut-off commit " + strings.TrimPrefix(entry.Name(), intentPrefix)
			left = append(left, engine.Leftover{Table: nameOf(tbl), What: what, Remove: func(ctx context.Context) error { return d.removeUnused(ctx, tbl.Identifier(), i, path) }})
		}
	}
	return left
}

// removeUnused reads the table only after the intent's process has gone, so a commit that landed is seen.
func (d *driver) removeUnused(ctx context.Context, name []string, i intent, path string) error {
	tbl, err := d.catalog.Load(ctx, name)
	if tbl == nil || tbl.Metadata().TableUUID().String() != i.Table {
		return errors.Join(errors.New("the table is no longer the one that they were written for"), err)
	}
	used, err := fileNamesOf(ctx, tbl)
	if err != nil {
		return fmt.Errorf("listing the files that snapshots need: %w", err)
	}
	for _, file := range i.Files {
		if file = filepath.Base(file); !used[file] {
			if err := os.Remove(filepath.Join(lake.LocalPath(dataDirOf(tbl)), file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return os.Remove(path)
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
