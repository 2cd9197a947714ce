package sparksql

import (
	"errors"
	"regexp"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
)

// ErrConnectionLost marks an error after which the statement may have ended either way, or may still be running.
var ErrConnectionLost = errors.New("the connection was lost")

// Error is an exception of Spark's, cut down to its cause.
type Error struct {
	Message string
	Line    int // in the statement, from 1; 0 if unknown

	chain string // the types and messages of the exception and all its causes
}

func (e *Error) Error() string { return e.Message }

// The parts of an exception's text.
var (
	// wrapper starts a message that says only that something else went wrong.
	wrapper = regexp.MustCompile(`^(Job aborted|Writing job|Exception thrown in awaitResult|Multiple failures in stage|` +
		`Error while|\[TASK_WRITE_FAILED|[\w.]+Exception: )`)
	causedBy  = regexp.MustCompile(`\nCaused by: (?:[\w.$]+: )?`)
	taskIntro = regexp.MustCompile(`(?s)^Job aborted due to stage failure: .*?\(TID \d+\).*?\): ([\w.]+: )?`)
	trailer   = regexp.MustCompile(`(?s)\s*(SQLSTATE: |\n== (SQL|DataFrame)|\n\tat |[;.]*;? line \d+ pos \d+|` +
		`\(line \d+, pos|\nJVM stacktrace).*`)
	lineNumber = regexp.MustCompile(`(?:; |\(|== SQL ?\()line (\d+),? pos`)
)

// NewError takes the types and messages of an exception and its causes, outermost first.
func NewError(types string, messages ...string) *Error {
	e := &Error{chain: types + "\n" + strings.Join(messages, "\n")}
	if len(messages) == 1 { // Spark 3 and Databricks give the causes in one text
		messages = causedBy.Split(messages[0], -1)
	}
	for len(messages) > 1 && wrapper.MatchString(messages[0]) {
		messages = messages[1:]
	}

	message := strings.TrimPrefix(shorten(messages[0]), "[USER_RAISED_EXCEPTION] ")
	root := shorten(messages[len(messages)-1])
	if len(messages) > 1 && !strings.Contains(message, root) {
		message += "\nCaused by: " + root
	}
	e.Message = strings.ReplaceAll(message, "\n", "\n  ")
	if match := lineNumber.FindStringSubmatch(messages[0]); match != nil {
		e.Line = int(IntegerOf(match[1]))
	}
	return e
}

func shorten(message string) string {
	message = taskIntro.ReplaceAllString(message, "")
	message = trailer.ReplaceAllString(message, "")
	return strings.TrimSpace(message)
}

// Mentions reports whether the type or message of Spark's exception, or of one of its causes, matches.
func Mentions(err error, pattern *regexp.Regexp) bool {
	exception, isFromSpark := errors.AsType[*Error](err)
	return isFromSpark && pattern.MatchString(exception.chain)
}

var (
	noSuchTable     = regexp.MustCompile(`TABLE_OR_VIEW_NOT_FOUND|SCHEMA_NOT_FOUND|REQUIRES_SINGLE_PART_NAMESPACE`)
	beyondRetention = regexp.MustCompile(`TIME_TRAVEL_BEYOND_DELETED_FILE_RETENTION`)
	sessionTrouble  = regexp.MustCompile(`INVALID_(HANDLE|CURSOR)`)
	lossyCast       = regexp.MustCompile(lossyCastIntro)
)

var (
	lostRace = regexp.MustCompile(`DELTA_CONCURRENT_(APPEND|DELETE|WRITE)|DELTA_(METADATA|PROTOCOL)_CHANGED|` +
		`(Concurrent(Append|DeleteRead|DeleteDelete|Write)|MetadataChanged|ProtocolChanged|CommitFailed)Exception|` +
		`Found (new )?conflicting|Missing required files to delete|concurrently modified|Table metadata refresh is required`)
	// afterCommit is for work that follows a commit, such as a compaction, and may lose a race of its own.
	afterCommit = regexp.MustCompile(`POST_COMMIT_HOOK|post-commit hook`)
)

// IsLostRace reports whether Delta or Iceberg has committed nothing because of another commit, and may be asked again.
func IsLostRace(err error) bool { return Mentions(err, lostRace) && !Mentions(err, afterCommit) }

// IsException reports whether an error comes from Spark, and not from the way to it.
func IsException(err error) bool {
	_, isFromSpark := errors.AsType[*Error](err)
	return isFromSpark
}

// isRejection reports whether Spark itself refused a statement, in a session that is still sound.
func isRejection(err error) bool { return IsException(err) && !Mentions(err, sessionTrouble) }

// IsMissingTable reports whether an error is for a table or schema that does not exist.
func IsMissingTable(err error) bool { return Mentions(err, noSuchTable) }

// IsBeyondRetention reports whether Delta refused to read a version whose commit is older than the table's retention.
func IsBeyondRetention(err error) bool { return Mentions(err, beyondRetention) }

// IsLossyCast reports whether a fitted query met a value that its column cannot hold.
func IsLossyCast(err error) bool { return Mentions(err, lossyCast) }

// InFile places a mistake in the user's file, whose query starts at firstLine. It returns any other error as it is.
func InFile(err error, path string, firstLine int) error {
	if mistake, isMistake := errors.AsType[*sqlgen.InputError](err); isMistake && mistake.Path == "" {
		return &sqlgen.InputError{Path: path, Line: firstLine, Cause: mistake.Cause, Remedy: mistake.Remedy}
	}
	if exception, isFromSpark := errors.AsType[*Error](err); isFromSpark && isRejection(err) {
		return &sqlgen.InputError{
			Path:   path,
			Line:   firstLine + max(exception.Line, 1) - 1,
			Cause:  exception.Message,
			Remedy: "Correct the query. On this connection it is Spark's SQL.",
		}
	}
	return err
}
