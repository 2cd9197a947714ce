// Package lease keeps runs off one another's ranges. All the leases on a table are in one file of the
// state, which is only ever swapped whole, so two overlapping ones are never both granted.
package lease

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
	"github.com/lakefill/lakefill/sqlgen"
)

// versionOf gives the oldest version of the file that can hold these leases.
func versionOf(leases []entry) int {
	if slices.ContainsFunc(leases, func(e entry) bool { return e.Part != nil }) {
		return engine.SelectionVersion
	}
	return engine.PlainVersion
}

// file is the stored form of a table's leases.
type file struct {
	Version int     `json:"version"`
	Leases  []entry `json:"leases"`
	// Nonce keeps a content, and so an ETag, from coming back: a write that was held up on its way would then land.
	Nonce string `json:"nonce,omitempty"`
}

type entry struct {
	engine.Holder
	Token    string    `json:"token"`
	Location string    `json:"location"`
	Expires  time.Time `json:"expires"`
	Host     string    `json:"host"`
	Lock     string    `json:"lock"` // a file on that host, which is locked for as long as the holder lives
}

var host, _ = os.Hostname()

// isDead reports whether the holder's process is known to have ended, so that nobody need wait for its lease to run out.
// A lock file that is missing proves nothing: containers may share a host's name.
func (e entry) isDead() bool {
	if e.Host != host {
		return false
	}
	lock := flock.New(e.Lock, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && free
}

func (e entry) isLive() bool { return time.Now().Before(e.Expires) && !e.isDead() }

// Registry is the leases on one connection's tables.
type Registry struct {
	Store    state.Store
	Location string        // the connection's; with "", Holders lists those of all
	TTL      time.Duration // how long a lease outlasts its last renewal
}

// keyOf names the file of a table's leases. It is the same in any letter case, and with or without the default schema.
func keyOf(table sqlgen.TableName) string {
	return "leases/" + state.NameOf(table.WithoutDefaultSchema()) + ".json"
}

func (r Registry) read(ctx context.Context, table sqlgen.TableName) (f file, revision string, err error) {
	content, revision, err := r.Store.Read(ctx, keyOf(table))
	if err != nil || revision == "" {
		return f, "", err
	}
	err = json.Unmarshal(content, &f)
	if f.Version > engine.SelectionVersion {
		return f, "", fmt.Errorf("%s has version %d, from a newer lakefill: upgrade", r.Store.Path(keyOf(table)), f.Version)
	}
	if err != nil {
		const remedy = "Remove it once no backfill is running on this table"
		return f, "", fmt.Errorf("%s is damaged: %w\n  %s", r.Store.Path(keyOf(table)), err, remedy)
	}
	return f, revision, nil
}

// update changes a table's leases, and starts over whenever another process came first.
func (r Registry) update(ctx context.Context, table sqlgen.TableName, change func([]entry) ([]entry, error)) error {
	for ctx.Err() == nil {
		f, revision, err := r.read(ctx, table)
		if err != nil {
			return err
		}
		leases, err := change(f.Leases)
		if err != nil {
			return err
		}
		content, _ := json.Marshal(file{Version: versionOf(leases), Leases: leases, Nonce: rand.Text()}) // strings and times cannot fail
		_, err = r.Store.Swap(ctx, keyOf(table), revision, content)
		if !errors.Is(err, state.ErrChanged) {
			return err
		}
		time.Sleep(mathrand.N(50 * time.Millisecond))
	}
	return ctx.Err()
}

// Holders lists the live holders of a table.
func (r Registry) Holders(ctx context.Context, table sqlgen.TableName) (holders []engine.Holder, err error) {
	f, _, err := r.read(ctx, table)
	for _, e := range f.Leases {
		if (r.Location == "" || engine.MayShareTables(e.Location, r.Location)) && e.isLive() {
			holders = append(holders, e.Holder)
		}
	}
	return holders, err
}

// Take gives a lease that renews itself until it is released.
func (r Registry) Take(ctx context.Context, table sqlgen.TableName, holder engine.Holder) (engine.Lease, error) {
	h := &held{
		registry: r,
		table:    table,
		entry:    entry{Holder: holder, Token: strings.ToLower(rand.Text()), Location: r.Location, Host: host},
		lost:     make(chan struct{}),
	}
	if err := h.lockFile(); err != nil {
		return nil, fmt.Errorf("taking a lease: %w", err)
	}
	var others rivals
	err := r.update(ctx, table, func(entries []entry) ([]entry, error) {
		var err error
		others, err = sortRivals(entries, h.entry)
		h.entry.Expires = time.Now().UTC().Add(r.TTL)
		return append(others.kept, h.entry), err
	})
	if err != nil {
		return nil, h.abandon(err)
	}
	h.ousted = others.ousted
	for _, path := range others.deadLocks {
		// The path comes from a shared file, so nothing but a lock file is removed.
		if strings.HasPrefix(filepath.Base(path), lockPrefix) {
			_ = os.Remove(path) // it is only litter
		}
	}
	h.keepAlive(ctx)
	return h, nil
}

// rivals are the other leases on a table, by what becomes of them when a new one is taken.
type rivals struct {
	kept      []entry
	ousted    []string // the tokens of those that overlap it and have run out
	deadLocks []string // the lock files of those whose holders have died
}

// sortRivals fails with a [*engine.HeldError] if a live lease overlaps the claim.
func sortRivals(entries []entry, claim entry) (rivals, error) {
	var sorted rivals
	for _, e := range entries {
		overlaps := engine.MayShareTables(e.Location, claim.Location) && e.Conflicts(claim.Holder)
		switch {
		case e.Token == claim.Token: // from an earlier try, which did land
		case e.isDead():
			sorted.deadLocks = append(sorted.deadLocks, e.Lock)
		case !overlaps:
			sorted.kept = append(sorted.kept, e)
		case time.Now().Before(e.Expires):
			return rivals{}, &engine.HeldError{Holder: e.Holder}
		default:
			sorted.ousted = append(sorted.ousted, e.Token)
		}
	}
	return sorted, nil
}
