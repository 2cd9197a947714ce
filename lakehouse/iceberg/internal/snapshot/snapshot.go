// Package snapshot reads an Iceberg table's rows: it chooses the files that a condition needs, and spells a DuckDB
// query that finds their columns by field id and leaves out their deleted rows.
//
// iceberg-go decodes manifests and reaches the files. Its own planner is not used, because that drops a delete
// file whose statistics miss the filter, so that the rest of a data file would be read with deleted rows in it.
package snapshot

import (
	"context"
	"fmt"
	"slices"
	"sync"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
)

const filesAtOnce = 8

// Snapshot lists the files of one state of a table. It reads a manifest when that is first needed, and may be used concurrently.
type Snapshot struct {
	table     *table.Table
	manifests []*manifest
}

type manifest struct {
	ice.ManifestFile
	spec *ice.PartitionSpec

	mutex   sync.Mutex
	entries []*Entry // nil until it is read
}

// Entry is a live data file or delete file.
type Entry struct {
	File      ice.DataFile
	sequence  int64
	spec      *ice.PartitionSpec
	partition string // equal for the files of one partition

	spans  sync.Map // by field id
	mutex  sync.Mutex
	footer *footer
}

// Task is a data file, and the deletes that may apply to it.
type Task struct {
	*Entry
	Deletes []*Entry
}

// Open lists a snapshot's manifests, or none for a nil one. What an earlier one of the table has read is not read again.
func Open(ctx context.Context, tbl *table.Table, at *table.Snapshot, earlier *Snapshot) (*Snapshot, error) {
	s := &Snapshot{table: tbl}
	if err := refuseEncrypted(tbl); at == nil || err != nil {
		return s, err
	}
	files, err := tbl.FS(ctx)
	if err != nil {
		return nil, s.listingError(err)
	}
	listed, err := at.Manifests(files)
	if err != nil {
		return nil, s.listingError(err)
	}
	known := map[string]*manifest{}
	if earlier != nil {
		for _, m := range earlier.manifests {
			known[m.FilePath()] = m
		}
	}
	for _, file := range listed {
		m := known[file.FilePath()]
		// The first commit after an upgrade to version 3 gives old manifests their row ids.
		if m == nil || (m.FirstRowID() == nil) != (file.FirstRowID() == nil) {
			m = &manifest{ManifestFile: file, spec: tbl.Metadata().PartitionSpecByID(int(file.PartitionSpecID()))}
		}
		if m.spec == nil {
			return nil, s.listingError(fmt.Errorf("%s has the unknown partition spec %d", file.FilePath(), file.PartitionSpecID()))
		}
		s.manifests = append(s.manifests, m)
	}
	return s, nil
}

func (s *Snapshot) listingError(err error) error {
	return fmt.Errorf("listing the files of %s: %w", lake.NameOf(s.table), err)
}

// Plan lists the data files that may hold rows which meet a condition on a schema's columns, each with all of its deletes.
func (s *Snapshot) Plan(ctx context.Context, schema *ice.Schema, where duck.Condition) ([]Task, error) {
	test := compile(where, schema)
	needed := slices.DeleteFunc(slices.Clone(s.manifests), func(m *manifest) bool {
		return !m.HasAddedFiles() && !m.HasExistingFiles() || !test(m.span)
	})
	open := opener(ctx, s.table)
	var reading errgroup.Group
	reading.SetLimit(filesAtOnce)
	for _, m := range needed {
		reading.Go(func() error { return m.read(open) })
	}
	if err := reading.Wait(); err != nil {
		return nil, s.listingError(err)
	}
	var tasks []Task
	deletes := deleteIndex{}
	for _, m := range needed {
		for _, entry := range m.entries {
			if entry.File.ContentType() != ice.EntryContentData {
				deletes.add(entry)
			} else if test(entry.Span) {
				tasks = append(tasks, Task{Entry: entry})
			}
		}
	}
	for i, task := range tasks {
		tasks[i].Deletes = deletes.of(task.Entry)
	}
	return tasks, nil
}

// Idle lists the manifests of data files in which no row can meet a condition.
func (s *Snapshot) Idle(schema *ice.Schema, where duck.Condition) (idle []ice.ManifestFile) {
	test := compile(where, schema)
	for _, m := range s.manifests {
		if m.ManifestContent() == ice.ManifestContentData && (m.HasAddedFiles() || m.HasExistingFiles()) && !test(m.span) {
			idle = append(idle, m.ManifestFile)
		}
	}
	return idle
}

func (m *manifest) read(open fileSystem) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.entries != nil {
		return nil
	}
	files, err := open()
	if err != nil {
		return err
	}
	entries := []*Entry{}
	for entry, err := range m.Entries(files, true) {
		if err != nil {
			return err
		}
		file := entry.DataFile()
		entries = append(entries, &Entry{File: file, sequence: max(entry.SequenceNum(), 0), spec: m.spec, partition: partitionOf(m.spec, file)})
	}
	m.entries = entries
	return nil
}

// partitionOf spells a value alike before and after its column was widened.
func partitionOf(spec *ice.PartitionSpec, file ice.DataFile) string {
	key, values := fmt.Sprint(spec.ID()), file.Partition()
	for _, field := range spec.Fields() {
		value := values[field.FieldID]
		if number, isInteger := asInteger(value); isInteger {
			value = number
		} else if narrow, isFloat := value.(float32); isFloat {
			value = float64(narrow)
		}
		key += fmt.Sprintf("/%#v", value)
	}
	return key
}
