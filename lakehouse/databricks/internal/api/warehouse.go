package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/databricks/databricks-sdk-go/service/sql"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Warehouse runs statements that are safe to repeat. Nothing carries over from one to the next.
type Warehouse struct {
	Client *Client
	ID     string
}

// Rows gives all of a statement's result. The SDK reads NULL as "", so an empty value is given as NULL.
func (w Warehouse) Rows(ctx context.Context, statement string) (rows []sparksql.Row, err error) {
	err = w.Each(ctx, statement, func(row sparksql.Row) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// Each gives a result row by row.
func (w Warehouse) Each(ctx context.Context, statement string, each func(sparksql.Row) error) error {
	reply, err := w.run(ctx, statement)
	if err != nil {
		return err
	}
	for chunk := reply.Result; chunk != nil; {
		for _, values := range chunk.DataArray {
			row := make(sparksql.Row, len(values))
			for i := range values {
				if values[i] != "" {
					row[i] = &values[i]
				}
			}
			if err := each(row); err != nil {
				return err
			}
		}
		if chunk.NextChunkIndex == 0 {
			break
		}
		next := sql.GetStatementResultChunkNRequest{StatementId: reply.StatementId, ChunkIndex: chunk.NextChunkIndex}
		chunk, err = Call(ctx, w.Client, func(ctx context.Context, sdk SDK) (*sql.ResultData, error) {
			return sql.NewStatementExecution(sdk).GetStatementResultChunkN(ctx, next)
		})
	}
	return err
}

// run waits as long as it takes, which for a stopped warehouse is minutes.
func (w Warehouse) run(ctx context.Context, statement string) (*sql.StatementResponse, error) {
	began := time.Now()
	reply, err := Call(ctx, w.Client, func(ctx context.Context, sdk SDK) (*sql.StatementResponse, error) {
		return sql.NewStatementExecution(sdk).ExecuteStatement(ctx, sql.ExecuteStatementRequest{WarehouseId: w.ID, Statement: statement, WaitTimeout: "10s"})
	})
	for err == nil && (reply.Status == nil || reply.Status.State == sql.StatementStatePending || reply.Status.State == sql.StatementStateRunning) {
		id := reply.StatementId
		_ = Pause(ctx, began) // the call reports an interrupt
		reply, err = Call(ctx, w.Client, func(ctx context.Context, sdk SDK) (*sql.StatementResponse, error) {
			return sql.NewStatementExecution(sdk).GetStatement(ctx, sql.GetStatementRequest{StatementId: id})
		})
		if ctx.Err() != nil { // ceasing to poll would not stop it
			_ = sql.NewStatementExecution(w.Client.current()).CancelExecution(context.WithoutCancel(ctx), sql.CancelExecutionRequest{StatementId: id})
			return nil, ctx.Err()
		}
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the warehouse %s: %w", w.ID, err)
	case reply.Status.Error != nil:
		return nil, sparksql.NewError("", w.Client.Redact(reply.Status.Error.Message))
	case reply.Status.State != sql.StatementStateSucceeded:
		return nil, fmt.Errorf("a statement on the warehouse %s ended as %s, with no result", w.ID, reply.Status.State)
	case reply.Manifest != nil && reply.Manifest.Truncated:
		return nil, fmt.Errorf("the warehouse %s cut a result short\n  Ask for fewer rows", w.ID)
	}
	return reply, nil
}

// Columns analyses a query without running it.
func (w Warehouse) Columns(ctx context.Context, query string) ([]sparksql.Field, error) {
	if token.Statements(token.Scan(query, token.Spark))[0][0].Is("DESCRIBE", "DESC") {
		return w.columnsOfResult(ctx, query)
	}
	described, err := w.Rows(ctx, "DESCRIBE QUERY "+query)
	if err != nil {
		return nil, err
	}
	fields, cutShort := make([]sparksql.Field, len(described)), false
	for i, row := range described {
		fields[i] = sparksql.Field{Name: row.Text(0), Type: sparksql.ParseType(row.Text(1))}
		cutShort = cutShort || strings.Contains(row.Text(1), " more field")
	}
	if !cutShort {
		return fields, nil
	}
	// DESCRIBE leaves out the end of a wide struct, and typeof does not.
	names := sparksql.Numbered(len(fields))
	types, err := w.Rows(ctx, fmt.Sprintf("SELECT typeof(first(%s)) FROM (%s) AS lakefill_rows(%s) WHERE false", strings.Join(names, ")), typeof(first("), query, strings.Join(names, ", ")))
	for _, row := range types {
		for i := range fields {
			fields[i].Type = sparksql.ParseType(row.Text(i))
		}
	}
	return fields, err
}

// columnsOfResult is for a statement that cannot be analysed, and is cheap to run.
func (w Warehouse) columnsOfResult(ctx context.Context, statement string) (fields []sparksql.Field, err error) {
	reply, err := w.run(ctx, statement)
	if err != nil || reply.Manifest == nil || reply.Manifest.Schema == nil {
		return nil, cmp.Or(err, errors.New("the warehouse gave no columns"))
	}
	for _, column := range reply.Manifest.Schema.Columns {
		fields = append(fields, sparksql.Field{Name: column.Name})
	}
	return fields, nil
}
