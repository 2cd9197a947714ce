package lake

import (
	"context"
	"slices"

	"github.com/apache/iceberg-go/table"
)

// Extras are the other parts of a commit that adds a snapshot.
type Extras struct {
	Requirements  []table.Requirement
	Before, After []table.Update // the snapshot is added between these
	// LeavesMain means that the snapshot is only added, and the main branch stays where it is.
	LeavesMain bool
}

// Advance makes a snapshot the head of the main branch, if the table still has the head and the columns that it had.
// It gives the table as the catalog then has it.
func (c *Catalog) Advance(ctx context.Context, tbl *table.Table, next *table.Snapshot, with Extras) (*table.Table, error) {
	requirements := []table.Requirement{
		table.AssertTableUUID(tbl.Metadata().TableUUID()),
		table.AssertRefSnapshotID(table.MainBranch, next.ParentSnapshotID),
		table.AssertCurrentSchemaID(tbl.Schema().ID),
	}
	requirements = append(requirements, with.Requirements...)
	advance := []table.Update{table.NewAddSnapshotUpdate(next)}
	if !with.LeavesMain {
		advance = append(advance, moveMain(tbl, next.SnapshotID))
	}
	updates := slices.Concat(with.Before, advance, with.After)

	committer := c.committerOf(tbl)
	metadata, location, err := committer.CommitTable(ctx, tbl.Identifier(), requirements, updates)
	if err != nil {
		return nil, err
	}
	removeOldMetadata(ctx, tbl, metadata)
	return table.New(tbl.Identifier(), metadata, location, tbl.FS, committer), nil
}

// Update commits changes that add no snapshot.
func (c *Catalog) Update(ctx context.Context, tbl *table.Table, updates []table.Update) error {
	requirements := []table.Requirement{table.AssertTableUUID(tbl.Metadata().TableUUID())}
	_, _, err := c.committerOf(tbl).CommitTable(ctx, tbl.Identifier(), requirements, updates)
	return err
}

// moveMain points the main branch at a snapshot, and keeps the branch's own retention.
func moveMain(tbl *table.Table, snapshotID int64) table.Update {
	var main table.SnapshotRef
	for name, ref := range tbl.Metadata().Refs() {
		if name == table.MainBranch {
			main = ref
		}
	}
	return table.NewSetSnapshotRefUpdate(table.MainBranch, snapshotID, table.BranchRef,
		orZero(main.MaxRefAgeMs), orZero(main.MaxSnapshotAgeMs), orZero(main.MinSnapshotsToKeep))
}

func orZero[T int | int64](number *T) T {
	if number == nil {
		return 0
	}
	return *number
}

// removeOldMetadata deletes the metadata files that have dropped out of the table's log, if its properties ask for that.
func removeOldMetadata(ctx context.Context, before *table.Table, after table.Metadata) {
	isWanted := after.Properties().GetBool(table.MetadataDeleteAfterCommitEnabledKey, table.MetadataDeleteAfterCommitEnabledDefault)
	if !isWanted {
		return
	}
	isLogged := map[string]bool{}
	for entry := range after.PreviousFiles() {
		isLogged[entry.MetadataFile] = true
	}
	for entry := range before.Metadata().PreviousFiles() {
		if !isLogged[entry.MetadataFile] {
			_ = FilesOf(ctx, before).Remove(entry.MetadataFile) // a file that stays does no harm
		}
	}
}
