package objects

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// Timeouts bound a request by its silences, and not by its length, so a large file may take as long as it needs.
type Timeouts struct{ Connect, Silence time.Duration }

// DefaultTimeouts apply unless a property says otherwise.
var DefaultTimeouts = Timeouts{Connect: 10 * time.Second, Silence: time.Minute}

// Apply sets a transport to them.
func (t Timeouts) Apply(transport *http.Transport) {
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: t.Connect}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn, t.Silence}, nil
	}
	transport.ResponseHeaderTimeout, transport.IdleConnTimeout = t.Silence, t.Silence/2
	transport.MaxIdleConnsPerHost = Transfers * chunksAtOnce
}

// Transport gives a new one that keeps to them.
func (t Timeouts) Transport() *http.Transport {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	t.Apply(transport)
	return transport
}

var sharedClient = sync.OnceValue(func() *http.Client { return &http.Client{Transport: DefaultTimeouts.Transport()} })

// watchedConn fails once nothing has passed in either direction for a while.
type watchedConn struct {
	net.Conn
	silence time.Duration
}

func (c watchedConn) Read(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.silence)) // on a closed connection, the read says so
	return c.Conn.Read(data)
}

func (c watchedConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.silence))
	return c.Conn.Write(data)
}

// Cause strips a network error of its URL.
func Cause(err error) error {
	for {
		request, ok := errors.AsType[*url.Error](err)
		if !ok {
			return err
		}
		err = request.Err
	}
}
