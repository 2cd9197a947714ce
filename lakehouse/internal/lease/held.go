package lease

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
	"github.com/lakefill/lakefill/sqlgen"
)

const lockPrefix = "lakefill-lease-"

// held is a lease of this process.
type held struct {
	registry Registry
	table    sqlgen.TableName
	entry    entry // as it was taken
	ousted   []string
	lock     *flock.Flock

	lost     chan struct{}
	loseOnce sync.Once
	stop     func()
}

// lockFile makes the file by which others on this host see that the holder is alive.
func (h *held) lockFile() (err error) {
	dir := os.TempDir()
	if folder, isLocal := h.registry.Store.(state.Folder); isLocal {
		dir = folder.Path("leases")
	}
	h.entry.Lock, err = filepath.Abs(filepath.Join(dir, lockPrefix+h.entry.Token))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil { // the umask decides who shares it
		return err
	}
	h.lock = flock.New(h.entry.Lock, flock.SetPermissions(0o644))
	return h.lock.Lock()
}

func (h *held) unlockFile() {
	_ = h.lock.Close()          // first, since Windows removes no file that is open
	_ = os.Remove(h.entry.Lock) // at worst an empty file stays
}

// abandon cleans up after a take that has failed with this error.
func (h *held) abandon(err error) error {
	_, isHeld := errors.AsType[*engine.HeldError](err)
	_, isLocal := h.registry.Store.(state.Folder)
	if isHeld || isLocal {
		h.unlockFile()
		return err
	}
	// A write to a bucket may have landed all the same. The lock file stays, to show that its holder has gone.
	return errors.Join(err, h.lock.Close())
}

func (h *held) Token() string         { return h.entry.Token }
func (h *held) Ousted() []string      { return h.ousted }
func (h *held) Lost() <-chan struct{} { return h.lost }
func (h *held) lose()                 { h.loseOnce.Do(func() { close(h.lost) }) }
func (h *held) isOwn(e entry) bool    { return e.Token == h.entry.Token }

// Confirm renews the lease. One that has run out is still good if nobody has taken it over.
func (h *held) Confirm(ctx context.Context) error {
	err := h.registry.update(ctx, h.table, func(entries []entry) ([]entry, error) {
		i := slices.IndexFunc(entries, h.isOwn)
		if i < 0 {
			return nil, engine.ErrLeaseLost
		}
		entries[i].Expires = time.Now().UTC().Add(h.registry.TTL)
		return entries, nil
	})
	if errors.Is(err, engine.ErrLeaseLost) {
		h.lose()
	} else if err != nil {
		err = fmt.Errorf("renewing the lease: %w", err)
	}
	return err
}

// keepAlive renews the lease in the background, until it is released or lost.
func (h *held) keepAlive(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var renewer sync.WaitGroup
	renewer.Go(func() { h.renewRegularly(ctx) })
	h.stop = func() {
		cancel()
		renewer.Wait()
	}
}

// renewRegularly gives the lease up for lost once the state has been out of reach for as long as a lease lasts.
func (h *held) renewRegularly(ctx context.Context) {
	renewed := time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-h.lost:
			return
		case <-time.After(h.registry.TTL / 4):
		}
		began := time.Now()
		err := h.Confirm(ctx)
		switch {
		case err == nil:
			renewed = began
		case time.Since(renewed) > h.registry.TTL:
			h.lose()
		}
	}
}

func (h *held) Release(ctx context.Context) error {
	h.stop()
	err := h.registry.update(ctx, h.table, func(entries []entry) ([]entry, error) {
		return slices.DeleteFunc(entries, h.isOwn), nil
	})
	if err != nil {
		return errors.Join(err, h.lock.Close()) // the file stays, to show that its holder has gone
	}
	h.unlockFile()
	return nil
}
