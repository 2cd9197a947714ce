package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/lakefill/lakefill/sqlgen"
)

// HeldError is what Take returns while another run holds part of the range.
type HeldError struct{ Holder Holder }

func (e *HeldError) Error() string {
	process := "another process"
	if e.Holder.Process != 0 {
		process += fmt.Sprintf(" (%d on that host)", e.Holder.Process)
	}
	return e.Holder.String() + ", in " + process + ".\n  Wait for it, or stop it and run again."
}

// ErrLeaseLost ends a run whose range another may now hold.
var ErrLeaseLost = errors.New("this run has lost its lease, so another may be writing the range\n" +
	"  See lakefill status, and run again once that has ended")

// LeaseReader tells who holds a table.
type LeaseReader interface {
	// Holders lists the live ones.
	Holders(ctx context.Context, table sqlgen.TableName) ([]Holder, error)
}

// Leases hands out ranges of tables.
type Leases interface {
	LeaseReader
	// Take fails with a [*HeldError] if a live holder overlaps. It takes over from dead ones.
	Take(ctx context.Context, table sqlgen.TableName, holder Holder) (Lease, error)
}

// Lease is a range that this process holds until it releases it, or dies.
type Lease interface {
	// Token tells this lease from every other.
	Token() string
	// Ousted lists the tokens of the leases that this one took over, whose holders may yet be alive.
	Ousted() []string
	// Confirm fails with ErrLeaseLost unless the lease is held at this moment.
	Confirm(ctx context.Context) error
	// Lost is closed once the lease is known to be lost.
	Lost() <-chan struct{}
	Release(ctx context.Context) error
}

// Fencer makes a table itself reject an ousted holder's commits.
type Fencer interface {
	Fence(ctx context.Context, table sqlgen.TableName, tokens []string) error
}
