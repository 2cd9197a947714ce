package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// publisher gets a write into a table of any format: it looks for other writers, tries again after a lost race,
// and finds out what became of a write that ended in an error.
type publisher struct {
	session Session
	checks  *checkSession
	table   *sparksql.Table
	format  format

	keepFor time.Duration // how long versions are kept for an undo; 0 for no longer than they are anyway
	notice  func(text string)

	columns     []sparksql.Field // that the table must have at the next commit
	hasKeptBase bool
}

// commit looks at the table and writes, again and again while it loses races that leave its slices' rows alone.
// It returns nil once the write has landed.
func (p *publisher) commit(ctx context.Context, w write, staged []stagedSlice) error {
	if !p.hasKeptBase && p.keepFor != 0 {
		err := p.format.keepBase(ctx, w.stamp, p.keepFor)
		p.warnIfNotKept(ctx, err)
		p.hasKeptBase = err == nil
	}

	return outlastRaces(ctx, func() (bool, error) { return p.tryCommit(ctx, w, staged) })
}

func (p *publisher) tryCommit(ctx context.Context, w write, staged []stagedSlice) (mayTryAgain bool, err error) {
	if err := p.checkUntouched(ctx, w, staged); err != nil {
		return false, err
	}
	if err := p.addColumns(ctx); err != nil {
		return false, err
	}
	err = p.format.replace(ctx, w)
	switch {
	case err == nil:
		return false, nil
	case sparksql.IsLostRace(err), sparksql.Mentions(err, filesChanged):
		return true, err
	}
	return false, p.resolve(context.WithoutCancel(ctx), w, err)
}

// checkUntouched fails if the table's columns, or one of these slices, changed after the plan was made.
func (p *publisher) checkUntouched(ctx context.Context, w write, staged []stagedSlice) error {
	changed, compareErr := p.format.changedSlices(ctx, w.slices)
	present, columnsErr := p.table.PresentColumns(ctx, p.session)
	switch {
	// A change of columns may be why the slices cannot be compared, so it is reported first.
	case columnsErr == nil && !sparksql.SameFields(present, p.columns):
		return engine.ErrColumnsChanged
	case compareErr != nil:
		return compareErr
	case columnsErr != nil:
		return columnsErr
	}
	for i, s := range staged {
		if changed[w.positionOf(s)] {
			return &executor.ConflictError{Index: i}
		}
	}
	return nil
}

// addColumns waits for the first rows that are fit to publish, because Spark cannot add a column and write in one commit.
func (p *publisher) addColumns(ctx context.Context) error {
	if !p.table.LacksColumns() {
		return nil
	}
	resume := p.checks.pause()
	defer resume()
	present, err := p.table.AddColumns(context.WithoutCancel(ctx), p.session)
	if err != nil {
		return err
	}
	p.columns = present
	return nil
}

// resolve finds out what became of a write that ended in an error, an interrupt or a lost connection. It returns nil if it landed.
func (p *publisher) resolve(ctx context.Context, w write, failure error) error {
	landed, err := p.format.hasLanded(ctx, w)
	switch {
	case landed:
		return nil
	case errors.Is(failure, sparksql.ErrConnectionLost): // it may land yet
		return fmt.Errorf("%w: %w", engine.ErrUncertain, failure)
	case err != nil:
		return fmt.Errorf("%w\n  The write failed, and %w: %w", failure, engine.ErrUncertain, err)
	}
	return failure
}

// readBack keeps the version that a write has made, and gives its receipt with the slices in the order in which they were staged.
func (p *publisher) readBack(ctx context.Context, w write, staged []stagedSlice) (engine.Receipt, error) {
	if p.keepFor != 0 {
		p.warnIfNotKept(ctx, p.format.keepCommit(ctx, w.stamp, p.keepFor))
	}
	receipt, err := p.format.readBack(ctx, w)
	switch {
	case errors.Is(err, errNoCommit):
		return engine.Receipt{}, fmt.Errorf("%w: %w", engine.ErrUncertain, err)
	case err != nil:
		return engine.Receipt{Unreadable: err}, nil //nolint:nilerr // the commit has landed, and its receipt carries the error
	}
	oldestFirst := slices.Clone(receipt.Effects)
	for i, s := range staged {
		receipt.Effects[i] = oldestFirst[w.positionOf(s)]
	}
	return receipt, nil
}

// warnIfNotKept lets the run go on, because a version that was not saved from expiry is still there for now.
func (p *publisher) warnIfNotKept(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		p.notice("warning: a snapshot was not tagged, so an undo is possible only until it is expired: " + err.Error())
	}
}
