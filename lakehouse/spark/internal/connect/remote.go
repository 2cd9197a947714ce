// Package connect is a Spark Connect client that runs SQL, and always learns how a statement ended.
//
// It speaks through spark-connect-go's protocol messages. That library's own session cannot interrupt
// a statement, drops a token that holds "=", ignores use_ssl, and quotes the URL in its errors.
package connect

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
)

// remote is a parsed sc:// URL.
type remote struct {
	address, user, userAgent string
	secure                   bool
	headers                  map[string]string
	secrets                  []string
}

var (
	hostShape   = regexp.MustCompile(`^([\w.-]+|\[[\da-fA-F:.]+\])(?::(\d{1,5}))?$`)
	headerName  = regexp.MustCompile(`^[a-z\d_.-]+$`)
	headerValue = regexp.MustCompile(`^[ -~]*$`)
)

// parseRemote never quotes any part of the URL in an error, since a misplaced token may be anywhere in it.
func parseRemote(text string) (remote, error) {
	bad := func(cause string) (remote, error) {
		return remote{}, &sqlgen.InputError{Cause: cause, Remedy: `Write remote: "sc://HOST:15002", with any parameters after it as in /;use_ssl=true;token=${TOKEN}.`}
	}
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	if !strings.EqualFold(scheme, "sc") {
		return bad("remote must be a URL that starts with sc://")
	}
	parts := strings.Split(rest, ";")
	host := hostShape.FindStringSubmatch(strings.TrimSuffix(parts[0], "/"))
	if host == nil {
		return bad("remote has no host, or has something other than a port after it")
	}
	r := remote{address: host[1] + ":" + cmp.Or(host[2], "15002"), headers: map[string]string{}}
	for i, part := range parts[1:] {
		name, escaped, isPair := strings.Cut(part, "=")
		value, err := url.PathUnescape(escaped)
		if name = strings.ToLower(name); isPair && err == nil && headerName.MatchString(name) && headerValue.MatchString(value) {
			r.headers[name] = value
		} else if part != "" {
			return bad(fmt.Sprintf("parameter %d of remote is not NAME=VALUE in URL-encoded ASCII", i+1))
		}
	}
	take := func(name string) string {
		defer delete(r.headers, name)
		return r.headers[name]
	}
	token, ssl := take("token"), take("use_ssl")
	r.user, r.userAgent = cmp.Or(take("user_id"), os.Getenv("USER"), "lakefill"), cmp.Or(take("user_agent"), "lakefill")

	// As in Spark's own clients, a token implies TLS unless it stays on this machine.
	needsTLS := token != "" && !isLoopback(host[1])
	var err error
	r.secure, err = strconv.ParseBool(cmp.Or(ssl, fmt.Sprint(needsTLS)))
	switch {
	case err != nil:
		return bad("use_ssl must be true or false")
	case needsTLS && !r.secure:
		return bad("use_ssl=false would send the token over the network in the clear")
	case take("session_id") != "":
		return bad("remote names a session_id, and lakefill needs sessions of its own, because it changes their settings")
	}
	for _, value := range r.headers {
		if len(value) >= 8 { // a shorter one is no secret, and hiding it would garble messages
			r.secrets = append(r.secrets, value)
		}
	}
	if token != "" {
		r.headers["authorization"], r.secrets = "Bearer "+token, append(r.secrets, token)
	}
	return r, nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(strings.Trim(host, "[]")).IsLoopback()
}

// redact hides the secrets that a server or proxy may have echoed.
func (r remote) redact(text string) string {
	for _, secret := range r.secrets {
		text = strings.ReplaceAll(text, secret, "[hidden]")
	}
	return text
}
