package dag

import (
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// NeedsOrder is for a job that reads its own table. It reports whether each slice depends on those before it, as few fills do.
func NeedsOrder(j *sqlgen.Job, dialect token.Dialect) bool {
	if !job.IsFill(j) {
		return true
	}
	query, err := j.Query(dialect)
	return err != nil || job.NeedsOrder(query) // its own plan reports the error
}
