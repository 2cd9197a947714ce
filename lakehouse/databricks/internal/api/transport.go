package api

import (
	"context"
	"crypto/tls"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/databricks/databricks-sdk-go/config"

	"github.com/lakefill/lakefill/lakehouse/internal/pace"
)

// transport sits under the SDK, where it sees each Retry-After and each token.
type transport struct {
	everReached atomic.Bool
	notBefore   atomic.Int64 // when the next request may be sent, in Unix milliseconds
	secrets     sync.Map     // its keys are the strings to hide
}

// sdkTransport is the transport as one SDK client uses it.
type sdkTransport struct {
	*transport
	settings *config.Config // which the SDK fills in before its first request
}

// networkFor honours a profile's skip_verify, which the SDK applies only to a transport of its own.
func networkFor(settings *config.Config) http.RoundTripper {
	if settings.InsecureSkipVerify {
		return unverifiedNetwork()
	}
	return http.DefaultTransport
}

var unverifiedNetwork = sync.OnceValue(func() http.RoundTripper {
	network := http.DefaultTransport.(*http.Transport).Clone()
	network.TLSClientConfig = &tls.Config{InsecureSkipVerify: true}
	return network
})

func (t sdkTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.waitTurn(request.Context()); err != nil {
		return nil, err
	}
	_, credentials, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	t.hide(credentials)
	response, err := networkFor(t.settings).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	t.everReached.Store(true)
	if wait := pace.RetryAfter(response); wait > 0 {
		const longest = patience / 2 // which leaves the call time for another try
		t.notBefore.Store(time.Now().Add(min(wait, longest)).UnixMilli())
	}
	return response, nil
}

func (t *transport) waitTurn(ctx context.Context) error {
	return sleep(ctx, time.Until(time.UnixMilli(t.notBefore.Load())))
}

func (t *transport) hide(secret string) {
	const shortestSecret = 6 // hiding a shorter text would garble messages
	if len(secret) >= shortestSecret {
		t.secrets.Store(secret, true)
	}
}

func (t *transport) redact(text string) string {
	for secret := range t.secrets.Range {
		text = strings.ReplaceAll(text, secret.(string), "[hidden]")
	}
	return text
}
