package duck

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/lakefill/lakefill/lakehouse/internal/option"
)

// Error is a mistake in a query or in the data that it reads.
type Error struct {
	Line    int // of the query, from 1; 0 if unknown
	Message string
	Remedy  string

	isOutOfMemory bool
}

func (e *Error) Error() string { return e.Message }

var (
	// lineAtFault matches the end of DuckDB's message, which shows the line as lakefill rewrote it, and a caret.
	lineAtFault = regexp.MustCompile(`(?s)\n+LINE (\d+):.*$`)
	// csvAdvice matches the end of an error of the CSV reader, which lists every option that it has.
	csvAdvice = regexp.MustCompile(
		`(?s)\n\s*(Possible [Ss]olution|Possible fixes|The search space used was|Column \S+ is being converted|  file = ).*$`)
	lineBreaks = regexp.MustCompile(`\s*\n\s*`)
)

// explain turns an error of DuckDB's into an [*Error] with a short message. Any error after a cancellation becomes that.
func explain(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	cause, isDuckDBs := errors.AsType[*duckdb.Error](err)
	if !isDuckDBs {
		return err
	}

	explained := &Error{}
	message := cause.Msg
	if match := lineAtFault.FindStringSubmatch(message); match != nil {
		explained.Line, _ = strconv.Atoi(match[1])
		message = strings.TrimSuffix(message, match[0])
	}
	message = csvAdvice.ReplaceAllString(message, "")
	message = strings.ToValidUTF8(strings.TrimSpace(message), "?")
	explained.Message = lineBreaks.ReplaceAllString(message, "\n  ")
	if cause.Type == duckdb.ErrorTypeOutOfMemory {
		explained.isOutOfMemory = true
		explained.Remedy = "Raise " + option.MemoryLimit + ", or lower " + option.Concurrency + "."
	}
	return explained
}

// IsOutOfMemory reports whether a statement failed for lack of memory.
func IsOutOfMemory(err error) bool {
	explained, isOurs := errors.AsType[*Error](err)
	return isOurs && explained.isOutOfMemory
}

const raisedPrefix = "lakefill: "

// Raise spells an expression that fails the statement with a message, and then the value at fault.
func Raise(message, value string) string {
	shown := "coalesce(left(CAST(" + value + " AS VARCHAR), 200), 'NULL')"
	return "error(concat(" + Text(raisedPrefix+message) + ", " + shown + "))"
}

// Raised gives the message of an error that came from [Raise].
func Raised(err error) (message string, ok bool) {
	explained, ok := errors.AsType[*Error](err)
	if !ok {
		return "", false
	}
	_, message, ok = strings.Cut(explained.Message, "Invalid Input Error: "+raisedPrefix)
	return message, ok
}
