package postgres

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakefill/lakefill/lakehouse/internal/pace"
)

// explainMissingPartition words the server's error for a row that no partition takes. It returns any other as it is.
func explainMissingPartition(err error) error {
	// The error has the code of any failed check, and its text depends on the server's language.
	const routesRows = "ExecFindPartition"
	cause, isFromServer := errors.AsType[*pgconn.PgError](err)
	if !isFromServer || cause.Routine != routesRows {
		return err
	}
	const remedy = "Only partition-swap makes partitions, and only for whole slices. " +
		"Add this one with CREATE TABLE ... PARTITION OF, or add a DEFAULT partition, and run again"
	message := fmt.Sprintf("%s has no partition for one of the new rows, so nothing was replaced. %s", cause.TableName, cause.Detail)
	return pace.Final{Err: fmt.Errorf("%s\n  %s", strings.TrimSpace(message), remedy)}
}
