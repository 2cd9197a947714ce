package connect

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/apache/spark-connect-go/spark/sparkerrors"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Error is an exception on the server, cut down to its cause.
type Error struct {
	Message string
	Line    int // in the statement, from 1; 0 if unknown
	chain   string
}

func (e *Error) Error() string { return e.Message }

// Mentions reports whether the type or message of a server's exception, or of one of its causes, matches.
func Mentions(err error, pattern *regexp.Regexp) bool {
	cause, ok := errors.AsType[*Error](err)
	return ok && pattern.MatchString(cause.chain)
}

var (
	sessionGone  = regexp.MustCompile(`INVALID_HANDLE\.`)
	leadingClass = regexp.MustCompile(`^\s*\[([A-Z_.]+)\]`)
	// These say only that something else went wrong.
	wrapper   = regexp.MustCompile(`^(Job aborted|Writing job|Exception thrown in awaitResult|Multiple failures in stage|Error while|\[TASK_WRITE_FAILED|[\w.]+Exception: )`)
	taskIntro = regexp.MustCompile(`(?s)^Job aborted due to stage failure: .*?\(TID \d+\).*?\): ([\w.]+: )?`)
	trailer   = regexp.MustCompile(`(?s)\s*(SQLSTATE: |\n== (SQL|DataFrame)|\n\tat |[;.]*;? line \d+ pos \d+|\(line \d+, pos|\nJVM stacktrace).*`)
	lineShape = regexp.MustCompile(`(?:; |\(|== SQL ?\()line (\d+),? pos`)
)

// classOf gives Spark's name for an error, which Spark 3 sends only in the message.
func classOf(err error) string {
	if match := leadingClass.FindStringSubmatch(status.Convert(err).Message()); match != nil {
		return match[1]
	}
	return ""
}

func isDropped(err error) bool {
	s := status.Convert(err)
	return s.Code() == codes.Unavailable || classOf(err) == "INVALID_CURSOR.DISCONNECTED" ||
		len(s.Details()) == 0 && strings.Contains(s.Message(), "RST_STREAM")
}

// isVerdict reports whether an error is the statement's own end, rather than a failure to hear of it.
func isVerdict(err error) bool {
	class := classOf(err)
	return isFromSpark(err) && !strings.HasPrefix(class, "INVALID_HANDLE") && !strings.HasPrefix(class, "INVALID_CURSOR")
}

// isFromSpark tells Spark's errors from the network's and a proxy's. Spark sends a fatal one with no details.
func isFromSpark(err error) bool {
	s, isStatus := status.FromError(err)
	return isStatus && (len(s.Details()) > 0 || s.Code() == codes.Unknown && !strings.Contains(s.Message(), "HTTP status"))
}

func (s *Session) explain(ctx context.Context, err error) error {
	remote, failure := s.client.remote, sparkerrors.FromRPCError(err)
	if !isFromSpark(err) {
		remedy := "Check that the server is up, and the host, port and use_ssl of remote"
		if failure.Code == codes.Unauthenticated || failure.Code == codes.PermissionDenied {
			remedy = "Check the token of remote"
		}
		return fmt.Errorf("cannot use Spark at %s: %s (%s)\n  %s", s.client.Location(), remote.redact(failure.Message), failure.Code, remedy)
	}
	messages, types := []string{failure.Message}, failure.Reason
	if failure.ErrorId != "" {
		// The status holds only the start of the outermost message.
		var details struct {
			Errors []struct {
				Message            string
				ErrorTypeHierarchy []string
			}
		}
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		response, err := s.client.invoke(ctx, "FetchErrorDetails", s.request(object{"errorId": failure.ErrorId}))
		if err == nil && decode(response, &details) == nil && len(details.Errors) > 0 {
			messages = nil
			for _, cause := range details.Errors {
				messages, types = append(messages, cause.Message), types+" "+strings.Join(cause.ErrorTypeHierarchy, " ")
			}
		}
	}
	explained := causeOf(messages)
	explained.Message, explained.chain = remote.redact(explained.Message), types+"\n"+strings.Join(messages, "\n")
	return explained
}

// causeOf takes the messages of an exception and its causes, outermost first.
func causeOf(messages []string) *Error {
	for len(messages) > 1 && wrapper.MatchString(messages[0]) {
		messages = messages[1:]
	}
	shorten := func(message string) string {
		return strings.TrimSpace(trailer.ReplaceAllString(taskIntro.ReplaceAllString(message, ""), ""))
	}
	e := &Error{Message: strings.TrimPrefix(shorten(messages[0]), "[USER_RAISED_EXCEPTION] ")}
	if root := shorten(messages[len(messages)-1]); len(messages) > 1 && !strings.Contains(e.Message, root) {
		e.Message += "\nCaused by: " + root
	}
	e.Message = strings.ReplaceAll(e.Message, "\n", "\n  ")
	if match := lineShape.FindStringSubmatch(messages[0]); match != nil {
		e.Line, _ = strconv.Atoi(match[1])
	}
	return e
}
