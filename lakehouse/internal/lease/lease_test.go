package lease

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
)

var orders = []string{"sales", "orders"}

func march(first, last int) engine.Holder {
	return engine.Holder{From: time.Date(2025, 3, first, 0, 0, 0, 0, time.UTC), Until: time.Date(2025, 3, last+1, 0, 0, 0, 0, time.UTC)}
}

func TestNoDayEverHasTwoHolders(t *testing.T) {
	registry := Registry{Store: state.Folder(t.TempDir()), Location: "lake", TTL: time.Hour}
	var holders [12]atomic.Int32
	var granted atomic.Int32
	var racers sync.WaitGroup
	for seed := range 6 {
		racers.Go(func() {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			for range 20 {
				first := 1 + random.IntN(8)
				last := first + random.IntN(3)
				taken, err := registry.Take(t.Context(), orders, march(first, last))
				if err != nil {
					assert.ErrorAs(t, err, new(*engine.HeldError))
					continue
				}
				granted.Add(1)
				for day := first; day <= last; day++ {
					assert.EqualValues(t, 1, holders[day].Add(1))
				}
				assert.NoError(t, taken.Confirm(t.Context()))
				for day := first; day <= last; day++ {
					holders[day].Add(-1)
				}
				assert.NoError(t, taken.Release(t.Context()))
			}
		})
	}
	racers.Wait()
	require.Positive(t, granted.Load())
}

func TestALeaseOfAnotherHostHoldsUntilItRunsOut(t *testing.T) {
	stored, err := os.ReadFile("../../../fixtures/formats/lease_v1.json")
	require.NoError(t, err)
	take := func(old, replacement, location string, claim engine.Holder) (engine.Lease, error) {
		registry := Registry{Store: state.Folder(t.TempDir()), Location: location, TTL: time.Hour}
		_, err := registry.Store.Swap(t.Context(), keyOf(orders), "", []byte(strings.Replace(string(stored), old, replacement, 1)))
		require.NoError(t, err)
		taken, err := registry.Take(t.Context(), orders, claim)
		if err == nil {
			require.NoError(t, taken.Release(t.Context()))
		}
		return taken, err
	}
	const expired, live = `"expires":"2025`, `"expires":"2999`

	_, err = take(expired, live, "/data/lake", march(31, 32))
	require.ErrorContains(t, err, "run 20250401-091500-k3tq7a of etl@runner-1 has held 2025-03-01..2025-03-31")
	_, err = take(expired, live, "/data/lake", march(32, 32))
	require.NoError(t, err)
	_, err = take(expired, live, "/another/lake", march(1, 1))
	require.NoError(t, err)

	taken, err := take(expired, expired, "/data/lake", march(1, 1))
	require.NoError(t, err)
	require.Equal(t, []string{"n5xw4zlomnuwiltfpbqw24dmmu"}, taken.Ousted())

	_, err = take(`"version":1`, `"version":99`, "/data/lake", march(1, 1))
	require.ErrorContains(t, err, "newer lakefill")
}

func TestATablesSpellingsShareALease(t *testing.T) {
	registry := Registry{Store: state.Folder(t.TempDir()), Location: "lake", TTL: time.Hour}
	taken, err := registry.Take(t.Context(), []string{"orders"}, march(1, 1))
	require.NoError(t, err)
	_, err = registry.Take(t.Context(), []string{"default", "ORDERS"}, march(1, 1))
	require.ErrorAs(t, err, new(*engine.HeldError))
	require.NoError(t, taken.Release(t.Context()))
}

// distant is a store whose writes cross a network.
type distant struct {
	state.Folder
	send func(write func() (string, error)) (string, error)
}

func (d *distant) Swap(ctx context.Context, key, revision string, content []byte) (string, error) {
	return d.send(func() (string, error) { return d.Folder.Swap(ctx, key, revision, content) })
}

func TestATakeWhoseReplyIsLostHoldsNothing(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	registry := Registry{Location: "lake", TTL: time.Hour, Store: &distant{state.Folder(t.TempDir()), func(write func() (string, error)) (string, error) {
		_, err := write()
		return "", errors.Join(err, errors.New("no reply"))
	}}}
	_, err := registry.Take(t.Context(), orders, march(1, 1))
	require.EqualError(t, err, "no reply")
	holders, err := registry.Holders(t.Context(), orders)
	require.NoError(t, err)
	require.Empty(t, holders)
}

func TestALateCopyOfAWriteRevivesNoLease(t *testing.T) {
	var sent []func() (string, error)
	registry := Registry{Location: "lake", TTL: time.Hour, Store: &distant{state.Folder(t.TempDir()), func(write func() (string, error)) (string, error) {
		sent = append(sent, write)
		return write()
	}}}
	for range 2 {
		taken, err := registry.Take(t.Context(), orders, march(1, 1))
		require.NoError(t, err)
		require.NoError(t, taken.Release(t.Context()))
	}
	for _, write := range sent {
		_, err := write()
		require.ErrorIs(t, err, state.ErrChanged)
	}
}

func TestAStoredLeaseOfASelectionHoldsOnlyItsOwnRows(t *testing.T) {
	stored, err := os.ReadFile("../../../fixtures/formats/lease_v2.json")
	require.NoError(t, err)
	live := strings.Replace(string(stored), `"expires":"2027`, `"expires":"2999`, 1)
	take := func(day int, tenant string) error {
		registry := Registry{Store: state.Folder(t.TempDir()), Location: "/proc/self/cwd/lake", TTL: time.Hour}
		_, err := registry.Store.Swap(t.Context(), keyOf(orders), "", []byte(live))
		require.NoError(t, err)
		claim := march(day, day)
		claim.Part = &engine.Part{Where: map[string][]string{"tenant": {tenant}}}
		taken, err := registry.Take(t.Context(), orders, claim)
		if err != nil {
			return err
		}
		return taken.Release(t.Context())
	}
	require.ErrorContains(t, take(3, "a"), "has held 2025-03-01, 2025-03-03 where tenant = a")
	require.NoError(t, take(2, "a"))
	require.NoError(t, take(3, "b"))
}
