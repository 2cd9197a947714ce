// Package pace decides when a slice may start, how long it may take, and whether it is tried again.
package pace

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/option"
)

// Pace is shared by a run's workers. A nil one sets no limits.
type Pace struct {
	Window  *Window
	Rate    float64 // slices a minute; 0 for no limit
	Retries int
	Timeout time.Duration // for each try at a slice; 0 for none
	Notice  func(text string)

	mutex sync.Mutex // held by the worker whose turn it is
	next  time.Time  // when the rate lets another slice start
}

// HasLimits reports whether a slice may have to wait for its start, or be stopped.
func (p *Pace) HasLimits() bool { return p != nil && (p.Window != nil || p.Rate > 0 || p.Timeout > 0) }

// Start waits until this many slices may start.
func (p *Pace) Start(ctx context.Context, slices int) error {
	if p == nil {
		return ctx.Err()
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	sleep(ctx, time.Until(p.next))
	p.waitForWindow(ctx)
	if p.Rate > 0 {
		minutes := float64(slices) / p.Rate
		p.next = time.Now().Add(time.Duration(minutes * float64(time.Minute)))
	}
	return ctx.Err()
}

func (p *Pace) waitForWindow(ctx context.Context) {
	now := time.Now()
	if p.Window.IsOpen(now) || ctx.Err() != nil {
		return
	}
	opens := p.Window.Opens(now).In(p.Window.spans[0].zone)
	p.Notice(fmt.Sprintf("Waiting until %s: slices start only during %s.", opens.Format("Mon 2006-01-02 15:04 MST"), p.Window.text))
	// A timer stands still while a machine sleeps, so the clock is read again every minute.
	for !p.Window.IsOpen(time.Now()) && ctx.Err() == nil {
		sleep(ctx, time.Until(nextMinute(time.Now())))
	}
}

func sleep(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

var errTimeout = errors.New("it was stopped by " + option.Timeout)

// Bounded gives the work on this many slices their timeout.
func (p *Pace) Bounded(ctx context.Context, slices int, work func(context.Context) error) error {
	if p == nil || p.Timeout == 0 {
		return work(ctx)
	}
	limit := p.Timeout * time.Duration(slices)
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := work(bounded)
	timedOut := bounded.Err() != nil && ctx.Err() == nil
	if err != nil && timedOut {
		return fmt.Errorf("the slice timed out: %w after %s\n  Raise %s, or make the query read less", errTimeout, limit, option.Timeout)
	}
	return err
}
