package resolver

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
)

// Repetition is how a query will be run for many slices.
type Repetition struct {
	Stretches   []Stretch // oldest first
	Queries     int       // how many bindings there are
	From, Until time.Time
	// IsByValue means that the slices are values of a column, and that From and Until say nothing.
	IsByValue bool
}

// Stretch is the bindings at the ends of some slices that have no gap between them.
type Stretch struct{ First, Last string }

func (r Repetition) first() string { return r.Stretches[0].First }

func (r Repetition) last() string { return r.Stretches[len(r.Stretches)-1].Last }

// clustering is one call of [Sources.Cluster].
type clustering struct {
	Repetition
	// needs plans the query, which costs time, and so waits until some source proves large enough.
	needs func() (runNeeds, error)
}

// Cluster looks for shared sources that every binding would scan in full. It loads what the slices need of them in their
// order, so that each binding reads only its own part. No query may be under way.
func (s *Sources) Cluster(ctx context.Context, run Repetition) error {
	if run.Queries <= scansPerSort {
		return nil
	}
	ctx, end := duck.Scope(ctx)
	defer end()
	work := &clustering{Repetition: run}
	work.needs = sync.OnceValues(func() (runNeeds, error) { return s.needsOfRun(ctx, run) })
	if err := s.clusterFiles(ctx, work); err != nil {
		return err
	}
	return s.clusterTables(ctx, work)
}

// RereadsFiles reports whether the bindings would read some shared files so often that [Sources.Cluster] would copy them.
func (s *Sources) RereadsFiles(ctx context.Context, run Repetition) bool {
	if run.Queries <= scansPerSort {
		return false
	}
	for _, shared := range s.shared {
		if !shared.mayGetExcerpt() {
			continue
		}
		found, err := s.survey(ctx, shared, run)
		if err == nil && found != nil && found.isWorthCopying(found.rows, shareOfColumnsRead(run.first(), found.columns)) {
			return true
		}
	}
	return false
}

func (s *source) mayGetExcerpt() bool {
	canBeCopied := s.isLoaded || s.parquetFiles != ""
	return canBeCopied && s.excerpt == nil
}

func (s *Sources) clusterFiles(ctx context.Context, run *clustering) error {
	for _, shared := range s.shared {
		if !shared.mayGetExcerpt() {
			continue
		}
		copied, err := s.excerptOf(ctx, shared, run, func(needed needs) prune.Condition { return needed.ofOthers[shared.relation] })
		if err != nil {
			return err
		}
		if copied == nil {
			continue
		}
		if err := s.adoptExcerpt(ctx, shared, copied); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sources) needsOfRun(ctx context.Context, run Repetition) (runNeeds, error) {
	if err := s.openProbe(ctx); err != nil {
		return runNeeds{}, err
	}
	var needed runNeeds
	for _, stretch := range run.Stretches {
		var ends []needs
		for _, binding := range slices.Compact([]string{stretch.First, stretch.Last}) {
			ofEnd, err := s.learnNeeds(ctx, binding, s.resolveBinding)
			if err != nil {
				return runNeeds{}, err
			}
			ends = append(ends, ofEnd)
		}
		needed.ofStretches = append(needed.ofStretches, ends)
	}
	var err error
	needed.unnarrowed, err = s.learnNeeds(ctx, run.first(), s.resolveFiles)
	return needed, err
}

// learnNeeds gives a binding's needs, and keeps them for when it is run.
func (s *Sources) learnNeeds(ctx context.Context, binding string, resolve func(context.Context, string) (string, error)) (needs, error) {
	ctx, end := duck.Scope(ctx)
	defer end()
	resolved, err := resolve(ctx, binding)
	if err != nil {
		return needs{}, err
	}
	s.knownNeeds[resolved] = s.needsOf(ctx, resolved)
	return s.knownNeeds[resolved], nil
}

// adoptExcerpt gives a source its excerpt. A copy of all rows takes the source's place, so that no query need be probed for it.
func (s *Sources) adoptExcerpt(ctx context.Context, shared *source, copied *excerpt) error {
	if len(copied.windows) > 0 {
		shared.excerpt = copied
		return nil
	}
	replaced := *shared
	shared.relation = copied.table
	shared.isLoaded = true
	if replaced.isLoaded {
		return s.session.Exec(ctx, "DROP TABLE "+replaced.relation)
	}
	return nil
}

// clusterTables loads those files of each table that both the first slice and the last read.
func (s *Sources) clusterTables(ctx context.Context, run *clustering) error {
	atFirst, err := s.chooseFiles(ctx, run.first())
	if err != nil {
		return err
	}
	atLast, err := s.chooseFiles(ctx, run.last())
	if err != nil {
		return err
	}
	for table := range atFirst {
		if err := s.clusterTable(ctx, table, run, atFirst[table], atLast[table]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sources) clusterTable(ctx context.Context, table *lakeTable, run *clustering, first, last chosenFiles) error {
	common := map[string]int64{}
	for location, size := range first.sizes {
		if _, isInLast := last.sizes[location]; isInLast {
			common[location] = size
		}
	}
	if len(common) == 0 || sumOfSizes(common) > mostBytesToLoad || table.excerpt != nil {
		return nil
	}
	scan, err := table.Scan(ctx, first.where, func(location string) bool {
		_, isCommon := common[location]
		return isCommon
	})
	if err != nil {
		return err
	}
	rows := &source{relation: "(" + scan.SQL + ")", parquetFiles: scan.Files}
	copied, err := s.excerptOf(ctx, rows, run, func(needed needs) prune.Condition { return needed.ofTables[table] })
	if err != nil {
		return err
	}
	table.excerpt = copied
	table.excerptFiles = common
	return nil
}
