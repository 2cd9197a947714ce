package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/pipeline"
	"github.com/lakefill/lakefill/sqlgen"
)

// part is one slice of a staging table.
type part struct {
	table relation
	alone bool // the table holds no other slice
	tally tally
}

type stagedSlice = pipeline.Staged[part]

func (t *target) newStaging(schema string) relation {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	name := fmt.Sprint(stagedPrefix, t.lease.token, "_", len(t.staging))
	t.staging = append(t.staging, quote(schema, name))
	return relation{schema: schema, name: name, sql: quote(schema, name)}
}

// Stage computes a batch into tables of its own, and checks it there.
func (t *target) Stage(ctx context.Context, batch []engine.Task) (staged []stagedSlice, err error) {
	some, query := engine.SlicesOf(batch), ""
	if batch[0].Restore == engine.Now {
		query = t.computed(some)
	} else if query, err = t.Stored(ctx, batch[0].Restore, some); err != nil {
		return nil, err
	}
	err = t.pool.with(ctx, func(s *session) error {
		staged, err = t.stage(ctx, s, batch, query)
		return err
	})
	return staged, t.explain(err)
}

func (t *target) stage(ctx context.Context, s *session, batch []engine.Task, query string) (staged []stagedSlice, err error) {
	some := engine.SlicesOf(batch)
	var table, model relation
	if t.strategy == partitionSwap && len(batch) == 1 {
		table, model, err = t.loadPartition(ctx, s, some[0], query)
	} else {
		table = t.newStaging(t.driver.schema)
		err = s.exec(ctx, "CREATE UNLOGGED TABLE "+table.sql+" AS "+query)
	}
	if err != nil {
		return nil, err
	}
	tallies, stray, err := t.tallyAll(ctx, s, table.sql, some)
	if err != nil {
		return nil, err
	} else if stray != "" {
		return nil, engine.StrayRow(stray)
	}
	for i, task := range batch {
		result := stagedSlice{Task: task, Rows: tallies[i].rows, Result: part{table, len(batch) == 1, tallies[i]}}
		if t.strategy == partitionSwap && len(batch) > 1 {
			result.Result.table, model, err = t.loadPartition(ctx, s, task.Slice, t.RowsOf(result))
		}
		if t.strategy == partitionSwap && err == nil {
			err = t.preparePartition(ctx, s, task.Slice, result.Result.table, model)
		}
		if err != nil {
			return nil, err
		}
		staged = append(staged, result)
	}
	return staged, nil
}

func (t *target) RowsOf(s stagedSlice) string {
	return "SELECT " + t.list + " FROM " + s.Result.table.sql + " WHERE " + t.predicate([]sqlgen.Slice{s.Task.Slice})
}

// explain words the failure of a guard, and adds the server's detail to any other.
func (t *target) explain(err error) error {
	cause, fromServer := errors.AsType[*pgconn.PgError](err)
	if !fromServer {
		return err
	}
	if _, rest, isLossy := strings.Cut(cause.Message, lossyCast); isLossy {
		return pace.Final{Err: errors.New(lossyCast + strings.TrimSuffix(rest, `"`) + "\n  Cast, round or fill it in the query")}
	} else if cause.Detail != "" {
		return fmt.Errorf("%w\n  %s", err, cause.Detail)
	}
	return err
}
