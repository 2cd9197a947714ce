package postgres

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
)

// The codes of the server's errors that lakefill acts on.
const (
	readOnlyTransaction    = "25006"
	invalidSchemaName      = "3F000"
	deadlockDetected       = "40P01"
	insufficientPrivilege  = "42501"
	undefinedFunction      = "42883"
	undefinedTable         = "42P01"
	notInPrerequisiteState = "55000"
	lockNotAvailable       = "55P03"
)

func hasCode(err error, codes ...string) bool {
	cause, isFromServer := errors.AsType[*pgconn.PgError](err)
	return isFromServer && slices.Contains(codes, cause.Code)
}

// unlessMissing drops the error for a table or a schema that does not exist, as lakefill's own do not before its first run.
func unlessMissing(err error) error {
	if hasCode(err, undefinedTable, invalidSchemaName) {
		return nil
	}
	return err
}

// classify turns a fault of the rows into the error that sqlengine's producers word. To any other it adds the server's detail.
func classify(err error) error {
	cause, isFromServer := errors.AsType[*pgconn.PgError](err)
	if !isFromServer {
		return err
	}
	// The server quotes lakefill's message as the text that is no integer.
	_, loss, isLossy := strings.Cut(cause.Message, lossyCast)
	_, undrawn, isUndrawn := strings.Cut(cause.Message, unknownID)
	switch {
	case isUndrawn:
		const why = ", an identity column that is filled only as they are published"
		return &sqlengine.QueryError{Err: errors.New(unknownID + strings.TrimSuffix(undrawn, `"`) + why), Remedy: stageOneByOne}
	case isLossy:
		return &sqlengine.LossyCastError{Cause: lossyCast + strings.TrimSuffix(loss, `"`)}
	case cause.Code == readOnlyTransaction:
		const remedy = "A job's query and checks may only read. To get ids from a column's sequence, leave the column out"
		return &sqlengine.QueryError{Err: err, Remedy: remedy}
	case cause.Detail != "":
		return fmt.Errorf("%w\n  %s", err, cause.Detail)
	}
	return err
}

// tableChanged is for an obstacle to the strategy that was not there when the run was planned.
func tableChanged(obstacle string) error {
	return pace.Final{Err: fmt.Errorf("the table changed during the run: %s\n  Plan the backfill again", obstacle)}
}

// rolledBack is for the slice at this position of a commit, which does not hold what was checked.
func rolledBack(index int, cause string) error {
	return &engine.RolledBackError{Mismatch: engine.Mismatch{Index: index, Cause: cause}}
}
