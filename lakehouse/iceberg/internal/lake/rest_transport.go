package lake

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/pace"
)

// How a request to a REST catalog is repeated.
const (
	mostTries  = 4
	firstWait  = 200 * time.Millisecond
	waitFactor = 3
)

// retryingTransport repeats a request that was throttled, and one that failed if it changes nothing.
type retryingTransport struct{ next http.RoundTripper }

func (t retryingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	wait := firstWait
	for try := 1; ; try++ {
		reply, err := t.next.RoundTrip(request)
		if try == mostTries || !shouldRepeat(request, reply, err) {
			if err == nil && !asksForToken(request) {
				replaceErrorPage(reply)
				markRefusal(request, reply)
			}
			return reply, err
		}
		if err == nil {
			wait = max(wait, min(pace.RetryAfter(reply), time.Minute))
			_ = reply.Body.Close()
		}
		if !sleep(request.Context(), wait) {
			return nil, request.Context().Err()
		}
		wait *= waitFactor
		request, err = rewound(request)
		if err != nil {
			return nil, err
		}
	}
}

func shouldRepeat(request *http.Request, reply *http.Response, err error) bool {
	changesNothing := request.Method == http.MethodGet || request.Method == http.MethodHead || asksForToken(request)
	if err != nil {
		_, isDistrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return changesNothing && !isDistrusted
	}
	switch reply.StatusCode {
	case http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented:
		return false
	}
	return changesNothing && reply.StatusCode >= http.StatusInternalServerError
}

// asksForToken tells a request to the OAuth server by its form. All others send JSON.
func asksForToken(request *http.Request) bool {
	return strings.HasPrefix(request.Header.Get("Content-Type"), "application/x-www-form-urlencoded")
}

// rewound gives a request whose body can be read again.
func rewound(request *http.Request) (*http.Request, error) {
	if request.GetBody == nil {
		return request, nil
	}
	body, err := request.GetBody()
	if err != nil {
		return nil, err
	}
	again := request.Clone(request.Context())
	again.Body = body
	return again, nil
}

// replaceErrorPage turns a gateway's error page into a catalog's error that tells its status.
// iceberg-go would report only that the page is not JSON.
func replaceErrorPage(reply *http.Response) {
	if reply.StatusCode < http.StatusBadRequest || strings.Contains(reply.Header.Get("Content-Type"), "json") {
		return
	}
	_ = reply.Body.Close()
	text := fmt.Sprintf(`{"error": {"message": "status %d %s"}}`, reply.StatusCode, http.StatusText(reply.StatusCode))
	reply.Body = io.NopCloser(strings.NewReader(text))
	reply.ContentLength = int64(len(text))
}

// refusingStatuses say that a request was turned down as it stands. iceberg-go has no error that tells them from a lost reply.
var refusingStatuses = []int{
	http.StatusMethodNotAllowed,
	http.StatusNotAcceptable,
	http.StatusLengthRequired,
	http.StatusRequestEntityTooLarge,
	http.StatusRequestURITooLong,
	http.StatusUnsupportedMediaType,
	http.StatusUnprocessableEntity,
	http.StatusRequestHeaderFieldsTooLarge,
	http.StatusNotImplemented,
}

// markRefusal makes a change that was turned down a bad request, which is not sent again. Its message stays.
func markRefusal(request *http.Request, reply *http.Response) {
	if request.Method == http.MethodPost && slices.Contains(refusingStatuses, reply.StatusCode) {
		reply.StatusCode = http.StatusBadRequest
	}
}
