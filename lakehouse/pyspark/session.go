package pyspark

import (
	"context"
	"maps"
	"regexp"
	"sync"
	"sync/atomic"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/driver"
)

// session is one of the driver's. It may be used concurrently.
type session struct {
	*transport
	id     string
	isCopy bool // if not, each of its statements borrows the caller's own session
	frames *frames
	// hasWritten is set from a write in the copy until the caller's own session has been refreshed.
	hasWritten atomic.Bool

	settingsMutex sync.Mutex
	settings      map[string]string
}

var (
	_ driver.Session           = (*session)(nil)
	_ driver.RestrictedSession = (*session)(nil)
)

func (s *session) ID() string { return s.id }

// copyID names the copy to the client. "" stands for the caller's own session.
func (s *session) copyID() string {
	if s.isCopy {
		return s.id
	}
	return ""
}

func (s *session) Version(context.Context) (string, error) { return s.server.Version, nil }

func (s *session) currentSettings() map[string]string {
	s.settingsMutex.Lock()
	defer s.settingsMutex.Unlock()
	return maps.Clone(s.settings)
}

// notAvailable matches the error of a platform that forbids a setting.
var notAvailable = regexp.MustCompile(`CONFIG_NOT_AVAILABLE`)

func (s *session) Setting(ctx context.Context, key string) (string, error) {
	if value, isOwn := s.currentSettings()[key]; isOwn {
		return value, nil
	}
	request := struct {
		Session string `json:"session"`
		Key     string `json:"key"`
	}{s.copyID(), key}
	var reply struct{ Value string }
	err := ask(ctx, s.client, "setting", request, &reply)
	if sparksql.Mentions(err, notAvailable) {
		return "", nil
	}
	return reply.Value, err
}

type settingsRequest struct {
	Session  string            `json:"session"`
	Settings map[string]string `json:"settings"`
}

// Set changes a copy. Without one, it only notes what later statements are to borrow.
func (s *session) Set(ctx context.Context, settings map[string]string) error {
	if s.isCopy {
		if err := ask(ctx, s.client, "set", settingsRequest{s.id, settings}, nil); err != nil {
			return err
		}
	}
	s.settingsMutex.Lock()
	defer s.settingsMutex.Unlock()
	maps.Copy(s.settings, settings)
	return nil
}

// Forbids tries a setting once, and takes it back.
func (s *session) Forbids(ctx context.Context, key, value string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if isForbidden, wasTried := s.forbidden[key]; wasTried {
		return isForbidden
	}
	trial := settingsRequest{s.copyID(), map[string]string{key: value}}
	err := ask(context.WithoutCancel(ctx), s.client, "try", trial, nil)
	s.forbidden[key] = sparksql.Mentions(err, notAvailable) // the next statement reports any other trouble
	return s.forbidden[key]
}

func (s *session) Restore(ctx context.Context) error { return s.Set(ctx, s.currentSettings()) }

// Close frees the copy. The client frees whatever this does not.
func (s *session) Close() {
	if s.isCopy {
		_ = ask(context.Background(), s.client, "close", sessionRequest{s.id}, nil)
	}
}
