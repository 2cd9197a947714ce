package iceberg

import (
	"crypto/rand"
	"os"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/scratch"
)

func dataDirOf(tbl *table.Table) string {
	return strings.TrimSuffix(tbl.Properties().Get(table.WriteDataPathKey, strings.TrimSuffix(tbl.Location(), "/")+"/data"), "/")
}

// newPath is where a new data file will be in the table.
func (w *writer) newPath() string {
	return w.layout.dataDir + "/" + strings.ToLower(rand.Text()) + ".parquet"
}

func (w *writer) begin() (err error) {
	if w.staging == nil {
		w.staging, err = scratch.New(lake.LocalPath(w.layout.dataDir))
	}
	return err
}

func (w *writer) close() error {
	if w.staging == nil {
		return nil
	}
	return w.staging.Remove()
}

// moveIn gives files the names that a commit will refer to.
func moveIn(files []newFile) error {
	for _, f := range files {
		if err := os.Rename(f.staged, lake.LocalPath(f.FilePath())); err != nil {
			return err
		}
	}
	return nil
}

// moveOut takes back the files of a commit that certainly did not land.
func moveOut(files []newFile) {
	for _, f := range files {
		_ = os.Rename(lake.LocalPath(f.FilePath()), f.staged) // one that stays is an unused file, and harmless
	}
}
