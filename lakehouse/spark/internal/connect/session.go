package connect

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// Session has settings of its own on the server. It may be used concurrently.
type Session struct {
	ID     string
	client *Client

	mutex    sync.Mutex
	settings map[string]string
	serverID string // makes Spark 4 refuse a request after a restart, instead of running it with default settings
}

// Open starts a session with these settings.
func (c *Client) Open(ctx context.Context, settings map[string]string) (*Session, error) {
	s := &Session{ID: uuid.NewString(), client: c, settings: map[string]string{}}
	if err := s.Set(ctx, settings); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) request(fields object) object {
	request := object{"sessionId": s.ID, "userContext": object{"userId": s.client.remote.user}, "clientType": s.client.remote.userAgent}
	maps.Copy(request, fields)
	return request
}

// pinned is a request that must reach the very session that holds the settings.
func (s *Session) pinned(fields object) object {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	request := s.request(fields)
	if s.serverID != "" {
		request["clientObservedServerSideSessionId"] = s.serverID
	}
	return request
}

// call makes a request that is safe to repeat.
func (s *Session) call(ctx context.Context, method string, fields object, reply any) error {
	for {
		response, err := s.client.invoke(ctx, method, s.pinned(fields))
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			s.client.answered()
			return decode(response, reply)
		case !isDropped(err) || !s.client.waitOut():
			return s.explain(ctx, err)
		}
	}
}

// Set changes settings. Their values are not parsed as SQL, so they need no quoting.
func (s *Session) Set(ctx context.Context, settings map[string]string) error {
	pairs := []object{}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		pairs = append(pairs, object{"key": key, "value": settings[key]})
	}
	var reply struct{ ServerSideSessionID string }
	if err := s.call(ctx, "Config", object{"operation": object{"set": object{"pairs": pairs}}}, &reply); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	maps.Copy(s.settings, settings)
	s.serverID = reply.ServerSideSessionID
	return nil
}

// Restore sends every setting again. After a restart, Spark 3 makes a session of the same id without them.
func (s *Session) Restore(ctx context.Context) error {
	s.mutex.Lock()
	settings := maps.Clone(s.settings)
	s.mutex.Unlock()
	return s.Set(ctx, settings)
}

// Setting gives a setting's value, or "".
func (s *Session) Setting(ctx context.Context, key string) (string, error) {
	var reply struct{ Pairs []struct{ Value string } }
	if err := s.call(ctx, "Config", object{"operation": object{"getOption": object{"keys": []string{key}}}}, &reply); err != nil || len(reply.Pairs) == 0 {
		return "", err
	}
	return reply.Pairs[0].Value, nil
}

// Version is Spark's, such as 4.1.2.
func (s *Session) Version(ctx context.Context) (string, error) {
	var reply struct{ SparkVersion struct{ Version string } }
	err := s.call(ctx, "AnalyzePlan", object{"sparkVersion": object{}}, &reply)
	return reply.SparkVersion.Version, err
}

// Columns analyses a query without running it.
func (s *Session) Columns(ctx context.Context, query string) ([]sparksql.Field, error) {
	var reply struct{ Schema struct{ Schema dataType } }
	err := s.call(ctx, "AnalyzePlan", object{"schema": object{"plan": planOf(query)}}, &reply)
	return reply.Schema.Schema.convert().Fields, err
}

func planOf(sql string) object { return object{"root": object{"sql": object{"query": sql}}} }

// notify makes a request whose failure does not matter.
func (s *Session) notify(method string, fields object) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	_, _ = s.client.invoke(ctx, method, s.request(fields))
}

// Close frees the session. Where that fails, as on Spark 3, the server expires it.
func (s *Session) Close() { s.notify("ReleaseSession", nil) }

// Stop ends the statements of a session whose client has gone, and waits until they have ended.
func (c *Client) Stop(ctx context.Context, sessionID string) error {
	s := &Session{ID: sessionID, client: c}
	var reply struct{ InterruptedIDs []string }
	err := s.call(ctx, "Interrupt", object{"interruptType": "INTERRUPT_TYPE_ALL"}, &reply)
	if sparksql.Mentions(err, sessionGone) {
		return nil
	} else if err != nil {
		return err
	}
	for _, id := range reply.InterruptedIDs {
		err := (&operation{session: s, id: id, started: true}).follow(ctx)
		if errors.Is(err, ErrLost) && !sparksql.Mentions(err, sessionGone) {
			return err
		}
	}
	s.Close()
	return nil
}
