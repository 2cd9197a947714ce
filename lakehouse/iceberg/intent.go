package iceberg

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/apache/iceberg-go/table"
	"github.com/gofrs/flock"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
)

const (
	intentVersion = 1
	intentPrefix  = ".lakefill-commit-"
	// An object store has no lock to show that a process lives, so its commit is given this long.
	intentLasts = time.Hour
)

// intent lists the files that a commit moves into the table's data folder. On a disk it is locked for as long as
// its process works on that commit. If the process dies, it tells those files from everybody else's.
type intent struct {
	Version int       `json:"version"`
	Table   string    `json:"table_uuid"`
	Files   []string  `json:"files"`           // their names in that folder
	Fence   string    `json:"fence,omitempty"` // set if the commit can land after its process has gone
	Until   time.Time `json:"until,omitzero"`  // when it counts as abandoned, in an object store
}

func intentDir(tbl *table.Table) string { return strings.TrimSuffix(tbl.Location(), "/") + "/metadata" }

// declaration is an intent of this process.
type declaration struct {
	intent
	location string
	store    *objects.Store
	lock     *flock.Flock // on a disk
}

func declare(tbl *table.Table, store *objects.Store, fence string) (*declaration, error) {
	d := &declaration{intent: intent{Version: intentVersion, Table: tbl.Metadata().TableUUID().String(), Fence: fence}, store: store}
	if d.location = intentDir(tbl) + "/" + intentPrefix + randomName(); !lake.IsLocal(d.location) {
		return d, nil
	}
	d.lock = flock.New(lake.LocalPath(d.location), flock.SetPermissions(0o644))
	if err := os.MkdirAll(filepath.Dir(d.lock.Path()), 0o755); err != nil {
		return nil, err
	}
	return d, d.lock.Lock()
}

// add stores the intent with more files.
func (d *declaration) add(ctx context.Context, names []string) error {
	d.Files = append(d.Files, names...)
	return d.save(ctx, intentLasts)
}

func (d *declaration) save(ctx context.Context, lasts time.Duration) error {
	if d.lock == nil {
		d.Until = time.Now().Add(lasts).UTC()
	}
	content, _ := json.Marshal(d.intent) // strings and a time cannot fail
	if d.lock == nil {
		return d.store.Write(ctx, d.location, content)
	}
	return os.WriteFile(d.lock.Path(), content, 0o644)
}

// release removes the intent if nothing of it is left to settle, and otherwise hands it to clean. So does a failure here.
func (d *declaration) release(ctx context.Context, settled bool) {
	switch {
	case d.lock != nil:
		if settled {
			_ = os.Remove(d.lock.Path())
		}
		_ = d.lock.Close()
	case settled:
		_ = d.store.Remove(ctx, d.location)
	default:
		_ = d.save(ctx, 0)
	}
}

func intentsOf(ctx context.Context, tbl *table.Table) (locations []string, err error) {
	if !lake.IsLocal(intentDir(tbl)) {
		found, err := lake.StoreOf(ctx, tbl).List(ctx, intentDir(tbl)+"/"+intentPrefix, true)
		for _, object := range found {
			locations = append(locations, object.Location)
		}
		return locations, err
	}
	entries, _ := os.ReadDir(lake.LocalPath(intentDir(tbl)))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), intentPrefix) {
			locations = append(locations, intentDir(tbl)+"/"+entry.Name())
		}
	}
	return locations, nil
}

// abandoned reads an intent whose process has gone. It is written only once it is locked, so a new one is never taken for such.
func abandoned(ctx context.Context, location string, tbl *table.Table) (i intent, ok bool) {
	content, err := lake.FilesOf(ctx, tbl).ReadFile(location)
	if err != nil || json.Unmarshal(content, &i) != nil || i.Version > intentVersion || i.Table != tbl.Metadata().TableUUID().String() {
		return i, false
	}
	if !lake.IsLocal(location) {
		return i, time.Now().After(i.Until)
	}
	lock := flock.New(lake.LocalPath(location), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, _ := lock.TryRLock()
	return i, free
}
