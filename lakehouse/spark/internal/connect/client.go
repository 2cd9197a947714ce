package connect

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"math"
	"sync"
	"time"

	_ "github.com/apache/spark-connect-go/spark/client/base" // registers the protocol's messages
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

const (
	service    = "/spark.connect.SparkConnectService/"
	retryPause = 250 * time.Millisecond
)

// Client is a connection to a server. It connects on first use.
type Client struct {
	remote   remote
	conn     *grpc.ClientConn
	patience time.Duration

	mutex     sync.Mutex
	reached   bool
	downSince time.Time
}

// Dial checks the URL. Patience is how long a dropped connection is tried again.
func Dial(url string, patience time.Duration) (*Client, error) {
	r, err := parseRemote(url)
	if err != nil {
		return nil, err
	}
	transport := insecure.NewCredentials()
	if r.secure {
		transport = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = retryPause, 2*time.Second
	conn, err := grpc.NewClient("passthrough:///"+r.address,
		grpc.WithTransportCredentials(transport),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 20 * time.Second}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 5 * time.Minute}), // Spark hangs up on more frequent pings
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
	)
	return &Client{remote: r, conn: conn, patience: patience}, err
}

// Location is the URL without its parameters.
func (c *Client) Location() string { return "sc://" + c.remote.address }

// Close hangs up.
func (c *Client) Close() error { return c.conn.Close() }

func (c *Client) answered() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.reached, c.downSince = true, time.Time{}
}

// waitOut pauses after a failed attempt, and reports whether to make another. All calls share the
// patience, so one outage is waited for once. A server that was never reached is not waited for.
func (c *Client) waitOut() bool {
	c.mutex.Lock()
	if c.downSince.IsZero() {
		c.downSince = time.Now()
	}
	again := c.reached && time.Since(c.downSince) < c.patience
	c.mutex.Unlock()
	if again {
		time.Sleep(retryPause)
	}
	return again
}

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
	message := newMessage(name)
	return message, errors.Join(err, protojson.Unmarshal(text, message))
}

func decode(message proto.Message, into any) error {
	text, err := protojson.Marshal(message)
	return errors.Join(err, json.Unmarshal(text, into))
}

func (c *Client) withHeaders(ctx context.Context) context.Context {
	return metadata.NewOutgoingContext(ctx, metadata.New(c.remote.headers))
}

func (c *Client) invoke(ctx context.Context, method string, fields object) (proto.Message, error) {
	request, err := encode(method+"Request", fields)
	if err != nil {
		return nil, err
	}
	response := newMessage(method + "Response")
	return response, c.conn.Invoke(c.withHeaders(ctx), service+method, request, response)
}

func (c *Client) stream(ctx context.Context, method string, fields object) (grpc.ClientStream, error) {
	request, err := encode(method+"Request", fields)
	if err != nil {
		return nil, err
	}
	stream, err := c.conn.NewStream(c.withHeaders(ctx), &grpc.StreamDesc{ServerStreams: true}, service+method)
	if err == nil {
		// If these fail, receiving gives the reason.
		_, _ = stream.SendMsg(request), stream.CloseSend()
	}
	return stream, err
}
