package driver

import (
	"context"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// A Hive metastore does not take every value of a partition for mere text.

// mayMatchOtherPartitions reports whether the metastore may take a PARTITION clause for a pattern, as it does in a drop.
// With the tenant a.com it would drop a-com too.
func mayMatchOtherPartitions(clause string) bool { return strings.ContainsAny(clause, ".+|$") }

// keepValuesFromMetastore has Spark pick the partitions itself, if the request has a value that a metastore's filter cannot spell.
func keepValuesFromMetastore(ctx context.Context, session Session, request engine.Request) error {
	if !slices.ContainsFunc(sparksql.ValuesIn(request), breaksFilter) {
		return nil
	}
	return session.Set(ctx, map[string]string{"spark.sql.hive.metastorePartitionPruning": "false"})
}

func breaksFilter(value string) bool {
	hasBothQuotes := strings.Contains(value, `'`) && strings.Contains(value, `"`)
	return hasBothQuotes || strings.Contains(value, `\`)
}
