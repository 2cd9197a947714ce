package snapshot

import (
	"context"
	"maps"
	"strconv"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
)

// Aside writes the manifests of a snapshot that is on no branch, and lists these files alone. It commits nothing.
//
// The files are listed as existing, and not as added. A later commit adds the same files to the main branch, and Java's
// expiry deletes what a snapshot off that branch has added, without looking further.
func Aside(ctx context.Context, tbl *table.Table, files []ice.DataFile, properties ice.Properties) (*table.Snapshot, error) {
	// It has a parent because a catalog checks the sequence number only of a snapshot that has one.
	parent := &Snapshot{table: tbl, at: tbl.CurrentSnapshot()}
	n := &successor{id: newSnapshotID(tbl), parent: parent, change: Change{Schema: tbl.Schema()}, metadata: tbl.Metadata()}
	sequence := n.metadata.LastSequenceNumber() + 1
	var entries []ice.ManifestEntry
	for _, file := range files {
		entries = append(entries, ice.NewManifestEntry(ice.EntryStatusEXISTING, &n.id, &sequence, &sequence, file))
	}
	var err error
	n.kept, err = n.draftsOf(ice.EntryStatusEXISTING, entries)
	if err != nil {
		return nil, err
	}
	aside, err := n.write(ctx)
	if err != nil {
		return nil, err
	}
	aside.Summary = &table.Summary{Operation: table.OpOverwrite, Properties: totalsOf(files)}
	maps.Copy(aside.Summary.Properties, properties)
	return aside, nil
}

func totalsOf(files []ice.DataFile) ice.Properties {
	counts := tally{}
	for _, file := range files {
		counts.add(file, ice.EntryStatusADDED)
	}
	totals := ice.Properties{}
	for _, m := range totalled {
		totals[m.total] = strconv.FormatInt(counts[m.added], 10)
	}
	return totals
}
