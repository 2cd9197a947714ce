package duck

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// Error is a mistake in a query or in the data that it reads.
type Error struct {
	Line    int // of the query, from 1; 0 if unknown
	Message string
	Remedy  string
}

func (e *Error) Error() string { return e.Message }

var (
	// DuckDB ends a message with the line at fault, as lakefill rewrote it, and a caret.
	lineAtFault = regexp.MustCompile(`(?s)\n+LINE (\d+):.*$`)
	// After a CSV error it lists every reader option.
	csvOptions = regexp.MustCompile(`(?s)\n\s*(Possible [Ss]olution|Possible fixes|The search space used was|Column \S+ is being converted|  file = ).*$`)
	blankLines = regexp.MustCompile(`\s*\n\s*`)
)

func explain(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	cause, ok := errors.AsType[*duckdb.Error](err)
	if !ok {
		return err
	}
	explained := &Error{Message: cause.Msg}
	if match := lineAtFault.FindStringSubmatchIndex(cause.Msg); match != nil {
		explained.Line, _ = strconv.Atoi(cause.Msg[match[2]:match[3]])
		explained.Message = cause.Msg[:match[0]]
	}
	explained.Message = csvOptions.ReplaceAllString(explained.Message, "")
	explained.Message = blankLines.ReplaceAllString(strings.ToValidUTF8(strings.TrimSpace(explained.Message), "?"), "\n  ")
	if cause.Type == duckdb.ErrorTypeOutOfMemory {
		explained.Remedy = "Raise --memory-limit, or lower --concurrency."
	}
	return explained
}

const raisedPrefix = "lakefill: "

// Raise is an expression that fails the statement with a message and the value at fault.
func Raise(message, value string) string {
	return "error(concat(" + Text(raisedPrefix+message) + ", coalesce(left(CAST(" + value + " AS VARCHAR), 200), 'NULL')))"
}

// Raised returns the message of an error that came from [Raise].
func Raised(err error) (message string, ok bool) {
	if explained, ok := errors.AsType[*Error](err); ok {
		_, message, ok := strings.Cut(explained.Message, "Invalid Input Error: "+raisedPrefix)
		return message, ok
	}
	return "", false
}
