package postgres

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// A lease is a session's advisory lock on (lockSpace, its token), and a row that says what it holds.
// The row counts only while the lock is held. The lock (lockSpace, 0) lets one run at a time take a lease.
const (
	lockSpace = "1818981989" // "lkfe"
	// heldTokens is a query for the tokens of the live leases in this database.
	heldTokens = `SELECT objid::text FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 2 AND classid = ` + lockSpace +
		` AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
)

func (d *driver) Holders(ctx context.Context, table sqlgen.TableName) ([]engine.Holder, error) {
	var holders []engine.Holder
	err := d.withRecordedName(ctx, table, func(s *session, name string) (err error) {
		holders, err = d.own.holders(ctx, s, name)
		return err
	})
	return holders, err
}

// holders lists the live ones of a table.
func (o ownSchema) holders(ctx context.Context, s *session, table string) ([]engine.Holder, error) {
	rows, err := s.query(ctx, "SELECT holder, version FROM "+o.leases()+" WHERE target = $1 AND token IN ("+heldTokens+")", table)
	if err != nil {
		return nil, unlessMissing(err)
	}
	var holders []engine.Holder
	for _, row := range rows {
		var holder engine.Holder
		if err := json.Unmarshal([]byte(row.Text(0)), &holder); err != nil {
			return nil, damagedRow(o.leases(), err)
		}
		if number(row, 1) > engine.SelectionVersion {
			holder.Part = nil // whatever a newer lakefill means by it, it holds nothing outside its range
		}
		holders = append(holders, holder)
	}
	return holders, nil
}

func (d *driver) Take(ctx context.Context, table sqlgen.TableName, holder engine.Holder) (engine.Lease, error) {
	s, err := d.server.connect(ctx, time.UTC)
	if err != nil {
		return nil, err
	}
	leaseToken := strconv.Itoa(1 + rand.IntN(math.MaxInt32-1))
	err = s.inTransaction(ctx, func() error { return d.own.takeLease(ctx, s, leaseToken, table, holder) })
	if err != nil {
		s.close()
		return nil, d.explainDenied(ctx, err)
	}
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	taken := &lease{token: leaseToken, held: d.leases, lost: make(chan struct{}), stopWatching: stop, session: s}
	d.leases.add(taken)
	go taken.watch(watching)
	return taken, nil
}

func (o ownSchema) takeLease(ctx context.Context, s *session, leaseToken string, table sqlgen.TableName, holder engine.Holder) error {
	err := s.exec(ctx,
		"SELECT pg_advisory_xact_lock("+lockSpace+", 0)",
		// The keepalives end the session of a holder whose host has gone, in about a minute.
		"SET tcp_keepalives_idle = 30",
		"SET tcp_keepalives_interval = 10",
		"SET tcp_keepalives_count = 3",
	)
	if err != nil {
		return err
	}
	if err := o.install(ctx, s); err != nil {
		return err
	}
	found, err := resolve(ctx, s, table)
	if err != nil {
		return err
	}
	others, err := o.holders(ctx, s, found.sql)
	if err != nil {
		return err
	}
	for _, other := range others {
		isInTheWay, err := conflicts(ctx, s, found, holder, other)
		if err != nil {
			return err
		}
		if isInTheWay {
			return &engine.HeldError{Holder: other}
		}
	}
	err = s.exec(ctx,
		"DELETE FROM "+o.leases()+" WHERE token NOT IN ("+heldTokens+")",
		"SELECT pg_advisory_lock("+lockSpace+", "+leaseToken+")",
	)
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(holder) // strings and times cannot fail
	insert := "INSERT INTO " + o.leases() + " (token, version, target, holder) VALUES ($1, $2, $3, $4)"
	return s.execWith(ctx, insert, leaseToken, strconv.Itoa(leaseVersion(holder)), found.sql, string(encoded))
}

// leaseVersion is that of a holder's row. An older lakefill reads any, and keeps out of all from its first slice to its last.
func leaseVersion(holder engine.Holder) int {
	if holder.Part != nil {
		return engine.SelectionVersion
	}
	return engine.PlainVersion
}

// conflicts is [engine.Holder.Conflicts], and also finds two scopes that spell one value of the table in two ways.
func conflicts(ctx context.Context, s *session, table relation, one, other engine.Holder) (bool, error) {
	if one.Conflicts(other) {
		return true, nil
	}
	if !table.exists() || !withoutScope(one).Conflicts(withoutScope(other)) {
		return false, nil
	}
	// Only their scopes keep them apart, so each has one.
	return scopesMeet(ctx, s, table, one.Part.Where, other.Part.Where)
}

func withoutScope(holder engine.Holder) engine.Holder {
	if holder.Part != nil {
		holder.Part = &engine.Part{Periods: holder.Part.Periods}
	}
	return holder
}

// lease is one that this process holds. Commits go through the session that has its lock, so a holder that has lost it cannot commit.
type lease struct {
	token        string
	held         *heldLeases
	lost         chan struct{}
	stopWatching context.CancelFunc

	mutex   sync.Mutex
	session *session
}

var _ engine.Lease = (*lease)(nil)

func (l *lease) Token() string { return l.token }

// Ousted gives none: a lease ends only with its session, after which its holder cannot write.
func (l *lease) Ousted() []string { return nil }

func (l *lease) Lost() <-chan struct{} { return l.lost }

// with lends the lease's session.
func (l *lease) with(use func(*session) error) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return use(l.session)
}

// Confirm asks whether this very session has the lock, which also finds out a pooler that has handed it to someone else.
func (l *lease) Confirm(ctx context.Context) error {
	return l.with(func(s *session) error {
		isHeld, err := s.finds(context.WithoutCancel(ctx), heldTokens+" AND pid = pg_backend_pid() AND objid = "+l.token)
		if err != nil || !isHeld {
			return engine.ErrLeaseLost
		}
		return nil
	})
}

// watch confirms the lease every few seconds, until the context ends or the lease is lost.
func (l *lease) watch(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(5 * time.Second):
		}
		if l.Confirm(ctx) != nil {
			close(l.lost)
			return
		}
	}
}

func (l *lease) Release(ctx context.Context) error {
	l.stopWatching()
	l.held.remove(l)
	return l.with(func(s *session) error {
		defer s.close()
		_ = s.exec(ctx, "SELECT pg_advisory_unlock_all()") // closing does the same, a moment later
		return nil
	})
}

// heldLeases finds a lease, and so its session, by the token that the core hands back. It may be used concurrently.
type heldLeases struct {
	mutex   sync.Mutex
	byToken map[string]*lease
}

func (h *heldLeases) add(l *lease) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.byToken[l.token] = l
}

func (h *heldLeases) remove(l *lease) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	delete(h.byToken, l.token)
}

func (h *heldLeases) find(leaseToken string) (*lease, bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	found, isHeld := h.byToken[leaseToken]
	return found, isHeld
}
