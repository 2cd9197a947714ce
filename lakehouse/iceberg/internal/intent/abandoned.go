package intent

import (
	"context"
	"encoding/json"
	"os"
	"path"
	"strings"
	"time"

	"github.com/apache/iceberg-go/table"
	"github.com/gofrs/flock"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
)

// Abandoned is an intent whose process has gone.
type Abandoned struct {
	Record
	location string
}

// ID tells the intent from the table's others.
func (a Abandoned) ID() string { return strings.TrimPrefix(path.Base(a.location), namePrefix) }

// ListAbandoned finds a table's abandoned intents. It passes over any that it cannot read, or that a newer lakefill wrote.
func ListAbandoned(ctx context.Context, tbl *table.Table) ([]Abandoned, error) {
	locations, err := locationsIn(ctx, tbl)
	var all []Abandoned
	for _, location := range locations {
		record, isUsable := read(ctx, tbl, location)
		if isUsable && !isHeld(record, location) {
			all = append(all, Abandoned{Record: record, location: location})
		}
	}
	return all, err
}

func locationsIn(ctx context.Context, tbl *table.Table) ([]string, error) {
	folder := folderOf(tbl)
	var locations []string
	if !lake.IsLocal(folder) {
		found, err := lake.StoreOf(ctx, tbl).List(ctx, folder+"/"+namePrefix, true)
		for _, object := range found {
			locations = append(locations, object.Location)
		}
		return locations, err
	}
	entries, _ := os.ReadDir(lake.LocalPath(folder)) // a table may have no such folder
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), namePrefix) {
			locations = append(locations, folder+"/"+entry.Name())
		}
	}
	return locations, nil
}

func read(ctx context.Context, tbl *table.Table, location string) (record Record, isUsable bool) {
	content, err := lake.FilesOf(ctx, tbl).ReadFile(location)
	if err != nil {
		return Record{}, false
	}
	if err := json.Unmarshal(content, &record); err != nil {
		return Record{}, false
	}
	return record, record.Version <= formatVersion && record.IsFor(tbl)
}

// isHeld reports whether an intent's process may live. A record is written only once it is locked, so a new one always counts.
func isHeld(record Record, location string) bool {
	if !lake.IsLocal(location) {
		return !time.Now().After(record.Until)
	}
	lock := flock.New(lake.LocalPath(location), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	isFree, _ := lock.TryRLock()
	return !isFree
}

// RemoveUnused deletes the intent, and those of its files that no snapshot mentions.
// The table must have been loaded when the intent's commit could no longer land.
func (a Abandoned) RemoveUnused(ctx context.Context, tbl *table.Table) error {
	if err := DeleteUnused(ctx, tbl, a.Files); err != nil {
		return err
	}
	return lake.FilesOf(ctx, tbl).Remove(a.location)
}
