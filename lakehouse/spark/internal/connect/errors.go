package connect

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/apache/spark-connect-go/spark/sparkerrors"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

var (
	sessionGone  = regexp.MustCompile(`INVALID_HANDLE\.`)
	leadingClass = regexp.MustCompile(`^\s*\[([A-Z_.]+)\]`)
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
	for i, message := range messages {
		messages[i] = remote.redact(message)
	}
	return sparksql.NewError(types, messages...)
}
