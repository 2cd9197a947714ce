package dag

import (
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/references"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// TablesRead gives the tables that a job's header says it reads, and those that its query names.
func TablesRead(job *sqlgen.Job, dialect token.Dialect) []sqlgen.TableName {
	var names []sqlgen.TableName
	for _, declared := range job.Reads {
		names = append(names, declared)
	}

	source := jobmodel.AsPlainQuery(job, dialect).Source()
	outline, _ := sqlgen.ParseOutline(job.Path, source) // ParseJob has checked it
	for _, table := range references.Tables(source[outline.QueryStart:], dialect) {
		names = append(names, table.Name())
	}
	return names
}
