// Package snapshot reads and writes the states of an Iceberg table.
//
//   - snapshot.go lists a snapshot's manifests (manifest.go), and plans which of their files (entry.go) a condition needs.
//     spans.go tells what is known of a file's values (values.go), and deletes.go which delete files apply to it.
//   - scan.go spells a DuckDB query for the rows of such files. fetch.go and footer.go open them, scan_columns.go finds
//     their columns by field id, and scan_deletes.go leaves out their deleted rows.
//   - next.go and next_write.go write the manifests of the next snapshot, and totals.go its summary.
//   - summaries.go and bounds.go check and correct the partition summaries in a manifest list. damage.go finds what is wrong
//     with a snapshot's metadata, and changes.go compares two snapshots.
//
// iceberg-go decodes and encodes manifests, and reaches the files. Its own planner is not used, because that drops a delete
// file whose statistics miss the filter, so that the rest of a data file would be read with deleted rows in it.
// Nor are its transactions, whose partition summaries and row ids do not follow the specification.
package snapshot

import (
	"context"
	"fmt"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
)

// filesAtOnce bounds the files that are read or written concurrently.
const filesAtOnce = 8

// Snapshot lists the files of one state of a table. It reads a manifest when that is first needed, and may be used concurrently.
type Snapshot struct {
	table     *table.Table
	at        *table.Snapshot // nil for a table that has none
	manifests []*manifest
}

// Open lists a snapshot's manifests, or none for a nil one.
// Earlier is another snapshot of the table, or nil. What that has read is not read again.
func Open(ctx context.Context, tbl *table.Table, at *table.Snapshot, earlier *Snapshot) (*Snapshot, error) {
	if tbl.Properties()["encryption.key-id"] != "" {
		return nil, unsupported(tbl, "uses encryption")
	}
	s := &Snapshot{table: tbl, at: at}
	if at == nil {
		return s, nil
	}
	if earlier == nil {
		earlier = &Snapshot{}
	}
	if earlier.at != nil && earlier.at.SnapshotID == at.SnapshotID && earlier.at.ManifestList == at.ManifestList {
		s.manifests = earlier.manifests
		return s, nil
	}
	if err := s.readList(ctx, earlier.byPath()); err != nil {
		return nil, s.listingError(err)
	}
	return s, nil
}

// readList reads the manifest list. It reuses those known manifests that the list describes as before.
func (s *Snapshot) readList(ctx context.Context, known map[string]*manifest) error {
	fileIO, err := s.table.FS(ctx)
	if err != nil {
		return err
	}
	listed, err := s.at.Manifests(fileIO)
	if err != nil {
		return err
	}
	bySpec := map[int32]*partitioning{}
	for _, file := range listed {
		specID := file.PartitionSpecID()
		if bySpec[specID] == nil {
			bySpec[specID], err = partitioningOf(s.table.Metadata(), s.table.Schema(), int(specID))
			if err != nil {
				return fmt.Errorf("%s: %w", file.FilePath(), err)
			}
		}
		m := &manifest{ManifestFile: file, partitioning: bySpec[specID], summaries: file.Partitions()}
		if old := known[file.FilePath()]; old != nil && old.canStandFor(m) {
			m = old
		}
		s.manifests = append(s.manifests, m)
	}
	return nil
}

func (s *Snapshot) listingError(err error) error {
	return fmt.Errorf("listing the files of %s: %w", lake.NameOf(s.table), err)
}

func (s *Snapshot) byPath() map[string]*manifest {
	manifests := make(map[string]*manifest, len(s.manifests))
	for _, m := range s.manifests {
		manifests[m.FilePath()] = m
	}
	return manifests
}

// live leaves out the manifests that only record what was removed.
func (s *Snapshot) live() []*manifest { return filter(s.manifests, (*manifest).isLive) }

// read gives these manifests their entries.
func (s *Snapshot) read(ctx context.Context, manifests []*manifest) error {
	var reading errgroup.Group
	reading.SetLimit(filesAtOnce)
	for _, m := range manifests {
		reading.Go(func() error { return m.read(ctx, s.table) })
	}
	if err := reading.Wait(); err != nil {
		return s.listingError(err)
	}
	return nil
}

// Plan lists the data files that may hold rows which meet a condition on a schema's columns, each with all of its deletes.
func (s *Snapshot) Plan(ctx context.Context, schema *ice.Schema, where prune.Condition) ([]Task, error) {
	condition := bind(where, schema)
	needed := filter(s.live(), func(m *manifest) bool { return condition.mayHold(m.span) })
	if err := s.read(ctx, needed); err != nil {
		return nil, err
	}
	var entries []*Entry
	for _, m := range needed {
		for _, e := range m.entries {
			if e.isDeleteFile() || condition.mayHold(e.Span) {
				entries = append(entries, e)
			}
		}
	}
	return tasksOf(entries), nil
}
