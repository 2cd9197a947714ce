package postgres

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen"
)

// byRange is the partitioning of a job whose slices are periods.
type byRange struct{}

func (byRange) keyword() string { return "RANGE" }

func (byRange) homes(ctx context.Context, s *session, t *table, some []sqlgen.Slice) ([]home, error) {
	partitions, err := partitionsOf(ctx, s, t.relation)
	var homes []home
	for _, p := range partitions {
		if at := slices.IndexFunc(some, p.overlaps); at >= 0 {
			homes = append(homes, home{relation: p.relation, slice: some[at], isExact: p.isExactly(some[at])})
		}
	}
	return homes, err
}

func (byRange) bounds(t *table, slice sqlgen.Slice) string {
	start, end := slice.Wall()
	layout := time.DateTime
	if typeName(t.keyColumns[0].Type).slicing() == sqlgen.InstantColumn {
		start, end = slice.Start.UTC(), slice.End.UTC()
		layout += "-07"
	}
	return fmt.Sprintf("FOR VALUES FROM ('%s') TO ('%s')", start.Format(layout), end.Format(layout))
}

var asNameSuffix = strings.NewReplacer("-", "", ":", "", "+", "_", "T", "_", "Z", "", "Q", "q").Replace

// nameSuffix is as in orders_20250301 and orders_2025q1.
func (byRange) nameSuffix(slice sqlgen.Slice) string { return asNameSuffix(slice.String()) }

// partition is one of a table that is partitioned by ranges of time.
type partition struct {
	relation
	// The bounds are in seconds since 1970. An open end is the least or the greatest number.
	from, until int64
}

func (p partition) overlaps(slice sqlgen.Slice) bool {
	return p.from < slice.End.Unix() && slice.Start.Unix() < p.until
}

// isExactly reports whether the partition is a plain table that holds the slice and nothing else.
func (p partition) isExactly(slice sqlgen.Slice) bool {
	return p.kind == tableKind && p.from == slice.Start.Unix() && p.until == slice.End.Unix()
}

// partitionBound is an expression for the bound that follows a word, FROM or TO. It is NULL for an open end.
func partitionBound(word string) string {
	text := `substring(pg_get_expr(c.relpartbound, c.oid) FROM '` + word + ` \(''([^'']*)')`
	return "extract(epoch FROM nullif(nullif(" + text + ", 'infinity'), '-infinity')::timestamptz)::bigint"
}

// partitionsOf leaves out the default one.
func partitionsOf(ctx context.Context, s *session, parent relation) ([]partition, error) {
	bounds := partitionBound("FROM") + ", " + partitionBound("TO")
	rows, err := s.query(ctx, "SELECT "+relationColumns+", "+bounds+fromRelations+
		"JOIN pg_inherits ON inhrelid = c.oid "+
		"WHERE inhparent = $1::regclass AND pg_get_expr(c.relpartbound, c.oid) <> 'DEFAULT'", parent.sql)
	var partitions []partition
	for _, row := range rows {
		found := partition{relation: relationOf(row), from: math.MinInt64, until: math.MaxInt64}
		if row[4] != nil {
			found.from = number(row, 4)
		}
		if row[5] != nil {
			found.until = number(row, 5)
		}
		partitions = append(partitions, found)
	}
	return partitions, err
}
