package sqlgen

import "fmt"

var sparkForm = form{
	notice: []string{
		"lakefill: for Parquet, ORC and Hive tables on Spark 4.0 or later.",
		"The table must be partitioned by the slice. Only partitions that receive rows are replaced.",
	},
	statements: dynamicOverwrite,
}

// dynamicOverwrite leaves the partition without a value: given one, Spark deletes the old files
// before it runs the query, and a failure loses them.
func dynamicOverwrite(w write) []string {
	columns := "BY NAME"
	if len(w.job.Columns) > 0 {
		columns = "(" + quoteNames(w.job.Columns) + ")"
	}
	return []string{
		w.setTimeZone(),
		// Spark drops the pin on the write when the query reads the target, and under two legacy settings.
		"SET spark.sql.sources.partitionOverwriteMode=dynamic",
		fmt.Sprintf("INSERT OVERWRITE TABLE %s WITH (partitionOverwriteMode='dynamic')\nPARTITION (%s) %s\n%s",
			w.table(), quoteNames(w.job.Partition), columns, w.guardedRows()),
	}
}
