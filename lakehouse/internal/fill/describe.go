package fill

import (
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Describe marks a table as open for a fill. Its slices need an order only if one may read what another is filled with.
func Describe(description *engine.Description, query *sqlgen.Query) {
	description.Fills = true
	description.ReadsItself = description.ReadsItself && job.NeedsOrder(query)
}
