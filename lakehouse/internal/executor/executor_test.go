package executor_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
	"github.com/lakefill/lakefill/sqlgen"
)

// scripted is an engine whose slices each take a set time and meet a set fate.
type scripted struct {
	fates     []string
	durations []time.Duration

	running, busiest atomic.Int64
	published        []int
	remaining        []int
}

// The tests number their tasks by RowsBefore.
func numberOf(task engine.Task) int { return int(task.RowsBefore) - 1 }

func (s *scripted) Stage(ctx context.Context, batch []engine.Task) ([]executor.Staged[int], error) {
	now := s.running.Add(1)
	defer s.running.Add(-1)
	if now > s.busiest.Load() {
		s.busiest.Store(now)
	}
	n := numberOf(batch[0])
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(s.durations[n]):
	}
	switch s.fates[n] {
	case "error":
		return nil, errors.New("boom")
	case "empty":
		return []executor.Staged[int]{{Task: batch[0], Result: n}}, nil
	}
	return []executor.Staged[int]{{Task: batch[0], Rows: batch[0].RowsBefore, Result: n}}, nil
}

func (s *scripted) Publish(_ context.Context, staged []executor.Staged[int], stamp engine.Stamp) (engine.Receipt, error) {
	if i := slices.IndexFunc(staged, func(one executor.Staged[int]) bool { return s.fates[one.Result] == "conflict" }); i >= 0 {
		return engine.Receipt{}, &executor.ConflictError{Index: i}
	}
	if slices.ContainsFunc(staged, func(one executor.Staged[int]) bool { return s.fates[one.Result] == "uncertain" }) {
		return engine.Receipt{}, engine.ErrUncertain
	}
	var receipt engine.Receipt
	for i, one := range staged {
		s.published = append(s.published, one.Result)
		receipt.Effects = append(receipt.Effects, effectOf(s.fates[one.Result], stamp.Slices[i]))
	}
	s.remaining = append(s.remaining, stamp.Remaining)
	return receipt, nil
}

func effectOf(fate string, slice engine.StampedSlice) engine.Effect {
	effect := engine.Effect{Holds: slice.RowsAfter, Removed: slice.RowsBefore}
	switch fate {
	case "doubled":
		effect.Holds += slice.RowsBefore
	case "removed more":
		effect.Removed++
	case "overtaken":
		effect.Overtaken = true
	}
	return effect
}

func (*scripted) RowsOf(executor.Staged[int]) string { return "" }
func (*scripted) Reader() engine.Reader              { return nil }

// run goes by a simulated clock, and returns the slices that were reported done.
func (s *scripted) run(t *testing.T, work engine.Work) (done []int) { return s.runOn(t, s, work) }

// runOn is for a stager that wraps this one.
func (s *scripted) runOn(t *testing.T, stager executor.Stager[int], work engine.Work) (done []int) {
	job, err := sqlgen.ParseJob("job.sql", []byte("SELECT :day AS d"), sqlgen.JobOptions{Table: "t", Partition: "d"})
	require.NoError(t, err)
	year, err := job.Slices("2025-01-01", "2025-12-31")
	require.NoError(t, err)
	for i := range s.fates {
		work.Batches = append(work.Batches, []engine.Task{{Slice: year[i], RowsBefore: int64(i + 1)}})
	}
	synctest.Test(t, func(t *testing.T) {
		executor.Run(t.Context(), work, stager, func(outcomes []engine.Outcome) {
			for _, outcome := range outcomes {
				if outcome.Status == engine.Done {
					done = append(done, numberOf(outcome.Task))
				}
			}
		})
	})
	return done
}

func TestWhatIsPublishedDoesNotDependOnTiming(t *testing.T) {
	for seed := range 300 {
		s := &scripted{fates: rapid.SliceOfN(rapid.SampledFrom([]string{"ok", "ok", "ok", "ok", "error", "empty", "conflict"}), 1, 30).Example(seed)}
		for i := range s.fates {
			s.durations = append(s.durations, time.Duration(rapid.IntRange(0, 3000).Example(seed*31+i))*time.Millisecond)
		}
		work := engine.Work{Concurrency: 1 + seed%5, KeepGoing: seed%2 == 0, Serial: seed%7 == 0, Lead: seed % 4}
		var want []int
		for i, fate := range s.fates {
			if fate == "ok" {
				want = append(want, i)
			} else if !work.KeepGoing {
				break
			}
		}
		require.Equal(t, want, s.run(t, work), "seed %d: %v", seed, s.fates)
		require.Equal(t, want, s.published)
		require.LessOrEqual(t, s.busiest.Load(), int64(work.Concurrency))
		require.Zero(t, s.running.Load())
		if len(want) > 0 {
			require.Equal(t, len(s.fates)-len(want), s.remaining[len(s.remaining)-1])
		}
	}
}

func TestAnAtomicRunMakesOneCommitOrNone(t *testing.T) {
	for seed := range 200 {
		s := &scripted{fates: rapid.SliceOfN(rapid.SampledFrom(append(slices.Repeat([]string{"ok"}, 12), "error", "empty", "conflict")), 1, 10).Example(seed)}
		s.durations = rapid.SliceOfN(rapid.SampledFrom([]time.Duration{0, time.Hour}), 10, 10).Example(seed)
		done := s.run(t, engine.Work{Concurrency: 1 + seed%3, KeepGoing: seed%2 == 0, Atomic: true})
		if slices.Equal(slices.Compact(slices.Clone(s.fates)), []string{"ok"}) {
			require.Len(t, done, len(s.fates))
			require.Equal(t, []int{0}, s.remaining)
		} else {
			require.Empty(t, s.published, s.fates)
		}
	}
}

func TestQuickSlicesShareCommitsAndSlowOnesDoNotWait(t *testing.T) {
	for each, commits := range map[time.Duration]int{time.Millisecond: 1, time.Hour: 365} {
		s := &scripted{fates: slices.Repeat([]string{"ok"}, 365), durations: slices.Repeat([]time.Duration{each}, 365)}
		require.Len(t, s.run(t, engine.Work{Concurrency: 1}), 365)
		require.Len(t, s.remaining, commits)
	}
}

func TestASliceIsDoneOnlyIfItsReceiptAgrees(t *testing.T) {
	for _, fate := range []string{"doubled", "removed more", "overtaken"} {
		for keepGoing, want := range map[bool][]int{false: {0}, true: {0, 2}} {
			s := &scripted{fates: []string{"ok", fate, "ok"}, durations: make([]time.Duration, 3)}

			done := s.run(t, engine.Work{Concurrency: 1, SlicesPerCommit: 1, KeepGoing: keepGoing})

			require.Equal(t, want, done, fate)
			require.Contains(t, s.published, 1)
		}
	}
}

func TestACommitOfUnknownFateStopsEvenARunThatKeepsGoing(t *testing.T) {
	s := &scripted{fates: []string{"ok", "uncertain", "ok"}, durations: make([]time.Duration, 3)}

	done := s.run(t, engine.Work{Concurrency: 1, SlicesPerCommit: 1, KeepGoing: true})

	require.Equal(t, []int{0}, done)
	require.Equal(t, []int{0}, s.published)
}
