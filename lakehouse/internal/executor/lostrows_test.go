package executor_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
)

var errLost = errors.New("the rows are lost")

// forgetful loses the first rows of the slices whose fate says so. Those of a slice that is "lost for good" it always loses.
type forgetful struct {
	*scripted
	mutex       sync.Mutex
	timesStaged map[int]int
}

func (f *forgetful) HasLostRows(err error) bool { return errors.Is(err, errLost) }

func (f *forgetful) Stage(ctx context.Context, batch []engine.Task) ([]executor.Staged[int], error) {
	staged, err := f.scripted.Stage(ctx, batch)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	n := numberOf(batch[0])
	f.timesStaged[n]++
	switch {
	case err != nil:
		return nil, err
	case f.fates[n] == "lost in a check" && f.timesStaged[n] == 1:
		return nil, errLost
	case f.fates[n] == "lost, and then empty" && f.timesStaged[n] > 1:
		staged[0].Rows = 0
	}
	return staged, nil
}

func (f *forgetful) Publish(ctx context.Context, staged []executor.Staged[int], stamp engine.Stamp) (engine.Receipt, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, one := range staged {
		fate, isFirst := f.fates[one.Result], f.timesStaged[one.Result] == 1
		if fate == "lost for good" || isFirst && (fate == "lost" || fate == "lost, and then empty") {
			return engine.Receipt{}, errLost
		}
	}
	return f.scripted.Publish(ctx, staged, stamp)
}

func TestLostRowsAreComputedAndCheckedAgain(t *testing.T) {
	fates := rapid.SampledFrom([]string{"ok", "ok", "ok", "lost", "lost", "lost in a check", "lost, and then empty", "conflict"})
	for seed := range 300 {
		s := &scripted{fates: rapid.SliceOfN(fates, 1, 20).Example(seed)}
		for i := range s.fates {
			s.durations = append(s.durations, time.Duration(rapid.IntRange(0, 3000).Example(seed*31+i))*time.Millisecond)
		}
		work := engine.Work{Concurrency: 1 + seed%5, KeepGoing: seed%2 == 0, Serial: seed%7 == 0, Lead: seed % 4}
		var want []int
		for i, fate := range s.fates {
			if fate != "conflict" && fate != "lost, and then empty" {
				want = append(want, i)
			} else if !work.KeepGoing {
				break
			}
		}

		done := s.runOn(t, &forgetful{scripted: s, timesStaged: map[int]int{}}, work)

		require.Equal(t, want, done, "seed %d: %q", seed, s.fates)
		require.Equal(t, want, s.published)
	}
}

func TestRowsThatAreLostAgainFailTheirSlice(t *testing.T) {
	s := &scripted{fates: []string{"lost for good"}, durations: make([]time.Duration, 1)}
	stager := &forgetful{scripted: s, timesStaged: map[int]int{}}

	require.Empty(t, s.runOn(t, stager, engine.Work{Concurrency: 1}))
	require.Equal(t, 2, stager.timesStaged[0])
}

// slowToPublish notes how many slices were computed and not published, at most.
type slowToPublish struct {
	*scripted
	computed    atomic.Int64
	mostWaiting int
}

func (s *slowToPublish) Stage(ctx context.Context, batch []engine.Task) ([]executor.Staged[int], error) {
	s.computed.Add(1)
	return s.scripted.Stage(ctx, batch)
}

func (s *slowToPublish) Publish(ctx context.Context, staged []executor.Staged[int], stamp engine.Stamp) (engine.Receipt, error) {
	time.Sleep(time.Hour)
	s.mostWaiting = max(s.mostWaiting, int(s.computed.Load())-len(s.published))
	return s.scripted.Publish(ctx, staged, stamp)
}

func TestWorkersKeepToTheirLead(t *testing.T) {
	for lead, mostWaiting := range map[int]int{0: 50, 4: 5} {
		s := &scripted{fates: slices.Repeat([]string{"ok"}, 50), durations: make([]time.Duration, 50)}
		stager := &slowToPublish{scripted: s}

		require.Len(t, s.runOn(t, stager, engine.Work{Concurrency: 2, SlicesPerCommit: 1, Lead: lead}), 50)
		require.Equal(t, mostWaiting, stager.mostWaiting)
	}
}
