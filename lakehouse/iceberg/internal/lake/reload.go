package lake

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/table"
)

// reload loads a table, without parsing its metadata again if a SQL catalog still points to the same file.
func (s *session) reload(ctx context.Context, id table.Identifier) (*table.Table, error) {
	if last := s.loaded.Load(); s.db != nil && last != nil && slices.Equal(last.Identifier(), id) {
		var location string
		err := s.db.QueryRowContext(ctx, "SELECT metadata_location FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3",
			s.name, strings.Join(id[:len(id)-1], "."), id[len(id)-1]).Scan(&location)
		if err == nil && location == last.MetadataLocation() {
			return last, nil
		}
	}
	loaded, err := s.LoadTable(ctx, id)
	if err == nil {
		s.loaded.Store(loaded)
	}
	return loaded, err
}
