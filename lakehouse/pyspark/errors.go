package pyspark

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
)

// ask makes a request, and turns a Python exception into the error that the driver expects. The reply may be nil.
func ask(ctx context.Context, client Client, kind string, request, reply any) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var answer struct {
		Result json.RawMessage
		Raised *exception
	}
	if err := client.Ask(ctx, kind, request, &answer); err != nil {
		return fmt.Errorf("%w: %w", sparksql.ErrConnectionLost, err)
	}
	if answer.Raised == nil && reply == nil {
		return nil
	}
	if answer.Raised == nil {
		return json.Unmarshal(answer.Result, reply)
	}
	err := answer.Raised.explain()
	if ctx.Err() != nil && !errors.Is(err, sparksql.ErrConnectionLost) {
		return ctx.Err()
	}
	return err
}

// exception is one that was raised in Python.
type exception struct {
	Classes []string // its own, and then those that it derives from
	Message string
	Stack   string // the JVM's, if it came from there
	// File and Line place one that the job's function raised.
	File string
	Line int
}

func (e *exception) is(class string) bool { return slices.Contains(e.Classes, class) }

// The parts of what PySpark says of an exception in the JVM.
var (
	// opening is Py4J's introduction, or the class that Spark Connect puts before a message.
	opening      = regexp.MustCompile(`^\s*(An error occurred while calling \S+\s*: [\w.$]+: |\([\w.$]+\) )`)
	stackFrame   = regexp.MustCompile(`\n\s+(at \S.*\(.*\)|\.\.\. \d+ more)`)
	stackHeading = regexp.MustCompile(`(?s)\s*JVM stacktrace:.*`)
	lostSession  = regexp.MustCompile(`INVALID_(HANDLE|CURSOR)`)
)

func (e *exception) explain() error {
	switch {
	case e.File != "":
		return e.inFunction()
	case e.is("Cancelled"): // before the statement was sent
		return context.Canceled
	case e.endsStatement():
		return e.fromSpark()
	}
	return fmt.Errorf("%w: cannot use the SparkSession: %s: %s", sparksql.ErrConnectionLost, e.Classes[0], e.fromSpark().Message)
}

// endsStatement tells Spark's own exceptions from a failure to hear from it, after which a write may still land.
func (e *exception) endsStatement() bool {
	const connectError = "SparkConnectGrpcException"
	switch {
	case notAvailable.MatchString(e.Message):
		return true
	case lostSession.MatchString(e.Message):
		return false
	case e.Classes[0] == connectError: // PySpark 3 has no class of its own for most, and names the JVM's
		return opening.MatchString(e.Message)
	}
	return e.is(connectError) || e.is("CapturedException") || e.is("Py4JJavaError")
}

// fromSpark gathers the message and its causes, without the stack's frames.
func (e *exception) fromSpark() *sparksql.Error {
	message := stackHeading.ReplaceAllString(e.Message, "")
	classes := strings.Join(e.Classes, " ") + " " + opening.FindString(message)
	message = strings.TrimSpace(opening.ReplaceAllString(message, ""))

	const causeLabel = "\nCaused by: "
	outermost, causes, hasCauses := strings.Cut(e.Stack, causeLabel)
	firstLine, _, _ := strings.Cut(outermost, "\n")
	if hasCauses {
		message += causeLabel + causes
	}
	return sparksql.NewError(classes+" "+firstLine, stackFrame.ReplaceAllString(message, ""))
}

func (e *exception) inFunction() error {
	return &sqlgen.InputError{
		Path:   e.File,
		Line:   e.Line,
		Cause:  "the job's function raised " + e.Classes[0] + ": " + e.fromSpark().Message,
		Remedy: "It is called with the SparkSession and a slice, and must return a DataFrame of that session.",
	}
}
