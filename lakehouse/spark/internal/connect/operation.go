package connect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/google/uuid"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// ErrLost marks an error after which the statement may have ended either way, or may still be running.
var ErrLost = errors.New("the connection was lost")

// Rows runs a statement, and gives all of its result.
func (s *Session) Rows(ctx context.Context, sql string) (rows []sparksql.Row, err error) {
	err = s.Each(ctx, sql, func(row sparksql.Row) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// Exec runs a statement.
func (s *Session) Exec(ctx context.Context, sql string) error { return s.Each(ctx, sql, nil) }

// Each runs a statement and streams its rows. Unless the error is [ErrLost], the statement has ended
// on the server when Each returns. Cancelling ctx interrupts it there, which hanging up would not.
func (s *Session) Each(ctx context.Context, sql string, each func(sparksql.Row) error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	op := &operation{session: s, id: uuid.NewString(), sql: sql, each: each}
	following, ended := context.WithCancel(context.WithoutCancel(ctx))
	defer ended()
	defer context.AfterFunc(ctx, func() {
		// The first request may overtake the statement.
		for ; following.Err() == nil; time.Sleep(time.Second) {
			s.notify("Interrupt", object{"interruptType": "INTERRUPT_TYPE_OPERATION_ID", "operationId": op.id})
		}
	})()
	err := op.follow(following)
	s.notify("ReleaseExecute", object{"operationId": op.id, "releaseAll": object{}})
	if err != nil && ctx.Err() != nil && !errors.Is(err, ErrLost) {
		return ctx.Err()
	}
	return err
}

// operation is one statement on the server, which outlives any one connection to it.
type operation struct {
	session *Session
	id, sql string
	each    func(sparksql.Row) error

	started      bool // the server is known to have it
	lastResponse string
	complete     bool
	readErr      error
}

func (op *operation) follow(ctx context.Context) error {
	sent := op.started
	for {
		err := op.receive(ctx, sent)
		sent = true
		switch {
		case op.readErr != nil || op.complete:
			return op.readErr
		case errors.Is(err, io.EOF): // the server ends a stream every two minutes
		case isDropped(err) && op.session.client.waitOut():
		case !op.started && classOf(err) == "INVALID_HANDLE.OPERATION_NOT_FOUND":
			// Its id keeps the statement from running twice, should the first request arrive after all.
			if err := op.session.Restore(ctx); err != nil {
				return err
			}
			sent = false
		case classOf(err) == "INVALID_HANDLE.OPERATION_ALREADY_EXISTS":
		case !isVerdict(err):
			return fmt.Errorf("%w: %w", ErrLost, op.session.explain(ctx, err))
		default:
			return op.session.explain(ctx, err)
		}
	}
}

// receive reads one stream of responses until it ends.
func (op *operation) receive(ctx context.Context, reattach bool) error {
	method, fields := "ReattachExecute", object{"operationId": op.id}
	if !reattach {
		method, fields["plan"], fields["requestOptions"] = "ExecutePlan", planOf(op.sql), []object{{"reattachOptions": object{"reattachable": true}}}
	} else if op.lastResponse != "" {
		fields["lastResponseId"] = op.lastResponse
	}
	stream, err := op.session.client.stream(ctx, method, op.session.pinned(fields))
	for err == nil && op.readErr == nil {
		message := newMessage("ExecutePlanResponse")
		if err = stream.RecvMsg(message); err != nil {
			break
		}
		op.session.client.answered()
		var response struct {
			ResponseID     string
			ArrowBatch     struct{ Data []byte }
			ResultComplete *struct{}
		}
		if op.readErr = decode(message, &response); op.readErr == nil && op.each != nil && len(response.ArrowBatch.Data) > 0 {
			op.readErr = readBatch(response.ArrowBatch.Data, op.each)
		}
		op.started, op.lastResponse, op.complete = true, response.ResponseID, op.complete || response.ResultComplete != nil
	}
	return err
}

func readBatch(data []byte, each func(sparksql.Row) error) error {
	reader, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	defer reader.Release()
	for reader.Next() {
		batch := reader.RecordBatch()
		for i := range int(batch.NumRows()) {
			row := make(sparksql.Row, batch.NumCols())
			for j, column := range batch.Columns() {
				row[j] = textOf(column, i)
			}
			if err := each(row); err != nil {
				return err
			}
		}
	}
	return reader.Err()
}

func textOf(column arrow.Array, i int) *string {
	if column.IsNull(i) {
		return nil
	}
	if instants, ok := column.(*array.Timestamp); ok {
		return new(time.UnixMicro(int64(instants.Value(i))).UTC().Format(time.RFC3339Nano))
	}
	return new(column.ValueStr(i))
}
