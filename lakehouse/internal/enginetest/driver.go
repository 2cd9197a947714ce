package enginetest

import (
	"context"
	"maps"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// driver is the lake as the core sees it.
type driver struct{ *Lake }

var _ engine.Driver = driver{}

func (driver) Dialect() token.Dialect { return lakeDialect }

func (driver) Close() error { return nil }

func (d driver) Capabilities() engine.Capabilities {
	can := engine.Capabilities{Strategies: d.kind.Strategies, Sandboxer: d}
	if d.kind.Remote {
		can.Remote = remote(d)
	} else {
		can.Fencer = d
		can.Expirer = d
		can.Shelver = d
	}
	if d.kind.LeavesStatements {
		can.Stopper = d
	}
	return can
}

func (d driver) Query(_ context.Context, sql string, out engine.RowWriter) error {
	result, err := d.db.query(sql)
	if err != nil {
		return err
	}
	var heading []engine.Column
	for _, column := range result.columns {
		heading = append(heading, engine.Column{Name: column.Name})
	}
	if err := out.Columns(heading); err != nil {
		return err
	}
	for _, row := range result.rows {
		if err := out.Row(row); err != nil {
			return err
		}
	}
	return nil
}

func (d driver) History(_ context.Context, table sqlgen.TableName) (engine.History, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return engine.History{Kept: !d.kind.KeepsNoHistory, Stamps: slices.Clone(d.historyOf(table).stamps)}, nil
}

// historiesOf gives that of one table or, with none, of all. It needs the mutex.
func (d driver) historiesOf(table sqlgen.TableName) []*history {
	if table != nil {
		return []*history{d.historyOf(table)}
	}
	var all []*history
	for _, key := range slices.Sorted(maps.Keys(d.histories)) {
		all = append(all, d.histories[key])
	}
	return all
}

func (d driver) Commits(_ context.Context, table sqlgen.TableName, run string) (sqlgen.TableName, []engine.Stamp, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, history := range d.historiesOf(table) {
		if stamps := history.stampsOf(run); len(stamps) > 0 {
			return history.table, stamps, nil
		}
	}
	return nil, nil, nil
}

func (d driver) Leftovers(_ context.Context, table sqlgen.TableName) ([]engine.Leftover, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	var left []engine.Leftover
	for _, history := range d.historiesOf(table) {
		for _, run := range history.kept {
			left = append(left, engine.Leftover{
				Table:     history.table.String(),
				What:      "old rows of run " + run.id,
				Run:       run.id,
				KeptUntil: run.until,
				Remove:    d.removal(func() { history.release(run.id) }),
			})
		}
	}
	return left, nil
}

func (d driver) Expirable(_ context.Context, table sqlgen.TableName) ([]engine.Leftover, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	var left []engine.Leftover
	for _, history := range d.historiesOf(table) {
		for _, old := range history.oldVersions() {
			if history.isKept(old.name) {
				continue
			}
			left = append(left, engine.Leftover{
				Table:  history.table.String(),
				What:   "version " + string(old.name),
				Remove: d.removal(func() { old.expired = true }),
			})
		}
	}
	return left, nil
}

// removal gives a leftover's Remove, which makes a change under the mutex.
func (d driver) removal(change func()) func(context.Context) error {
	return func(ctx context.Context) error {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		if ctx.Err() == nil {
			change()
		}
		return ctx.Err()
	}
}

func (d driver) Stop(_ context.Context, handle string) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.stopped = append(d.stopped, handle)
	return nil
}

func (d driver) Fence(_ context.Context, _ sqlgen.TableName, tokens []string) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.fenced = append(d.fenced, tokens...)
	return nil
}
