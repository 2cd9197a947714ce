package lakehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/lease"
	"github.com/lakefill/lakefill/sqlgen"
)

// Holder is a run that holds a range of a table: its Run, who it is By, its Range by name, the instants
// From and Until, and Since when.
type Holder = engine.Holder

// Holders lists the live runs that hold a part of a table. With no connection, it lists those on any
// that keeps its leases in the state.
func Holders(ctx context.Context, conn *Connection, stateDir, table string) ([]Holder, error) {
	name, err := sqlgen.ParseTableOption(table)
	if err != nil {
		return nil, err
	}
	store, err := openState(ctx, stateDir)
	if err != nil {
		return nil, err
	}
	if conn == nil {
		return lease.Registry{Store: store}.Holders(ctx, name)
	}
	switch can := engine.CapabilitiesOf(conn); {
	case can.Remote != nil:
		submitted, remoteErr := can.Remote.Holders(ctx, name)
		programs, stateErr := lease.Registry{Store: store, Location: conn.Location()}.Holders(ctx, name)
		return append(submitted, programs...), errors.Join(remoteErr, stateErr)
	case can.Leases != nil:
		return can.Leases.Holders(ctx, name)
	}
	return lease.Registry{Store: store, Location: conn.Location()}.Holders(ctx, name)
}

// whoAmI gives user@host. It prefers the person who started a CI job to the runner's account.
func whoAmI() string {
	account := os.Getenv("USER")
	if me, err := user.Current(); err == nil {
		account = me.Username
	}
	person := cmp.Or(os.Getenv("LAKEFILL_USER"), os.Getenv("GITHUB_TRIGGERING_ACTOR"), os.Getenv("GITLAB_USER_LOGIN"), account, "unknown")
	host, _ := os.Hostname()
	return person + "@" + host
}

func leasesAreInState(conn *Connection) bool {
	can := engine.CapabilitiesOf(conn)
	return can.Leases == nil && can.Remote == nil
}

// leases gives nil for an engine that takes its lease as it submits.
func (s *setup) leases() engine.Leases {
	switch can := engine.CapabilitiesOf(s.conn); {
	case can.Remote != nil:
		return nil
	case can.Leases != nil:
		return can.Leases
	}
	return lease.Registry{Store: s.store, Location: s.conn.Location(), TTL: s.options.LeaseTTL}
}

// holders lists those of the table that a plan must look for. A remote engine finds its own submitted runs in the way,
// but a program's run on it has its lease in the state, so each kind looks for the other.
func (s *setup) holders(ctx context.Context) ([]Holder, error) {
	leases := s.leases()
	if leases == nil {
		leases = lease.Registry{Store: s.store, Location: s.conn.Location()}
	}
	holders, err := leases.Holders(ctx, s.table.Job.Table)
	if err != nil || s.remote == nil {
		return holders, err
	}
	submitted, err := s.remote.Holders(ctx, s.table.Job.Table)
	return append(holders, submitted...), err
}

// runsInTheWay gives the refusals that other runs cause: the one found in deciding how to start, or else one for each lease on the range.
func (b *Backfill) runsInTheWay(ctx context.Context) ([]string, error) {
	if reason := b.draft.start.Refusal; reason != "" {
		return []string{reason}, nil
	}
	holders, err := b.holders(ctx)
	claim := b.claim("")
	var reasons []string
	for _, holder := range holders {
		if holder.Conflicts(claim) {
			reasons = append(reasons, (&engine.HeldError{Holder: holder}).Error())
		}
	}
	return reasons, err
}

// takeLease claims the range, and shuts out the silent holders that it took over from.
// It gives nil for an engine that takes its lease as it submits.
func (b *Backfill) takeLease(ctx context.Context, id string) (engine.Lease, error) {
	leases := b.leases()
	if leases == nil {
		return nil, nil
	}
	taken, err := leases.Take(ctx, b.table.Job.Table, b.claim(id))
	if held, isHeld := errors.AsType[*engine.HeldError](err); isHeld {
		return nil, refusal(held.Error())
	}
	if err != nil {
		return nil, err
	}
	fencer := engine.CapabilitiesOf(b.conn).Fencer
	if fencer == nil || len(taken.Ousted()) == 0 {
		return taken, nil
	}
	if err := fencer.Fence(ctx, b.table.Job.Table, taken.Ousted()); err != nil {
		b.releaseLease(ctx, taken)
		return nil, fmt.Errorf("shutting out the run whose lease ran out: %w", err)
	}
	return taken, nil
}

// releaseLease takes nil too.
func (s *setup) releaseLease(ctx context.Context, taken engine.Lease) {
	if taken == nil {
		return
	}
	if err := taken.Release(context.WithoutCancel(ctx)); err != nil {
		s.options.Notice(fmt.Sprintf("warning: the lease was not released, and will run out: %v", err))
	}
}
