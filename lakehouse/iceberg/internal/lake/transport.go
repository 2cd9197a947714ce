package lake

import (
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const mostTries = 4

// patientTransport repeats a request that was throttled, and one that failed if it changes nothing.
type patientTransport struct{ http.RoundTripper }

func (t patientTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	asksForToken := strings.HasPrefix(request.Header.Get("Content-Type"), "application/x-www-form-urlencoded")
	isHarmless := request.Method == http.MethodGet || request.Method == http.MethodHead || asksForToken
	wait := 200 * time.Millisecond
	for try := 1; ; try++ {
		reply, err := t.RoundTripper.RoundTrip(request)
		_, isDistrusted := errors.AsType[*tls.CertificateVerificationError](err)
		isThrottled := err == nil && reply.StatusCode == http.StatusTooManyRequests
		hasFailed := err != nil && !isDistrusted || err == nil && reply.StatusCode >= http.StatusInternalServerError && reply.StatusCode != http.StatusNotImplemented
		if try == mostTries || !isThrottled && (!hasFailed || !isHarmless) {
			return withStatusAsText(reply, asksForToken), err
		}
		if err == nil {
			if seconds, err := strconv.Atoi(reply.Header.Get("Retry-After")); err == nil {
				wait = max(wait, min(time.Duration(seconds)*time.Second, time.Minute))
			}
			_ = reply.Body.Close()
		}
		if !pause(request.Context(), wait) {
			return nil, request.Context().Err()
		}
		if wait *= 3; request.GetBody != nil {
			request = request.Clone(request.Context())
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

// withStatusAsText replaces a gateway's error page, of which iceberg-go would report only that it is not JSON.
func withStatusAsText(reply *http.Response, asksForToken bool) *http.Response {
	if reply == nil || asksForToken || reply.StatusCode < http.StatusBadRequest || strings.Contains(reply.Header.Get("Content-Type"), "json") {
		return reply
	}
	_ = reply.Body.Close()
	text := `{"error": {"message": "status ` + strconv.Itoa(reply.StatusCode) + " " + http.StatusText(reply.StatusCode) + `"}}`
	reply.Body, reply.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
	return reply
}
