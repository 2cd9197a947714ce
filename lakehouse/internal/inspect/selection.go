package inspect

import "github.com/lakefill/lakefill/sqlgen/job"

// CheckSelection refuses a scope that the engine does not keep to, and values that their column cannot hold.
func (t Table) CheckSelection() error {
	table := t.Describe()
	if len(table.Scope) != len(job.ScopeOf(t.Job)) {
		return t.Job.KeyError("where", "this connection cannot keep to a scope in "+t.Job.TableName(), "Backfill whole slices.")
	}
	for _, added := range table.Adds {
		if table.Scope.ValuesOf(added.Name) != nil {
			return t.Job.KeyError("where",
				"the scope names "+added.Name+", which this run would add, so the old rows would stay beside the new ones",
				"Add the column in a run of whole slices first.")
		}
	}
	if table.CannotRead {
		return nil
	}
	return job.CheckValues(t.Reader().Key(), table.Slices)
}
