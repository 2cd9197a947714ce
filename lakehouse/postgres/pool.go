package postgres

import (
	"context"
	"sync"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
)

// pool keeps idle sessions of one time zone. It has no limit of its own: the run's concurrency bounds how many there are.
type pool struct {
	server *server
	zone   *time.Location
	script scriptSettings
	// overlay is set for a job of a staged pipeline. It applies to all that the job's query or checks are part of.
	overlay overlay

	mutex sync.Mutex
	idle  []*session
}

var _ sqlengine.Session = (*pool)(nil)

func newPool(server *server, zone *time.Location) *pool {
	return &pool{server: server, zone: zone}
}

// Rows runs a query that cannot write, as the job's query and its checks must not.
func (p *pool) Rows(ctx context.Context, query string) ([]rowcheck.Row, error) {
	var rows []rowcheck.Row
	err := p.reading(ctx, func(s *session) (err error) {
		rows, err = s.query(ctx, p.overlay.apply(query))
		return err
	})
	return rows, classify(err)
}

// with lends a session.
func (p *pool) with(ctx context.Context, use func(*session) error) error {
	s, err := p.take(ctx)
	if err != nil {
		return err
	}
	err = use(s)
	if ctx.Err() != nil {
		s.close() // its cancel request may yet arrive, and would hit the next user's statement
	} else {
		p.giveBack(s)
	}
	return err
}

// reading lends a session, in a transaction that cannot write. Its locks end with that transaction.
func (p *pool) reading(ctx context.Context, use func(*session) error) error {
	return p.with(ctx, func(s *session) error {
		return s.reading(ctx, func() error { return use(s) })
	})
}

func (p *pool) take(ctx context.Context) (*session, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for len(p.idle) > 0 {
		last := len(p.idle) - 1
		s := p.idle[last]
		p.idle = p.idle[:last]
		if s.conn.Ping(ctx) == nil { // the server may have restarted since
			return s, nil
		}
		s.close()
	}
	s, err := p.server.connect(ctx, p.zone)
	if err != nil {
		return nil, err
	}
	if err := p.script.apply(ctx, s); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (p *pool) giveBack(s *session) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, s)
}

func (p *pool) close() {
	for _, s := range p.idle {
		s.close()
	}
	p.idle = nil
}
