package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// LastWriters gives the run that last wrote each of a table's slices, by the slice's start, from both journals and stamps.
// It also gives how the latest run cut the table, without its scope, and passes over the runs that cut it otherwise.
func (l Ledger) LastWriters(ctx context.Context, table sqlgen.TableName) (map[string]*engine.RunRecord, engine.Slicing, error) {
	journals, err := l.Journals(ctx, table)
	if err != nil {
		return nil, engine.Slicing{}, err
	}
	history, err := l.History(ctx, table)
	if err != nil {
		return nil, engine.Slicing{}, err
	}
	runs := slices.DeleteFunc(append(journals, StampedRuns(history)...), func(run engine.RunRecord) bool { return run.Slicing == nil })
	if len(runs) == 0 {
		return nil, engine.Slicing{}, nil
	}
	slicing := *slices.MaxFunc(runs, func(a, b engine.RunRecord) int { return a.Started.Compare(b.Started) }).Slicing
	slicing.Where = nil

	writers := map[string]*engine.RunRecord{}
	writtenAt := map[string]time.Time{}
	for i, run := range runs {
		if !cutsAlike(*run.Slicing, slicing) {
			continue
		}
		for _, slice := range run.Slices {
			// A run that both records tell of is known by its journal, which says more.
			last := writers[slice.Start]
			isLater := last == nil || last.ID != run.ID && !slice.WrittenAt.Before(writtenAt[slice.Start])
			if slice.IsWritten() && isLater {
				writers[slice.Start] = &runs[i]
				writtenAt[slice.Start] = slice.WrittenAt
			}
		}
	}
	return writers, slicing, nil
}

func cutsAlike(a, b engine.Slicing) bool {
	return a.Grain == b.Grain && a.WeekStart == b.WeekStart && a.Timezone == b.Timezone && slices.Equal(a.Partition, b.Partition)
}
