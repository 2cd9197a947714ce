package driver

import (
	"context"
	"sync"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
)

// checkSession runs the queries of checks, and can hold them back while the table is altered.
//
// Spark caches a file table's definition in the session. A query that was being analysed during an ALTER TABLE would put
// the old one back at any moment afterwards, even after a refresh. Only checks and fills read the table beside a commit:
// any other job whose query reads it runs one batch at a time.
type checkSession struct {
	session Session
	turn    sync.RWMutex
}

var _ sqlengine.Session = (*checkSession)(nil)

func (s *checkSession) Rows(ctx context.Context, query string) ([]sparksql.Row, error) {
	s.turn.RLock()
	defer s.turn.RUnlock()
	return s.session.Rows(ctx, query)
}

// pause waits for the running queries, and starts no other until resume is called.
func (s *checkSession) pause() (resume func()) {
	s.turn.Lock()
	return s.turn.Unlock
}
