package objects

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Properties are a catalog's or a table's, under the names that PyIceberg and Java give them.
type Properties map[string]string

// First gives the value of the first key that has one.
func (p Properties) First(keys ...string) string {
	for _, key := range keys {
		if p[key] != "" {
			return p[key]
		}
	}
	return ""
}

// Is reports whether a key is set to true, as Python spells that too.
func (p Properties) Is(key string) bool {
	switch strings.ToLower(p[key]) {
	case "true", "t", "yes", "y", "on", "1":
		return true
	}
	return false
}

// Duration reads a number of units.
func (p Properties) Duration(key string, unit, otherwise time.Duration) (time.Duration, error) {
	if p[key] == "" {
		return otherwise, nil
	}
	number, err := strconv.ParseFloat(p[key], 64)
	duration := time.Duration(number * float64(unit))
	if err != nil || duration <= 0 {
		return 0, fmt.Errorf("%s must be a number above 0", key)
	}
	return duration, nil
}

// expiry is when the first of the vended credentials ends, or zero.
func (p Properties) expiry() (first time.Time) {
	for key, value := range p {
		if key != "s3.session-token-expires-at-ms" && key != "gcs.oauth2.token-expires-at" && key != "expiration-time" && !strings.HasPrefix(key, "adls.sas-token-expires-at-ms") {
			continue
		}
		if ms, err := strconv.ParseInt(value, 10, 64); err == nil && ms > 0 && (first.IsZero() || ms < first.UnixMilli()) {
			first = time.UnixMilli(ms)
		}
	}
	return first
}
