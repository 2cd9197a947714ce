package lake

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/apache/iceberg-go"
	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
)

// narrowing hides manifests from an overwrite, since iceberg-go reads every manifest of the table twice to find
// the files that go. They are put back in the new snapshot's list before it is committed. Hiding one too many is
// safe: iceberg-go refuses to remove a file that it does not find.
type narrowing struct {
	iceio.WriteFileIO
	parent table.Snapshot
	list   []byte // the parent's, without the hidden
	hidden []iceberg.ManifestFile
	ended  atomic.Bool
}

// narrow gives nil where there is nothing to gain. Versions 1 and 3 are left alone: their lists have no sequence
// numbers, or hand out row ids.
func narrow(ctx context.Context, tbl *table.Table, idle []iceberg.ManifestFile) (*narrowing, error) {
	if len(idle) == 0 || tbl.Metadata().Version() != 2 {
		return nil, nil
	}
	files, err := tbl.FS(ctx)
	writable, canWrite := files.(iceio.WriteFileIO)
	if !canWrite {
		return nil, err
	}
	n := &narrowing{WriteFileIO: writable, parent: *tbl.CurrentSnapshot(), hidden: idle}
	all, err := n.parent.Manifests(files)
	if err == nil {
		n.list, err = listOf(n.parent, without(all, idle))
	}
	return n, err
}

func without(all, some []iceberg.ManifestFile) []iceberg.ManifestFile {
	paths := map[string]bool{}
	for _, m := range some {
		paths[m.FilePath()] = true
	}
	return slices.DeleteFunc(all, func(m iceberg.ManifestFile) bool { return paths[m.FilePath()] })
}

func listOf(s table.Snapshot, manifests []iceberg.ManifestFile) ([]byte, error) {
	var list bytes.Buffer
	err := iceberg.WriteManifestList(2, &list, s.SnapshotID, s.ParentSnapshotID, &s.SequenceNumber, 0, manifests)
	return list.Bytes(), err
}

func (n *narrowing) Open(name string) (iceio.File, error) {
	if name == n.parent.ManifestList && !n.ended.Load() {
		return memoryFile{bytes.NewReader(n.list)}, nil
	}
	return n.WriteFileIO.Open(name)
}

// widen rewrites the list in place, which is safe because no snapshot refers to it yet.
func (n *narrowing) widen(added table.Snapshot) error {
	if added.ParentSnapshotID == nil || *added.ParentSnapshotID != n.parent.SnapshotID {
		return errors.New("the new snapshot is not on the one that was checked")
	}
	own, err := added.Manifests(n.WriteFileIO)
	if err != nil {
		return err
	}
	list, err := listOf(added, append(without(own, n.hidden), n.hidden...))
	if err != nil {
		return err
	}
	return n.WriteFile(added.ManifestList, list)
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error               { return nil }
func (memoryFile) Stat() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }
