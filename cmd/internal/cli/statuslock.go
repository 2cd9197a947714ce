package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

const lockPollInterval = 2 * time.Second

// dayRange is the days that --check-lock asks about, both included. An end that is "" is open.
type dayRange struct{ from, to string }

func (r dayRange) validate() error {
	for _, date := range []string{r.from, r.to} {
		if _, err := time.Parse(time.DateOnly, date); err != nil && date != "" {
			return &sqlgen.InputError{Cause: "--check-lock: " + date + " is not a date", Remedy: "Write it as YYYY-MM-DD."}
		}
	}
	if r.to != "" && r.from > r.to {
		return &sqlgen.InputError{
			Cause:  "the range is reversed: --from " + r.from + " is after --to " + r.to,
			Remedy: "Swap them. Both ends are included.",
		}
	}
	return nil
}

// overlaps reports whether a run holds any of the days. They are days in the time zone of the holder's own job.
func (r dayRange) overlaps(holder lakehouse.Holder) bool {
	if holder.Part == nil || len(holder.Part.Periods) == 0 {
		return r.overlapsPeriod(holder.From, holder.Until)
	}
	for _, period := range holder.Part.Periods {
		if r.overlapsPeriod(period.From, period.Until) {
			return true
		}
	}
	return false
}

func (r dayRange) overlapsPeriod(from, until time.Time) bool {
	firstHeld := from.Format(time.DateOnly)
	lastHeld := until.Add(-time.Second).Format(time.DateOnly)
	startsInTime := r.from <= lastHeld
	lastsLongEnough := r.to == "" || r.to >= firstHeld
	return startsInTime && lastsLongEnough
}

// showLock says whether a backfill holds the table, and fails if one does. With --wait it first waits until none does.
func (c *statusCommand) showLock(command *cobra.Command, pool *connect.Pool) error {
	if c.table == "" {
		return &sqlgen.InputError{Cause: "--check-lock needs a table", Remedy: "Pass --table."}
	}
	if err := c.days.validate(); err != nil {
		return err
	}
	sources, err := c.leaseSources(pool)
	if err != nil {
		return err
	}
	holders, err := c.awaitHolders(command.Context(), sources)
	if err != nil {
		return err
	}

	isLocked := len(holders) > 0
	text := render.Holders(c.table, holders)
	lock := report{
		document: map[string]any{"table": c.table, "locked": isLocked, "holders": holders},
		text:     text,
		markdown: render.Paragraph(text),
	}
	if err := lock.print(command, c.format); err != nil {
		return err
	}
	if isLocked {
		return frame.ErrReported
	}
	return nil
}

// leaseSources gives the connections to ask, where nil stands for all the leases in the state.
// A job may name another connection than the default, so only a flag narrows the question to one.
func (c *statusCommand) leaseSources(pool *connect.Pool) ([]*lakehouse.Connection, error) {
	conn, err := pool.OpenHere()
	switch {
	case connect.IsUndecided(err):
		return []*lakehouse.Connection{nil}, nil
	case err != nil:
		return nil, err
	case c.connector.Connection != "" || c.connector.Lake != "":
		return []*lakehouse.Connection{conn}, nil
	}
	return []*lakehouse.Connection{conn, nil}, nil
}

// awaitHolders asks once or, with --wait, until there are none.
func (c *statusCommand) awaitHolders(ctx context.Context, sources []*lakehouse.Connection) ([]lakehouse.Holder, error) {
	for {
		holders, err := c.holders(ctx, sources)
		if err != nil || len(holders) == 0 || !c.wait {
			return holders, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPollInterval):
		}
	}
}

// holders lists each run that holds some of the days once, though two sources may know it.
func (c *statusCommand) holders(ctx context.Context, sources []*lakehouse.Connection) ([]lakehouse.Holder, error) {
	holders := []lakehouse.Holder{}
	isListed := map[string]bool{}
	for _, conn := range sources {
		found, err := lakehouse.Holders(ctx, conn, c.stateDir, c.table)
		if err != nil {
			return nil, err
		}
		for _, holder := range found {
			if c.days.overlaps(holder) && !isListed[holder.Run] {
				holders = append(holders, holder)
				isListed[holder.Run] = true
			}
		}
	}
	return holders, nil
}
