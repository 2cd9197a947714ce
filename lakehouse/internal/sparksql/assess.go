package sparksql

import (
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// IsFiles reports whether the table is only folders of files, with no transactions.
func (t *Table) IsFiles() bool {
	return slices.Contains([]string{"parquet", "orc", "hive", "avro", "json", "csv"}, t.Provider)
}

// OwnMode is the overwrite mode in a file table's OPTIONS, or "".
func (t *Table) OwnMode() string { return t.property("Storage Properties", "partitionOverwriteMode") }

// AssessFiles says whether a dynamic overwrite by these columns is safe.
func (t *Table) AssessFiles(keys []string, d *engine.Description) {
	d.Strategy = "dynamic INSERT OVERWRITE"
	partitions := t.PartitionColumns()
	missing := slices.DeleteFunc(slices.Clone(keys), func(name string) bool { return slices.Contains(partitions, name) })
	switch {
	case len(partitions) == 0:
		d.Refuse("this "+t.Provider+" table has no partitions, so even a dynamic overwrite would replace all of it",
			"Partition it by "+missing[0]+", or convert it to Delta or Iceberg.")
	case len(missing) > 0:
		d.Refuse(fmt.Sprintf("this %s table is partitioned by %s and not by %s, so a partition may be coarser than a slice, and an overwrite would erase the rest of it",
			t.Provider, QuoteNames(partitions), QuoteNames(missing)),
			"Name the table's own date columns in partition, with the grain that they have.")
	case t.OwnMode() != "" && t.OwnMode() != "dynamic":
		d.Refuse("the table's OPTIONS set partitionOverwriteMode to "+t.OwnMode()+", which beats every setting and would delete its other partitions",
			"Recreate the table without that option.")
	default:
		d.Hazards = append(d.Hazards, engine.Hazard{Name: "non-atomic", Message: "this " + t.Provider +
			" table has no transactions: Spark deletes each partition and then moves the new one in. A reader may see it missing, and if Spark crashes just then it stays so until the run is resumed."})
	}
}

// AssessDelta says whether REPLACE WHERE can be used. It can on any layout: partitioned, clustered or neither.
func (t *Table) AssessDelta(d *engine.Description) {
	d.Strategy = "REPLACE WHERE on Delta"
	if t.property("Table Properties", "delta.appendOnly") == "true" {
		d.Refuse("the table has delta.appendOnly=true, so Delta lets no row be replaced", "Unset that property for the backfill.")
	}
}

// Unsupported is the error for a table of a kind that the engine cannot write.
func (t *Table) Unsupported(job *sqlgen.Job, remedy string) error {
	kind := "a table of the format " + t.Provider
	if t.Provider == "" {
		kind = "a view, or a table of no known format"
	}
	return job.KeyError("table", fmt.Sprintf("%s is %s, and lakefill knows no safe way to replace part of it here", job.TableName(), kind), remedy)
}
