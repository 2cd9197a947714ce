package duck

import "context"

// Bytes adds up the sizes of what these bindings of a query read. A source that they share counts once.
func (s *Sources) Bytes(ctx context.Context, queries []string) (total int64, err error) {
	counted := map[string]bool{}
	for _, query := range queries {
		for _, ref := range referencesOf(query) {
			if counted[ref.Text] {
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
	return total, nil
}

func (s *Sources) bytesOf(ctx context.Context, ref reference) (size int64, err error) {
	if source := s.shared[ref.Text]; source != nil && source.view != "" {
		return source.bytes, nil
	}
	f, isFile, err := s.fileSource(ctx, ref)
	if isFile {
		err = s.session.Row(ctx, "SELECT CAST(coalesce(sum(size), 0) AS BIGINT) FROM read_blob("+f.paths+")", &size)
	}
	return size, err
}
