package pyspark

import (
	"context"
	"regexp"
	"sync"

	"github.com/google/uuid"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/driver"
)

// transport gives the driver sessions that are copies of the caller's, or that borrow it.
type transport struct {
	client Client
	server server

	mutex     sync.Mutex
	forbidden map[string]bool // by a setting's key, once it has been tried
}

var _ driver.Transport = (*transport)(nil)

func newTransport(client Client, server server) *transport {
	return &transport{client: client, server: server, forbidden: map[string]bool{}}
}

// keysInURL matches a key and its secret before the host, as in s3a://KEY:SECRET@bucket.
var keysInURL = regexp.MustCompile(`//[^/@:]*:[^@]*@`)

// Location is the same in every kernel, so that a run is found again. For Spark Connect it is that of a spark connection.
// Any other session is known by its warehouse, since its cluster may be a new one each time.
func (t *transport) Location() string {
	if t.server.Remote != "" {
		return "sc://" + t.server.Remote
	}
	return engine.Unplaced + keysInURL.ReplaceAllString(t.server.Warehouse, "//")
}

// callersOwn gives the caller's session, with no setting changed.
func (t *transport) callersOwn() *session {
	return &session{transport: t, id: uuid.NewString(), settings: map[string]string{}, frames: newFrames()}
}

// hasForbidden reports whether the platform has refused a setting.
func (t *transport) hasForbidden(key string) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.forbidden[key]
}

// sessionRequest is about one copy of the caller's session.
type sessionRequest struct {
	Session string `json:"session"`
}

// NewSession copies the caller's session, with its views, functions and credentials, if it can be copied.
func (t *transport) NewSession(ctx context.Context, settings map[string]string) (driver.Session, error) {
	s := t.callersOwn()
	var reply struct{ Copied bool }
	if err := ask(context.WithoutCancel(ctx), t.client, "copy", sessionRequest{s.id}, &reply); err != nil {
		return nil, err
	}
	s.isCopy = reply.Copied

	allowed := map[string]string{}
	for key, value := range settings {
		if driver.PurposeOf(key) != driver.ForOwnSQL || !s.Forbids(ctx, key, value) {
			allowed[key] = value
		}
	}
	if err := s.Set(ctx, allowed); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Stop ends the statements that a dead kernel's copy has left on a Spark Connect server. A classic session dies with its kernel.
func (t *transport) Stop(ctx context.Context, sessionID string) error {
	return ask(ctx, t.client, "stop", sessionRequest{sessionID}, nil)
}

// Close leaves the caller's session open.
func (*transport) Close() error { return nil }
