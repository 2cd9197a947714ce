// Package notify tells Slack, PagerDuty and webhooks of a run's events. Their addresses are secrets, and are never shown.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakefill/lakefill/lakehouse"
)

const (
	tries       = 3
	tryPatience = 5 * time.Second
	// endPatience is how long a finished run waits for its last notices.
	endPatience = 8 * time.Second
	// mostEmpties keeps a year without rows from being 365 notices.
	mostEmpties = 5
)

// Target is one place that is told.
type Target struct {
	name, url string
	events    []lakehouse.EventKind
	payload   func(lakehouse.Event) any
}

// Sender delivers each target's events in order, and never holds up the run.
type Sender struct {
	targets    []Target
	warn       func(text string)
	ctx        context.Context // outlasts the run's, since an interrupted run is still reported
	abandon    context.CancelFunc
	deliveries sync.WaitGroup

	mutex   sync.Mutex
	latest  []chan struct{} // for each target, closed once its latest event is dealt with
	empties int
}

// Start begins to deliver. Warn is told of a notice that was not delivered.
func Start(targets []Target, warn func(text string)) *Sender {
	s := &Sender{targets: targets, warn: warn, latest: make([]chan struct{}, len(targets))}
	s.ctx, s.abandon = context.WithCancel(context.Background())
	return s
}

// Send queues an event.
func (s *Sender) Send(event lakehouse.Event) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if event.Kind == lakehouse.EventEmpty {
		if s.empties++; s.empties > mostEmpties {
			return
		} else if s.empties == mostEmpties {
			event.Message += " More such slices of this run are not announced."
		}
	}
	for i, target := range s.targets {
		if !slices.Contains(target.events, event.Kind) {
			continue
		}
		previous, done := s.latest[i], make(chan struct{})
		s.latest[i] = done
		s.deliveries.Go(func() {
			defer close(done)
			if previous != nil {
				<-previous
			}
			if err := target.deliver(s.ctx, event); err != nil {
				s.warn(fmt.Sprintf("warning: the %s notice did not reach %s: %v", event.Kind, target.name, err))
			}
		})
	}
}

// Close waits a little for what is queued.
func (s *Sender) Close() {
	defer time.AfterFunc(endPatience, s.abandon).Stop()
	s.deliveries.Wait()
	s.abandon()
}

// A redirect would turn the POST into a GET, and look like a success.
var client = &http.Client{Timeout: tryPatience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (t Target) deliver(ctx context.Context, event lakehouse.Event) error {
	body, _ := json.Marshal(t.payload(event)) // strings and times cannot fail
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, t.post(ctx, body) }, backoff.WithMaxTries(tries))
	if errors.Is(err, context.Canceled) {
		return errNoAnswer
	}
	return err
}

var errNoAnswer = errors.New("it gave no answer in time")

// post words its own errors, since those of net/http quote the URL.
func (t Target) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url, bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(errors.New("its URL is not valid"))
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "lakefill")
	response, err := client.Do(request)
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return errNoAnswer
	} else if err != nil {
		return errors.New("the connection failed")
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return fmt.Errorf("it answered %d", status)
	default:
		return backoff.Permanent(fmt.Errorf("it answered %d", status))
	}
}
