package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

const lockPollInterval = 2 * time.Second

// lockQuery asks whether a backfill holds a table, or some days of it.
type lockQuery struct {
	table, from, to string
	wait            bool
}

func (q lockQuery) check() error {
	if q.table == "" {
		return &sqlgen.InputError{Cause: "--check-lock needs a table", Remedy: "Pass --table."}
	}
	for _, day := range []string{q.from, q.to} {
		if _, err := time.Parse(time.DateOnly, day); err != nil && day != "" {
			return &sqlgen.InputError{Cause: "--check-lock: " + day + " is not a date", Remedy: "Write it as YYYY-MM-DD."}
		}
	}
	if q.to != "" && q.from > q.to {
		return &sqlgen.InputError{Cause: "the range is reversed: --from " + q.from + " is after --to " + q.to, Remedy: "Swap them. Both ends are included."}
	}
	return nil
}

// concerns compares days as the holder's own job cuts them.
func (q lockQuery) concerns(h lakehouse.Holder) bool {
	return q.from <= h.Until.Add(-time.Second).Format(time.DateOnly) && (q.to == "" || q.to >= h.From.Format(time.DateOnly))
}

func (g *globals) checkLock(command *cobra.Command, q lockQuery, format string) error {
	if err := q.check(); err != nil {
		return err
	}
	conns, err := g.lockSources()
	if err != nil {
		return err
	} else if conns[0] != nil {
		defer conns[0].Close()
	}
	for {
		holders, err := g.holders(command.Context(), conns, q)
		switch {
		case err != nil:
			return err
		case len(holders) == 0 || !q.wait:
			text := render.Holders(q.table, holders)
			if err := show(command, format, map[string]any{"table": q.table, "locked": len(holders) > 0, "holders": holders}, text, render.Paragraph(text)); err != nil || len(holders) == 0 {
				return err
			}
			return frame.ErrReported
		}
		select {
		case <-command.Context().Done():
			return command.Context().Err()
		case <-time.After(lockPollInterval):
		}
	}
}

// lockSources has nil for all the leases in the state. A job may name another connection than the default,
// so only a flag narrows the question to one.
func (g *globals) lockSources() ([]*lakehouse.Connection, error) {
	chosen, err := g.choose(".", "")
	if chosen.undecided {
		return []*lakehouse.Connection{nil}, nil
	} else if err != nil {
		return nil, err
	}
	conn, err := g.open(chosen)
	if g.connection != "" || g.lake != "" {
		return []*lakehouse.Connection{conn}, err
	}
	return []*lakehouse.Connection{conn, nil}, err
}

func (g *globals) holders(ctx context.Context, conns []*lakehouse.Connection, q lockQuery) ([]lakehouse.Holder, error) {
	holders := []lakehouse.Holder{}
	for _, conn := range conns {
		found, err := lakehouse.Holders(ctx, conn, g.state, q.table)
		if err != nil {
			return nil, err
		}
		for _, h := range found {
			if q.concerns(h) && !slices.ContainsFunc(holders, func(known lakehouse.Holder) bool { return known.Run == h.Run }) {
				holders = append(holders, h)
			}
		}
	}
	return holders, nil
}
