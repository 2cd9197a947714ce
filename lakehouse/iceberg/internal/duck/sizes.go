package duck

import (
	"context"
	"maps"
)

// Bytes adds up the sizes of what these bindings of a query read. A file that they share counts once.
func (s *Sources) Bytes(ctx context.Context, queries []string) (total int64, err error) {
	counted, inTables := map[string]bool{}, map[string]int64{}
	for _, query := range queries {
		files, err := s.filesFor(ctx, query)
		if err != nil {
			return 0, err
		}
		for _, chosen := range files {
			maps.Copy(inTables, chosen.sizes)
		}
		for _, ref := range referencesOf(query) {
			if counted[ref.Text] || s.tableOf(ref) != nil {
				continue
			}
			counted[ref.Text] = true
			size, err := s.bytesOf(ctx, ref)
			if err != nil {
				return 0, err
			}
			total += size
		}
	}
	for _, size := range inTables {
		total += size
	}
	return total, nil
}

func (s *Sources) bytesOf(ctx context.Context, ref reference) (size int64, err error) {
	f, isFile, err := s.findFiles(ctx, ref)
	for _, object := range f.objects {
		size += object.Size
	}
	if isFile && f.objects == nil {
		err = s.session.Row(ctx, "SELECT CAST(coalesce(sum(size), 0) AS BIGINT) FROM read_blob("+f.paths+")", &size)
	}
	return size, err
}
