package lake

import (
	"bytes"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
)

// withPlainPaths undoes iceberg-go's URL escaping as a commit goes by. Left in, the %20 of a lake
// under "My Projects" would make the table unreadable to PyIceberg and Spark.
func withPlainPaths(updates []table.Update) ([]table.Update, error) {
	updates = slices.Clone(updates)
	for i, update := range updates {
		added, err := addedBy(update)
		if err == nil && added != nil && unescape(added.ManifestList) != added.ManifestList {
			err = unescapeManifestList(added)
			updates[i] = table.NewAddSnapshotUpdate(added)
		}
		if err != nil {
			return nil, err
		}
	}
	return updates, nil
}

func unescape(location string) string {
	if !strings.Contains(location, "%") || !IsLocal(location) {
		return location
	}
	return location[:len(location)-len(strings.TrimPrefix(strings.TrimPrefix(location, "file:"), "//"))] + LocalPath(location)
}

func (s *session) unescapePointer(ctx context.Context, location string) error {
	if s.db == nil || unescape(location) == location {
		return nil
	}
	_, err := s.db.ExecContext(ctx, "UPDATE iceberg_tables SET metadata_location = $1 WHERE metadata_location = $2", unescape(location), location)
	return err
}

// unescapeManifestList rewrites the list in place, which is safe because no snapshot refers to it yet.
func unescapeManifestList(snapshot *table.Snapshot) error {
	manifests, err := snapshot.Manifests(localFS{})
	if err != nil {
		return err
	}
	version, firstRowID := 1, int64(0)
	if snapshot.FirstRowID != nil {
		version, firstRowID = 3, *snapshot.FirstRowID
	} else if snapshot.SequenceNumber > 0 {
		version = 2
	}
	for _, m := range manifests {
		// iceberg-go's builder would lose a manifest's first row id, and the type behind its interface is not exported.
		reflect.ValueOf(m).Elem().FieldByName("Path").SetString(unescape(m.FilePath()))
	}
	var list bytes.Buffer
	if err := iceberg.WriteManifestList(version, &list, snapshot.SnapshotID, snapshot.ParentSnapshotID, &snapshot.SequenceNumber, firstRowID, manifests); err != nil {
		return err
	}
	snapshot.ManifestList = unescape(snapshot.ManifestList)
	return localFS{}.WriteFile(snapshot.ManifestList, list.Bytes())
}
