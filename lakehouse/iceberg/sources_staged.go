package iceberg

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/layout"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/resolver"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/shelf"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// layer is the rows of one snapshot that meet a condition.
type layer struct {
	sourceTable
	condition string
}

// stagedSource is a table as it will be once some shelves are published. Its first layer is what stays of the table,
// and each other is a parcel.
type stagedSource []layer

// asIfPublished lays over a table those of the shelves that are its own. It gives the table itself if there are none.
func asIfPublished(ctx context.Context, source *sourceTable, shelves []engine.Shelf) (resolver.Table, error) {
	layers := stagedSource{{sourceTable: *source, condition: "true"}}
	for _, staged := range shelves {
		if sqlgen.TableName(staged.Table).String() != lake.NameOf(source.table) {
			continue
		}
		for i := range staged.Parcels {
			var err error
			layers, err = layers.withParcel(ctx, staged, &staged.Parcels[i])
			if err != nil {
				return nil, fmt.Errorf("reading the rows that run %s has staged: %w", staged.ID, err)
			}
		}
	}
	if len(layers) == 1 {
		return source, nil
	}
	return layers, nil
}

// withParcel adds a layer for the slices that a shelf takes from this parcel, and hides them in the layers before it.
func (s stagedSource) withParcel(ctx context.Context, staged engine.Shelf, parcel *engine.Parcel) (stagedSource, error) {
	cut, all, err := staged.Selection()
	if err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(all, func(slice sqlgen.Slice) bool { return staged.Of(slice).Parcel != parcel })
	if len(own) == 0 {
		return s, nil
	}
	added := s[0]
	if len(parcel.Adds) > 0 {
		if err := added.takeColumnsOf(parcel); err != nil {
			return nil, err
		}
	}
	at, err := shelf.SnapshotAt(added.table, parcel.Place)
	if err != nil {
		return nil, err
	}
	added.snapshot, err = snapshot.Open(ctx, added.table, at, nil)
	if err != nil {
		return nil, err
	}
	key, _, err := layout.FindKey(cut, added.schema)
	if err != nil {
		return nil, err
	}
	added.condition = "coalesce(" + key.Predicate(token.DuckDB, key.Align(own)...) + ", false)"

	for i := range s {
		s[i].schema = added.schema
		s[i].noRows = added.noRows
		s[i].condition += " AND NOT " + added.condition
	}
	return append(s, added), nil
}

// takeColumnsOf gives a layer those of a parcel whose publishing adds some.
func (l *layer) takeColumnsOf(parcel *engine.Parcel) (err error) {
	l.schema, err = shelf.SchemaAt(l.table, parcel.Place)
	if err != nil {
		return err
	}
	l.noRows, err = snapshot.Empty(lake.NameOf(l.table), l.schema)
	return err
}

func (s stagedSource) Empty() string { return s[0].noRows }

func (s stagedSource) Files(ctx context.Context, where prune.Condition) (map[string]int64, error) {
	all := map[string]int64{}
	for _, l := range s {
		sizes, err := l.Files(ctx, where)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, sizes)
	}
	return all, nil
}

func (s stagedSource) Scan(ctx context.Context, where prune.Condition, isWanted func(location string) bool) (*duck.Scan, error) {
	var queries, fileLists []string
	for _, l := range s {
		scan, err := l.Scan(ctx, where, isWanted)
		if err != nil {
			return nil, err
		}
		queries = append(queries, fmt.Sprintf("SELECT * FROM (%s) WHERE %s", scan.SQL, l.condition))
		if scan.Files != "" {
			fileLists = append(fileLists, scan.Files)
		}
	}
	return &duck.Scan{SQL: duck.Union("UNION ALL", queries), Files: strings.Join(fileLists, " || ")}, nil
}
