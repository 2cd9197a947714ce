package api

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// transport sits under the SDK, where it sees each Retry-After and each token.
type transport struct {
	reached   atomic.Bool
	notBefore atomic.Int64 // in Unix milliseconds
	secrets   sync.Map
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.waitTurn(request.Context()); err != nil {
		return nil, err
	}
	_, credentials, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	t.hide(credentials)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	t.reached.Store(true)
	header := response.Header.Get("Retry-After")
	until, err := http.ParseTime(header)
	if seconds, notNumber := strconv.Atoi(header); notNumber == nil {
		until, err = time.Now().Add(time.Duration(seconds)*time.Second), nil
	}
	if err == nil {
		t.notBefore.Store(min(until.UnixMilli(), time.Now().Add(patience/2).UnixMilli()))
	}
	return response, nil
}

func (t *transport) waitTurn(ctx context.Context) error {
	return sleep(ctx, time.Until(time.UnixMilli(t.notBefore.Load())))
}

func (t *transport) hide(secret string) {
	if len(secret) >= 6 { // a shorter one is no secret, and hiding it would garble messages
		t.secrets.Store(secret, true)
	}
}

func (t *transport) redact(text string) string {
	for secret := range t.secrets.Range {
		text = strings.ReplaceAll(text, secret.(string), "[hidden]")
	}
	return text
}
