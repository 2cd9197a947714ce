package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
)

// partitionMethod is how a table must be partitioned for a job's slices to be swapped. Each has a file partitions_NAME.go.
type partitionMethod interface {
	// keyword is as in PARTITION BY.
	keyword() string
	// homes lists the partitions that may hold rows of these slices, but for the default one.
	homes(ctx context.Context, s *session, t *table, some []sqlgen.Slice) ([]home, error)
	// bounds is the clause that attaches a slice's partition.
	bounds(t *table, slice sqlgen.Slice) string
	// nameSuffix follows the table's name in that of a slice's first partition.
	nameSuffix(slice sqlgen.Slice) string
}

func (t *table) partitionMethod() partitionMethod {
	if t.isCutByValue() {
		return byList{}
	}
	return byRange{}
}

// home is a partition that holds rows of a slice.
type home struct {
	relation
	slice   sqlgen.Slice
	isExact bool // it is a plain table that holds the slice and nothing else
}

// partitioning is where a partitioned table keeps some slices.
type partitioning struct {
	// obstacle says why these slices cannot be swapped. If there is one, the rest is not set.
	obstacle string
	bySlice  map[string]relation // by each slice's start; a slice that has no partition yet is left out
	fallback string              // the default partition, or ""
}

func (p partitioning) of(slice sqlgen.Slice) (relation, bool) {
	found, exists := p.bySlice[startOf(slice)]
	return found, exists
}

// usesFallback reports whether the default partition may hold rows of these slices.
func (p partitioning) usesFallback(some []sqlgen.Slice) bool {
	return p.fallback != "" && len(p.bySlice) < len(some)
}

// findPartitioning finds each slice's partition, or else why these slices cannot be swapped.
func findPartitioning(ctx context.Context, s *session, t *table, some []sqlgen.Slice) (partitioning, error) {
	obstacle, err := parentObstacle(ctx, s, t)
	if err != nil || obstacle != "" {
		return partitioning{obstacle: obstacle}, err
	}
	homes, err := t.partitionMethod().homes(ctx, s, t, some)
	if err != nil {
		return partitioning{}, err
	}
	found := partitioning{bySlice: map[string]relation{}}
	for _, p := range homes {
		obstacle, err := partitionObstacle(ctx, s, p)
		if err != nil || obstacle != "" {
			return partitioning{obstacle: obstacle}, err
		}
		found.bySlice[startOf(p.slice)] = p.relation
	}
	found.fallback, err = defaultPartitionOf(ctx, s, t.relation)
	if err != nil {
		return partitioning{}, err
	}
	if found.usesFallback(some) {
		obstacle, err := fallbackObstacle(ctx, s, found.fallback)
		if err != nil || obstacle != "" {
			return partitioning{obstacle: obstacle}, err
		}
	}
	return found, nil
}

// defaultPartitionOf gives "" for a table that has none.
func defaultPartitionOf(ctx context.Context, s *session, parent relation) (string, error) {
	rows, err := s.query(ctx, selectRelations+"JOIN pg_partitioned_table ON partdefid = c.oid WHERE partrelid = $1::regclass", parent.sql)
	if err != nil || len(rows) == 0 {
		return "", err
	}
	return relationOf(rows[0]).sql, nil
}

// fallbackObstacle is for the default partition, whose rows are deleted and not swapped.
func fallbackObstacle(ctx context.Context, s *session, fallback string) (string, error) {
	publications, err := publicationsOfFamily(ctx, s, fallback)
	if err != nil {
		return "", err
	}
	if len(publications) > 0 {
		return "the slices' rows would leave " + fallback + ", and so the publication " + publications[0], nil
	}
	return cascadeObstacle(ctx, s, fallback)
}

// partitioningInRun is findPartitioning after the plan, when an obstacle is an error.
func partitioningInRun(ctx context.Context, s *session, t *table, some []sqlgen.Slice) (partitioning, error) {
	found, err := findPartitioning(ctx, s, t, some)
	if err == nil && found.obstacle != "" {
		return partitioning{}, tableChanged(found.obstacle)
	}
	return found, err
}

func parentObstacle(ctx context.Context, s *session, t *table) (string, error) {
	column := t.keyColumns[0].Name
	method := t.partitionMethod().keyword()
	row, err := s.row(ctx, "SELECT pg_get_partkeydef($1::regclass) = format('%s (%I)', $2::text, $3::text)", t.sql, method, column)
	if err != nil {
		return "", err
	}
	if !isTrue(row, 0) {
		return "the table is not partitioned by " + strings.ToLower(method) + "s of " + column, nil
	}
	ties, err := tiesOf(ctx, s, t.relation)
	return tiesObstacle("the table", ties), err
}

func partitionObstacle(ctx context.Context, s *session, p home) (string, error) {
	if !p.isExact {
		return fmt.Sprintf("the partition %s is not a plain table of exactly the slice %s", p.sql, p.slice), nil
	}
	ties, err := lossesOf(ctx, s, p.relation)
	if err != nil {
		return "", err
	}
	views, err := viewsOver(ctx, s, p.relation)
	if err != nil {
		return "", err
	}
	for _, view := range views {
		ties = append(ties, "the view "+view.sql)
	}
	return tiesObstacle("the partition "+p.sql, ties), nil
}
