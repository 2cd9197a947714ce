package connect

import (
	"context"
	"encoding/json"

	_ "github.com/apache/spark-connect-go/spark/client/base" // registers the protocol's messages
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

const service = "/spark.connect.SparkConnectService/"

// object is a message in protobuf's JSON form. The library keeps the Go types of its messages internal.
type object = map[string]any

func newMessage(name string) proto.Message {
	kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("spark.connect." + name))
	if err != nil {
		panic(err)
	}
	return kind.New().Interface()
}

func encode(name string, fields object) (proto.Message, error) {
	text, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	message := newMessage(name)
	return message, protojson.Unmarshal(text, message)
}

func decode(message proto.Message, into any) error {
	text, err := protojson.Marshal(message)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func relationOf(statement string) object { return object{"sql": object{"query": statement}} }

func planOf(statement string) object { return object{"root": relationOf(statement)} }

func (c *Client) withHeaders(ctx context.Context) context.Context {
	return metadata.NewOutgoingContext(ctx, metadata.New(c.remote.headers))
}

// invoke sends a request that has one response.
func (c *Client) invoke(ctx context.Context, method string, fields object) (proto.Message, error) {
	request, err := encode(method+"Request", fields)
	if err != nil {
		return nil, err
	}
	response := newMessage(method + "Response")
	return response, c.conn.Invoke(c.withHeaders(ctx), service+method, request, response)
}

// stream sends a request that has a stream of responses.
func (c *Client) stream(ctx context.Context, method string, fields object) (grpc.ClientStream, error) {
	request, err := encode(method+"Request", fields)
	if err != nil {
		return nil, err
	}
	stream, err := c.conn.NewStream(c.withHeaders(ctx), &grpc.StreamDesc{ServerStreams: true}, service+method)
	if err != nil {
		return nil, err
	}
	// If these fail, receiving gives the reason.
	_ = stream.SendMsg(request)
	_ = stream.CloseSend()
	return stream, nil
}
