// Package pace decides when a slice may start, how long it may take, and whether it is tried again.
package pace

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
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

// Start waits until this many slices may start.
func (p *Pace) Start(ctx context.Context, slices int) error {
	if p == nil {
		return ctx.Err()
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	sleep(ctx, time.Until(p.next))
	if now := time.Now(); !p.Window.IsOpen(now) && ctx.Err() == nil {
		opens := p.Window.Opens(now).In(p.Window.spans[0].zone)
		p.Notice(fmt.Sprintf("Waiting until %s: slices start only during %s.", opens.Format("Mon 2006-01-02 15:04 MST"), p.Window.text))
	}
	// A timer stands still while a machine sleeps, so the clock is read again and again.
	for !p.Window.IsOpen(time.Now()) && ctx.Err() == nil {
		sleep(ctx, time.Until(time.Now().Truncate(time.Minute).Add(time.Minute)))
	}
	if p.Rate > 0 {
		p.next = time.Now().Add(time.Duration(float64(slices) / p.Rate * float64(time.Minute)))
	}
	return ctx.Err()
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

var errTimeout = errors.New("it was stopped by --timeout")

// Bounded gives the work on this many slices their timeout.
func (p *Pace) Bounded(ctx context.Context, slices int, work func(context.Context) error) error {
	if p == nil || p.Timeout == 0 {
		return work(ctx)
	}
	limit := p.Timeout * time.Duration(slices)
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := work(bounded)
	if err != nil && ctx.Err() == nil && bounded.Err() != nil {
		return fmt.Errorf("the slice timed out: %w after %s\n  Raise --timeout, or make the query read less", errTimeout, limit)
	}
	return err
}

// Retry does the work again, after growing pauses, while its error is transient.
func (p *Pace) Retry(ctx context.Context, name string, work func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier, pauses.MaxInterval = time.Second, 2, time.Minute
	for try := 1; ; try++ {
		err := work()
		if p == nil || try > p.Retries || ctx.Err() != nil || !IsTransient(err) {
			return err
		}
		pause := pauses.NextBackOff()
		cause, _, _ := strings.Cut(err.Error(), "\n")
		p.Notice(fmt.Sprintf("%s: retry %d of %d in %s, after: %s", name, try, p.Retries, pause.Round(100*time.Millisecond), cause))
		if sleep(ctx, pause); ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// Final marks an error that is never tried again, whatever its words: one that quotes the user's data, or a write that may have landed.
type Final struct{ Err error }

func (f Final) Error() string { return f.Err.Error() }
func (f Final) Unwrap() error { return f.Err }

// Engines pass on the errors of networks, object stores and executors only as text.
var transientWords = regexp.MustCompile(`(?i)connection (was )?(reset|refused|lost|closed|timed out)|broken pipe|(i/o|read|connect|gateway) time(d )?out|SocketTimeout|` +
	`temporar(il)?y (unavailable|failure)|service ?unavailable|\(Unavailable\)|too ?many ?requests|throttl|slow ?down|bad gateway|status( code)?:? ?(429|50[234])\b|` +
	`database is locked|stale file handle|ExecutorLostFailure|FetchFailed|deadlock detected|could not serialize access`)

// IsTransient reports whether the same work could succeed a moment later.
func IsTransient(err error) bool {
	_, final := errors.AsType[Final](err)
	return err != nil && !final && !errors.Is(err, errTimeout) && transientWords.MatchString(err.Error())
}
