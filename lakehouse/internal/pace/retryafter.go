package pace

import (
	"net/http"
	"strconv"
	"time"
)

// RetryAfter reads the wait that a server asks for, in seconds or as a date. It gives 0 if it asks for none.
func RetryAfter(reply *http.Response) time.Duration {
	text := reply.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(text); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}
