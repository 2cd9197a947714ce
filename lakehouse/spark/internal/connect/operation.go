package connect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

func (s *session) Rows(ctx context.Context, statement string) ([]sparksql.Row, error) {
	var rows []sparksql.Row
	err := s.Each(ctx, statement, func(row sparksql.Row) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

func (s *session) Exec(ctx context.Context, statement string) error {
	return s.Each(ctx, statement, nil)
}

func (s *session) Each(ctx context.Context, statement string, each func(sparksql.Row) error) error {
	op := s.newOperation(planOf(statement))
	op.each = each
	return op.run(ctx)
}

func (s *session) newOperation(plan object) *operation {
	return &operation{session: s, id: uuid.NewString(), plan: plan}
}

// run follows a statement to its end even after the context is cancelled, because hanging up would not stop it.
func (op *operation) run(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	following, stopFollowing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopFollowing()
	stopWatching := context.AfterFunc(ctx, func() { op.interrupt(following) })
	defer stopWatching()

	err := op.follow(following)
	op.session.notify("ReleaseExecute", object{"operationId": op.id, "releaseAll": object{}})
	if err != nil && ctx.Err() != nil && !errors.Is(err, sparksql.ErrConnectionLost) {
		return ctx.Err()
	}
	return err
}

// operation is one statement on the server, which outlives any one connection to it.
type operation struct {
	session *session
	id      string
	plan    object
	each    func(sparksql.Row) error // nil if the rows are not needed

	hasStarted   bool // the server is known to have it
	lastResponse string
	isComplete   bool
	checkpoint   string // the id of the relation that it made
	readErr      error  // from reading its result, or from each
}

// interrupt asks again and again for as long as the statement is followed, because the first request may overtake it.
func (op *operation) interrupt(following context.Context) {
	for following.Err() == nil {
		op.session.notify("Interrupt", object{"interruptType": "INTERRUPT_TYPE_OPERATION_ID", "operationId": op.id})
		time.Sleep(time.Second)
	}
}

// follow sends the statement unless it has started, and attaches to it again each time that its stream breaks off.
func (op *operation) follow(ctx context.Context) error {
	wasSent := op.hasStarted
	for {
		err := op.receive(ctx, wasSent)
		wasSent = true
		switch {
		case op.readErr != nil || op.isComplete:
			return op.readErr
		case errors.Is(err, io.EOF): // the server ends a stream every two minutes
			op.session.client.outage.end()
			continue
		case isDropped(err) && op.session.client.outage.wait():
			continue
		case !op.hasStarted && classOf(err) == "INVALID_HANDLE.OPERATION_NOT_FOUND":
			// It is sent again. Its id keeps it from running twice, should the first request arrive after all.
			if err := op.session.Restore(ctx); err != nil {
				return err
			}
			wasSent = false
		case classOf(err) == "INVALID_HANDLE.OPERATION_ALREADY_EXISTS":
			continue
		case endsStatement(err):
			return op.session.explain(ctx, err)
		default:
			return fmt.Errorf("%w: %w", sparksql.ErrConnectionLost, op.session.explain(ctx, err))
		}
	}
}

// receive reads one stream of responses until it ends, or until a response cannot be taken.
func (op *operation) receive(ctx context.Context, wasSent bool) error {
	stream, err := op.openStream(ctx, wasSent)
	if err != nil {
		return err
	}
	if wasSent {
		open, closed := context.WithCancel(ctx)
		defer closed()
		go op.session.confirmAlive(open)
	}
	for op.readErr == nil {
		response := newMessage("ExecutePlanResponse")
		if err := stream.RecvMsg(response); err != nil {
			return err
		}
		op.session.client.outage.end()
		op.hasStarted = true
		op.readErr = op.take(response)
	}
	return nil
}

func (op *operation) openStream(ctx context.Context, wasSent bool) (grpc.ClientStream, error) {
	fields := object{"operationId": op.id}
	if !wasSent {
		fields["plan"] = op.plan
		fields["requestOptions"] = []object{{"reattachOptions": object{"reattachable": true}}}
		return op.session.client.stream(ctx, "ExecutePlan", op.session.pinnedRequest(fields))
	}
	if op.lastResponse != "" {
		fields["lastResponseId"] = op.lastResponse
	}
	return op.session.client.stream(ctx, "ReattachExecute", op.session.pinnedRequest(fields))
}

func (op *operation) take(message proto.Message) error {
	var response struct {
		ResponseID     string
		ArrowBatch     struct{ Data []byte }
		ResultComplete *struct{}

		CheckpointCommandResult *struct{ Relation struct{ RelationID string } }
	}
	if err := decode(message, &response); err != nil {
		return err
	}
	op.lastResponse = response.ResponseID
	if response.ResultComplete != nil {
		op.isComplete = true
	}
	if result := response.CheckpointCommandResult; result != nil {
		op.checkpoint = result.Relation.RelationID
	}
	if op.each == nil || len(response.ArrowBatch.Data) == 0 {
		return nil
	}
	return readArrow(response.ArrowBatch.Data, op.each)
}
