package databricks

import (
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// assessVariables is for a value that holds "${". However it is spelled, Delta parses a REPLACE WHERE predicate a second time,
// and then fills in what looks like a variable. It would so replace the rows of another value.
// Most compute takes no setting that turns this off.
func (t *table) assessVariables() {
	values := sparksql.ValuesIn(t.request)
	at := slices.IndexFunc(values, func(value string) bool { return strings.Contains(value, "${") })
	if at < 0 || t.definition.IsFiles() {
		return
	}
	d := &t.description
	if d.CannotRead || t.driver.usesPipeline() {
		d.Refuse("REPLACE WHERE would take a part of the value "+job.ShowValue(values[at])+" for a variable, and replace other rows",
			"Run the job on a connection with a warehouse_id and no pipeline_id, which writes it by a MERGE.")
		return
	}
	t.merges = true
	d.Strategy = "MERGE on Delta, since REPLACE WHERE would take a part of a value for a variable"
}
