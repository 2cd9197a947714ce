package lake

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/apache/iceberg-go"
	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
)

// amendedCatalog adds to a commit what iceberg-go's transactions have no words for.
type amendedCatalog struct {
	committer
	requirements []table.Requirement
	updates      func(added table.Snapshot) []table.Update
	narrowing    *narrowing // may be nil
}

// Amended gives a table whose commits have more requirements, and more updates after the snapshot that they add.
// The idle manifests of its current snapshot are carried over unread.
func (c *Catalog) Amended(ctx context.Context, tbl *table.Table, idle []iceberg.ManifestFile,
	requirements []table.Requirement, updates func(added table.Snapshot) []table.Update,
) (*table.Table, error) {
	n, err := narrow(ctx, tbl, idle)
	files := tbl.FS
	if n != nil {
		files = func(ctx context.Context) (iceio.IO, error) {
			if n.ended.Load() {
				return tbl.FS(ctx)
			}
			return n, nil
		}
	}
	return table.New(tbl.Identifier(), tbl.Metadata(), tbl.MetadataLocation(), files, amendedCatalog{c.committerOf(tbl), requirements, updates, n}), err
}

func (c amendedCatalog) CommitTable(ctx context.Context, id table.Identifier, requirements []table.Requirement, updates []table.Update) (table.Metadata, string, error) {
	var more []table.Update
	for _, update := range updates {
		if added, err := addedBy(update); err != nil {
			return nil, "", err
		} else if added != nil {
			more = c.updates(*added)
			if c.narrowing != nil {
				c.narrowing.ended.Store(true)
				if err := c.narrowing.widen(*added); err != nil {
					return nil, "", err
				}
			}
		}
	}
	return c.committer.CommitTable(ctx, id, slices.Concat(requirements, c.requirements), slices.Concat(updates, more))
}

// Update commits changes that add no snapshot.
func (c *Catalog) Update(ctx context.Context, tbl *table.Table, updates []table.Update) error {
	_, _, err := c.committerOf(tbl).CommitTable(ctx, tbl.Identifier(), []table.Requirement{table.AssertTableUUID(tbl.Metadata().TableUUID())}, updates)
	return err
}

// addedBy returns nil for an update that adds no snapshot.
func addedBy(update table.Update) (*table.Snapshot, error) {
	if update.Action() != table.UpdateAddSnapshot {
		return nil, nil
	}
	var added struct{ Snapshot table.Snapshot }
	return &added.Snapshot, decode(update, &added)
}

// decode reads an update. Its type is not exported, but its JSON form is part of the Iceberg specification.
func decode(update table.Update, into any) error {
	encoded, err := json.Marshal(update)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}
